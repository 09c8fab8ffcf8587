"""The state of the analysis screen. All of it is in the URL."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

Options = TypeVar("Options")


@dataclass(frozen=True)
class View:
    """What all cards share. An empty field means the analysis's own default.

    `versus` is a second topic, written like "K7/3". `samples` is the id of a set of samples, and
    `width` the window's, in pixels. A card keeps its own options in a class like this one.
    """

    tab: str = "overview"
    method: Literal["", "product", "transport", "exact"] = ""
    model: str = ""
    topic: int = 0
    versus: str = ""
    samples: str = ""
    width: Annotated[int, Meta(ge=200, le=10_000)] = 1440


class Watched:
    """A view that adds the name of each field that is read to `read`."""

    def __init__(self, view: View, read: set[str]) -> None:
        self._view, self._read = view, read

    def __getattr__(self, name: str) -> Any:
        self._read.add(name)
        return getattr(self._view, name)


def parse(options: type[Options], query: Mapping[str, Any]) -> Options:
    """Read a dataclass of options from a query. An invalid or outdated value gets its default."""
    values = {}
    for field in fields(options):  # type: ignore[arg-type]
        if field.name in query:
            with suppress(msgspec.ValidationError):
                values[field.name] = msgspec.convert(query[field.name], field.type, strict=False)
    return options(**values)


def names(options: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(options))
