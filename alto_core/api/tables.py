"""Prepare a table and set its column types, whatever kind of object it comes in."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..readers.objects import as_table
from ..tables import prepare as _prepare
from ..tables import retype
from ..tables.preparation import Preparation
from ..tables.table import CountTable


def prepare(table: Any, preparation: Preparation | None = None, **steps: Any) -> CountTable:
    """Filter, collapse and scale a table. The result's notes say what each step did."""
    return _prepare.prepare(as_table(table), preparation, **steps)


def column_types(table: Any) -> dict[str, str]:
    """Each metadata column's type."""
    return retype.column_types(as_table(table))


def set_types(
    table: Any,
    types: Mapping[str, str] | None = None,
    *,
    orders: Mapping[str, Sequence[str]] | None = None,
) -> CountTable:
    """A copy of the table with other types for some metadata columns."""
    return retype.set_types(as_table(table), types, orders=orders)
