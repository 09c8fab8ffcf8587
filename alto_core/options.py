"""How a field of the plan is written on the command line.

A choice is declared once, as `field(default=..., metadata=option("Help text."))`. The `alto`
command builds its options from these declarations, and the replay command writes them back out.
`alto --help` imports this module and the classes that use it, so none of them may import NumPy.
"""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from enum import Enum, auto
from functools import reduce
from types import NoneType
from typing import Any, TypeVar, get_args

from .errors import InputError

Settings = TypeVar("Settings")


class Step(Enum):
    """The part of an analysis that a choice affects. A command offers the options of its steps."""

    READING = auto()
    PREPARATION = auto()
    COLUMNS = auto()
    FIT = auto()
    RESULTS = auto()


@dataclass(frozen=True)
class Syntax:
    """One value, given once: `--seed 7`. Subclasses write other kinds of value."""

    kind: type = str
    repeats = False
    # What to call the right form in an error, where the option's metavar does not say enough.
    expects = ""

    def write(self, value: Any) -> list[str]:
        """The text that follows the flag, for each time that the flag is given."""
        return [str(value)]

    def parse(self, given: Any, columns: Collection[str]) -> Any:
        """The inverse of `write`. Raises ValueError(text) for text in the wrong form.

        `given` is a sequence if the flag `repeats`. `columns` are the metadata's column names.
        """
        return self.kind(given)


class Repeated(Syntax):
    """A tuple of names, with one flag for each: `--exclude A --exclude B`."""

    repeats = True

    def write(self, value: Any) -> list[str]:
        return list(value)

    def parse(self, given: Any, columns: Collection[str]) -> Any:
        return tuple(given)


@dataclass(frozen=True)
class Pairs(Syntax):
    """A dict of text, with one flag for each key: `--type Dose=number`.

    Set `plain_values` if no value can contain "=", so that the last "=" always ends the key.
    """

    plain_values: bool = False
    repeats = True

    def write(self, value: Any) -> list[str]:
        return [self._join(key, text) for key, text in value.items()]

    def parse(self, given: Any, columns: Collection[str]) -> Any:
        return dict(self._split(pair, columns) for pair in given)

    def _join(self, key: str, text: str) -> str:
        is_ambiguous = key.startswith('"') or ("=" in key + text and not self.plain_values)
        return f"{_in_quotes(key) if is_ambiguous else key}={text}"

    def _split(self, pair: str, columns: Collection[str]) -> tuple[str, str]:
        """The key is the text in double quotes, or else the longest column name that fits."""
        if match := re.match(r'"((?:[^"]|"")*)"=', pair):
            return match[1].replace('""', '"'), pair[match.end() :]
        if "=" not in pair:
            raise ValueError(pair)
        if self.plain_values:
            key = pair.rpartition("=")[0]
        else:
            fitting = [name for name in columns if pair.startswith(f"{name}=")]
            key = max(fitting, key=len, default=pair.partition("=")[0])
        return key, pair[len(key) + 1 :]


class RepeatedPairs(Pairs):
    """A dict of tuples, with one flag for each value: `--keep Site=gut --keep Site=skin`."""

    def write(self, value: Any) -> list[str]:
        return [self._join(key, text) for key, texts in value.items() for text in texts]

    def parse(self, given: Any, columns: Collection[str]) -> Any:
        found: dict[str, tuple[str, ...]] = {}
        for key, text in (self._split(pair, columns) for pair in given):
            found[key] = (*found.get(key, ()), text)
        return found


class ListPairs(Pairs):
    """A dict of tuples, each written as a row of CSV: `--order Stage=mild,severe`."""

    def write(self, value: Any) -> list[str]:
        return super().write({key: ",".join(map(_cell, texts)) for key, texts in value.items()})

    def parse(self, given: Any, columns: Collection[str]) -> Any:
        found = {}
        for key, row in super().parse(given, columns).items():
            try:
                found[key] = tuple(next(csv.reader([row], skipinitialspace=True)))
            except csv.Error:
                raise ValueError(row) from None
        return found


def _in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _cell(text: str) -> str:
    return _in_quotes(text) if re.search(r'^$|^\s|[",\r\n]', text) else text


@dataclass(frozen=True)
class Option:
    """A declared choice. `option` describes its fields, and `options_of` fills in the last two."""

    help: str
    flag: str
    metavar: str | None
    values: tuple[str, ...]
    syntax: Syntax
    step: Step | None
    default_help: str
    always: bool
    merges: bool
    path: tuple[str, ...] = ()
    default: Any = None

    @property
    def name(self) -> str:
        """An identifier that is unique within the plan, such as "fit__seed"."""
        return "__".join(self.path)

    def value_in(self, settings: Any) -> Any:
        return reduce(getattr, self.path, settings)

    def updated(self, old: Any, typed: Any) -> Any:
        """The value of a choice that was `old`, once the user has typed another."""
        if not self.merges:
            return typed
        return {key: value for key, value in (old | typed).items() if value}

    def write(self, value: Any) -> list[str]:
        """The command-line arguments that give `value`. "=" lets a value start with a dash."""
        if self.syntax.kind is bool:
            return [self.flag if value else self.negation]
        return [f"{self.flag}={text}" for text in self.syntax.write(value)]

    @property
    def negation(self) -> str:
        """The flag that switches off a choice that is true or false."""
        return f"--no-{self.flag.removeprefix('--')}"

    def parse(self, given: Any, columns: Collection[str] = ()) -> Any:
        try:
            return self.syntax.parse(given, columns)
        except ValueError as error:
            expected = self.syntax.expects or self.metavar
            raise InputError(f"{self.flag} takes {expected}, not {str(error)!r}.") from None


def option(
    help: str,
    *,
    flag: str = "",
    metavar: str | None = None,
    values: tuple[str, ...] = (),
    syntax: Syntax | None = None,
    step: Step | None = None,
    default_help: str = "",
    always: bool = False,
    merges: bool = False,
) -> dict[str, Any]:
    """The `metadata` that makes a dataclass field an option of the `alto` command.

    Parameters
    ----------
    help : str
        What `--help` says about it.
    flag : str, optional
        By default the field's name with dashes, such as "--min-depth".
    metavar : str, optional
        What `--help` calls the value, such as "COLUMN".
    values : tuple of str, optional
        The only values that it takes.
    syntax : Syntax, optional
        How a value is written and parsed. By default this follows from the field's type.
    step : Step, optional
        Needed on a field of `Plan` itself. A nested field has the step of its `section`.
    default_help : str, optional
        Describes the default in `--help`, where its value would not.
    always : bool, default False
        Write it in the replay command even when it has its default value.
    merges : bool, default False
        For a dict: the keys that are given update those of a saved plan, and the others stay.
        A key that is given an empty value is removed.
    """

    def declare(name: str, annotation: Any) -> Option:
        own_flag, own_syntax = flag or f"--{name.replace('_', '-')}", syntax or _syntax(annotation)
        return Option(
            help, own_flag, metavar, values, own_syntax, step, default_help, always, merges
        )

    return {"option": declare}


def section(step: Step) -> dict[str, Any]:
    """The `metadata` of a field that is itself a dataclass of options."""
    return {"step": step}


def _syntax(annotation: Any) -> Syntax:
    if NoneType in get_args(annotation):
        annotation = get_args(annotation)[0]
    known: dict[Any, Syntax] = {
        **{kind: Syntax(kind) for kind in (str, int, float, bool)},
        tuple[str, ...]: Repeated(),
        dict[str, str]: Pairs(),
        dict[str, tuple[str, ...]]: RepeatedPairs(),
    }
    if annotation not in known:
        raise TypeError(f"An option of type {annotation} needs a `syntax`.")
    return known[annotation]


def options_of(settings: Any, *steps: Step) -> list[Option]:
    """The options of a dataclass and of those nested in it: all of them, or those of `steps`."""
    return [one for one in _walk(settings, (), None) if not steps or one.step in steps]


def _walk(settings: Any, path: tuple[str, ...], step: Step | None) -> Iterator[Option]:
    for field in fields(settings):
        own = (*path, field.name)
        if is_dataclass(field.type):
            yield from _walk(field.type, own, field.metadata.get("step", step))
        elif "option" in field.metadata:
            one = field.metadata["option"](field.name, field.type)
            factory = field.default_factory
            default = field.default if factory is MISSING else factory()
            yield replace(one, path=own, default=default, step=one.step or step)


def with_values(settings: Settings, values: Mapping[tuple[str, ...], Any]) -> Settings:
    """A copy of a dataclass with new values, each keyed by its option's `path`.

    Each nested dataclass is replaced in one go, so that it checks its fields together.
    """
    changes = {path[0]: value for path, value in values.items() if len(path) == 1}
    for name in {path[0] for path in values if len(path) > 1}:
        inner = {path[1:]: value for path, value in values.items() if path[0] == name}
        changes[name] = with_values(getattr(settings, name), inner)
    return replace(settings, **changes)  # type: ignore[type-var]
