"""An analysis's question, and the tests that answer it."""

from contextlib import suppress
from dataclasses import asdict, replace

import pandas as pd

from ..errors import InputError
from ..insight.association import CompositionTest, scan, topic_tests, whole_test
from ..insight.metadata import grouping_columns
from ..insight.study_design import StudyDesign, meets, study_design
from ..tables.retype import check_column
from ..tables.selections import without_columns
from ..tables.table import CountTable
from .analysis import Analysis
from .question import Question

NO_GROUPS = "No metadata puts these samples in groups. Add a metadata file in Set-up."
CIRCULAR = (
    "A group that is drawn on a map of the same counts differs in its topics by construction. "
    "Tests of topics that involve it are circular: they describe the group, and their p-values "
    "are not evidence of a difference."
)


def question_columns(analysis: Analysis) -> list[str]:
    """The columns that a question may test or adjust for, most useful first."""
    return analysis.cached(grouping_columns, analysis.table.metadata, analysis.subject)


def fitting_question(analysis: Analysis, question: Question) -> Question:
    """The question without the columns and values that this table does not offer.

    New metadata can remove a column, and a filter can remove a value.
    """
    names = question_columns(analysis)
    column = question.column if question.column in names else ""
    adjust = (name for name in question.adjust if name in names and name != column)
    where = analysis.cached(_values_present, analysis.table, question.where)
    return Question(column, tuple(dict.fromkeys(adjust)), where)


def asked(analysis: Analysis, question: Question | None = None) -> Question:
    """The question to answer, which defaults to the plan's. A missing column is guessed."""
    question = fitting_question(analysis, question or analysis.plan.question)
    names = [name for name in question_columns(analysis) if name not in question.adjust]
    if question.column or not names:
        return question
    # The topics follow a selection by construction, so it is guessed only if nothing else can be.
    names = [name for name in names if name not in analysis.plan.selections] or names
    # The guess never looks at the topics: the column that they follow most would flatter its test.
    return replace(question, column=names[0])


def selections_in(analysis: Analysis, question: Question) -> list[str]:
    """The question's columns that were selected by hand, which can make its tests circular."""
    names = dict.fromkeys([question.column, *question.adjust, *question.where])
    return [name for name in names if name in analysis.plan.selections]


def check_question(analysis: Analysis) -> None:
    """Raise InputError if the plan's question does not fit the table. It needs no models."""
    table, question = analysis.table, analysis.plan.question
    design = study_design(table, analysis.subject, question.adjust, question.where)
    if question.column:
        check_column(table, question.column)
        design.fit_or_refuse(table.depths[design.rows, None], question.column)


def design_of(analysis: Analysis, question: Question) -> StudyDesign:
    if not question.column:
        raise InputError(NO_GROUPS)
    table, subject = analysis.table, analysis.subject
    return analysis.cached(study_design, table, subject, question.adjust, question.where)


def whole_answer(
    analysis: Analysis, model: str, question: Question | None = None
) -> CompositionTest:
    question = asked(analysis, question)
    design = design_of(analysis, question)
    return analysis.cached(whole_test, design, analysis.model(model), question.column)


def topic_answers(analysis: Analysis, model: str, question: Question | None = None) -> pd.DataFrame:
    """Each topic's effect, in order of k. False discoveries are controlled over these alone."""
    question = asked(analysis, question)
    design = design_of(analysis, question)
    tests = analysis.cached(topic_tests, design, analysis.model(model), [question.column])
    tests = _with_conditions(tests.sort_values("k", ignore_index=True), question)
    return _with_caution(tests, analysis, question)


def composition_table(analysis: Analysis, model: str) -> pd.DataFrame:
    question, test = asked(analysis), pd.DataFrame([asdict(whole_answer(analysis, model))])
    return _with_caution(_with_conditions(test, question), analysis, question)


def association_table(
    analysis: Analysis, model: str, question: Question | None = None
) -> pd.DataFrame:
    """The scan of all columns, with the question's adjustments and samples.

    Selections are left out. Their circular tests would let weaker findings pass the
    false-discovery rate, and real ones would seem to vanish when adjusted for them.
    """
    question = asked(analysis, question)
    used = (*question.adjust, *question.where)
    if unused := [name for name in analysis.plan.selections if name not in used]:
        analysis = replace(analysis, table=analysis.cached(without_columns, analysis.table, unused))
        if not question_columns(analysis):
            raise InputError("The scan leaves out selections, and there is no other column.")
    tests = analysis.cached(scan, design_of(analysis, question), analysis.model(model))
    conditions = replace(question, column="")
    return _with_caution(_with_conditions(tests, question), analysis, conditions)


def _with_caution(tests: pd.DataFrame, analysis: Analysis, question: Question) -> pd.DataFrame:
    return tests.assign(caution=CIRCULAR) if selections_in(analysis, question) else tests


def _with_conditions(tests: pd.DataFrame, question: Question) -> pd.DataFrame:
    among = (f"{name}={value}" for name, values in question.where.items() for value in values)
    return tests.assign(adjusted_for=", ".join(question.adjust), among=", ".join(among))


def _values_present(
    table: CountTable, where: dict[str, tuple[str, ...]]
) -> dict[str, tuple[str, ...]]:
    present: dict[str, tuple[str, ...]] = {}
    for name, values in where.items():
        for value in dict.fromkeys(values):
            with suppress(InputError):
                meets(table, name, [value])
                present[name] = (*present.get(name, ()), value)
    return present
