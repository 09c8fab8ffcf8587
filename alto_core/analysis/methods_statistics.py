"""The methods text about statistical tests of topics against metadata."""

from ..errors import InputError
from ..insight.association import FALSE_DISCOVERY_RATE
from ..tables.column_types import type_of
from ..tables.metadata.parsing import unparsed_cells
from ..tables.retype import written
from ..tables.wording import counted, joined
from .analysis import Analysis
from .export import association_table

_FDR = (
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B 57(1), "
    "289–300."
)
_CODINGS = {
    ("number",): "A linear trend was fitted for {}.",
    ("date",): "A linear trend in days was fitted for {}.",
    ("category", "ordered"): "The values of {} were treated as categories.",
}
_DESIGNS = {
    "independent samples": "For {}, samples were treated as independent.",
    "between subjects": "For {}, the regression was on subjects' means.",
    "within subjects": "For {}, the regression had an intercept for each subject, and robust "
    "errors were clustered by subject.",
}
_LEVELS = (
    "Where a variable had more than two levels, each was compared with the rest, under a "
    "Bonferroni correction."
)


def associations_paragraph(analysis: Analysis, model: str) -> str:
    """How the model's `associations` were tested, with the reference, or "" if none were."""
    try:
        described = association_table(analysis, model)
    except InputError:
        return ""
    if (found := described.dropna(subset="p")).empty:
        return ""
    sentences = [
        f"At K = {analysis.model(model).n_fitted}, each topic's share of a sample was regressed "
        f"on each metadata variable in turn ({', '.join(sorted(set(found['column'])))})."
    ]
    sentences += _column_sentences(analysis, sorted(set(found["column"])))
    for design, rows in found.groupby("design"):
        sentences.append(_DESIGNS[str(design)].format(joined(sorted(set(rows["column"])))))
    has_levels = found["contrast"].str.endswith(" vs the rest").any()
    sentences += [
        "Each slope was given the larger p-value of two t-tests, one with classical errors and one "
        "with robust errors (HC2, or CR2 if clustered) and Bell–McCaffrey degrees of freedom.",
        *([_LEVELS] if has_levels else []),
        f"The false-discovery rate over the {counted(len(found), 'test')} was controlled at "
        f"{FALSE_DISCOVERY_RATE:.0%} (Benjamini and Hochberg, 1995).",
    ]
    if untested := sorted(set(described["column"]) - set(found["column"])):
        units = "subjects" if analysis.subject else "samples"
        sentences.append(f"Too few {units} differed in {joined(untested)} for a test.")
    return f"{' '.join(sentences)}\n\n{_FDR}"


def _column_sentences(analysis: Analysis, names: list[str]) -> list[str]:
    """How the tested columns were coded, where a reader could not tell from their names."""
    table = analysis.table
    assert table.metadata is not None
    columns = {name: table.metadata[name] for name in names}
    numbered = [n for n, c in columns.items() if n in analysis.plan.types or c.dtype.kind != "O"]
    sentences = []
    for kinds, words in _CODINGS.items():
        if chosen := [name for name in numbered if type_of(columns[name]) in kinds]:
            sentences.append(words.format(joined(chosen)))
    for name, column in columns.items():
        if lost := unparsed_cells(written(table, name), column):
            cells = counted(len(lost), "unreadable value")
            sentences.append(f"Analyses of {name} left out {cells}, such as “{lost[0]}”.")
    return sentences
