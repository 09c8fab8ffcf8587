"""Prepare a table and set its column types, whatever kind of object it comes in."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from ..arguments import OneOf, public
from ..readers.objects import Names, TableLike, as_table
from ..tables import prepare as _prepare
from ..tables import retype
from ..tables.column_types import TYPES
from ..tables.ids import as_names
from ..tables.metadata.dates import ORDERS
from ..tables.preparation import RANKINGS, SHARES_OF, STOP_WORDS, Preparation
from ..tables.table import CountTable

_TYPES = (*TYPES, *(f"date-{order}" for order in ORDERS))


@public
def prepare(
    table: TableLike,
    preparation: Preparation | None = None,
    *,
    keep: Mapping[str, object] | None = None,
    exclude: Names = Preparation.exclude,
    rank: str | None = Preparation.rank,
    min_depth: float = Preparation.min_depth,
    min_prevalence: float = Preparation.min_prevalence,
    top: int | None = Preparation.top,
    top_by: Annotated[str, OneOf(RANKINGS)] = Preparation.top_by,
    depth: int | None = Preparation.depth,
    shares_of: Annotated[str, OneOf(SHARES_OF)] = Preparation.shares_of,
    stop_words: Annotated[str, OneOf(STOP_WORDS)] = Preparation.stop_words,
    min_documents: int = Preparation.min_documents,
    max_prevalence: float = Preparation.max_prevalence,
) -> CountTable:
    """Filter, collapse and scale a table.

    The steps apply in the order of the keywords. Empty samples and features are always left out.
    The last three keywords apply only to the words of documents, and come before `min_depth`.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The counts, with samples in rows.
    preparation : Preparation, optional
        The steps of a saved analysis's plan. Keywords that differ from their defaults override it.
    keep : dict, optional
        For each metadata column, the value or values whose samples stay.
    exclude : list of str, optional
        Features to leave out, by ID, by readable name or by a taxon at any rank.
    rank : str, optional
        Collapse features to this taxonomic rank, such as "Genus".
    min_depth : float, default 0.0
        Leave out samples whose total is less than this.
    min_prevalence : float, default 0.0
        Leave out features found in less than this share of samples, from 0 to 1.
    top : int, optional
        Keep this many features.
    top_by : {"abundant", "variable"}, default "abundant"
        How `top` ranks features.
    depth : int, optional
        Scale every sample to this total, in whole counts.
    shares_of : {"whole", "rest"}, default "whole"
        Whether topics' shares, in tests and charts, are of the whole sample or of the rest after
        `exclude`. Use "rest" for what is no part of the community, such as chloroplasts.
    stop_words : {"english", "none"}, default "english"
        The list of common words to leave out.
    min_documents : int, default 2
        Leave out words found in fewer documents than this.
    max_prevalence : float, default 1.0
        Leave out words found in more than this share of documents.

    Returns
    -------
    CountTable
        A new table, whose `notes` say what each step did.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> alto.prepare(table, min_prevalence=0.05, top=10).counts.shape
    (40, 10)
    """
    given: dict[str, Any] = {
        "keep": keep or {},
        "exclude": as_names(exclude),
        "rank": rank,
        "min_depth": min_depth,
        "min_prevalence": min_prevalence,
        "top": top,
        "top_by": top_by,
        "depth": depth,
        "shares_of": shares_of,
        "stop_words": stop_words,
        "min_documents": min_documents,
        "max_prevalence": max_prevalence,
    }
    steps = {name: value for name, value in given.items() if value != getattr(Preparation(), name)}
    chosen = replace(preparation or Preparation(), **steps)
    return _prepare.prepare_in_python(as_table(table), chosen)


@public
def column_types(table: TableLike) -> dict[str, str]:
    """Give the type of each metadata column.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        A table with metadata.

    Returns
    -------
    dict
        For each column, "number", "date", "category", "ordered" or "identifier".

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> alto.column_types(table)
    {'Main community': 'category'}
    """
    return retype.column_types(as_table(table))


@public
def set_types(
    table: TableLike,
    types: Mapping[str, Annotated[str, OneOf(_TYPES)]] | None = None,
    *,
    orders: Mapping[str, Names] | None = None,
) -> CountTable:
    """Change the types of metadata columns, or the order of their levels.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        A table with metadata.
    types : dict, optional
        For each column to change, "number", "date", "category", "ordered" or "identifier".
        Where a date such as 02/09/2021 can be read in two ways, use "date-dmy", "date-mdy" or
        "date-ymd".
    orders : dict, optional
        For each column to order, its levels from first to last.

    Returns
    -------
    CountTable
        A copy of the table with the new types.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> alto.column_types(alto.set_types(table, {"Main community": "ordered"}))
    {'Main community': 'ordered'}
    """
    return retype.set_types(as_table(table), types, orders=orders)
