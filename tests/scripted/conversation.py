"""Short ways to write requests."""

MODEL = "claude-sonnet-5-6"
BREAKPOINT = {"type": "ephemeral"}


class Clock:
    seconds = 0

    def __call__(self):
        return self.seconds


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name="lockDoor", **fields):
    return {"name": name, "input_schema": {"type": "object"}, **fields}


def use(id):
    return {"type": "tool_use", "id": id, "name": "lockDoor", "input": {}}


def result(id, content="ok", **fields):
    return {"type": "tool_result", "tool_use_id": id, "content": content, **fields}


HELLO = user(text("Hello"))


async def ask(sdk, *messages, **options):
    options = {"model": MODEL, "max_tokens": 1000, "messages": messages or [HELLO], **options}
    return await sdk.messages.create(**options)
