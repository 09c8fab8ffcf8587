"""Keep the results of recent function calls in memory, keyed on the function and its arguments."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Generic, ParamSpec, TypeVar

from cachetools import LRUCache, cached

Params = ParamSpec("Params")
Value = TypeVar("Value")

MAX_RESULTS = 128


@dataclass(frozen=True, eq=False)
class ByIdentity(Generic[Value]):
    """Equal only to a wrapper of the very same object.

    It keeps the object alive, so that Python cannot give its `id` to another one.
    """

    value: Value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ByIdentity) and other.value is self.value


class Memo:
    """The latest `MAX_RESULTS` results. Threads that make the same call share one computation.

    A call that raises is not kept.
    """

    def __init__(self) -> None:
        @cached(LRUCache(MAX_RESULTS), key=lambda key, _: key, condition=threading.Condition())
        def lookup(_key: Hashable, compute: Callable[[], Any]) -> Any:
            return compute()

        self._lookup = lookup

    def get(
        self, function: Callable[..., Value], arguments: object, compute: Callable[[], Value]
    ) -> Value:
        """The result that is kept for `function` and `arguments`, or else that of `compute()`."""
        if "<" in getattr(function, "__qualname__", ""):
            raise TypeError(
                f"{function.__qualname__} is a lambda or an inner function, so it could read "
                "values that are not among its arguments. Define it at the top of its module."
            )
        return self._lookup((function, _key(arguments)), compute)


def _key(value: Any) -> Hashable:
    """Plain values, containers and settings count by value. Arrays and frames count by identity."""
    kind: Any = type(value)
    if kind in (tuple, list):
        return kind, *map(_key, value)
    if kind is dict:
        return kind, *map(_key, value.items())
    try:
        hash(value)
    except TypeError:
        if is_dataclass(value):
            return kind, *(_key(getattr(value, field.name)) for field in fields(value))
        return ByIdentity(value)
    # The type is part of the key because 1, 1.0 and True are equal.
    return kind, value
