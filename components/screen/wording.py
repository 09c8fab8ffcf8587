"""Call samples documents, and features words, in all that is drawn for a table of text."""

import json
from typing import Any

import plotly.graph_objects as go
from dash.development.base_component import Component

from alto_core.figures.deferred import from_parts
from alto_core.tables.rewording import Rewording

# The parts of a figure that are read by people.
_FIGURE_WORDS = {"text", "hovertext", "hovertemplate", "ticktext", "name"}


class Wording(Rewording):
    """Rewords components and figures."""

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
