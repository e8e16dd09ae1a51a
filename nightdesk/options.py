"""Options that several commands take."""

from domain.access.organization import organization_names
from domain.desk import Desk
from nightdesk.errors import CannotStart


async def chosen_organization(desk: Desk, wanted: str | None) -> str:
    """The id that `--organization` means. With only one organization, it may be left out."""
    names = await organization_names(desk)
    if not names:
        raise CannotStart("this database has no organization. Check NIGHTDESK_DATABASE_URL.")
    fitting = [each for each, name in names.items() if wanted in (None, each, name)]
    if len(fitting) != 1:
        choices = ", ".join(f"{each} ({name})" for each, name in names.items())
        raise CannotStart(f"--organization: name one of {choices}")
    return fitting[0]
