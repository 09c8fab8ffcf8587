"""The question that an analysis asks of its metadata. Like the plan, it must not import NumPy."""

from dataclasses import dataclass, field

from ..options import option
from ..tables.ranges import value_words
from ..tables.wording import joined


@dataclass(frozen=True)
class Question:
    """Do the topics differ with `column`, adjusted for `adjust`, among the samples in `where`?"""

    column: str = field(
        default="",
        metadata=option(
            "The metadata column to test the topics against. It starts a new question.",
            flag="--test",
            metavar="COLUMN",
            default_help="a guess",
        ),
    )
    adjust: tuple[str, ...] = field(
        default=(), metadata=option("A column to adjust the tests for.", metavar="COLUMN")
    )
    where: dict[str, tuple[str, ...]] = field(
        default_factory=dict,
        metadata=option(
            "Test only the samples with this value, or in a range such as 10..20. Unlike --keep, "
            "it refits nothing.",
            metavar="COLUMN=VALUE",
        ),
    )

    @property
    def conditions(self) -> str:
        """Such as ", adjusted for Site, among samples with Visit 1 or 2", or "" if it has none."""
        adjusted = f", adjusted for {joined(list(self.adjust))}" if self.adjust else ""
        values = [
            f"{name} {' or '.join(map(value_words, its))}" for name, its in self.where.items()
        ]
        return adjusted + (f", among samples with {joined(values)}" if values else "")
