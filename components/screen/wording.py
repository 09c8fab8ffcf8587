"""Call samples documents, and features words, in all that is drawn for a table of text."""

import json
import re
from collections.abc import Callable
from typing import Any

import plotly.graph_objects as go
from dash.development.base_component import Component

from alto_core.figures.deferred import from_parts
from alto_core.tables.table import CountTable

# The parts of a figure that are read by people.
_FIGURE_WORDS = {"text", "hovertext", "hovertemplate", "ticktext", "name"}
_TERM = re.compile(r"(?i)sample|feature")
# A topic's caption, a list of the table's words, or one such word standing alone.
_OWN = r"\d · [^<]*|(?<![^>])(?:sample|feature)s?(?![^<])|\w+, (?:sample|feature)s?(?![^<,])"


class Wording:
    """Rewords what Alto wrote. The user's IDs, columns, levels, names and documents are spared."""

    def __init__(self, table: CountTable, names: tuple[str, ...]) -> None:
        own = [*names, *table.samples.tolist()]
        for name, column in () if table.metadata is None else table.metadata.items():
            own += [str(name), *(it for it in column.unique() if isinstance(it, str))]
        own = [it for it in set(own) if len(it) < 200 and _TERM.search(it)]
        # A column that is called just "sample" must not keep that word in every sentence.
        self._whole = set(own)
        phrases = sorted((it for it in own if not _TERM.fullmatch(it.rstrip("s"))), key=len)
        self._own = re.compile("(" + "|".join([*map(re.escape, phrases[::-1]), _OWN]) + ")")
        self._worded: Callable[[str], str] = table.worded

    def sentence(self, words: str) -> str:
        if words in self._whole or not _TERM.search(words):
            return words
        parts = self._own.split(words)
        return "".join(part if i % 2 else self._worded(part) for i, part in enumerate(parts))

    def node(self, node: Any) -> Any:
        """Reword a tree of components in place. A document is marked by its `dir`."""
        if isinstance(node, str):
            return self.sentence(node)
        if isinstance(node, list | tuple):
            return [self.node(child) for child in node]
        if isinstance(node, Component) and not getattr(node, "dir", None):
            for name in ("children", "title", "placeholder", "aria-label"):
                if (value := getattr(node, name, None)) is not None:
                    setattr(node, name, self.node(value))
            if options := getattr(node, "data-options", None):
                menu = [[value, self.sentence(it), on] for value, it, on in json.loads(options)]
                setattr(node, "data-options", json.dumps(menu))
        return node

    def figure(self, figure: go.Figure) -> go.Figure:
        parts = self._part(figure.to_dict(), False)
        return from_parts(parts["data"], parts["layout"])

    def _part(self, part: Any, is_read: bool) -> Any:
        if isinstance(part, dict):
            return {name: self._part(it, name in _FIGURE_WORDS) for name, it in part.items()}
        if isinstance(part, list | tuple):
            return [self._part(it, is_read) for it in part]
        return self.sentence(part) if is_read and isinstance(part, str) else part
