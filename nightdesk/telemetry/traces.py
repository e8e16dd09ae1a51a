"""OpenTelemetry spans under the GenAI conventions. They hold ids, names and counts, and no text.

Sessions share transactions, so the ambient span would often be another session's. Each span is
therefore given its parent, and the provider is not the global one, which libraries would write to.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any, Self

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from domain.actions.records import Action, ApprovalStatus, ExecutionStatus
from domain.sessions.records import Session
from domain.sessions.steps import MAX_OUTPUT_TOKENS, Failure, Reply, Run, ToolCall
from domain.tracing import SUBJECT, TRACE_PARENT, Span, Tracer

Attributes = dict[str, Any]

_PROVIDERS = {"anthropic": "anthropic", "bedrock": "aws.bedrock", "vertex": "gcp.vertex_ai"}
_EXPORT_SECONDS = 5
_LONGEST_NAME = 100
_W3C = TraceContextTextMapPropagator()


@asynccontextmanager
async def exporting(endpoint: str, model_provider: str) -> AsyncIterator[Tracer]:
    own = {"service.name": "nightdesk", "service.version": version("nightdesk")}
    resource = Resource.create(own).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    exporter = OTLPSpanExporter(f"{endpoint.rstrip('/')}/v1/traces", timeout=_EXPORT_SECONDS)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    try:
        yield _Recorder(provider.get_tracer("nightdesk"), _PROVIDERS[model_provider])
    finally:
        await asyncio.to_thread(provider.shutdown)


class _Span(Span):
    def __init__(self, span: trace.Span) -> None:
        self.span = span
        carrier: dict[str, str] = {}
        _W3C.inject(carrier, trace.set_span_in_context(span, Context()))
        self.as_parent = carrier.get("traceparent")

    def __enter__(self) -> Self:
        self._outer = TRACE_PARENT.set(self.as_parent)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        TRACE_PARENT.reset(self._outer)
        if kind:
            self._fail(kind.__name__)
        self.span.end()

    def note(self, outcome: object) -> None:
        match outcome:
            case Reply():
                self.span.set_attributes(_usage(outcome))
            case Action():
                self._note_action(outcome)
            case Failure():
                self._fail(outcome.kind.value)
            case str():
                self._fail(outcome)

    def _note_action(self, action: Action) -> None:
        approval, execution = action.approval_status, action.execution_status
        self.span.set_attributes(
            {
                "nightdesk.action.id": action.id,
                "nightdesk.action.approval_status": approval.value,
                "nightdesk.action.execution_status": execution.value,
            }
        )
        if approval is ApprovalStatus.REFUSED:
            self._fail(approval.value)
        elif execution in (ExecutionStatus.FAILED, ExecutionStatus.UNKNOWN):
            self._fail(execution.value)

    def _fail(self, kind: str) -> None:
        self.span.set_attribute("error.type", kind)
        self.span.set_status(StatusCode.ERROR)


class _SessionSpan(_Span):
    """Can be found by its session's id while it is open."""

    def __init__(self, span: trace.Span, session_id: str, open_spans: dict[str, _Span]) -> None:
        super().__init__(span)
        self._session_id, self._open_spans = session_id, open_spans
        open_spans[session_id] = self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        del self._open_spans[self._session_id]
        super().__exit__(kind)


class _Recorder(Tracer):
    def __init__(self, tracer: trace.Tracer, provider: str) -> None:
        self._tracer = tracer
        self._provider = provider
        self._sessions: dict[str, _Span] = {}

    def request(self, kind: str, name: str | None, headers: Mapping[str, str]) -> Span:
        name = name and name[:_LONGEST_NAME]
        attributes = {"graphql.operation.type": kind, "graphql.operation.name": name}
        parent = headers.get("traceparent")
        return _Span(self._start(f"{kind} {name or ''}", parent, attributes, SpanKind.SERVER))

    def session(self, run: Run) -> Span:
        """A child of the first event's request, linked to those of the rest of its batch."""
        session = run.session
        causes = list(dict.fromkeys(each.trace_parent for each in run.events if each.trace_parent))
        attributes = self._about(session, "invoke_agent") | {
            "nightdesk.event.ids": [each.id for each in run.events]
        }
        parent = causes[0] if causes else None
        span = self._start("invoke_agent", parent, attributes, links=causes[1:])
        return _SessionSpan(span, session.id, self._sessions)

    def model_call(self, session: Session) -> Span:
        attributes = self._about(session, "chat") | {"gen_ai.request.max_tokens": MAX_OUTPUT_TOKENS}
        parent = TRACE_PARENT.get()
        return _Span(self._start(f"chat {session.model}", parent, attributes, SpanKind.CLIENT))

    def tool_call(self, session: Session, call: ToolCall, is_offered: bool) -> Span:
        name = call.name if is_offered else None  # A name that the model made up is its own text.
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.conversation.id": session.id,
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.id": call.id[:_LONGEST_NAME],
            "gen_ai.tool.type": "function",
        }
        owner = self._sessions.get(session.id)
        parent = owner.as_parent if owner else None
        return _Span(self._start(f"execute_tool {name or ''}", parent, attributes))

    def outside_call(self, action: Action) -> Span:
        attributes = {"gen_ai.tool.name": action.tool_name, "nightdesk.action.id": action.id}
        parent = TRACE_PARENT.get()
        return _Span(self._start(f"send {action.tool_name}", parent, attributes, SpanKind.CLIENT))

    def session_failed(self, session: Session, failure: Failure) -> None:
        if span := self._sessions.get(session.id):
            span.note(failure)

    def _about(self, session: Session, operation: str) -> Attributes:
        return {
            "gen_ai.operation.name": operation,
            "gen_ai.provider.name": self._provider,
            "gen_ai.request.model": session.model,
            "gen_ai.agent.id": session.agent_id,
            "gen_ai.conversation.id": session.id,
        }

    def _start(
        self,
        name: str,
        parent: str | None,
        attributes: Attributes,
        kind: SpanKind = SpanKind.INTERNAL,
        links: Iterable[str] = (),
    ) -> trace.Span:
        if subject := SUBJECT.get():
            attributes["nightdesk.organization.id"] = subject.organization_id
        return self._tracer.start_span(
            name.strip(),
            _context(parent),
            kind,
            {key: value for key, value in attributes.items() if value is not None},
            [
                trace.Link(trace.get_current_span(_context(each)).get_span_context())
                for each in links
            ],
        )


def _context(parent: str | None) -> Context:
    return _W3C.extract({"traceparent": parent} if parent else {}, Context())


def _usage(reply: Reply) -> Attributes:
    tokens = reply.tokens
    return {
        "gen_ai.response.finish_reasons": [reply.stop_reason or "unknown"],
        "gen_ai.usage.input_tokens": tokens.prompt,  # By the conventions, cached ones too.
        "gen_ai.usage.cache_read.input_tokens": tokens.cache_read,
        "gen_ai.usage.cache_creation.input_tokens": tokens.cache_write,
        "gen_ai.usage.output_tokens": tokens.output,
    }
