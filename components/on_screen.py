"""The choices in a view that the tables and the methods text follow."""

from alto_core.analysis.shown import Shown

from .panels import map_options, replication
from .screen.scene import Scene


def on_screen(scene: Scene) -> Shown:
    k = scene.options(replication.Options).replicate_k
    given_axes = None
    if map_options.given(scene):
        layout = map_options.layout(scene)
        across, up = map_options.axes(scene, layout)
        given_axes = layout.axes[across], layout.axes[up]
    settings, model = map_options.settings(scene), map_options.model_name(scene)
    return Shown(settings, model, given_axes, k if k > 1 else None)
