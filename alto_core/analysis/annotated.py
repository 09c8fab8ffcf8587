"""A model's topics in an AnnData: the user's own, or a new one for an .h5ad file."""

import io
from typing import IO, Annotated, Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..arguments import Kind, public
from ..errors import InputError
from ..models.model import TopicModel
from ..readers.objects import AnnDataLike
from ..tables.column_types import value_text
from ..tables.ids import as_ids, distinct, numbered
from ..tables.wording import listed
from .analysis import Analysis
from .export import as_listed


@public
def annotate(
    adata: Annotated[AnnDataLike, Kind("an AnnData", lambda value: hasattr(value, "obsm"))],
    model: TopicModel,
) -> Any:
    """Copy an AnnData, and add a model's memberships and topics to the copy.

    Cells and genes are matched by name, in any order. Those that the model was not fitted to, such
    as the ones that a filter removed, get NaN. To give such cells memberships, use `project`.

    Parameters
    ----------
    adata : AnnData
        The cells. It is left as it was.
    model : TopicModel
        A model of some or all of them. One that was fitted to a bare matrix has no names, and is
        matched by position if it has the AnnData's shape.

    Returns
    -------
    AnnData
        The copy, with memberships in `obsm["X_alto"]` (cells × K), topics in `varm["alto"]`
        (genes × K), and the number of each cell's largest topic in `obs["alto_topic"]`.
        `uns["alto"]` names the model, and counts the cells and genes that were matched.

    Raises
    ------
    InputError
        If cell names are repeated, or none of them is in the model.

    Examples
    --------
    >>> import alto_core as alto
    >>> from anndata import AnnData
    >>> adata = AnnData(alto.simulate(n_samples=40, n_features=30, k=3).table.counts.toarray())
    >>> model = alto.fit_models(adata, ks=[3])[0]
    >>> alto.annotate(adata, model).obsm["X_alto"].shape
    (40, 3)
    """
    cells, genes = as_ids(adata.obs_names), distinct(as_ids(adata.var_names))
    if not cells.is_unique:
        raise InputError(
            f"Cell names are repeated: {listed(cells[cells.duplicated()].unique())}. Call "
            "adata.obs_names_make_unique() before fitting."
        )
    rows = _places(cells, model.samples, numbered("Sample", len(model.gamma)))
    rows = np.where(np.isin(rows, model.set_aside), -1, rows)
    if (rows < 0).all():
        theirs = "no names" if model.samples is None else listed(model.samples[:3])
        raise InputError(
            f"No cell is in the model. The AnnData has {listed(cells[:3])}, and the model "
            f"{theirs}. Name the cells alike, or place new cells with project."
        )
    # Scanpy names genes by symbol, where the model may have Ensembl IDs with symbols as labels.
    unnamed = numbered("Feature", model.beta.shape[1])
    ways = [_places(genes, names, unnamed) for names in (model.features, model.feature_names)]
    columns = max(ways, key=lambda places: (places >= 0).sum())
    result = adata.to_memory(copy=True)
    _add_topics(result, model, rows, columns)
    return result


def write_h5ad(analysis: Analysis, model: str, file: IO[bytes], method: str | None = None) -> None:
    """Write the fitted table, its metadata and embeddings, and one model's topics."""
    import anndata
    import h5py

    table, key = analysis.table, analysis.key(method)
    rows = as_listed(analysis, pd.DataFrame({"sample": table.samples})).index.to_numpy()
    counts = table.counts[rows] if analysis.has_neutral_ids else table.counts
    genes = pd.DataFrame(index=table.features) if table.taxonomy is None else table.taxonomy
    if not table.labels.equals(table.features):
        genes = genes.assign(alto_name=table.labels)
    # With pandas 3, text would otherwise be written in a form that older readers refuse.
    with pd.option_context("future.infer_string", False):
        obs, var = _storable(table.metadata, table.samples), _storable(genes, table.features)
        adata = anndata.AnnData(sparse.csr_matrix(counts), obs.iloc[rows], var)
        for name, frame in table.embeddings.items():
            # Scanpy finds a map, other than "spatial", by this prefix.
            name = name if name == "spatial" else f"X_{name.removeprefix('X_')}"
            adata.obsm[_hdf5_name(name)] = frame.reindex(table.samples[rows]).to_numpy()
        _add_topics(adata, analysis.model(model), rows, np.arange(len(var)))
        topics = key[key["m"] == model]
        adata.uns["alto"]["topic_names"] = topics["name"].to_numpy(object)
        adata.uns["alto_topic_colors"] = topics["color"].to_numpy(object)
        # HDF5 crashes the process if a write fails, as on a full disk, so it writes to memory.
        with h5py.File(image := io.BytesIO(), "w") as content:
            anndata.io.write_elem(content, "/", adata)
    file.write(image.getbuffer())


def _places(wanted: pd.Index, names: pd.Index | None, unnamed: pd.Index) -> np.ndarray:
    """The position of each wanted name among the model's, or -1."""
    known = unnamed if names is None else distinct(as_ids(names))
    places = known.get_indexer(wanted)
    if known.equals(unnamed) and len(wanted) == len(known) and (places < 0).all():
        return np.arange(len(known))
    return places


def _add_topics(adata: Any, model: TopicModel, rows: np.ndarray, columns: np.ndarray) -> None:
    adata.obsm["X_alto"] = np.where(rows[:, None] >= 0, model.gamma[rows], np.nan)
    adata.varm["alto"] = np.where(columns[:, None] >= 0, model.beta.T[columns], np.nan)
    largest = np.where(rows >= 0, model.gamma.argmax(axis=1)[rows], -1)
    numbers = pd.Index([str(k + 1) for k in range(model.n_topics)], dtype=object)
    adata.obs["alto_topic"] = pd.Categorical.from_codes(largest, numbers)
    adata.uns.pop("alto_topic_colors", None)
    adata.uns["alto"] = {
        "model": model.name,
        "n_obs_matched": int((rows >= 0).sum()),
        "n_vars_matched": int((columns >= 0).sum()),
    }
    if model.held:
        adata.uns["alto"]["held"] = list(model.held)


def _storable(frame: pd.DataFrame | None, index: pd.Index) -> pd.DataFrame:
    """A frame that HDF5 can hold: numbers, and categories of text for everything else."""
    frame = pd.DataFrame(index=index) if frame is None else frame
    columns = {}
    for name, (_, column) in zip(distinct(map(_hdf5_name, frame)), frame.items(), strict=True):
        if column.dtype.kind in "biuf":
            columns[name] = column.to_numpy(float, na_value=np.nan) if column.hasnans else column
        else:
            # An unused level would name samples that a filter removed.
            levels = column.astype("category").cat.remove_unused_categories().cat
            texts = distinct(map(value_text, levels.categories)).astype(object)
            columns[name] = pd.Categorical.from_codes(levels.codes, texts, levels.ordered)
    return pd.DataFrame(columns, index).set_axis(index.astype(object).rename(None))


def _hdf5_name(name: str) -> str:
    """HDF5 takes a slash for a folder, and AnnData keeps "_index" for itself."""
    return f"{name}_" if name in ("_index", ".") else name.replace("/", "_")
