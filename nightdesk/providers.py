"""Turns the settings into a client for the chosen provider of Claude."""

import asyncio
import importlib
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from nightdesk.errors import CannotStart
from nightdesk.settings import PREFIX, Settings

if TYPE_CHECKING:
    from workers.model import Model

_NEEDED_SETTINGS = {
    "anthropic": (),
    "bedrock": ("aws_region", "model"),
    "vertex": ("vertex_region", "vertex_project"),
}
_EXTRAS = {"bedrock": "boto3", "vertex": "google.auth", "otel": "opentelemetry.sdk"}


def require_extra(extra: str, variable: str) -> None:
    module = _EXTRAS[extra]
    if not (find_spec(module.partition(".")[0]) and find_spec(module)):
        raise CannotStart(
            f'{variable}: needs the {extra} extra. In a clone, run `pip install ".[{extra}]"`.'
        )


def client_options(settings: Settings) -> dict[str, Any] | None:
    """What the SDK's client is given, or None if there is no key."""
    provider = settings.model_provider
    for name in _NEEDED_SETTINGS[provider]:
        if name not in settings.model_fields_set or getattr(settings, name) is None:
            raise CannotStart(f"{Settings.variable(name)}: is required with {provider}")
    options: dict[str, Any]
    if provider == "anthropic":
        if not settings.anthropic_api_key:
            return None
        options = {"api_key": settings.anthropic_api_key, "base_url": settings.anthropic_base_url}
    elif provider == "bedrock":
        options = {
            "aws_region": settings.aws_region,
            "aws_access_key": settings.aws_access_key_id,
            "aws_secret_key": settings.aws_secret_access_key,
            "aws_session_token": settings.aws_session_token,
            "base_url": settings.bedrock_base_url,
        }
    else:
        options = {
            "region": settings.vertex_region,
            "project_id": settings.vertex_project,
            "access_token": settings.vertex_access_token,
            "base_url": settings.vertex_base_url,
        }
    if provider in _EXTRAS:
        require_extra(provider, f"{PREFIX}MODEL_PROVIDER")
    return {
        name: value.get_secret_value() if isinstance(value, SecretStr) else value
        for name, value in options.items()
    }


async def open_model(settings: Settings) -> "Model | None":
    options = client_options(settings)
    # The SDK takes seconds to load, and the API can answer meanwhile.
    await asyncio.to_thread(importlib.import_module, "anthropic")
    from workers.model import Model
    from workers.providers import connect

    if options is None:
        return None
    try:
        return Model(connect(settings.model_provider, options), settings.model_timeout_seconds)
    except ValueError as error:
        raise CannotStart(f"{PREFIX}MODEL_PROVIDER: {error}") from None
