"""Makes a turn's outside calls, once their intents have committed."""

from dataclasses import replace

from domain.actions.answers import answer
from domain.actions.outcomes import send_outside
from domain.actions.records import ExecutionStatus
from domain.desk import Desk
from domain.errors import OutsideFailure
from domain.sessions.records import Exchange, ToolResult
from domain.sessions.steps import Errand, Run


async def run_errands(desk: Desk, run: Run, errands: list[Errand]) -> Run:
    """Gives the run with each outcome in place as the result of its call."""
    *earlier, last = run.exchanges
    results, unknown = list(last.results), set(run.unknown_calls)
    for errand in errands:
        call = errand.call
        if errand.fingerprint in unknown:  # The same reply asked for it twice.
            call = replace(call, send=_withhold)
        action = await send_outside(desk, errand.action, call)
        results[errand.position] = ToolResult(results[errand.position].call_id, *answer(action))
        if action.execution_status is ExecutionStatus.UNKNOWN:
            unknown.add(errand.fingerprint)
    exchanges = [*earlier, Exchange(last.reply, results)]
    return replace(run, exchanges=exchanges, unknown_calls=frozenset(unknown))


async def _withhold(idempotency_key: str) -> None:
    raise OutsideFailure("The same call has an unknown outcome, so it was not sent again.")
