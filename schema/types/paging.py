from resolvers.connections import PageInfo
from schema.declare import field, shows


@shows(PageInfo)
class PageInfoType:
    """Where a page lies in its list."""

    has_next_page: bool = field("Whether older rows follow.")
    has_previous_page: bool = field("Whether newer rows come before.")
    start_cursor: str | None = field("The first row's cursor.")
    end_cursor: str | None = field("The last row's cursor.")
