"""The sentences of the methods text about the table: its reading, filters and metadata."""

import numpy as np

from ..readers.documents import FILES
from ..tables.preparation import Preparation
from ..tables.selections import SELECTED
from ..tables.table import CountTable
from ..tables.wording import counted, joined
from .analysis import Analysis
from .plan import ReadOptions

_TYPES = {
    "number": "a number",
    "date": "a date",
    "date-dmy": "a date (day, month, year)",
    "date-mdy": "a date (month, day, year)",
    "date-ymd": "a date (year, month, day)",
    "category": "a category",
    "ordered": "an ordered category",
    "identifier": "an identifier",
}


def reading_sentences(reading: ReadOptions) -> list[str]:
    """The user's answers and corrections about how to read the files."""
    header = f"row {reading.header}" if reading.header else "no row"
    chosen = [
        (reading.part, f"used the part “{reading.part}”"),
        (reading.samples_in, f"took the {reading.samples_in} as samples"),
        (reading.header is not None, f"took {header} as the header"),
        (reading.as_metadata, f"took {joined(list(reading.as_metadata))} as metadata"),
        (reading.as_features, f"took {joined(list(reading.as_features))} as counts"),
        (reading.ignore, f"ignored {joined(list(reading.ignore))}"),
    ]
    steps = [
        f"ignored {name}" if role == "ignored" else f"took the {role} from {name}"
        for name, role in reading.roles.items()
    ]
    steps += [words for wanted, words in chosen if wanted]
    return [f"In reading the data, we {joined(steps)}."] if steps else []


def counting_sentences(table: CountTable) -> list[str]:
    """How documents became counts of words, if they did."""
    if not table.is_text:
        return []
    column = table.reading.text if table.reading else None
    where = f" in the column “{column}”" if column not in (None, FILES) else ""
    return [
        f"The words of the documents{where} were counted with scikit-learn's CountVectorizer, in "
        "lower case and without stemming, leaving out numbers, single letters and web addresses."
    ]


def preparation_sentences(analysis: Analysis) -> list[str]:
    """The filters, in the order in which they were applied: any in Python, and then the plan's."""
    plan, table = analysis.plan, analysis.table
    applied = [*table.recipe.in_python, plan.preparation]
    steps = [step for one in applied for step in _preparation_steps(one, table)]
    when = "To match the models" if plan.imported else "Before fitting"
    return [f"{when}, we {joined(steps)}."] if steps else []


def _preparation_steps(plan: Preparation, table: CountTable) -> list[str]:
    noun, samples, is_text = table.feature_noun, table.worded("samples"), table.is_text
    steps = [f"kept {samples} whose {c} was {' or '.join(v)}" for c, v in plan.keep.items()]
    chosen = [
        (plan.exclude, f"left out {', '.join(plan.exclude)}"),
        (plan.rank, f"summed features by {str(plan.rank).lower()}"),
        (
            is_text and plan.stop_words == "english",
            "removed scikit-learn's English stop words and the pieces of contractions",
        ),
        (
            is_text and plan.min_documents > 1,
            f"removed words found in under {plan.min_documents:,} documents",
        ),
        (
            is_text and plan.max_prevalence < 1,
            f"removed words found in over {plan.max_prevalence * 100:g}% of documents",
        ),
        (plan.min_depth, f"removed {samples} with a total under {plan.min_depth:,.10g}"),
        (
            plan.min_prevalence,
            f"removed {noun} found in under {plan.min_prevalence * 100:g}% of {samples}",
        ),
        (plan.top, f"kept the {plan.top or 0:,} most {plan.top_by} {noun}"),
        (plan.depth, f"scaled each sample's proportions to {plan.depth or 0:,} whole counts"),
        (plan.depth, f"removed any {noun} that then had none"),
    ]
    return steps + [words for wanted, words in chosen if wanted]


def share_sentences(analysis: Analysis) -> list[str]:
    """What was held, and what topics' shares are shares of."""
    plan, table, sentences = analysis.plan, analysis.table, []
    if hold := plan.fit.hold:
        rest = analysis.remainder
        sentences.append(
            f"We held {joined(list(hold))} as {'fixed topics' if hold[1:] else 'a fixed topic'}, "
            f"{'each ' if hold[1:] else ''}with its observed share of every sample"
            + (", and gave each feature to the most specific of these names." if hold[1:] else ".")
        )
        sentences.append(
            f"The K topics were fitted to, and aligned and scored on, the other "
            f"{np.count_nonzero(rest.totals):,} {table.feature_noun}, and their memberships were "
            "multiplied by the share of each sample that was not held."
        )
    if table.coverage is not None:
        sentences.append(
            "Topics' shares are of the whole sample: memberships were multiplied by the share of "
            f"each sample that was not left out ({table.coverage.mean():.1%} on average)."
        )
    elif table.recipe.left_out:
        sentences.append("Topics' shares are of what remained of each sample after leaving out.")
    return sentences


def metadata_sentences(analysis: Analysis) -> list[str]:
    """The subject and time columns, chosen or guessed, and the types and orders that were set."""
    plan, metadata = analysis.plan, analysis.table.metadata
    if metadata is None:
        return []
    sentences = []
    if subject := analysis.subject:
        subjects = counted(metadata[subject].nunique(), "subject")
        sentences.append(f"Samples came from {subjects}, identified by {subject}.")
    else:
        sentences.append("Samples were treated as independent.")
    if analysis.time:
        sentences.append(f"The time of each sample was given by {analysis.time}.")
    for name in (name for name in plan.selections if name in metadata):
        chosen = int((metadata[name] == SELECTED).sum())
        words = analysis.table.worded(f"{chosen:,} of the {len(metadata):,} samples analysed")
        sentences.append(f"{name} marked a selection that was made by hand ({words}).")
    if types := [f"{name} as {_TYPES[kind]}" for name, kind in plan.types.items()]:
        sentences.append(f"We treated {joined(types)}.")
    for name in plan.orders:
        # The plan's order may leave levels out, or name some that the filters removed.
        if name in metadata and metadata[name].dtype == "category":
            levels = ", ".join(f"“{level}”" for level in metadata[name].cat.categories)
            sentences.append(f"The levels of {name} were put in the order {levels}.")
    return sentences
