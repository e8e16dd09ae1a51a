"""Times every tool as the model sees it: from its reply to the request that brings the result."""

import time
from collections import defaultdict
from secrets import token_hex
from statistics import median

from benchmarks.bench import NO_BUDGET
from benchmarks.queries import FULL, SEARCHES, SMALL, report_sizes
from nightdesk.scripted import call, say
from tests.support.scenes import create_agent, publish, settled
from tests.support.tool_cases import cases_for, staff, tool_kinds

OFFICES = ("Alder", "Birch", "Cedar")
CALLS_PER_SESSION = 20


def calls_for(office):
    cases = {name: case.arguments for name, case in cases_for(office).items()}
    cases["inviteMember"]["email"] = f"{token_hex(4)}@example.com"
    calls = [(f"`{name}`, unfiltered", name, {}) for name in cases if name.startswith("list")]
    for label, words in SEARCHES.items():
        calls.append((f"`search`, {label}", "search", {"query": words}))
        calls.append((f"`recall_memories`, {label}", "recall_memories", {"search": words}))
    return calls + [(f"`{name}`", name, arguments) for name, arguments in cases.items()]


async def time_calls(site, calls, times):
    stamps = []

    def script(request):
        stamps.append(time.perf_counter())
        assert not any(each.is_error for each in request.results), request.results
        if request.turn == len(calls):
            return say("Done.")
        _, name, arguments = calls[request.turn]
        return call(name, **arguments)

    site.model.script = script
    await settled(site.api, await publish(site.api, "custom.tools"), "id")
    for (label, _, _), began, ended in zip(calls, stamps[:-1], stamps[1:], strict=True):
        times[label].append(ended - began)


async def time_tools(site):
    tools, times = await tool_kinds(site.api), defaultdict(list)
    await create_agent(site.api, auto=tools, eventTypes=["custom.tools"], **NO_BUDGET)
    for name in OFFICES:
        calls = calls_for(await staff(site.api, name))
        assert {name for _, name, _ in calls} == set(tools), "a tool has no case"
        for first in range(0, len(calls), CALLS_PER_SESSION):
            await time_calls(site, calls[first : first + CALLS_PER_SESSION], times)
    return {label: median(each) for label, each in times.items()}


async def every_tool(bench):
    small, full = [await time_tools((await bench.seeded(share))[0]) for share in (SMALL, FULL)]
    report_sizes(bench, "Tools, each with the commit of its turn", small, full)
