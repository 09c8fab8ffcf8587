"""Every choice that a user makes about an analysis."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec

from ..alignment.settings import METHODS, REGULARIZATION
from ..errors import InputError
from ..models.settings import FitSettings
from ..tables.preparation import Preparation
from ..tables.table import CountTable

MAX_NAME = 120


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_counts` that a user answered or changed."""

    samples_in: str | None = None
    part: str | None = None
    as_metadata: tuple[str, ...] = ()
    as_features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    header: int | None = None
    roles: dict[str, str] = field(default_factory=dict)

    def corrected(self, change: dict[str, Any]) -> "ReadOptions":
        """With new values for some fields, or with the addresses in `lines` moved to the list `to`.

        An empty `to` leaves those lines to the reader again. Another header gives the lines other
        names, and another part is another sheet, so both drop the corrections made before them.
        """
        fields, lists = asdict(self), ("as_metadata", "as_features", "ignore")
        if "lines" in change:
            moved = dict.fromkeys(change["lines"])
            change = {
                name: [line for line in fields[name] if line not in moved]
                + (list(moved) if name == change.get("to") else [])
                for name in lists
            }
        if change.get("part", self.part) != self.part:
            fields = {"roles": self.roles}
        elif change.get("header", self.header) != self.header:
            fields |= dict.fromkeys(lists, ())
        try:
            return msgspec.convert(fields | change, ReadOptions)
        except msgspec.ValidationError as error:
            raise InputError(f"A correction has the wrong type: {error}") from None


@dataclass(frozen=True)
class Plan:
    """With the files that it names, enough to make the analysis again.

    `topic_names` and `topic_colors` are keyed like "K7/3". `subject` is the metadata column that
    says whose sample it is: "" where samples are independent, and None until the user has said.
    `time` is likewise the column that says when. `types` and `orders` are those of `set_types`.
    `attached` gives the title of each table that the analysis is compared with.
    `imported` names the model of each of `ks` if they were fitted elsewhere and read from
    `model_files`; `fit` then says nothing about them.
    `example` is the key of the example that the analysis began as, if any.
    `open_range` says that the user set no K range, so Alto may extend it. If it has,
    `extended_from` is the largest K before that.
    """

    name: str = "Untitled"
    files: tuple[str, ...] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)
    preparation: Preparation = field(default_factory=Preparation)
    fit: FitSettings = field(default_factory=FitSettings)
    ks: tuple[int, ...] = ()
    method: str = METHODS[0]
    regularization: float = REGULARIZATION
    topic_names: dict[str, str] = field(default_factory=dict)
    topic_colors: dict[str, str] = field(default_factory=dict)
    subject: str | None = None
    attached: dict[str, str] = field(default_factory=dict)
    imported: tuple[str, ...] = ()
    model_files: tuple[str, ...] = ()
    example: str = ""
    time: str | None = None
    types: dict[str, str] = field(default_factory=dict)
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    open_range: bool = False
    extended_from: int | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"The weight method must be one of {', '.join(METHODS)}.")
        for color in self.topic_colors.values():
            if not re.fullmatch("#[0-9a-fA-F]{6}", color):
                raise InputError(f"A colour is written like #3274c4, not {color!r}.")


def changed_fields(old: Plan, new: Plan) -> dict[str, Any]:
    """The fields in which `new` differs, as JSON values."""
    before, after = (msgspec.json.decode(msgspec.json.encode(plan)) for plan in (old, new))
    return {name: value for name, value in after.items() if value != before[name]}


def k_range(ks: tuple[int, ...], dash: str = "–", comma: str = ", ") -> str:
    """Such as "1–18" or "2, 4, 8–10". A K that was fitted twice is there twice."""
    runs: list[list[int]] = []
    for k in ks:
        if runs and k == runs[-1][-1] + 1:
            runs[-1].append(k)
        else:
            runs.append([k])
    return comma.join(f"{run[0]}{dash}{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def study_name(file_name: str) -> str:
    """What to call an analysis until its user does: "gut" for gut.csv.gz."""
    return re.sub(r"(\.[A-Za-z][A-Za-z0-9]{0,5}){1,2}$", "", file_name) or file_name


def table_name(table: CountTable) -> str:
    """The `study_name` of the file that held a table's counts, or "" if none did."""
    roles = table.reading.roles if table.reading else ()
    return next((study_name(name) for name, role in roles if role == "counts"), "")
