"""Every limit on what a client or a model may send. docs/limits.md is generated from this file."""

NAME_CHARACTERS = 200
"""A name or another one-line text."""
TEXT_CHARACTERS = 10_000
"""A description, note or reason."""
INSTRUCTION_CHARACTERS = 100_000
"""An agent's instructions."""
JSON_DEPTH = 32
"""Levels of nesting in variables, payloads and tool arguments."""
LIST_ITEMS = 1_000
"""Items in a list of ids or in a filter."""
EVENTS_PER_PUBLISH = 1_000
"""Events in one `publishEvents`."""
PAYLOAD_BYTES = 64_000
"""One event's payload, as JSON."""
PAGE_SIZE = 250
"""Rows in one page of a connection."""
EVENTS_PER_BATCH = 100
"""Events that one session handles."""
BATCH_BYTES = 200_000
"""Payloads that one session handles, so that a batch fits the model's context."""
MODEL_CALLS_PER_SESSION = 25
"""Model calls in one session."""
TOOL_CALLS_PER_TURN = 50
"""Tool calls in one model reply. The rest are refused."""
MEMORY_CHARACTERS = 2_000
"""What one memory says."""
SKILL_CHARACTERS = 20_000
"""A skill's content."""
SKILLS_PER_AGENT = 20
"""Skills attached to one agent."""
MEMORIES_PER_SESSION = 50
"""Memories loaded into one session."""
GUEST_SESSIONS_PER_HOUR = 30
"""Sessions that one reservation starts in an hour. Further messages wait and batch."""
PASSWORD_GUESSES = 10
"""Wrong passwords for one email address in 15 minutes."""
LABELS_PER_PROPERTY = 50
"""Tags on one property, and groups that it is in. A filter takes as many."""
