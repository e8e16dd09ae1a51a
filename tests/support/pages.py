import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def samples(page, language=r"\w+"):
    """Each fenced block of a page in docs/, as its language and its text."""
    return re.findall(rf"^```({language})\n(.*?)^```", (DOCS / page).read_text(), re.S | re.M)
