"""Short ways to set a scene and to wait for its outcome, all through the API."""

from tests.support.waiting import eventually

ACTION = """id toolName arguments editedArguments permissionMode approvalStatus heldReason
    executionStatus result error"""
SESSION = f"id status failure error eventCount reasoning totalTokens actions {{ {ACTION} }}"


async def create(api, kind, /, **input):
    """Runs `create<kind>` and gives the new id."""
    return (await api.mutate(f"create{kind}", "id", **input))["id"]


async def create_agent(api, *, auto=(), ask=(), **input):
    modes = [{"name": name, "mode": "AUTO"} for name in auto]
    modes += [{"name": name, "mode": "ASK"} for name in ask]
    defaults = {
        "name": "Night agent",
        "instructions": "Look after the properties.",
        "eventTypes": ["custom.ping"],
        "batchWindowSeconds": 0,
        "tools": modes,
    }
    return await create(api, "Agent", **defaults | input)


async def key_with(api, *permissions):
    """A client whose key holds only these permissions."""
    made = await api.mutate("createApiKey", "secret", name="Narrow", permissions=list(permissions))
    return api.with_key(made["secret"])


async def publish(api, type="custom.ping", **event):
    [stored] = await api.mutate("publishEvents", "id", events=[{"type": type, **event}])
    return stored["id"]


async def fetch(api, field, record_id, selection):
    """One record, as in `await fetch(api, "task", task_id, "name status")`."""
    query = f"query($id: ID!) {{ found: {field}(id: $id) {{ {selection} }} }}"
    return (await api.query(query, id=record_id))["found"]


async def nodes(api, connection, selection):
    """The rows of a connection such as `tasks` or `tasks(first: 5)`, newest first."""
    query = f"{{ page: {connection} {{ nodes {{ {selection} }} }} }}"
    return (await api.query(query))["page"]["nodes"]


async def settled(api, event_id, session=SESSION):
    """Waits until the event is PROCESSED or SKIPPED, and gives it with its sessions."""

    async def check():
        selection = f"status failedAttempts skipReason sessions {{ {session} }}"
        event = await fetch(api, "event", event_id, selection)
        return event["status"] in ("PROCESSED", "SKIPPED") and event

    return await eventually(check)


async def run_session(api, model, script, **event):
    """Publishes one event, lets the script answer it, and gives the last session."""
    model.script = script
    return (await settled(api, await publish(api, **event)))["sessions"][-1]
