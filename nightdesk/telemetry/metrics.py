"""Prometheus metrics. They span organizations, so they have a port of their own, off by default."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, PROCESS_COLLECTOR, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from domain.census import TOKEN_KINDS, Census, Rows, take_census
from domain.desk import Desk
from domain.errors import Unavailable
from domain.sessions.heartbeats import live_workers
from nightdesk.errors import CannotStart
from nightdesk.runtime import Runtime
from nightdesk.settings import PREFIX

_BY_ORGANIZATION = ["organization"]


@asynccontextmanager
async def serving_metrics(
    runtime: Runtime, open_sockets: Callable[[], int] = lambda: 0
) -> AsyncIterator[None]:
    host, port = runtime.settings.metrics_host, runtime.settings.metrics_port
    if port is None:
        yield
        return

    async def scrape(_: web.Request) -> web.Response:
        body = generate_latest(_Scrape(await _measure(runtime.desk, open_sockets())))
        return web.Response(body=body, headers={"content-type": CONTENT_TYPE_PLAIN_0_0_4})

    app = web.Application()
    app.router.add_get("/metrics", scrape)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise CannotStart(
                f"{PREFIX}METRICS_PORT: cannot listen on {host}:{port}: {error}"
            ) from None
        yield
    finally:
        await runner.cleanup()


@dataclass
class _Scrape:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


async def _measure(desk: Desk, sockets: int) -> list[Metric]:
    try:
        census, workers = await take_census(desk), await live_workers(desk)
    except Unavailable:
        shared = []
    else:
        alive = _gauge("workers", "Workers that have reported lately.", [], [[len(workers)]])
        shared = [alive, *_backlog(desk, census), *_activity(census)]
    trips = desk.database.round_trips
    return [
        *PROCESS_COLLECTOR.collect(),
        _gauge("database_up", "1 if this process reaches the database.", [], [[bool(shared)]]),
        _gauge("open_sockets", "WebSockets open to this process.", [], [[sockets]]),
        _counter("database_round_trips", "Round trips by this process.", [], [[trips]]),
        *shared,
    ]


def _backlog(desk: Desk, census: Census) -> Iterator[Metric]:
    def for_everyone(name: str, meaning: str, values: dict[str, float]) -> Metric:
        rows = [(each, values.get(each, 0)) for each in census.organization_ids]
        return _gauge(name, meaning, _BY_ORGANIZATION, rows)

    def counts(rows: Rows) -> dict[str, float]:
        return {row[0]: row[1] for row in rows}

    def ages(rows: Rows) -> dict[str, float]:
        return {row[0]: (desk.clock.now() - row[2]).total_seconds() for row in rows}

    events, actions = census.waiting_events, census.pending_actions
    yield for_everyone("waiting_events", "Events that are due.", counts(events))
    yield for_everyone("oldest_waiting_event_seconds", "The first one's wait.", ages(events))
    yield for_everyone("pending_actions", "Proposals that await a person.", counts(actions))
    yield for_everyone("oldest_pending_action_seconds", "The first one's wait.", ages(actions))
    yield for_everyone("running_sessions", "Sessions under way.", counts(census.running_sessions))


def _activity(census: Census) -> Iterator[Metric]:
    by_model, usage = [*_BY_ORGANIZATION, "model"], census.usage
    tokens = [
        (*row[:2], kind, count)
        for row in usage
        for kind, count in zip(TOKEN_KINDS, row[4:], strict=True)
    ]
    yield _counter("sessions", "Sessions started.", by_model, [row[:3] for row in usage])
    yield _counter("tool_calls", "Tool calls.", by_model, [(*row[:2], row[3]) for row in usage])
    yield _counter("tokens", "Tokens charged.", [*by_model, "kind"], tokens)
    yield _gauge(
        "model_unavailable", "1 while work on a model backs off.", by_model, census.outages
    )
    yield _gauge(
        "recently_failed_sessions",
        "Sessions that failed in the last hour.",
        [*_BY_ORGANIZATION, "failure"],
        census.failed_sessions,
    )
    yield _gauge(
        "webhook_deliveries",
        "Webhook deliveries on record.",
        [*_BY_ORGANIZATION, "status"],
        census.deliveries,
    )


def _family(
    kind: type[GaugeMetricFamily | CounterMetricFamily],
) -> Callable[[str, str, list[str], Iterable[Sequence[Any]]], Metric]:
    def build(name: str, meaning: str, labels: list[str], rows: Iterable[Sequence[Any]]) -> Metric:
        """Each row has its labels' values, and then its number."""
        family = kind(f"nightdesk_{name}", meaning, labels=labels)
        for *values, number in rows:
            family.add_metric([str(each) for each in values], number)
        return family

    return build


_gauge, _counter = _family(GaugeMetricFamily), _family(CounterMetricFamily)
