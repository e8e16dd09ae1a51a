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
RULES_PER_TOOL = 20
"""Approval rules on one tool of one agent."""
CONDITION_CHARACTERS = 2_000
"""An approval rule's condition."""
ACTIONS_PER_TRIAL = 100_000
"""Past calls that a rule is tried on."""
SESSIONS_PER_REPLAY = 100
"""Past sessions in one replay."""
PASSWORD_GUESSES = 10
"""Wrong passwords for one email address in 15 minutes."""
LABELS_PER_PROPERTY = 50
"""Tags on one property, and groups that it is in. A filter takes as many."""
NOTICE_CHARACTERS = 2_000
"""A notice for the team."""
ADDRESS_CHARACTERS = 2_000
"""The address of a calendar feed or a webhook endpoint."""
WEBHOOK_BYTES = 256_000
"""The body of an incoming webhook."""
WEBHOOK_ENDPOINTS = 20
"""Webhook endpoints in one organization."""
CSV_CHARACTERS = 50_000_000
"""A CSV file to import."""
CSV_LINES = 200_000
"""Lines in a CSV file of reservations."""
CSV_COLUMNS = 500
"""Columns in a CSV file."""
CALENDAR_CHARACTERS = 5_000_000
"""A calendar, from a feed or a file."""
PROPERTIES_PER_IMPORT = 2_000
"""Rows in a CSV file of properties."""
IMPORT_PROBLEMS = 1_000
"""Problems that an import lists. The rest are counted."""
MCP_DEFINITION_BYTES = 20_000
"""An MCP tool's name, description and input schema together."""
MCP_RESULT_CHARACTERS = 20_000
"""What an MCP tool answers. The rest is cut off, and the model is told."""
BODY_BYTES = 70_000_000
"""The body of a request over HTTP."""
UNAUTHENTICATED_BODY_BYTES = 1_000_000
"""The part of a body that is read before its key is checked."""
HEADER_BYTES = 1_000_000
"""A request's address and headers. Past it, the answer is a plain 400."""
SOCKET_MESSAGE_BYTES = 1_000_000
"""A message over a WebSocket. Past it, the socket closes with code 1009."""
JSON_VALUES = 500_000
"""Values in a request's body."""
QUERY_CHARACTERS = 1_000_000
"""A GraphQL document, with the values that are written in it."""
QUERY_TOKENS = 50_000
"""Names, values and punctuation in a GraphQL document."""
QUERY_SELECTIONS = 5_000
"""Fields and fragments that a document selects, counting each use of a fragment."""
QUERY_DEPTH = 20
"""Levels of fields in a query."""
QUERY_ALIASES = 200
"""Aliases in one query or mutation."""
QUERY_COST = 250_000
"""Fields of a query, each times the sizes of the pages around it. Any other list counts as 10."""
LISTED_RECORDS = 50_000
"""Records in the nested lists of one answer that are not pages, such as a session's events."""
REQUESTS_PER_SECOND = 10_000
"""Requests from one key to one process in a second."""
SUBSCRIPTIONS_PER_KEY = 5_000
"""Open subscriptions of one key to one process, and operations under way on one WebSocket."""
WAITING_EVENTS = 250_000
"""PENDING events in one organization. Each process may let in a 25th more before it notices."""
IDEMPOTENCY_KEY_CHARACTERS = 255
"""An `Idempotency-Key` header."""
IDEMPOTENCY_KEY_HOURS = 24
"""Hours for which an `Idempotency-Key` is remembered."""
