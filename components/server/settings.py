"""A server's settings, each read from the variable ALTO_<FIELD>. docs/hosting.md lists them."""

import os
from dataclasses import dataclass, field, fields
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from pathlib import Path
from typing import Any

import msgspec
from platformdirs import user_data_dir

from alto_core.errors import InputError
from alto_core.storage.gallery.downloads import GITHUB

_HERE = Path(__file__).parents[1]
# The assets folder is inside the package once that is installed, and beside it in a checkout.
ASSETS = _HERE / "assets" if (_HERE / "assets").is_dir() else _HERE.parent / "assets"
# The owner of every analysis on a server that only its own machine can reach.
LOCAL_OWNER = "local"


@dataclass(frozen=True)
class Settings:
    data_dir: str = field(default_factory=lambda: user_data_dir("alto", appauthor=False))
    host: str = "127.0.0.1"
    port: int = 8050
    url_prefix: str = "/"
    password: str = field(default="", repr=False)
    user_header: str = ""
    trusted_proxies: str = "127.0.0.1,::1"
    demo: bool = False
    examples_url: str = GITHUB
    memory_gb: float | None = None
    quota_gb: float = 100
    redis_url: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "url_prefix", f"/{self.url_prefix.strip('/')}/".replace("//", "/"))
        if self.password and self.user_header:
            raise InputError("Set ALTO_PASSWORD or ALTO_USER_HEADER, not both.")
        if not self.quota_gb >= 0:
            raise InputError("ALTO_QUOTA_GB must be a number of gigabytes, or 0 for no limit.")
        self._proxies()

    @classmethod
    def load(cls, **overrides: Any) -> "Settings":
        """Read the settings from the environment. An override that is not None takes priority."""
        names = [setting.name for setting in fields(cls)]
        given = {name: value for name in names if (value := os.getenv(f"ALTO_{name.upper()}"))}
        given |= {name: value for name, value in overrides.items() if value is not None}
        try:
            return msgspec.convert(given, cls, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"An ALTO_ setting is wrong: {error}") from None

    @property
    def folder(self) -> Path:
        return Path(self.data_dir).expanduser()

    @property
    def memory_limit(self) -> float | None:
        """In bytes. None leaves the store to choose one from the machine's memory."""
        return self.memory_gb * 2**30 if self.memory_gb else None

    @property
    def quota(self) -> float | None:
        """The bytes of disk for each member. A laptop and a gallery have no limit."""
        return (
            self.quota_gb * 2**30 if self.quota_gb and self.mode not in ("local", "demo") else None
        )

    @property
    def mode(self) -> str:
        """How visitors are identified: "demo", "proxy", "password", "token" or "local".

        With nothing set, a server on a loopback address is "local" and asks for no sign-in. On any
        other address it asks for a token.
        """
        chosen = {"demo": self.demo, "proxy": self.user_header, "password": self.password}
        fallback = "local" if is_loopback(self.host) else "token"
        return next((mode for mode, is_set in chosen.items() if is_set), fallback)

    def trusts(self, peer: str | None) -> bool:
        """Whether a request came straight from one of the trusted proxies."""
        try:
            return any(ip_address(peer or "") in network for network in self._proxies())
        except ValueError:
            return False

    def _proxies(self) -> list[IPv4Network | IPv6Network]:
        return [ip_network(part.strip()) for part in self.trusted_proxies.split(",")]


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ip_address(address or "").is_loopback
    except ValueError:
        return False
