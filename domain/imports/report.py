"""What an import or a poll did."""

from collections import Counter
from collections.abc import Sequence

from domain import limits
from domain.operations.inputs import Output, about


class ImportReport(Output):
    """What came of an import."""

    created: int = about("Records that are new.")
    updated: int = about("Records that changed, cancelled stays among them.")
    unchanged: int = about("Records that were already as the source gives them.")
    problems: list[str] = about("Each row that was skipped or not stored as given, and why.")

    @classmethod
    def of(cls, counts: Counter[str], problems: Sequence[object]) -> "ImportReport":
        listed = [str(each) for each in problems[: limits.IMPORT_PROBLEMS]]
        if more := len(problems) - len(listed):
            listed.append(f"And {more:,} more problems.")
        return cls(
            created=counts["created"],
            updated=counts["updated"],
            unchanged=counts["unchanged"],
            problems=listed,
        )
