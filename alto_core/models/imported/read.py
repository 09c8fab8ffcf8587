"""Read models from files of gamma and beta tables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...arguments import public
from ...errors import InputError
from ...readers.formats.files import blame, in_file, unpacking
from ...readers.formats.kinds import not_a_table
from ...readers.objects import TableLike, as_table
from ...tables.table import CountTable
from ..ensemble import draws, model_name
from ..model import TopicModel
from .names import check_distinct, locate, topic_numbers, topic_title, unguarded
from .pairs import Pair, find_pairs, model_names
from .scale import probabilities
from .sheets import Sheet, read_sheets

Files = str | Path | Iterable[str | Path]
# What `alto export` writes beside the models.
_EXPORTED = re.compile(
    r"(topics|weights|paths|samples|associations|switching|perplexity|map|stability|not_ready"
    r"|composition_test|effects|visits|transitions|references|reference_.+|activities_.+"
    r"|forks|misfit|replication|batch_factors_.+|mutations_.+|map_.+|selection_\d+"
    r"|new_.+|shares_.+|markers_.+|enrichment_.+)\.csv"
)
# The models among the statistics, errors and plots of SigProfilerExtractor's All_Solutions.
_SOLUTION = re.compile(r".+_S\d+_(Signatures|NMF_Activities)\.txt")
_STATISTICS = re.compile(r".+(_SEM_Error|_stats?|_Convergence_Information)\.(txt|csv)")


@dataclass(frozen=True, eq=False)
class Imported:
    """A model, the files of its gamma and beta, what was converted, and its topics' titles."""

    model: TopicModel
    files: tuple[str, str]
    changes: str
    titles: dict[int, str]


@public
def read_models(files: Files, table: TableLike | None = None) -> list[TopicModel]:
    """Read models that were fitted elsewhere from their gamma and beta tables.

    Parameters
    ----------
    files : path or list of paths
        Text files, archives or folders, in one of the layouts that docs/importing.md lists.
    table : CountTable, array, sparse matrix, DataFrame or AnnData, optional
        The table that they were fitted to. Samples and features take its IDs and its order, without
        those that a model lacks.

    Returns
    -------
    list of TopicModel
        The models by rising K, named "K3", "K3b", "K4" and so on.

    Examples
    --------
    >>> import alto_core as alto
    >>> import pandas as pd
    >>> model = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> pd.DataFrame(model.gamma, model.samples).to_csv("gamma_K3.csv")
    >>> pd.DataFrame(model.beta.T, model.features).to_csv("beta_K3.csv")
    >>> [found.name for found in alto.read_models(["gamma_K3.csv", "beta_K3.csv"])]
    ['K3']
    """
    return [found.model for found in recognize(files, None if table is None else as_table(table))]


def recognize(files: Files, table: CountTable | None) -> list[Imported]:
    pairs = find_pairs(_sheets(files), table)
    ks = [gamma.values.shape[1] for gamma, _ in pairs]
    return [
        _model(model_name(*draw), pair, table) for draw, pair in zip(draws(ks), pairs, strict=True)
    ]


def _sheets(files: Files) -> list[Sheet]:
    given = map(Path, [files] if isinstance(files, str | Path) else files)
    paths = dict.fromkeys(inner for path in given for inner in _listing(path))
    sheets = []
    with unpacking(lenient=True) as unpacker:
        opened = [(path, file) for path in paths for file in unpacker.open(path)]
        left_out = _auxiliary_files([file.name for _, file in opened], unpacker.left_out)
        for path, file in opened:
            if file.name not in left_out:
                with blame(file.name):
                    sheets += [replace(s, folder=str(path.parent)) for s in read_sheets(file)]
    if not sheets:
        raise InputError("There are no model files. Give a gamma and a beta table for each model.")
    return sheets


def _listing(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    own = sorted(filter(Path.is_file, path.glob("[!.]*")))
    nested = sorted(p for p in path.glob("**/*_S*_*.txt") if _SOLUTION.fullmatch(p.name))
    return own if model_names([p.name for p in own]) else nested or own


def _auxiliary_files(names: list[str], others: list[tuple[str, str]]) -> set[str]:
    """The names of the tables to skip, which a program wrote beside its models.

    `others` lists the files that hold no table. They are an error, except in SigProfilerExtractor's
    output.
    """
    if any(map(_SOLUTION.fullmatch, names)):
        return set(filter(_STATISTICS.fullmatch, names))
    for name, held in others:
        raise in_file(name, not_a_table(held))
    is_export = any(name.startswith("gamma_") for name in names)
    return set(filter(_EXPORTED.fullmatch, names)) if is_export else set()


def _model(name: str, pair: Pair, table: CountTable | None) -> Imported:
    gamma, samples, by_sample = _matched(pair[0], "sample", table.samples if table else None)
    beta, features, by_feature = _matched(pair[1], "feature", table.features if table else None)
    files, topics = (pair[0].file, pair[1].file), pair[0].columns
    gamma, beta, set_aside, scale = probabilities(gamma, np.ascontiguousarray(beta.T), files)
    labels = table.labels[table.features.isin(features)] if table and features is not None else None
    model = TopicModel(name, gamma, beta, samples, features, set_aside, labels)
    numbers = topic_numbers(topics)
    changes = [
        scale,
        *(f"IDs matched allowing for {r}" for r in dict.fromkeys([by_sample, by_feature]) if r),
        "topic 0 is topic 1 here" if numbers and numbers[0] == 0 else "",
    ]
    titles = [] if topics is None else map(topic_title, topics) if numbers else unguarded(topics)
    named = {k: title for k, title in enumerate(titles, 1) if title}
    return Imported(model, files, ", ".join(filter(None, changes)), named)


def _matched(
    sheet: Sheet, noun: str, ids: pd.Index | None
) -> tuple[np.ndarray, pd.Index | None, str | None]:
    """A sheet's rows in the table's order, their IDs, and the repair that matched them."""
    check_distinct(sheet.rows, noun, sheet.file)
    if ids is None:
        return sheet.values, None if sheet.rows is None else unguarded(sheet.rows), None
    found = locate(sheet.rows, len(sheet.values), ids, noun, sheet.file)
    kept = found.rows >= 0
    return sheet.values[found.rows[kept]], ids[kept], found.repair
