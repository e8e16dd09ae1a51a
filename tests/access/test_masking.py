"""A PIN is found however a model runs it into its sentence, and its mask does not betray it."""

from domain.actions.masking import masked
from nightdesk.scripted import call, play
from tests.support.marks import one_database
from tests.support.rentals import furnish
from tests.support.scenes import create_agent, fetch, key_with, run_session


def test_a_pin_is_masked_beside_any_letter_but_not_in_an_id_or_a_longer_number():
    def read(text):
        return masked(text, {"4821": "view_codes"}, None)

    assert read("It is __4821__, code4821 or 4821a") == "It is __••••__, code•••• or ••••a"
    for innocent in ("dev_4821c0a3f2b4e4821d07a", "Call 5548210"):
        assert read(innocent) == innocent


@one_database
async def test_writing_out_every_pin_does_not_show_which_one_is_right(api, model):
    home = await furnish(api, "Seaview", "4821")
    await create_agent(api, auto=["getCode"], ask=["notifyTeam"])
    guesses = [str(each) for each in range(4800, 4900)]
    script = play(call("getCode", codeId=home.code), call("notifyTeam", text="Bill 1250 dollars."))
    session = await run_session(api, model, script, payload=guesses)
    reader = await key_with(api, "view_agents", "approve_actions", "modify_tasks")
    decision = {"actionId": session["actions"][1]["id"], "reason": " ".join(guesses)}
    rejected = await reader.mutate("rejectAction", "arguments decisionReason", **decision)
    assert rejected == {
        "arguments": {"text": "Bill 1250 dollars."},
        "decisionReason": " ".join(["••••"] * len(guesses)),
    }
    briefing = (await fetch(reader, "session", session["id"], "briefing"))["briefing"]
    assert briefing.count('"••••"') == len(guesses)
