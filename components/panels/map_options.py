"""Which map the view asks for, and the menu that changes it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from alto_core.analysis.tasks import map as map_task
from alto_core.errors import InputError
from alto_core.figures.arrows import are_telling
from alto_core.maps.given import COLUMNS, given_maps
from alto_core.maps.layout import Layout
from alto_core.maps.settings import METHODS, METRICS, TRANSFORMS, MapSettings
from alto_core.tables.wording import number_text

from .. import ui
from ..screen.scene import Scene
from ..screen.view import names, parse

# The URL's `method` is the weight method, so the map's is `map`.
_FIELDS = {"map" if name == "method" else name: name for name in names(MapSettings)}
# Marks a map that came with the table, among the methods.
_GIVEN = "given:"
_NO_TRANSFORM = "none"
_YES_NO = {True: "Yes", False: "No"}


def _numbers(*values: float) -> dict[Any, str]:
    return {value: number_text(value) for value in values}


_MENUS: dict[str, tuple[str, Mapping[Any, str]]] = {
    "transform": ("Transform", {**TRANSFORMS, _NO_TRANSFORM: "None"}),
    "pseudocount": ("Pseudocount", {"": "Automatic", **_numbers(1e-6, 0.001, 0.1, 0.5, 1)}),
    "scale": ("Unit variance", _YES_NO),
    "neighbors": ("Neighbours", _numbers(2, 3, 4, 5, 10, 15, 20, 30, 50, 100, 200)),
    "min_dist": ("Minimum distance", _numbers(0, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.8, 1)),
    "metric": ("Distance", METRICS),
    "perplexity": ("Perplexity", _numbers(2, 5, 10, 20, 30, 50, 100, 200)),
    "components": ("Components", _numbers(2, 3, 4, 5, 6, 8, 10, 15, 20)),
    "seed": ("Seed", _numbers(*range(10))),
}


@dataclass(frozen=True)
class Options:
    """The map's URL fields besides `MapSettings`. `map_x` and `map_y` number the axes from 1."""

    map_of: Literal["counts", "memberships"] = "counts"
    map_x: int = 1
    map_y: int = 2
    arrows: bool | None = None


FIELDS = (*_FIELDS, *names(Options))


def settings(scene: Scene) -> MapSettings:
    """The map settings in the URL. An invalid value is replaced by its default."""
    chosen = MapSettings()
    for field, name in _FIELDS.items():
        if field in scene.query:
            with suppress(InputError):
                value = None if scene.query[field] == _NO_TRANSFORM else scene.query[field]
                chosen = replace(chosen, **{name: getattr(parse(MapSettings, {name: value}), name)})
    return chosen


def given(scene: Scene) -> str | None:
    """The name of the chosen map, if it is one that came with the table."""
    asked = scene.query.get("map", "")
    name = asked.removeprefix(_GIVEN)
    return name if name != asked and name in _given_maps(scene) else None


def _given_maps(scene: Scene) -> dict[str, Layout]:
    return scene.analysis.cached(given_maps, scene.analysis.table)


def kinds(scene: Scene) -> tuple[dict[str, str], str]:
    """The methods and the table's own maps, and the current choice."""
    menu = dict(METHODS)
    for name in _given_maps(scene):
        title = "Two metadata columns" if name == COLUMNS else f"File’s {name.removeprefix('X_')}"
        menu[_GIVEN + name] = title
    chosen = given(scene)
    return menu, _GIVEN + chosen if chosen else settings(scene).method


def shortcuts(scene: Scene) -> ui.Node:
    """Buttons for PCA, UMAP, and the chosen map or else the table's first."""
    menu, chosen = kinds(scene)
    own = [kind for kind in menu if kind not in (*METHODS, _GIVEN + COLUMNS)]
    shown = ["pca", "umap", *(own[:1] if chosen in ("pca", "umap") else [chosen])]
    return ui.segmented("Kind of map", "map", {kind: menu[kind] for kind in shown}, chosen)


def model_name(scene: Scene) -> str | None:
    """The model whose memberships are mapped, or None for the counts."""
    is_of_model = scene.options(Options).map_of == "memberships" and not given(scene)
    return scene.model.name if is_of_model else None


def layout(scene: Scene) -> Layout:
    if name := given(scene):
        return _given_maps(scene)[name]
    return map_task.layout(scene.analysis, settings(scene), model_name(scene))


def axes(scene: Scene, found: Layout) -> tuple[int, int]:
    """The two columns of the coordinates to draw."""
    options = scene.options(Options)
    x, y = options.map_x - 1, options.map_y - 1
    return (x, y) if min(x, y) >= 0 and max(x, y) < len(found.axes) else (0, 1)


def has_arrows(scene: Scene, found: Layout) -> bool:
    """The user's choice, or else whether a few loadings explain the map.

    Among genes and words the strongest loadings are just the commonest, so they get none.
    """
    if (chosen := scene.options(Options).arrows) is not None or found.loadings is None:
        return bool(chosen)
    if model_name(scene):
        return True
    is_diffuse = scene.analysis.table.feature_noun in ("genes", "words")
    return not is_diffuse and are_telling(found.loadings[:, list(axes(scene, found))])


def menu(scene: Scene, found: Layout | None) -> ui.Node:
    """The Options menu for the chosen method. `found` is the map, or None until it is computed."""
    chosen, options = settings(scene), scene.options(Options)
    sources = {"counts": "Counts", "memberships": f"{scene.model.name} memberships"}
    items = [ui.select("Method", "map", *kinds(scene))]
    if not given(scene):
        items.append(ui.select("Map of", "map_of", sources, options.map_of))
    relevant = {} if given(scene) else chosen.relevant()
    for name, (label, choices) in _MENUS.items():
        if name in relevant:
            unset = _NO_TRANSFORM if name == "transform" else ""
            value = unset if relevant[name] is None else relevant[name]
            offered = choices if value in choices else {**choices, value: str(value)}
            items.append(ui.select(label, name, offered, value))
    if found is not None and (found.loadings is not None or len(found.axes) > 2):
        numbered, (x, y) = dict(enumerate(found.axes, 1)), axes(scene, found)
        items += [
            ui.select("Across", "map_x", numbered, x + 1, map_y=y + 1),
            ui.select("Up", "map_y", numbered, y + 1, map_x=x + 1),
        ]
        if found.loadings is not None:
            items.append(ui.select("Loading arrows", "arrows", _YES_NO, has_arrows(scene, found)))
    return ui.options(items)
