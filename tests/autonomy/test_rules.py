"""Approval rules: live, on trial and as suggestions."""

from datetime import UTC, datetime, timedelta

from nightdesk.scripted import call
from tests.autonomy.support import actions_of, guest_message
from tests.support.marks import one_database
from tests.support.rentals import book, rejects
from tests.support.scenes import create, create_agent, fetch, key_with

HEAT = "setDeviceTemperature"
TRIAL = "callCount wouldRun approved rejected edited erred objections { id }"
COMFORTABLE = "args.temperature >= 62 && args.temperature <= 78"


async def add_rule(api, agent, condition, effect="RUN", tool=HEAT):
    rule = {"toolName": tool, "name": condition[:200], "condition": condition, "effect": effect}
    added = await api.mutate("addApprovalRule", "rules { id }", agentId=agent, **rule)
    return added["rules"][-1]["id"]


async def try_rule(api, agent, condition, effect="RUN", last=None):
    query = f"""query($agent: ID!, $condition: String!, $effect: RuleEffect!, $last: Int) {{
        tryApprovalRule(agentId: $agent, toolName: "{HEAT}", condition: $condition,
            effect: $effect, last: $last) {{ {TRIAL} }} }}"""
    found = await api.query(query, agent=agent, condition=condition, effect=effect, last=last)
    return found["tryApprovalRule"]


def heat(device, *temperatures):
    return [call(HEAT, deviceId=device, temperature=each) for each in temperatures]


def fates(actions):
    return [(each["approvalStatus"], each["rule"] and each["rule"]["name"]) for each in actions]


def set_hour(app, hour):
    """Tomorrow, so that the clock never goes back past the stay's start."""
    app.clock.set(datetime.now(UTC).replace(hour=hour, minute=0) + timedelta(days=1))


@one_database
async def test_rules_decide_and_the_action_says_which(app, api, model, rental):
    agent = await create_agent(api, ask=[HEAT], auto=["createTask"])
    await api.mutate("updateProperty", propertyId=rental.home, timezone="Asia/Tokyo")
    night, urgent = "hour >= 22 || hour < 7", 'args.priority == "URGENT"'
    await add_rule(api, agent, COMFORTABLE)
    await add_rule(api, agent, night, "ASK")
    await add_rule(api, agent, urgent, "ASK", "createTask")

    set_hour(app, 3)  # Noon in Tokyo.
    task = {"name": "Fix it", "propertyId": rental.home, "departmentId": rental.department}
    tasks = [
        call("createTask", **task, **each)
        for each in ({"priority": "urgent"}, {"priority": "LOW"}, {})
    ]
    by_day = await actions_of(api, model, *heat(rental.thermostat, 62, 78.5), *tasks)
    assert fates(by_day) == [
        ("AUTO_EXECUTED", COMFORTABLE),
        ("PENDING", None),
        ("PENDING", urgent),
        ("AUTO_EXECUTED", None),
        ("PENDING", urgent),
    ]
    assert "could not be worked out" in by_day[-1]["heldReason"]

    set_hour(app, 14)
    assert fates(await actions_of(api, model, *heat(rental.thermostat, 70))) == [("PENDING", night)]
    assert await fetch(api, "device", rental.thermostat, "targetTemperature") == {
        "targetTemperature": 62
    }


@one_database
async def test_a_call_that_a_rule_held_does_not_run_while_it_waits(app, api, model, rental):
    agent = await create_agent(api, auto=[HEAT])
    night = "hour >= 22 || hour < 7"
    await add_rule(api, agent, night, "ASK")
    set_hour(app, 3)
    assert fates(await actions_of(api, model, *heat(rental.thermostat, 85))) == [("PENDING", night)]
    set_hour(app, 8)
    by_day = await actions_of(api, model, *heat(rental.thermostat, 85, 72))
    assert fates(by_day) == [("REFUSED", None), ("AUTO_EXECUTED", None)]


async def test_no_rule_loosens_confinement_or_exceeds_its_author(api, model, rental):
    agent = await create_agent(
        api, ask=[HEAT], auto=["getTask"], eventTypes=["reservation.guest_message"]
    )
    rule = {"agentId": agent, "toolName": HEAT, "name": "All", "condition": "true", "effect": "RUN"}
    steering = ["modify_agents", "view_agents", "view_tasks", "view_devices", "modify_devices"]
    for held in (steering, ["modify_agents", "approve_actions"]):
        author = await key_with(api, *held)
        assert (await author.refused("addApprovalRule", **rule)).code == "FORBIDDEN"
    for condition in ("1 +", "guest > 1", "hour", "args.temprature > 1", "hour == 'late'"):
        refusal = await rejects(api, "addApprovalRule", **rule | {"condition": condition})
        assert refusal == ("INVALID_INPUT", "condition"), condition
    for tool in ("getTask", "unlockDevice"):
        refusal = await rejects(api, "addApprovalRule", **rule | {"toolName": tool})
        assert refusal == ("INVALID_INPUT", "toolName")

    elsewhere = await create(api, "Property", name="Next door")
    theirs = await create(api, "Device", name="Hall", type="THERMOSTAT", propertyId=elsewhere)
    message = guest_message(rental.stay, "Warm up both homes")
    await actions_of(api, model, *heat(rental.thermostat, 71), *heat(theirs, 71), **message)
    assert (await try_rule(api, agent, "true"))["wouldRun"] == 1
    await api.mutate("addApprovalRule", **rule)
    live = await actions_of(api, model, *heat(rental.thermostat, 72), *heat(theirs, 72), **message)
    assert fates(live) == [("AUTO_EXECUTED", "All"), ("PENDING", None)]

    for mode in ("DISABLED", "ASK"):
        await api.mutate("setToolModes", agentId=agent, tools=[{"name": HEAT, "mode": mode}])
    assert await fetch(api, "agent", agent, "rules { id }") == {"rules": []}


async def test_the_trial_agrees_with_the_live_decision(app, api, model, rental):
    """Two agents make the same calls. One has the rule, and the other's log is tried."""
    ruled = await create_agent(api, ask=[HEAT])
    unruled = await create_agent(api, name="Twin", ask=[HEAT], eventTypes=["custom.twin"])
    cabin = await create(api, "Property", name="Cabin", tags=["remote"], timezone="America/Denver")
    stove = await create(api, "Device", name="Stove", type="THERMOSTAT", propertyId=cabin)
    await book(api, cabin, 0.5, 1)
    condition = f"""{COMFORTABLE} && runsInLastHour < 3 && hour % 4 != 0 && target.name != ""
        && (occupied || !("remote" in property.tags))"""
    rule_id = await add_rule(api, ruled, condition)

    live = []
    for step in range(9):
        app.clock.set(app.clock.now().replace(minute=10) + timedelta(hours=3))
        degrees = (60 + step / 10, 70 + step / 10, 75 + step / 10)
        calls = [*heat(stove, *degrees), *heat(rental.thermostat, *degrees)]
        live += [each["approvalStatus"] for each in await actions_of(api, model, *calls)]
        await actions_of(api, model, *calls, type="custom.twin")
    assert 10 < live.count("AUTO_EXECUTED") < 30

    await api.mutate("removeApprovalRule", agentId=ruled, ruleId=rule_id)
    for last in range(6, len(live) + 1, 6):
        for agent in (ruled, unruled):
            trial = await try_rule(api, agent, condition, last=last)
            expected = last, live[-last:].count("AUTO_EXECUTED"), 0
            assert (trial["callCount"], trial["wouldRun"], trial["erred"]) == expected

    # The facts that the rule saw were recorded, so a later change does not rewrite them.
    await api.mutate("updateProperty", propertyId=cabin, tags=[])
    assert (await try_rule(api, ruled, condition))["wouldRun"] == live.count("AUTO_EXECUTED")


@one_database
async def test_a_long_record_of_approvals_suggests_a_rule(api, model, rental):
    agent = await create_agent(api, ask=[HEAT])
    query = f"""query($agent: ID!) {{
        suggestedRules(agentId: $agent) {{ name condition trial {{ {TRIAL} }} }} }}"""
    degrees = [62 + each / 2 for each in range(25)]
    *fine, refused, hot = await actions_of(
        api, model, *heat(rental.thermostat, *degrees, 70.25, 88)
    )
    await api.mutate("rejectAction", actionId=hot["id"])
    for count, action in enumerate(fine):
        if count == 19:
            assert (await api.query(query, agent=agent))["suggestedRules"] == []
        await api.mutate("approveAction", actionId=action["id"], confirmStale=True)
    await api.mutate("rejectAction", actionId=refused["id"])

    [suggestion] = (await api.query(query, agent=agent))["suggestedRules"]
    assert suggestion == {
        "name": "Run at once when temperature is between 62 and 74",
        "condition": "args.temperature >= 62 && args.temperature <= 74",
        "trial": {"callCount": 27, "wouldRun": 26, "approved": 25, "rejected": 1, "edited": 0}
        | {"erred": 0, "objections": [{"id": refused["id"]}]},
    }
    assert fates(await actions_of(api, model, *heat(rental.thermostat, 70))) == [("PENDING", None)]
    await add_rule(api, agent, suggestion["condition"])
    assert (await api.query(query, agent=agent))["suggestedRules"] == []


@one_database
async def test_a_suggestion_bounds_amounts_and_numbers_that_were_once_cleared(api, model, rental):
    tool = "updateReservation"
    agent = await create_agent(api, ask=[tool])

    def update(paid, guests):
        return call(tool, reservationId=rental.stay, paidAmount=paid, guestCount=guests)

    usual = [update(f"{paid}.50", 2) for paid in range(10, 29)]
    for action in await actions_of(api, model, *usual, update(30, None)):
        await api.mutate("approveAction", actionId=action["id"], confirmStale=True)
    found = await api.query(f'{{ suggestedRules(agentId: "{agent}") {{ condition }} }}')
    await add_rule(api, agent, found["suggestedRules"][0]["condition"], tool=tool)
    live = await actions_of(
        api, model, update(20, 2), update(20, None), update(31, 2), update(20, 3)
    )
    assert [status for status, _ in fates(live)] == ["AUTO_EXECUTED"] * 2 + ["PENDING"] * 2
