"""The server's settings. Each is a GNB_* variable; docs/settings.md lists them."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from gnb.errors import UserError


def _split(value: Any) -> Any:
    """Take a list with commas, or as JSON, which is how other pydantic programs take one."""
    if not isinstance(value, str):
        return value
    parts = json.loads(value) if value.lstrip().startswith("[") else value.split(",")
    return [text for part in parts if (text := str(part).strip())]


CommaSeparated = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GNB_", env_ignore_empty=True, frozen=True)

    registry: Path | None = Field(None, description="The folder of models.")
    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port; 0 takes a free one.")
    workers: int = Field(1, ge=1, le=256, description="How many processes serve.")
    prediction_log: Annotated[Path, AfterValidator(Path.expanduser)] | None = Field(
        None, description="The folder in which to log every prediction."
    )
    prediction_log_seconds: float = Field(10, gt=0, description="How often to write that log.")
    api_keys: CommaSeparated = Field((), repr=False, description="The keys that clients may send.")
    public: bool = Field(False, description="Allow other machines in without a key.")
    allowed_hosts: CommaSeparated = Field(
        (), description="The names that a server with no keys answers to, beside its own."
    )
    cors_origins: CommaSeparated = Field(
        (), description="The origins whose pages may call the API."
    )
    root_path: str = Field("", description="A path prefix that the proxy does not strip.")
    max_body_bytes: int = Field(32 << 20, ge=1, description="The largest body, after inflating.")
    max_observations: int = Field(100_000, ge=1, description="The most rows in a request.")
    max_probabilities: int = Field(5_000_000, ge=1, description="The most rows times classes.")
    max_held_bytes: int = Field(
        128 << 20,
        ge=1,
        description="The bodies and replies that a worker holds before it answers 503.",
    )
    client_timeout_seconds: float = Field(
        30,
        gt=0,
        description="How long a request may take, from its first byte to the reply's last.",
    )
    fast_path: bool = Field(True, description="Use our own HTTP protocol, not uvicorn's h11 one.")
    drain_seconds: int = Field(0, ge=0, description="How long to take new requests after SIGTERM.")
    poll_seconds: float = Field(0.5, gt=0, description="How often to look at the registry.")
    drift_window_rows: int = Field(
        1_000, ge=1_000, description="The least rows that count as recent."
    )
    state_dir: Path | None = Field(None, description="Where workers share their counts.")
    request_log: bool = Field(False, description="Log every request.")
    log_level: LogLevel = Field("info", description="What to log.")


def load_settings(**flags: Any) -> Settings:
    try:
        return Settings(**flags)
    except ValidationError as cause:
        first = cause.errors()[0]
        name = str(first["loc"][0])
        where = f"--{name.replace('_', '-')}" if name in flags else f"GNB_{name.upper()}"
        raise UserError(f"{where} is wrong: {first['msg']}.") from None  # the cause may hold a key
