"""Times every root query and every filter of the large lists, at three sizes."""

import json
from datetime import timedelta
from functools import partial
from statistics import median
from typing import NamedTuple

import graphql

from benchmarks.bench import timed
from benchmarks.report import ms, p95
from benchmarks.seeding import COMMON_WORD, EVENT_TYPES, HISTORY, RARE_WORD
from tests.support.client import Client

SMALL, TENTH, FULL = 0.001, 0.1, 1
LIST_GOAL, QUERY_GOAL = 0.05, 0.1
FEWEST_SAMPLES, SECONDS_PER_CASE = 4, 0.25
SEEDED = ("actions", "sessions", "events", "memories", "memoryVersions", "reservations")
SEEDED += ("tasks", "properties", "devices", "accessCodes")
"""The connections with many rows. The others are timed with no filter."""
SEARCHES = {
    "a common word": COMMON_WORD,
    "a rare word": RARE_WORD,
    "a name": "Amara Okafor",
    "the start of a word": "boil",
    "a typo of a common word": "geust",
    "a typo late in a common word": "guesst",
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


async def sample(size, *requests):
    """Sends the requests in turn after a warm-up, and gives the times of each."""
    await requests[0]()
    times = [[] for _ in requests]
    for number in range(size):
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


class Case(NamedTuple):
    """One connection with one filter."""

    api: Client
    name: str
    filter_type: object
    filter: dict | None
    deep_cursor: str | None

    def _requests(self, count):
        declared = f", $filter: {self.filter_type}" if self.filter else ""
        text = f"""query($after: String{declared}) {{
            {self.name}(after: $after{", filter: $filter" if self.filter else ""}) {{
                {count} nodes {{ id }} pageInfo {{ hasNextPage }}
            }}
        }}"""
        query = partial(self.api.query, text, filter=self.filter)
        return [partial(query, after=after) for after in (None, self.deep_cursor)]

    async def with_count(self, samples):
        """The p95 of first and deep pages."""
        first, deep = await sample(samples, *self._requests("totalCount"))
        return p95(first + deep)

    async def without_count(self):
        """The median of the first page or the deep one, whichever is slower."""
        return max(map(median, await sample(6, *self._requests(""))))


async def deep_cursor(api, name, arguments=""):
    answer = await api.query(f"{{ {name}(last: 250{arguments}) {{ pageInfo {{ startCursor }} }} }}")
    return answer[name]["pageInfo"]["startCursor"]


async def cases_on(site, seeded):
    """By connection and filter. A deep page lies among the oldest 250 rows."""
    schema = graphql.build_client_schema(await site.api.query(graphql.get_introspection_query()))
    cases, values = {}, values_by_field(seeded)
    for name, field in schema.query_type.fields.items():
        if "first" in field.args:
            oldest = await deep_cursor(site.api, name)
            filter_type = field.args["filter"].type if "filter" in field.args else None
            filters = filters_of(filter_type, values) if name in SEEDED else ()
            for label, each in (("no filter", None), *filters):
                cursor = oldest
                if each == {"byArrival": True}:
                    cursor = await deep_cursor(site.api, name, ", filter: {byArrival: true}")
                cases[name, label] = Case(site.api, name, filter_type, each, cursor)
    return cases


async def time_roots(site, seeded, cases):
    fields = ROOTS | {
        f"one of {each.name}, by id": f'node(id: "{each.deep_cursor}") {{ id }}'
        for each in cases.values()
        if each.deep_cursor and not each.filter
    }
    ids = {"$agent": next(iter(seeded.agents)), "$home": seeded.office.home}
    timings = {}
    for name, field in fields.items():
        for variable, value in ids.items():
            field = field.replace(variable, json.dumps(value))
        [times] = await sample(5, partial(site.api.query, f"{{ {field} }}"))
        timings[name] = median(times)
    return timings


async def every_query(bench):
    sites = [await bench.seeded(share) for share in (SMALL, TENTH, FULL)]
    small, tenth, full = [await cases_on(*each) for each in sites]
    counted, on_small, grown = {}, {}, 0
    for key, case in full.items():
        counted[key], on_small[key] = await case.with_count(12), await small[key].with_count(2)
        page, on_tenth = await case.without_count(), await tenth[key].without_count()
        grown += page > 2 * on_tenth
        work, title = "`{}`, {}".format(*key), "Each list" if bench.lists_all else "Lists that miss"
        if counted[key] >= LIST_GOAL or bench.lists_all:
            bench.note(work, "p95 under 50 ms", ms(counted[key]), f"{title}, with `totalCount`")
        if page > 2 * on_tenth or bench.lists_all:
            figure, title = f"{ms(on_tenth)}, {ms(page)}", f"{title}: at a tenth, and at full size"
            bench.note(work, "twice at most", figure, title)
    for name in SEEDED:
        times = [seconds for key, seconds in counted.items() if key[0] == name]
        least = median(seconds for key, seconds in on_small.items() if key[0] == name)
        title = "Lists with `totalCount`, p95: on a small organization; median and slowest filter"
        figure = f"{ms(least)}; {ms(median(times))}, {ms(max(times))}"
        bench.note(f"`{name}`", "under 50 ms", figure, title)
    work, quick = (
        "Lists and filters, first and deep page",
        sum(t < LIST_GOAL for t in counted.values()),
    )
    bench.note(f"{work}, with `totalCount`", "p95 under 50 ms", f"{quick} of {len(full)}")
    goal = "at most twice the time at a tenth of the size"
    bench.note(f"{work}, without", goal, f"{len(full) - grown} of {len(full)}")
    roots = await time_roots(*sites[0], small), await time_roots(*sites[-1], full)
    report_sizes(bench, "Other queries", *roots)


def report_sizes(bench, kind, small, full):
    """The median and the slowest, and each one that misses the goal."""
    title, goal = f"{kind}: on a small organization, and on the large one", "under 100 ms"
    for name, pick in (("The median", median), ("The slowest", max)):
        bench.note(name, goal, f"{ms(pick(small.values()))}, {ms(pick(full.values()))}", title)
    for name in full:
        if full[name] >= QUERY_GOAL or bench.lists_all:
            bench.note(name, goal, f"{ms(small[name])}, {ms(full[name])}", title)
