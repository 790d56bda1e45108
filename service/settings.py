"""The server's settings. Each is also a PADDLEPORT_* variable; docs/settings.md explains them."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ByteSize,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from service import resources
from service.hosts import is_loopback

GIB = 2**30
Size = Annotated[ByteSize, Field(gt=0, validate_default=True)]


def _share_of_memory(parts: int, at_most: int = 2**62) -> Any:
    return Field(default_factory=lambda settings: min(settings["memory"] // parts, at_most))


def _default_cache(settings: dict[str, Any]) -> Path:
    store: str = settings["store"]
    if "://" not in store:
        return Path(store).expanduser() / "cache"
    return Path.home() / ".cache/paddleport" / hashlib.sha256(store.encode()).hexdigest()[:16]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PADDLEPORT_", env_ignore_empty=True, str_strip_whitespace=True
    )

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    store: str = "paddleport-store"
    cache: Path = Field(default_factory=_default_cache)
    demo: bool = False
    admin_key: SecretStr | None = None
    predict_key: SecretStr | None = None

    threads: PositiveInt = Field(default_factory=resources.core_limit)
    execution_provider: str = "CPUExecutionProvider"
    memory: Size = Field(default_factory=lambda: ByteSize(resources.memory_limit()))
    session_memory: Size = _share_of_memory(3)
    run_memory: Size = _share_of_memory(3)
    conversion_memory: Size = _share_of_memory(2)
    queue_memory: Size = _share_of_memory(8)

    max_request_size: Size = _share_of_memory(16, at_most=GIB // 2)
    max_upload_size: Size = ByteSize(8 * GIB)
    max_unpacked_size: Size = ByteSize(16 * GIB)
    max_files: PositiveInt = 10_000
    max_pixels: PositiveInt = 64_000_000
    max_queue: PositiveInt = 1024

    request_seconds: PositiveFloat = 60
    stall_seconds: PositiveFloat = 10
    conversion_seconds: PositiveFloat = 600
    drain_seconds: NonNegativeInt = 1
    poll_seconds: PositiveFloat = 1

    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("store")
    @classmethod
    def _know_the_store(cls, store: str) -> str:
        if "://" in store and not store.startswith("s3://"):
            raise ValueError("give a folder, or s3://BUCKET/PREFIX")
        return store

    @model_validator(mode="after")
    def _require_a_key_beyond_loopback(self) -> Self:
        if not (self.admin_key or self.predict_key or is_loopback(self.host)):
            raise ValueError(
                f"Listening on {self.host!r} with no key would let anyone replace your models. "
                "Set PADDLEPORT_ADMIN_KEY, or listen on 127.0.0.1."
            )
        return self
