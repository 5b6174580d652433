"""An installation's settings, from `TICKWORK_*` environment variables."""

from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from tickwork.model.durations import Duration
from tickwork.model.errors import SetupError


def data_folder() -> Path:
    return platformdirs.user_data_path("tickwork")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TICKWORK_", env_ignore_empty=True, frozen=True)

    db: str = Field(default_factory=lambda: f"sqlite:///{data_folder() / 'tickwork.db'}", repr=False)
    key: SecretStr | None = None
    keep_runs: Duration = 30 * 86400
    keep_runs_per_trigger: int = Field(default=100_000, ge=1)
    lease: Duration = Field(default=30, ge=2)
    url: str | None = None
    """Where people reach this installation, for the links that it sends."""
    smtp_url: SecretStr | None = None
    mail_from: str | None = None
    heartbeat_url: SecretStr | None = None
    language: Literal["en", "ja", "zh"] = "en"
    """For people who have not chosen one."""


def load_settings(db: str | None = None) -> Settings:
    try:
        return Settings() if db is None else Settings(db=db)
    except ValidationError as error:
        first = error.errors()[0]
        message = first["msg"].removeprefix("Value error, ")
        raise SetupError(f"TICKWORK_{str(first['loc'][0]).upper()}: {message}") from None
