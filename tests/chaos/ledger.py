"""What the clients were told and what the model was sent, as seen from outside the product."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field


@dataclass
class Answer:
    """A reply that the model gave. Its prompt is billed as `serial` tokens, which identifies it."""

    serial: int
    caller: str
    event_id: str
    at: float


@dataclass
class Ledger:
    acknowledged: dict = field(default_factory=dict)
    """Each event's key, with the id that its publisher was given."""
    shown: defaultdict = field(default_factory=lambda: defaultdict(set))
    """Each event's id, with the keys that the model saw in its payload."""
    answers: list = field(default_factory=list)
    killed_at: dict = field(default_factory=dict)
    """By the API key with which the process called the model."""
    decisions: defaultdict = field(default_factory=lambda: defaultdict(list))
    """For each action: the status asked for, the reason given, and whether that was confirmed."""
    inboxes: defaultdict = field(default_factory=lambda: defaultdict(list))
    """For each approver: the kind and action of every message."""
    progress: list = field(default_factory=list)
    surprises: list = field(default_factory=list)
    """Errors that no fault explains."""
    faults: Counter = field(default_factory=Counter)
