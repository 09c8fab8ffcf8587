"""Every choice that a user makes about an analysis.

A field with `option` metadata is also an option of the `alto` command, and is written into the
replay command. `alto --help` imports this module, so it must not import NumPy or pandas.
"""

import re
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import msgspec

from ..alignment.settings import METHODS, MIN_REGULARIZATION, REGULARIZATION, THRESHOLD
from ..errors import InputError, number
from ..models.settings import DEFAULT_MAX_K, MAX_K, FitSettings
from ..options import ListPairs, Pairs, Step, Syntax, option, section
from ..tables.preparation import Preparation
from .question import Question
from .selection_option import SampleLists

if TYPE_CHECKING:
    from ..tables.table import CountTable

MAX_NAME = 120


class KRange(Syntax):
    """A tuple of Ks, written like 1-18 or 2,4,8-10."""

    expects = "a rising range such as 1-18 or 2,4,8-10"

    def write(self, value: Any) -> list[str]:
        return [k_range(value, "-", ",")]

    def parse(self, given: Any, columns: Collection[str]) -> Any:
        ks: list[int] = []
        for part in given.split(","):
            match = re.fullmatch(r"\s*(\d+)\s*(?:[-:–]\s*(\d+)\s*)?", part)
            if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
                raise ValueError(given)
            # A huge range is cut short. It still goes past MAX_K, and so is refused later.
            ks += span[: MAX_K + 1]
        return tuple(ks)


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_counts` that a user answered or changed."""

    samples_in: str | None = field(
        default=None,
        metadata=option("Whether the samples are rows or columns.", values=("rows", "columns")),
    )
    part: str | None = field(
        default=None, metadata=option("The sheet, layer, R object, mothur label or rank to read.")
    )
    as_metadata: tuple[str, ...] = field(
        default=(),
        metadata=option(
            "A row or column to read as metadata. NAME may be a position: row:7 or column:3.",
            metavar="NAME",
        ),
    )
    as_features: tuple[str, ...] = field(
        default=(), metadata=option("A row or column to read as counts.", metavar="NAME")
    )
    ignore: tuple[str, ...] = field(
        default=(), metadata=option("A row or column to leave out.", metavar="NAME")
    )
    header: int | None = field(
        default=None,
        metadata=option("The row that names the columns, or 0 if none does.", metavar="ROW"),
    )
    roles: dict[str, str] = field(
        default_factory=dict,
        metadata=option(
            "What a file holds: counts, metadata, taxonomy or ignored.",
            flag="--role",
            metavar="NAME=ROLE",
            syntax=Pairs(plain_values=True),
        ),
    )
    text: str | None = field(
        default=None,
        metadata=option(
            'The column of documents whose words to count; "files" if each text file is a '
            'document; or "" if there are none.',
            metavar="COLUMN",
        ),
    )

    def corrected(self, change: dict[str, Any]) -> "ReadOptions":
        """A copy with one correction from Set-up applied.

        `change` either gives new values for some fields, or moves the rows and columns in its
        "lines" to the list that its "to" names. If "to" is empty, the reader decides about them
        again. Changing the header renames the rows and columns, and changing the part opens another
        sheet, so both discard the earlier corrections of rows and columns.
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
class TourStep:
    """A sentence, and the fields of the URL that give the view which it describes.

    `basis` is a hash of what the view showed: see `tour.py`.
    """

    words: str
    view: dict[str, str]
    basis: str = ""


@dataclass(frozen=True)
class Plan:
    """The choices that, together with the input files, are enough to make the analysis again.

    Each option's help text says what it means. `subject` and `time` are None until the user has
    chosen, in which case Alto guesses, and "" if the user said that there is no such column.
    """

    name: str = field(
        default="Untitled",
        metadata=option(
            "The title of the analysis.",
            step=Step.RESULTS,
            default_help="the name of the count table",
            always=True,
        ),
    )
    # The names of the input files. Empty if the table did not come from the user's own files.
    files: tuple[str, ...] = ()
    reading: ReadOptions = field(default_factory=ReadOptions, metadata=section(Step.READING))
    preparation: Preparation = field(
        default_factory=Preparation, metadata=section(Step.PREPARATION)
    )
    fit: FitSettings = field(default_factory=FitSettings, metadata=section(Step.FIT))
    ks: tuple[int, ...] = field(
        default=(),
        metadata=option(
            "The numbers of topics to fit, such as 1-18 or 2,4,8-10.",
            flag="--k",
            metavar="RANGE",
            syntax=KRange(),
            step=Step.FIT,
            default_help=f"1-{DEFAULT_MAX_K}, or further if needed",
        ),
    )
    method: str = field(
        default=METHODS[0],
        metadata=option(
            "How topics are linked across models.", values=METHODS, step=Step.RESULTS, always=True
        ),
    )
    regularization: float = field(
        default=REGULARIZATION,
        metadata=option("The entropic regularisation of --method transport.", step=Step.RESULTS),
    )
    topic_names: dict[str, str] = field(
        default_factory=dict,
        metadata=option(
            "Name a topic, as in K7/3=Gardnerella. An empty name restores the automatic one.",
            flag="--topic-name",
            metavar="MODEL/TOPIC=NAME",
            step=Step.RESULTS,
            merges=True,
        ),
    )
    topic_colors: dict[str, str] = field(
        default_factory=dict,
        metadata=option(
            "Colour a topic, as in K7/3=#3274c4.",
            flag="--topic-color",
            metavar="MODEL/TOPIC=COLOR",
            syntax=Pairs(plain_values=True),
            step=Step.RESULTS,
            merges=True,
        ),
    )
    subject: str | None = field(
        default=None,
        metadata=option(
            'The column that says which subject each sample came from, or "" if samples are '
            "independent.",
            metavar="COLUMN",
            step=Step.COLUMNS,
            default_help="a guess",
        ),
    )
    least_similarity: float = field(
        default=THRESHOLD,
        metadata=option(
            "A topic is novel if no mixture of the references is this similar to it (0-1).",
            step=Step.RESULTS,
        ),
    )
    # The title of each table that the analysis is compared with, by role.
    attached: dict[str, str] = field(default_factory=dict)
    # If the models were fitted elsewhere: the name of the model for each of `ks`, and the files
    # that they were read from. `fit` then does not describe them.
    imported: tuple[str, ...] = ()
    model_files: tuple[str, ...] = ()
    # The key of the example that the analysis began as, if any.
    example: str = ""
    time: str | None = field(
        default=None,
        metadata=option(
            'The column that says when each sample was taken, or "" for none.',
            metavar="COLUMN",
            step=Step.COLUMNS,
            default_help="a guess",
        ),
    )
    visits_by: str | None = field(
        default=None,
        metadata=option(
            'The column that visits and transitions are grouped by, or "" for none.',
            metavar="COLUMN",
            step=Step.RESULTS,
            default_help="a guess",
        ),
    )
    types: dict[str, str] = field(
        default_factory=dict,
        metadata=option(
            "A column's type: number, date, category, ordered or identifier. For dates that can "
            "be read in two ways, use date-dmy, date-mdy or date-ymd.",
            flag="--type",
            metavar="COLUMN=TYPE",
            syntax=Pairs(plain_values=True),
            step=Step.COLUMNS,
            merges=True,
        ),
    )
    orders: dict[str, tuple[str, ...]] = field(
        default_factory=dict,
        metadata=option(
            "The order of a category's levels. Put double quotes around a level with a comma.",
            flag="--order",
            metavar="COLUMN=A,B,C",
            syntax=ListPairs(),
            step=Step.COLUMNS,
            merges=True,
        ),
    )
    open_range: bool = field(
        default=False,
        metadata=option(
            "Let Alto extend the range of K to one past the Ks that the data support.",
            step=Step.FIT,
            default_help="on if --k is left out",
        ),
    )
    # If Alto has extended an open range, the largest K before it did.
    extended_from: int | None = None
    question: Question = field(default_factory=Question, metadata=section(Step.RESULTS))
    selections: dict[str, tuple[str, ...]] = field(
        default_factory=dict,
        metadata=option(
            'Add a metadata column that is "selected" for these samples, and "not selected" for '
            "the rest. NAME=@FILE reads one ID from each line of a file, and NAME= removes it.",
            flag="--selection",
            metavar="NAME=ID,ID",
            syntax=SampleLists(),
            step=Step.COLUMNS,
            merges=True,
        ),
    )
    tour: tuple[TourStep, ...] = ()
    # In a visitor's copy: the IDs that its text mentions, of samples that only the original has.
    absent_ids: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"The weight method must be one of {', '.join(METHODS)}.")
        number(self.regularization, "The regularization", float, MIN_REGULARIZATION, 1e9)
        number(self.least_similarity, "The least similarity", float, 0.01, 1)
        for color in self.topic_colors.values():
            if not re.fullmatch("#[0-9a-fA-F]{6}", color):
                raise InputError(f"A colour is written like #3274c4, not {color!r}.")

    @property
    def given_names(self) -> tuple[str, ...]:
        """What the user has called the analysis, its topics and its attached tables."""
        return self.name, *self.topic_names.values(), *self.attached.values()


def changed_fields(old: Plan, new: Plan) -> dict[str, Any]:
    """The fields in which `new` differs, as JSON values."""
    before, after = (msgspec.json.decode(msgspec.json.encode(plan)) for plan in (old, new))
    return {name: value for name, value in after.items() if value != before[name]}


def k_range(ks: tuple[int, ...], dash: str = "–", comma: str = ", ") -> str:
    """Ks as text, such as "1–18" or "2, 4, 8–10". A K that was fitted twice is listed twice."""
    runs: list[list[int]] = []
    for k in ks:
        if runs and k == runs[-1][-1] + 1:
            runs[-1].append(k)
        else:
            runs.append([k])
    return comma.join(f"{run[0]}{dash}{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def study_name(file_name: str) -> str:
    """The default title of an analysis: its file's name without endings, "gut" for gut.csv.gz."""
    return re.sub(r"(\.[A-Za-z][A-Za-z0-9]{0,5}){1,2}$", "", file_name) or file_name


def table_name(table: "CountTable") -> str:
    """The `study_name` of the file that held a table's counts, or "" if none did."""
    roles = table.reading.roles if table.reading else ()
    return next((study_name(name) for name, role in roles if role == "counts"), "")
