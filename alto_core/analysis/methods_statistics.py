"""The methods text about statistical tests of topics against metadata."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd

from ..errors import InputError
from ..insight.association import FALSE_DISCOVERY_RATE
from ..insight.effects import BETWEEN, INDEPENDENT, WITHIN
from ..tables.column_types import type_of
from ..tables.metadata.parsing import unparsed_cells
from ..tables.retype import written
from ..tables.wording import counted, joined
from .analysis import Analysis
from .answers import (
    CIRCULAR,
    asked,
    association_table,
    selections_in,
    topic_answers,
)
from .question import Question

FDR_REFERENCE = (
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B 57(1), "
    "289–300."
)
_MOST_NAMED = 30
_CODINGS = {
    ("number",): "A linear trend was fitted for {}.",
    ("date",): "A linear trend in days was fitted for {}.",
    ("category", "ordered"): "The values of {} were treated as categories.",
}
_DESIGNS = {
    INDEPENDENT: "For {}, samples were treated as independent.",
    BETWEEN: "For {}, the regression was on subjects' means.",
    WITHIN: "For {}, the regression had an intercept for each subject, and robust "
    "errors were clustered by subject.",
}
_LEVELS = (
    "A variable with more than two levels was given one overall test: the larger p-value of the "
    "F-test and a robust ANOVA-type test. Each level was also compared with the rest, with "
    "Bonferroni-corrected intervals."
)
_COMPOSITION = (
    "The whole composition was tested by the pseudo-F statistic of a PERMANOVA on Hellinger "
    "distances, with {} entered last. Its p-value was the larger of two F approximations, one "
    "classical and one robust, with Huynh–Feldt degrees of freedom, and used no permutations."
)


def question_paragraph(analysis: Analysis, model: str) -> str:
    """The analysis's question and how it was tested, with the reference, or "" if it was not."""
    try:
        found = topic_answers(analysis, model).dropna(subset="p")
    except InputError:
        return ""
    if found.empty:
        return ""
    question, units = asked(analysis), "subject" if analysis.subject else "sample"
    sentences = [
        f"At K = {analysis.model(model).n_fitted}, we asked whether the topics' shares differed "
        f"with {question.column}{question.conditions} ({counted(found['n'].iloc[0], units)}).",
        _COMPOSITION.format(question.column),
        "Each topic's share was then regressed on the same variables.",
    ]
    return f"{' '.join(sentences + _test_sentences(analysis, question, found))}\n\n{FDR_REFERENCE}"


def associations_paragraph(analysis: Analysis, model: str) -> str:
    """How the scan of all columns was made, with the reference, or "" if none was tested."""
    try:
        described = association_table(analysis, model)
    except InputError:
        return ""
    if (found := described.dropna(subset="p")).empty:
        return ""
    question = replace(asked(analysis), column="")
    sentences = [
        f"In an exploratory scan at K = {analysis.model(model).n_fitted}, each topic's share of a "
        "sample was regressed on each metadata variable in turn "
        f"({_names(found['column'], ', '.join)}){question.conditions}.",
        *_test_sentences(analysis, question, found),
    ]
    if copies := sorted(set(described["same_as"]) - {""}):
        sentences.append(f"Variables that repeated another were left out ({', '.join(copies)}).")
    if drawn := list(analysis.plan.selections):
        sentences.append(f"Selections that were made by hand were not tested ({', '.join(drawn)}).")
    if untested := sorted(set(described["column"]) - set(found["column"])):
        units = "subjects" if analysis.subject else "samples"
        sentences.append(f"Too few {units} differed in {_names(untested)} for a test.")
    return f"{' '.join(sentences)}\n\n{FDR_REFERENCE}"


def _names(columns: Iterable[str], join: Callable[[list[str]], str] = joined) -> str:
    """The distinct columns by name, or their number if they would fill a paragraph."""
    names = sorted(set(columns))
    return join(names) if len(names) <= _MOST_NAMED else counted(len(names), "variable")


def _test_sentences(analysis: Analysis, question: Question, found: pd.DataFrame) -> list[str]:
    sentences = _column_sentences(analysis, sorted({*found["column"], *question.adjust}))
    if drawn := selections_in(analysis, question):
        sentences.append(f"The samples in {joined(drawn)} were selected by hand. {CIRCULAR}")
    if question.where:
        sentences.append("The topics were not refitted to the chosen samples.")
    if question.adjust:
        sentences.append("Samples that lacked a value of any variable in a test were left out.")
    for design, rows in found.groupby("design"):
        sentences.append(_DESIGNS[str(design)].format(_names(rows["column"])))
    has_levels = found["contrast"].str.endswith(" vs the rest").any()
    return [
        *sentences,
        "Each slope was given the larger p-value of two t-tests, one with classical errors and one "
        "with robust errors (HC2, or CR2 if clustered) and Bell–McCaffrey degrees of freedom.",
        *([_LEVELS] if has_levels else []),
        f"The false-discovery rate over the {counted(len(found), 'test')} was controlled at "
        f"{FALSE_DISCOVERY_RATE:.0%} (Benjamini and Hochberg, 1995).",
    ]


def _column_sentences(analysis: Analysis, names: list[str]) -> list[str]:
    """How the tested columns were coded, where a reader could not tell from their names."""
    table = analysis.table
    assert table.metadata is not None
    columns = {name: table.metadata[name] for name in names}
    numbered = [n for n, c in columns.items() if n in analysis.plan.types or c.dtype.kind != "O"]
    sentences = []
    for kinds, words in _CODINGS.items():
        if chosen := [name for name in numbered if type_of(columns[name]) in kinds]:
            sentences.append(words.format(_names(chosen)))
    for name, column in columns.items():
        if column.hasnans and (lost := unparsed_cells(written(table, name), column)):
            cells = counted(len(lost), "unreadable value")
            sentences.append(f"Analyses of {name} left out {cells}, such as “{lost[0]}”.")
    return sentences
