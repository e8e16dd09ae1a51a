import asyncio

import pytest

from nightdesk.scripted import say
from tests.scripted.conversation import BREAKPOINT, HELLO, ask, assistant, text, tool, user

# With its 25 bytes of JSON, a block of this text is 2,000 tokens.
LONG = "x" * 7975
RULES = text(LONG, cache_control=BREAKPOINT)
HELLO_TOKENS = 8


@pytest.fixture
def tokens(sdk):
    """Sends a request, and gives its input tokens as (read, written, uncached)."""

    async def send(*messages, **options):
        usage = (await ask(sdk, *messages, **options)).usage
        return usage.cache_read_input_tokens, usage.cache_creation_input_tokens, usage.input_tokens

    return send


async def test_a_prefix_is_written_once_and_then_read(model, tokens):
    assert await tokens(system=[RULES]) == (0, 2000, HELLO_TOKENS)
    assert await tokens(system=[RULES]) == (2000, 0, HELLO_TOKENS)
    assert model.totals.cached_share == 2000 / (4000 + 2 * HELLO_TOKENS)


async def test_nothing_is_read_without_a_breakpoint(tokens):
    await tokens(system=[RULES])
    assert await tokens(system=LONG) == (0, 0, 2000 + HELLO_TOKENS)


async def test_a_prefix_under_the_model_s_minimum_is_not_cached(tokens):
    assert await tokens(cache_control=BREAKPOINT) == (0, 0, HELLO_TOKENS)
    assert await tokens(system=[RULES], model="claude-haiku-5-5") == (0, 0, 2000 + HELLO_TOKENS)


async def test_a_change_loses_everything_after_it(tokens):
    await tokens(system=[RULES, RULES])
    other = text("y" * len(LONG), cache_control=BREAKPOINT)
    assert await tokens(system=[RULES, other]) == (2000, 2000, HELLO_TOKENS)
    assert (await tokens(system=[other, RULES]))[0] == 0
    assert (await tokens(system=[RULES, RULES], tools=[tool()]))[0] == 0
    assert (await tokens(system=[RULES, RULES], model="claude-opus-5-6"))[0] == 0


async def test_entries_are_written_only_at_breakpoints(tokens):
    await tokens(system=LONG, cache_control=BREAKPOINT)
    assert (await tokens(user(text("Bye")), system=LONG, cache_control=BREAKPOINT))[0] == 0


@pytest.mark.parametrize(("blocks_added", "read"), [(19, 2000 + HELLO_TOKENS), (20, 0)])
async def test_a_breakpoint_looks_back_over_twenty_blocks(tokens, blocks_added, read):
    await tokens(system=LONG, cache_control=BREAKPOINT)
    added = [assistant(*[text("More")] * (blocks_added - 1)), HELLO]
    assert (await tokens(HELLO, *added, system=LONG, cache_control=BREAKPOINT))[0] == read


@pytest.mark.parametrize(("ttl", "seconds"), [("5m", 300), ("1h", 3600)])
async def test_an_entry_expires_unless_it_is_read(tokens, cache_clock, ttl, seconds):
    system = [text(LONG, cache_control={**BREAKPOINT, "ttl": ttl})]
    reads = []
    for pause in (0, seconds - 1, seconds - 1, seconds):
        cache_clock.seconds += pause
        reads.append((await tokens(system=system))[0])
    assert reads == [0, 2000, 2000, 0]


async def test_writes_are_reported_by_lifetime(sdk):
    lasting = text(LONG, cache_control={**BREAKPOINT, "ttl": "1h"})
    written = (await ask(sdk, system=[lasting], cache_control=BREAKPOINT)).usage.cache_creation
    assert written.ephemeral_1h_input_tokens == 2000
    assert written.ephemeral_5m_input_tokens == HELLO_TOKENS


async def test_requests_in_flight_together_each_pay_to_write(model, tokens):
    both_arrived = asyncio.Barrier(2)

    async def script(_):
        await both_arrived.wait()
        return say("Done.")

    model.script = script
    counts = await asyncio.gather(tokens(system=[RULES]), tokens(system=[RULES]))
    assert counts == [(0, 2000, HELLO_TOKENS)] * 2
