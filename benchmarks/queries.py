"""Times every root query and every filter that the served schema has, at three sizes."""

import json
from datetime import timedelta
from statistics import median
from typing import NamedTuple

import graphql

from benchmarks.bench import timed
from benchmarks.report import ms, p95
from benchmarks.seeding import COMMON_WORD, EVENT_TYPES, HISTORY, RARE_WORD

SMALL, TENTH, FULL = 0.001, 0.1, 1
LIST_GOAL, QUERY_GOAL = 0.05, 0.1
SAMPLES, FEWEST_SAMPLES, SECONDS_PER_CASE = 12, 4, 0.25
FEW_ROWS = 100
SEARCHES = {
    "a common word": COMMON_WORD,
    "a rare word": RARE_WORD,
    "a name": "Amara Okafor",
    "the start of a word": "boil",
    "a typo of a common word": "geust",
    "a typo of a name": "Lindqvsit",
    "unknown words": "zeppelin quartet marmalade",
}
ROOTS = {
    "viewer": "viewer { id }",
    "organization": "organization { id }",
    "account": "account { __typename }",
    "tools": "tools { name }",
    "eventTypes": "eventTypes { name agent { id } }",
    "webhookKinds": "webhookKinds { __typename }",
    "agents, with health and usage": "agents { nodes { health { ok } dailyUsage { __typename } } }",
    "usageByDay": "usageByDay(agentId: $agent) { __typename }",
    "replayEstimate": "replayEstimate(agentId: $agent) { tokens }",
    "suggestedRules": "suggestedRules(agentId: $agent) { __typename }",
    "tryApprovalRule": """tryApprovalRule(
        agentId: $agent, toolName: "createTask", condition: "true", effect: RUN) { callCount }""",
    "tryWebhookMapping": 'tryWebhookMapping(mapping: "`[]`", body: "{}") { __typename }',
    "previewImport": """previewImport(propertyId: $home,
        content: "Guest,Check-in,Check-out\\nAna,2040-01-20,2040-01-22") { __typename }""",
    **{
        f"search, {name}": f'search(query: "{words}") {{ hits {{ id }} }}'
        for name, words in SEARCHES.items()
    },
}


class Timing(NamedTuple):
    counted: float
    """The p95 of first and deep pages with `totalCount`."""
    page: float
    """The median of the first page or the deep one, whichever is slower, with no count."""


async def sample(*requests):
    """Sends the requests in turn after a warm-up, and gives the times of each."""
    await requests[0]()
    times = [[] for _ in requests]
    for number in range(SAMPLES):
        if number >= FEWEST_SAMPLES and sum(map(sum, times)) > SECONDS_PER_CASE:
            break
        times[number % len(requests)].append(await timed(requests[number % len(requests)]()))
    return times


def values_by_field(seeded):
    """What to filter by, under a name that is the same at every size."""

    def day(share):
        start = seeded.now - HISTORY * share
        return {"from": start.isoformat(), "to": (start + timedelta(days=1)).isoformat()}

    def middle(dated):
        return {"one": [dated[len(dated) // 2][0]]}

    office, agents = seeded.office, list(seeded.agents)
    since = {"from": (seeded.now - timedelta(days=7)).isoformat()}
    times = {"the last week": since, "a day long ago": day(0.7), "yesterday": day(1 / 90)}
    return {
        "agentIds": {"the busiest": agents[:1], "a rare one": agents[-1:], "two": agents[2:4]},
        "propertyIds": middle(seeded.properties),
        "reservationIds": middle(seeded.stays),
        "sessionIds": middle(seeded.sessions),
        "memoryIds": middle(seeded.memories),
        "scopeIds": middle(seeded.properties),
        "groupIds": {"one": [office.group]},
        "departmentIds": {"one": [office.department]},
        "deviceIds": {"one": [office.lock]},
        "assigneeIds": {"one": [office.member]},
        "authorIds": {"one": [office.member]},
        "toolNames": {"common": ["getDevice"], "rare": ["unlockDevice"], "unused": ["deleteTask"]},
        "types": {"common": [EVENT_TYPES[0]], "rare": [EVENT_TYPES[-1]]},
        "providers": {"one": ["simulated"]},
        "tags": {"one": ["lakeside"]},
        "confirmationCode": {"one": "HM0000003"},
        "externalId": {"unused": "none"},
        "activeAt": {"long ago": day(0.7)["from"]},
        "search": SEARCHES,
        **dict.fromkeys(("createdAt", "during", "checkInAt", "checkOutAt", "dueAt"), times),
    }


def filters_of(filter_type, values):
    for name, field in filter_type.fields.items():
        named = graphql.get_named_type(field.type)
        if graphql.is_enum_type(named):
            options = {each: [each] for each in named.values}
        elif named.name == "Boolean":
            options = {"true": True, "false": False}
        else:
            options = values.get(name) or {"unused": ["none"]}
        for label, value in options.items():
            yield f"{name}: {label}", {name: value}


async def time_list(api, name, filter_type, filter, cursor):
    declared, argument = (f", $filter: {filter_type}", ", filter: $filter") if filter else ("", "")

    def requests(count):
        text = f"""query($after: String{declared}) {{
            {name}(after: $after{argument}) {{ {count} nodes {{ id }} pageInfo {{ hasNextPage }} }}
        }}"""
        return [
            lambda after=after: api.query(text, after=after, filter=filter)
            for after in (None, cursor)
        ]

    first, deep = await sample(*requests("totalCount"))
    return Timing(p95(first + deep), max(map(median, await sample(*requests("")))))


async def time_lists(site, seeded, schema, large=None):
    """By connection and filter. A connection that is small in `large` is timed unfiltered."""
    timings, lookups, values = {}, {}, values_by_field(seeded)
    for name, field in schema.query_type.fields.items():
        if "first" not in field.args:
            continue
        oldest = f"{{ rows: {name}(last: 250) {{ totalCount nodes {{ id }} }} }}"
        rows = (await site.api.query(oldest))["rows"]
        cursor = rows["nodes"][0]["id"] if rows["nodes"] else None
        filter_type, filters = field.args.get("filter"), [("no filter", None)]
        if filter_type and (len(large[name]) > 1 if large else rows["totalCount"] > FEW_ROWS):
            filters += filters_of(filter_type.type, values)
        timings[name] = {
            label: await time_list(site.api, name, filter_type and filter_type.type, each, cursor)
            for label, each in filters
        }
        if cursor:
            lookups[name] = cursor
    return timings, lookups


async def time_roots(site, seeded, lookups):
    fields = ROOTS | {
        f"one of {name}, by id": f'node(id: "{each}") {{ id }}' for name, each in lookups.items()
    }
    ids = {"$agent": next(iter(seeded.agents)), "$home": seeded.office.home}
    timings = {}
    for name, field in fields.items():
        for variable, value in ids.items():
            field = field.replace(variable, json.dumps(value))
        [times] = await sample(lambda field=field: site.api.query(f"{{ {field} }}"))
        timings[name] = median(times)
    return timings


async def every_query(bench):
    lists, roots = {}, {}
    for share in (FULL, TENTH, SMALL):
        site, seeded = await bench.seeded(share)
        schema = graphql.build_client_schema(
            await site.api.query(graphql.get_introspection_query())
        )
        lists[share], lookups = await time_lists(site, seeded, schema, lists.get(FULL))
        if share != TENTH:
            roots[share] = await time_roots(site, seeded, lookups)
    report_lists(bench, lists)
    report_sizes(bench, "Other queries", roots[SMALL], roots[FULL])


def report_lists(bench, lists):
    cases = [(name, label) for name, timings in lists[FULL].items() for label in timings]
    slow = grown = 0
    for name, label in cases:
        full, tenth, small = (lists[share][name][label] for share in (FULL, TENTH, SMALL))
        is_slow, has_grown = full.counted >= LIST_GOAL, full.page > 2 * tenth.page
        slow, grown = slow + is_slow, grown + has_grown
        if is_slow or has_grown or bench.lists_all:
            figure = f"{ms(full.counted)}; {ms(full.page)}, {ms(tenth.page)}, {ms(small.page)}"
            title = "Lists past a goal: p95 with the count; the page at full, tenth and small size"
            bench.note(f"`{name}`, {label}", "50 ms; twice a tenth", figure, title)
    for name, timings in lists[FULL].items():
        if len(timings) > 1:
            counted = [each.counted for each in timings.values()]
            figure = f"{ms(median(counted))}, {ms(max(counted))}"
            title = "Lists with `totalCount`: p95 of the median filter, and of the slowest"
            bench.note(f"`{name}`", "under 50 ms", figure, title)
    work = "Lists and filters, first and deep page"
    met = f"{len(cases) - slow} of {len(cases)}"
    bench.note(f"{work}, with `totalCount`", "p95 under 50 ms", met)
    met = f"{len(cases) - grown} of {len(cases)}"
    bench.note(f"{work}, without", "at most twice the time at a tenth of the size", met)


def report_sizes(bench, kind, small, full):
    """The median and the slowest, and each one that misses the goal."""
    title, goal = f"{kind}: on a small organization, and on the large one", "under 100 ms"
    for name, pick in (("The median", median), ("The slowest", max)):
        bench.note(name, goal, f"{ms(pick(small.values()))}, {ms(pick(full.values()))}", title)
    for name in full:
        if full[name] >= QUERY_GOAL or bench.lists_all:
            bench.note(name, goal, f"{ms(small[name])}, {ms(full[name])}", title)
