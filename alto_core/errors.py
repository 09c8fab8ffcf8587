"""Errors about a file or a setting, which the user can correct."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Self


class InputError(ValueError):
    """Something wrong with a file or a setting. The message says what to change.

    `file` is the name of the file that the error is about, or None if it is about no one file.
    `sheet` is a `tables.preview.Preview` of its cells, where they could be read.
    """

    file: str | None = None
    sheet: Any = None

    def about(self, file: str) -> Self:
        """This error, marked as being about `file` unless it already names one."""
        self.file = self.file or file
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickling would call `__init__`, whose arguments differ between subclasses.
        return ValueError.__new__, (type(self), *self.args), self.__dict__


class ArgumentError(InputError, TypeError):
    """A call with an unknown keyword or choice, or with a value of the wrong type."""


class NoCounts(InputError):
    """The files hold metadata or a taxonomy, but no counts.

    Nothing is wrong with any one of them, so the message names no file. `seen` is a sentence on
    what a table looked like. If it is given, the error is only a guess, which the user can overrule
    by setting `samples_in`.
    """

    def __init__(self, seen: str = "") -> None:
        super().__init__(f"{seen} There is no count table here. Bring the counts too.".strip())
        self.is_guess = bool(seen)


class ReaderDied(InputError):
    """The process that was reading some files ended early. Which file caused it is not known."""


class NoRoom(OSError):
    """The temporary folder is full. It is no `InputError`, because the file is not at fault."""

    def __str__(self) -> str:
        return str(self.strerror)


class AmbiguousInput(InputError):
    """A file that can be read in more than one way.

    The dashboard asks `question` beside `preview` (the file's top-left cells). `choices` maps each
    value of the `read_counts` keyword `option` to the words that describe it.
    """

    def __init__(
        self,
        question: str,
        option: str,
        choices: Mapping[Any, str],
        preview: Sequence[Sequence[str]] = (),
    ) -> None:
        answers = " or ".join(f"{value!r} ({words})" for value, words in choices.items())
        flag = "--" + option.replace("_", "-")
        super().__init__(f"{question} Set {option} ({flag} on the command line) to {answers}.")
        self.question = question
        self.option = option
        self.choices = dict(choices)
        self.preview = [list(row) for row in preview]


class DoubtfulLines(AmbiguousInput):
    """Rows or columns that may not be counts. `choices` maps each one's address to the reason."""

    def __init__(self, doubts: Mapping[str, str], preview: Sequence[Sequence[str]] = ()) -> None:
        super().__init__("Some rows or columns may not be counts.", "as_metadata", doubts, preview)
        names = "; ".join(f"{name!r} ({reason})" for name, reason in doubts.items())
        self.args = (
            f"Some rows or columns may not be counts: {names}. List each in as_metadata, ignore "
            "or, if it is counts, as_features (--as-metadata, --ignore or --as-features on the "
            "command line).",
        )


def number(value: Any, words: str, kind: type, low: float, high: float | None = None) -> Any:
    """Check that a setting is a number from `low` to `high`, and return it as `kind`.

    `kind` is int or float; converting gives equal settings equal cache keys. `words` names the
    setting in the error message.
    """
    limit = float("inf") if high is None else high
    numeric: bool = isinstance(value, Integral if kind is int else Real)
    if not (numeric and low <= value <= limit):
        noun = "a whole number" if kind is int else "a number"
        end = "up" if high is None else f"to {high:,}"
        raise InputError(f"{words} must be {noun} from {low:g} {end}, not {value!r}.")
    return kind(value)
