"""Colours for paths, categories and quantities."""

from functools import lru_cache

import numpy as np
from plotly.colors import hex_to_rgb

# After the first seven, each is the mid-toned colour farthest in OKLab from all before it, under
# normal vision and the three dichromacies at once.
_HUES = """
    #3274c4 #eea52b #21a585 #d1503c #7a3b8f #ec9bb8 #7dc4f0 #890d00 #00554e #aa89f8
    #aade90 #906989 #aa9600 #894e00 #7c90be #21ebde #7cbe76 #69835c #4e4eb1 #eb6f96
    #90275c #e5cb34 #41831a #6f7ce5 #9d4ea3 #c4895c #552e89 #be96d1 #693b34 #a34869
"""
HUES = tuple(_HUES.split())
# Greys and beiges, alternately dark and light. They are muted so as not to look like topics.
_FEATURES = ("#323c4a", "#d8c9a8", "#6c7a8c", "#a39172", "#b7c1ce", "#5f5342", "#ebe3d0")
# Colours for metadata, based on Paul Tol's muted scheme. They differ from the topics' colours so
# that a group is not mistaken for a topic.
LEVELS = (
    "#332288",
    "#cc6677",
    "#999933",
    "#44aa99",
    "#882255",
    "#ddcc77",
    "#117733",
    "#aa4499",
    "#88ccee",
)
# Marks the Ks that the data support.
SUPPORTED = "#2f855a"
MISSING = "#c5cbd6"
# Lightness falls steadily, so the order is clear with colour blindness and in black and white.
RAMP = ("#f3d98b", "#9ccf9b", "#45aeb0", "#2f74b0", "#2b2f7a")
# For signed values: orange below zero, purple above, and a light grey at zero.
DIVERGING = ("#a5490a", "#eda14f", "#dcdfe5", "#9b8cc9", "#4a2486")


def hue(index: int) -> str:
    return shade(HUES[index % len(HUES)], index // len(HUES))


def level_color(index: int) -> str:
    return shade(LEVELS[index % len(LEVELS)], index // len(LEVELS))


def feature_color(index: int) -> str:
    return shade(_FEATURES[index % len(_FEATURES)], index // len(_FEATURES))


def shade(color: str, step: int) -> str:
    """Step 0 is the colour itself. Later steps go lighter and darker in turn."""
    if step % 2:
        return blend(color, "#ffffff", 0.75 * (1 - 0.5 ** ((step + 1) // 2)))
    return blend(color, "#000000", 0.6 * (1 - 0.5 ** (step // 2)))


@lru_cache(4096)
def blend(color: str, other: str, amount: float) -> str:
    pairs = zip(hex_to_rgb(color), hex_to_rgb(other), strict=True)
    return "#" + "".join(f"{round(a + (b - a) * amount):02x}" for a, b in pairs)


def on_ramp(position: float, ramp: tuple[str, ...] = RAMP) -> str:
    """The ramp's colour at a position from 0 to 1."""
    if np.isnan(position):
        return MISSING
    place = min(max(position, 0), 1) * (len(ramp) - 1)
    low = min(int(place), len(ramp) - 2)
    return blend(ramp[low], ramp[low + 1], place - low)


def color_scale(ramp: tuple[str, ...] = RAMP) -> list[list[float | str]]:
    return [[i / (len(ramp) - 1), color] for i, color in enumerate(ramp)]


def translucent(color: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*hex_to_rgb(color), opacity)
