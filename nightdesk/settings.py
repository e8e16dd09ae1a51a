"""Settings, read from the environment."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from domain.db.database import POSTGRES_SCHEMES, SQLITE_SCHEME
from domain.desk import Policy
from domain.errors import InvalidInput
from nightdesk.errors import CannotStart
from workers.connectors.addresses import AddressPolicy

PREFIX = "NIGHTDESK_"


def data_folder() -> Path:
    return platformdirs.user_data_path("nightdesk")


def _database_url(url: str) -> str:
    if (
        not url.startswith((SQLITE_SCHEME, *POSTGRES_SCHEMES))
        or url == SQLITE_SCHEME
        or ":memory:" in url
    ):
        raise ValueError("must be sqlite:///PATH or postgresql://...")
    return url


def _listed(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _addresses(entries: list[str]) -> list[str]:
    try:
        AddressPolicy(entries)
    except InvalidInput as error:
        raise ValueError(error.message) from None
    return entries


def _lines(value: Any) -> Any:
    """For secrets, which may hold commas and spaces."""
    return value.splitlines() if isinstance(value, str) else value


Key = Annotated[SecretStr, Field(min_length=32)]
Url = Annotated[str, Field(pattern=r"^https?://")]
Words = Annotated[list[str], NoDecode, BeforeValidator(_listed)]


def setting(description: str, default: Any = None, **rules: Any) -> Any:
    return Field(default, description=description, **rules)


def borrowed(variable: str, description: str) -> Any:
    """A setting under the name by which another program already reads it."""
    return setting(description, validation_alias=variable)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, validate_by_name=True, allow_inf_nan=False
    )

    database_url: Annotated[str, AfterValidator(_database_url)] = Field(
        default_factory=lambda: f"{SQLITE_SCHEME}{data_folder() / 'nightdesk.db'}",
        description="`sqlite:///PATH` or `postgresql://...`. "
        "By default, in the user's data folder.",
    )
    database_connections: int = setting("PostgreSQL connections for each process.", 10, ge=2)
    redis_url: str | None = setting(
        "Redis, for separate workers. Unset, `serve` runs the workers itself.",
        pattern=r"^(unix://|rediss?://(.*@)?(\[[^]]+\]|[^:/?@]*)(:\d{1,5})?([/?]|$))",
    )
    encryption_key: Key | None = setting(
        "32 characters or more. Required with PostgreSQL. With SQLite one is made at first start."
    )
    former_encryption_keys: Annotated[list[Key], NoDecode, BeforeValidator(_lines)] = setting(
        "Keys that still open stored data during a rotation, one on each line.", []
    )
    model: str = setting("The model of agents that name none.", "claude-sonnet-5-6")
    model_provider: Literal["anthropic", "bedrock", "vertex"] = setting(
        "Who serves Claude. A cloud needs the extra of its name.", "anthropic"
    )
    model_timeout_seconds: float = setting("The longest wait for one model reply.", 600, gt=0)
    retry_seconds: float = setting(
        "The wait before a second attempt. The third waits six times as long.", 10, ge=0, le=86_400
    )
    lease_seconds: float = setting(
        "How long a silent worker keeps its sessions.", 30, ge=1, le=3600
    )
    sweep_seconds: float = setting(
        "How often workers look for work that no message announced.", 1, gt=0, le=60
    )
    shutdown_seconds: float = setting(
        "How long a stopping worker waits for model calls in flight.", 20, ge=0
    )
    max_sessions: int = setting("Sessions that one process runs at once.", 10_000, ge=1)
    session_retention_days: float = setting(
        "How long a session is kept after it ends.", 7, gt=0, le=36_500
    )
    event_retention_days: float = setting(
        "How long an event is kept after it is settled.", 30, gt=0, le=36_500
    )
    public_url: Url = setting("Where people reach the console, for links.", "http://127.0.0.1:8000")
    allowed_origins: Words = setting(
        "Other origins whose pages may call the API, separated by commas.", []
    )
    allowed_addresses: Annotated[Words, AfterValidator(_addresses)] = setting(
        "Private hosts, addresses and networks that connectors may reach, separated by commas.",
        [],
    )
    graphiql: bool = setting(
        "Serves GraphiQL at /graphql. It loads its code from an outside host.", False
    )
    log_level: Literal["debug", "info", "warning", "error"] = setting(
        "The least severe log line to write.", "info"
    )
    log_format: Literal["json", "text"] | None = setting(
        "Unset, it is `text` on a terminal and `json` elsewhere."
    )
    metrics_port: int | None = setting(
        "Serves Prometheus metrics at /metrics on this port, with no key.", ge=1, le=65_535
    )
    metrics_host: str = setting("The address that the metrics port is bound to.", "127.0.0.1")
    otlp_endpoint: Url | None = borrowed(
        "OTEL_EXPORTER_OTLP_ENDPOINT",
        "Sends traces here by OTLP over HTTP. Needs the `otel` extra.",
    )
    api_key: SecretStr | None = setting("The API key with which `nightdesk agents` acts.")
    anthropic_api_key: SecretStr | None = borrowed(
        "ANTHROPIC_API_KEY", "With none, the server starts and events wait."
    )
    anthropic_base_url: Url | None = borrowed(
        "ANTHROPIC_BASE_URL", "Another address for the Messages API."
    )
    aws_region: str | None = borrowed("AWS_REGION", "Required with Bedrock.")
    aws_access_key_id: str | None = borrowed(
        "AWS_ACCESS_KEY_ID", "Unset, the AWS SDK finds credentials as it usually does."
    )
    aws_secret_access_key: SecretStr | None = borrowed(
        "AWS_SECRET_ACCESS_KEY", "That key's secret."
    )
    aws_session_token: SecretStr | None = borrowed("AWS_SESSION_TOKEN", "For a temporary key.")
    bedrock_base_url: Url | None = borrowed(
        "ANTHROPIC_BEDROCK_BASE_URL", "Another address for Bedrock."
    )
    vertex_region: str | None = borrowed("CLOUD_ML_REGION", "Required with Vertex.")
    vertex_project: str | None = borrowed("ANTHROPIC_VERTEX_PROJECT_ID", "Required with Vertex.")
    vertex_access_token: SecretStr | None = setting(
        "Never refreshed. Unset, Google's application default credentials are used."
    )
    vertex_base_url: Url | None = borrowed(
        "ANTHROPIC_VERTEX_BASE_URL", "Another address for Vertex."
    )

    @classmethod
    def variable(cls, name: str) -> str:
        """The environment variable that sets a field."""
        return str(cls.model_fields[name].validation_alias or PREFIX + name.upper())

    @staticmethod
    def load(**overrides: Any) -> "Settings":
        try:
            return Settings(**overrides)
        except pydantic.ValidationError as error:
            problem = error.errors(include_input=False)[0]
            name = str(problem["loc"][0])
            variable = name if name.isupper() else PREFIX + name.upper()
            raise CannotStart(
                f"{variable}: {problem['msg'].removeprefix('Value error, ')}"
            ) from None

    def policy(self) -> Policy:
        return Policy(
            default_model=self.model,
            retry_delay=timedelta(seconds=self.retry_seconds),
            lease=timedelta(seconds=self.lease_seconds),
            session_retention=timedelta(days=self.session_retention_days),
            event_retention=timedelta(days=self.event_retention_days),
            public_url=self.public_url.rstrip("/"),
        )
