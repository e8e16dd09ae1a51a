from domain.memory.records import MemoryVersion
from schema.declare import field, shows


@shows(MemoryVersion)
class MemoryVersionType:
    """What a memory said for a time."""

    content: str = field("What it says.")
