"""What the demo's agents read from the prompt cache, and what their sessions would cost.

Simulated: the scripted model estimates tokens from bytes, and keeps Anthropic's documented rules.
"""

import asyncio
from collections import defaultdict
from dataclasses import replace
from tempfile import TemporaryDirectory

from domain.agents.records import Agent
from domain.agents.usage import estimated_cost
from domain.sessions.records import Session, Tokens
from nightdesk.demo import history, stand_in
from nightdesk.demo.company import found_company
from nightdesk.scripted import ScriptedModel
from tests.support.app import running_app

TITLE = "The demo's agents once warm, simulated"


async def cache_share(bench):
    """The demo's week of history takes seconds, so no entry in the cache expires."""
    if bench.report.has(TITLE):  # The database makes no difference.
        return
    with TemporaryDirectory() as folder:
        async with (
            ScriptedModel(stand_in.answer, record=False) as model,
            running_app(f"sqlite:///{folder}/demo.db", model.url) as app,
            asyncio.timeout(120),
        ):
            app.clock.set(app.clock.now() - history.LENGTH)
            company = replace(await found_company(app.desk), chance=bench.chance)
            await history.live_the_past_week(company)
            names = {each.id: each.name for each in await company.find(Agent)}
            by_agent = defaultdict(list)
            for session in await company.find(Session):
                by_agent[names[session.agent_id]].append(session)
    warm = {
        name: [each for each in sessions if each.created_at > sessions[0].ended_at]
        for name, sessions in sorted(by_agent.items())
    }
    warm["All"] = [each for sessions in warm.values() for each in sessions]
    for name, sessions in warm.items():
        tokens, size = sum((each.tokens for each in sessions), Tokens()), len(sessions)
        without_cache = Tokens(uncached=tokens.prompt, output=tokens.output)
        cost, full_cost = (
            estimated_cost(sessions[0].model, each) for each in (tokens, without_cache)
        )
        figures = {
            "Read from the cache": f"{tokens.cache_read / tokens.prompt:.1%}",
            "Tokens a session": f"{tokens.total / size:,.0f}",
            f"A session on {sessions[0].model}": f"${cost / size:.4f}" if cost else "no price",
            "With no cache": f"${full_cost / size:.4f}" if cost else "no price",
        }
        for column, figure in figures.items():
            bench.report.add(TITLE, name, "85% from the cache", column, figure)
