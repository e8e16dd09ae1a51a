"""A PIN is found however a model runs it into its sentence, and its mask does not betray it."""

from domain.actions.masking import SUSPECTED, masked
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


def test_a_suspected_pin_resists_guessing_too_and_no_entry_hides_another():
    rooms = {str(number): f"room {at}" for at, number in enumerate(range(4815, 4830))}
    shown = masked(rooms, {"4821": SUSPECTED}, None)
    assert list(shown.values()) == list(rooms.values())
    assert list(shown) == ["••••", *(f"•••• ({at})" for at in range(2, 16))]


@one_database
async def test_many_innocent_numbers_are_no_door_code(api, model):
    home = await furnish(api, "Seaview", "4821")
    await create_agent(api, auto=["getCode", "createTask"], ask=["notifyTeam"])
    units = f"Check the alarms in units {list(range(1201, 1212))}."
    task = call("createTask", name=units, propertyId=home.home, departmentId=home.department)
    script = play(call("getCode", codeId=home.code), task, call("notifyTeam", text="Done."))
    _, made, proposed = (await run_session(api, model, script))["actions"]
    assert made["executionStatus"] == "SUCCEEDED"

    lesson = {"actionId": proposed["id"], "reason": units, "remember": {"scope": "ORGANIZATION"}}
    guesser = await key_with(api, "approve_actions", "modify_tasks", "modify_memories")
    assert "look like one" in (await guesser.refused("rejectAction", **lesson)).message
    await api.mutate("rejectAction", **lesson)
