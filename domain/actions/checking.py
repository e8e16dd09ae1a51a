"""Checks a model's tool call as far as that can be done without the database."""

from typing import Any, NamedTuple

from domain.actions.masking import Secrets
from domain.actions.repeats import fingerprint
from domain.actions.secrets import secrets_in, secrets_in_refused
from domain.agents.versions import Configuration
from domain.desk import Work
from domain.errors import DomainError, Forbidden
from domain.operations.definition import TOOLS
from domain.operations.inputs import require_storable
from domain.operations.perform import Call

_LONGEST_UNSTORABLE = 2000


class Request(NamedTuple):
    name: str
    arguments: Any
    """As the log keeps them."""
    call: Call | DomainError
    secrets: Secrets
    fingerprint: str = ""
    """Empty if the call is not valid."""


def check(work: Work, configuration: Configuration, name: str, arguments: Any) -> Request:
    name = ascii(name)[1:-1][:200]
    tool = configuration.tools.get(name) or TOOLS.get(name)
    try:
        require_storable(arguments)
    except DomainError as error:
        quoted = {"unreadable": _quoted(arguments)}
        secrets = secrets_in_refused(tool, arguments) | secrets_in_refused(tool, quoted)
        return Request(name, quoted, error, secrets)
    try:
        if tool is None or name not in configuration.tools:
            raise Forbidden(f"{name} is not one of your tools.")
        call = Call(tool, tool.input.parse(arguments))
    except DomainError as error:
        given = {} if arguments is None else arguments
        return Request(name, given, error, secrets_in_refused(tool, given))
    secrets = secrets_in(tool, arguments)
    return Request(
        name, arguments, call, secrets, fingerprint(work, configuration.version.agent_id, call)
    )


def _quoted(arguments: Any) -> str:
    try:
        return ascii(arguments)[:_LONGEST_UNSTORABLE]
    except (RecursionError, ValueError):
        return "(too large to show)"
