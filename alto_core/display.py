"""How results print: one line in a terminal, and a small card in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape

import pandas as pd

_ROWS = 12
_CELL = "text-align:left;vertical-align:top;padding:2px 14px 2px 0;background:none"


@dataclass(frozen=True)
class Details:
    """What a notebook shows below the headline: labelled `facts`, then the start of `table`.

    Facts that are empty are left out. All text is plain, and is escaped when it is shown.
    """

    facts: Mapping[str, str] = field(default_factory=dict)
    table: pd.DataFrame | None = None


class Printable(ABC):
    """A result that describes itself. A dataclass that inherits this needs `repr=False`."""

    @abstractmethod
    def _headline(self) -> str: ...

    @abstractmethod
    def _details(self) -> Details: ...

    def __repr__(self) -> str:
        # A name from a file could hold control characters, which a terminal would obey.
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in self._headline())
        return f"<{type(self).__name__}: {text}>"

    def _repr_html_(self) -> str:
        details = self._details()
        parts = [f"<p><b>{type(self).__name__}</b>: {escape(self._headline())}</p>"]
        if facts := [
            f'<tr style="background:none"><td style="{_CELL};opacity:.7">{escape(label)}</td>'
            f'<td style="{_CELL}">{escape(text)}</td></tr>'
            for label, text in details.facts.items()
            if text
        ]:
            parts.append(f'<table style="margin-left:0">{"".join(facts)}</table>')
        if (table := details.table) is not None and len(table):
            shown = table.head(_ROWS).map(_cell)
            parts.append(shown.to_html(index=False, border=0, escape=True))
            if len(table) > _ROWS:
                parts.append(f'<p style="opacity:.7">The first {_ROWS} of {len(table):,} rows.</p>')
        # These classes stop MathJax from reading a name such as "$5 to $10" as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)
