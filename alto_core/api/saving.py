"""Save an analysis, or a list of models with their table, as a .alto file."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..analysis import archive
from ..analysis.analysis import Analysis
from ..analysis.from_models import analysis_from_models
from ..analysis.plan import MAX_NAME
from ..arguments import public
from ..errors import InputError
from ..models.model import TopicModel
from ..readers.objects import TableLike, as_table


@public
def save_analysis(
    analysis: Analysis | Iterable[TopicModel],
    path: str | Path,
    *,
    table: TableLike | None = None,
    name: str | None = None,
) -> None:
    """Save models as a .alto file, which the dashboard, `explore` and `open_analysis` open.

    Models from `fit_models` keep their settings, so the methods text describes their fit and the
    dashboard can add more Ks. Any other models, and a list that mixes settings, are saved as
    imported models. The file holds the counts and metadata, without empty samples. The methods
    text gives the steps of `prepare`. Add any changes that you made to the table in other ways.

    Parameters
    ----------
    analysis : list of TopicModel, or Analysis
        Models from `fit_models`, `from_sklearn` or `read_models`, or what `open_analysis` returned.
    path : str or Path
        The file to write, ending in ".alto". An existing file is replaced.
    table : CountTable, array, sparse matrix, DataFrame or AnnData, optional
        The table that the models were fitted to. A list of models needs it, and an Analysis has
        its own.
    name : str, optional
        What the dashboard calls the analysis. By default an Analysis keeps its name, and a list of
        models is named after the file.

    Raises
    ------
    InputError
        If the models do not belong to the table, or the file cannot be written.

    Examples
    --------
    >>> import tempfile
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> models = alto.fit_models(table, ks=range(1, 4))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     alto.save_analysis(models, f"{folder}/study.alto", table=table)
    ...     alto.open_analysis(f"{folder}/study.alto").plan.ks
    (1, 2, 3)
    """
    if Path(path).suffix.lower() != ".alto":
        raise InputError('path must be the name of a file that ends in .alto, like "study.alto".')
    path = Path(path).expanduser()
    if isinstance(analysis, Analysis):
        if table is not None:
            raise InputError("An Analysis has its own table. Leave out table=.")
    elif table is None:
        raise InputError(
            "A .alto file holds the counts too. Pass the table that the models were fitted to: "
            "save_analysis(models, path, table=table)."
        )
    else:
        analysis = analysis_from_models(as_table(table), analysis, path.stem)
    try:
        archive.save_analysis(renamed(analysis, name), path)
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}). Choose another path.") from None


def renamed(analysis: Analysis, name: str | None) -> Analysis:
    """The analysis under the name that a user gave, or as it is if they gave none."""
    if name is None:
        return analysis
    if not (isinstance(name, str) and 0 < len(name.strip()) <= MAX_NAME):
        raise InputError(f"name must be text of 1 to {MAX_NAME} characters.")
    return replace(analysis, plan=replace(analysis.plan, name=name.strip()))
