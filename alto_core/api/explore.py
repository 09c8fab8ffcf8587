"""Open the dashboard from Python. This is the only place where the core imports the dashboard."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from ..analysis.analysis import Analysis
from ..analysis.archive import open_analysis
from ..analysis.from_models import analysis_from_models
from ..analysis.plan import Plan, table_name
from ..arguments import OneOf, public
from ..errors import InputError, number
from ..models.ensemble import check_ks
from ..models.model import TopicModel
from ..models.settings import LOSSES, MODELS, FitSettings, as_hold
from ..readers.objects import TableLike, as_table
from ..readers.read import read_counts
from .saving import renamed

if TYPE_CHECKING:
    from alto_dashboard import notebook


@public
def explore(
    data: TableLike | Analysis | str | Path,
    ks: Iterable[int] | int | None = None,
    data_dir: str | Path | None = None,
    *,
    models: Iterable[TopicModel] | None = None,
    name: str | None = None,
    model: Annotated[str, OneOf(MODELS)] = FitSettings.model,
    loss: Annotated[str, OneOf(LOSSES)] = FitSettings.loss,
    gamma_prior: float = FitSettings.gamma_prior,
    beta_prior: float = FitSettings.beta_prior,
    starts: int | None = None,
    seed: int = FitSettings.seed,
    hold: Iterable[str] | str = FitSettings.hold,
    batch: str = FitSettings.batch,
    port: int | None = None,
    height: int = 800,
) -> "notebook.Dashboard":
    """Open the dashboard on a table or a saved analysis. In Jupyter it shows below the cell.

    The call returns once the server is listening, and the models are fitted in the background.
    The server is a separate process that runs until `close()` or until Python exits, so a script
    has to wait, for example with `input()`. It answers only a browser on this machine that has
    its link, which holds a random key. If ALTO_PASSWORD is set, it also asks for that password.

    Parameters
    ----------
    data : CountTable, array, sparse matrix, DataFrame, AnnData, Analysis, str or Path
        A table with samples in rows, an analysis from `open_analysis`, or the path of a .alto file
        or of anything that `read_counts` reads. A file is copied, and is never changed.
    ks : int or iterable of int, optional
        The numbers of topics to fit. By default they are 1 to 12, or fewer for a small table, and
        the range is extended if the data support more.
    data_dir : str or Path, optional
        The folder that keeps the analysis and all that you do to it, such as naming topics. By
        default it is the folder of `alto serve`: ALTO_DATA_DIR, or else your user data folder.
        Nothing is deleted on closing. The same call reopens the same analysis, and the home page
        lists the others.
    models : list of TopicModel, optional
        Models already fitted to `data`, to show in place of a new fit.
    name : str, optional
        What the dashboard calls the analysis. By default it is the file's name, or "Untitled".
    model : {"lda", "nmf"}, default "lda"
        The type of model. LDA needs whole counts, and NMF also takes fractions.
    loss : {"poisson", "squared"}, default "poisson"
        What NMF minimises.
    gamma_prior : float, default 0.1
        LDA's Dirichlet prior on each sample's memberships.
    beta_prior : float, default 0.01
        LDA's Dirichlet prior on each topic's composition.
    starts : int, optional
        The number of random starts for each K. By default the search decides.
    seed : int, default 0
        The seed of the random starts.
    hold : list of str, optional
        Features, or taxa at any rank, to hold as topics of their own. See `fit_models`.
    batch : str, optional
        The metadata column of the batches to fit around. See `fit_models`.
    port : int, optional
        The port to listen on, such as one that you forward over SSH. By default it is a free one.
    height : int, default 800
        The height of the frame in a notebook, in pixels.

    Returns
    -------
    Dashboard
        Its `url` is the address of the analysis, and `close()` ends the server and its workers.
        It is also a context manager.

    Raises
    ------
    InputError
        If the data cannot be read or fitted as asked, or if `ks` or a fit setting comes with
        models that are already fitted.

    Examples
    --------
    >>> import tempfile
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with alto.explore(table, ks=range(1, 5), data_dir=folder) as shown:
    ...         shown.url.startswith("http://127.0.0.1:")
    True
    """
    from alto_dashboard import notebook

    fit = FitSettings(
        model=model,
        loss=loss,
        gamma_prior=gamma_prior,
        beta_prior=beta_prior,
        starts=starts,
        seed=seed,
        hold=as_hold(hold),
        batch=batch,
    )
    port = 0 if port is None else number(port, "port", int, 1, 65535)
    height = number(height, "height", int, 100)
    return notebook.show(renamed(_analysis(data, models, ks, fit), name), data_dir, port, height)


def _analysis(
    data: Any, models: Iterable[TopicModel] | None, ks: Any, fit: FitSettings
) -> Analysis:
    if isinstance(data, str | Path):
        path = Path(data).expanduser()
        data = open_analysis(path) if path.suffix.lower() == ".alto" else read_counts(path)
    is_saved = isinstance(data, Analysis)
    if (is_saved or models is not None) and (ks is not None or fit != FitSettings()):
        raise InputError(
            "These models are already fitted, so leave out ks and the fit settings. "
            "You can change them in the dashboard, under Set-up."
        )
    if is_saved:
        if models is not None:
            raise InputError("A saved analysis has its own models. Leave out models=.")
        return data
    table = as_table(data)
    name = table_name(table) or Plan.name
    if models is not None:
        return analysis_from_models(table, models, name)
    chosen = () if ks is None else tuple(check_ks(table, ks))
    return Analysis.create(table, Plan(name, fit=fit, ks=chosen, open_range=ks is None))
