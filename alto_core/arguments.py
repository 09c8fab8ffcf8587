"""Check the arguments of public functions against their annotations.

Every public function is decorated with `public`, so a mistaken call always raises `ArgumentError`,
which names the argument and says what is allowed. An annotation may be a class, a union, a
collection, a mapping or a callable. With `Annotated`, it can also carry a `OneOf` or a `Kind`.
The ranges of numbers are checked where they are used, by `errors.number`.
"""

import inspect
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, wraps
from itertools import islice
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, ParamSpec, TypeVar, Union, get_args, get_origin

import numpy as np

from .errors import ArgumentError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
# Only the start of a long list is checked, so that checking takes no noticeable time.
_ITEMS_CHECKED = 100


@dataclass(frozen=True, eq=False)
class Kind:
    """Takes the place of the annotated type's own check. `words` describe what `test` accepts."""

    words: str
    test: Callable[[Any], object]


@dataclass(frozen=True, eq=False)
class OneOf:
    """The annotated string must be one of `choices`."""

    choices: Collection[str]


def public(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Check each call's keywords and values against the function's signature."""
    signature = inspect.signature(function)
    names = signature.parameters

    @wraps(function)
    def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if unknown := [name for name in kwargs if name not in names]:
            advice = _nearest(unknown[0], names) or f"Its keywords are {', '.join(names)}."
            raise ArgumentError(f"{function.__name__} has no keyword {unknown[0]!r}. {advice}")
        try:
            call = signature.bind(*args, **kwargs)
        except TypeError as error:
            usage = ", ".join(n if p.kind != p.KEYWORD_ONLY else f"{n}=" for n, p in names.items())
            raise ArgumentError(
                f"{str(error).capitalize()}. Call {function.__name__}({usage})."
            ) from None
        for name, value in call.arguments.items():
            call.arguments[name] = value = _converted(value, names[name].annotation)
            _check(name, value, names[name].annotation)
        return function(*call.args, **call.kwargs)

    return checked


def _converted(value: Any, hint: Any) -> Any:
    """The value as its annotated type, where it is only another way to write the same thing."""
    wanted = (hint, *get_args(hint))
    if isinstance(value, Iterator):  # Checking its items would use it up.
        return list(value)
    if isinstance(value, os.PathLike):
        return Path(value)
    # 1e4 is a natural way to write a depth, and a row of a DataFrame turns integers into floats.
    if int in wanted and isinstance(value, float | np.floating) and value.is_integer():
        return int(value)
    if bool in wanted and isinstance(value, Integral) and value in (0, 1):
        return bool(value)
    return value


def is_list(value: object) -> bool:
    """Whether a value is a series of items. A string, a dict and a table are not."""
    is_other = isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", 1) != 1
    return isinstance(value, Iterable) and not is_other


def _is_bool(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


_BASIC_KINDS: dict[Any, Kind] = {
    Any: Kind("anything", lambda value: True),
    NoneType: Kind("None", lambda value: value is None),
    bool: Kind("True or False", _is_bool),
    int: Kind("a whole number", lambda value: isinstance(value, Integral) and not _is_bool(value)),
    float: Kind("a number", lambda value: isinstance(value, Real) and not _is_bool(value)),
    str: Kind("a string", lambda value: isinstance(value, str)),
    Path: Kind("a Path", lambda value: isinstance(value, os.PathLike)),
    np.ndarray: Kind("an array", lambda value: isinstance(value, np.ndarray) or is_list(value)),
    Callable: Kind("a function", callable),
    Mapping: Kind("a dict", lambda value: isinstance(value, Mapping)),
}


def _check(name: str, value: Any, hint: Any) -> None:
    """Check the value's kind, then its items."""
    origin, parts = get_origin(hint), get_args(hint)
    if not (kind := _kind(hint)).test(value):
        advice = _advice(value, kind.words)
        raise ArgumentError(f"{name} must be {kind.words}, not {_shown(value)}. {advice}".strip())
    if origin in (Union, UnionType):
        _check(name, value, next(part for part in parts if _kind(part).test(value)))
    elif origin is Mapping:
        for key, item in islice(value.items(), _ITEMS_CHECKED):
            _check(f"Each key of {name}", key, parts[0])
            _check(f"{name}[{key!r}]", item, parts[1])
    elif origin is not Annotated and origin and issubclass(origin, Iterable):
        for i, item in enumerate(islice(value, _ITEMS_CHECKED)):
            _check(f"{name}[{i}]", item, parts[i if origin is tuple else 0])


@cache
def _kind(hint: Any) -> Kind:
    """What sort of object an annotation asks for, leaving aside its items."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        if isinstance(rule := parts[1], Kind):
            return rule
        words = f"one of {', '.join(map(repr, rule.choices))}"
        return Kind(words, lambda value: isinstance(value, str) and value in rule.choices)
    if origin in (Union, UnionType):
        kinds = [_kind(part) for part in parts]
        words = " or ".join(dict.fromkeys(kind.words for kind in kinds))
        return Kind(words, lambda value: any(kind.test(value) for kind in kinds))
    if basic := _BASIC_KINDS.get(origin or hint):
        return basic
    if origin is tuple:
        return Kind(f"a tuple of {len(parts)}", lambda v: is_list(v) and len(v) == len(parts))
    if origin and issubclass(origin, Iterable):
        words = f"a list (each item {_kind(parts[0]).words})"
        # A Collection is only asked what is in it, and a dict's keys answer that.
        keyed = Mapping if origin is Collection else ()
        return Kind(words, lambda value: is_list(value) or isinstance(value, keyed))
    return Kind(_noun(hint), lambda value: isinstance(value, hint))


def _advice(value: object, wanted: str) -> str:
    """What to do about the commonest mix-ups. `wanted` is the words of the expected `Kind`."""
    if isinstance(value, str) and wanted.startswith("one of"):
        return _nearest(value, wanted.split("'")[1::2])
    if isinstance(value, str | os.PathLike) and wanted.startswith("a table"):
        return "To read a file, use read_counts."
    if hasattr(value, "shape") and wanted.startswith("a file"):
        return "A table that is already in memory can go straight to fit_models."
    if isinstance(value, list | tuple):
        if wanted == "an Alignment":
            return "Pass what align_topics(models) returns."
        return "Pass one model, such as models[0]." if wanted == "a TopicModel" else ""
    return "Put it in a list." if f"each item {_noun(type(value))}" in wanted else ""


def _nearest(word: str, choices: Iterable[str]) -> str:
    near = get_close_matches(word.casefold(), list(choices), 1)
    return f"Did you mean {near[0]!r}?" if near else ""


def _shown(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return repr(text if len(text := str(value)) <= 60 else text[:59] + "…")
    return str(value) if value is None or isinstance(value, Real) else _noun(type(value))


def _noun(kind: type) -> str:
    name = "array" if kind.__name__ == "ndarray" else kind.__name__
    return f"an {name}" if name[0].lower() in "aeiou" else f"a {name}"
