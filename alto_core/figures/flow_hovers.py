"""What the flow says of a topic or a ribbon under the pointer."""

from typing import Any

import numpy as np
import pandas as pd

from ..tables.column_types import short_text
from .key import captions
from .style import percent, percents, rows_of, text

# Filled with a ribbon's three `ribbon_shares`, and then the titles of its two topics.
RIBBON_HOVER = "<b>{0} of the total</b><br>{1} of {3}<br>makes {2} of {4}"


def topic_titles(nodes: pd.DataFrame) -> list[str]:
    named = zip(nodes["m"].tolist(), captions(nodes), strict=True)
    return [f"{text(m)} topic {text(caption, 60)}" for m, caption in named]


def ribbon_shares(ribbons: pd.DataFrame, nodes: pd.DataFrame) -> list[list[str]]:
    """Each ribbon's share of the total, of the topic that it leaves, and of the one it reaches."""
    part, weight = nodes["part"].to_numpy(), ribbons["weight"].to_numpy()
    shares = [weight, weight / part[ribbons["source"]], weight / part[ribbons["target"]]]
    return percents(np.transpose(shares)).tolist()


def topic_hovers(nodes: pd.DataFrame, color_by: str | pd.Series) -> list[str]:
    def hover(topic: Any) -> str:
        lines = [
            f"<b>{text(topic.m)} topic {topic.k} · {text(topic.name, 60)}</b>",
            f"{percent(topic.prop)} of the average sample, on path {topic.path}",
            f"Coherence {topic.coherence:.2f}: how well it recurs at other K",
        ]
        if getattr(topic, "held", False):
            lines[-1] = "Held: not fitted, but kept at its observed share of every sample"
        if np.isfinite(topic.refinement):
            lines.append(
                f"Refinement {topic.refinement:.2f}: how cleanly later topics descend from it"
            )
        if not isinstance(color_by, str):
            value = "none" if pd.isna(topic.value) else short_text(topic.value, 3)
            lines.append(f"{text(color_by.name)}: {text(topic.note) or value}")
        return "<br>".join(lines)

    return [hover(topic) for topic in rows_of(nodes)]
