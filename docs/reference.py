"""Write docs/reference.md from the docstrings of the public names: `python -m docs.reference`."""

import inspect
from functools import cached_property
from importlib import import_module
from pathlib import Path

from numpydoc.docscrape import NumpyDocString

import alto_core as alto

PAGE = Path(__file__).with_suffix(".md")
# The functions that the docs import from their own modules.
FROM_MODULES = {
    "alto_core.insight.features": ["feature_grid", "topics_of"],
    "alto_core.insight.misfit": ["misfit", "sample_composition", "worst_fitted"],
    "alto_core.insight.samples": ["sample_groups", "sample_order", "top_samples"],
}
LABELS = {
    "Parameters": "",
    "Attributes": "**Has** ",
    "Returns": "**Returns** ",
    "Raises": "**Raises** ",
}


def sections():
    """The page's headings, each with its objects by the name that users write."""
    top = {name: getattr(alto, name) for name in alto.__all__}
    functions = {name: one for name, one in top.items() if inspect.isfunction(one)}
    returned = [inspect.signature(one).return_annotation for one in functions.values()]
    classes = {
        one.__name__: one
        for one in [*top.values(), *returned]
        if inspect.isclass(one) and one.__module__.startswith("alto_core")
    }
    return {
        "Functions": functions,
        "Figures": {f"figures.{n}": getattr(alto.figures, n) for n in alto.figures.__all__},
        "Inputs of figures": {
            f"{module}.{name}": getattr(import_module(module), name)
            for module, names in FROM_MODULES.items()
            for name in names
        },
        "Classes": dict(sorted(classes.items())),
    }


def entry(name, thing):
    doc = NumpyDocString(inspect.getdoc(thing))
    parts = [f"### {name}"]
    if doc["Parameters"]:
        signature = inspect.signature(thing)
        bare = [_bare(parameter) for parameter in signature.parameters.values()]
        parts.append(f"`{thing.__name__}{inspect.Signature(bare)}`")
    parts += ["\n".join(doc["Summary"]), "\n".join(doc["Extended Summary"])]
    items = [
        f"- {label}{f'`{item.name}` ' if item.name else ''}*{item.type}*. {' '.join(item.desc)}"
        for section, label in LABELS.items()
        for item in doc[section]
    ]
    parts.append("\n".join([*items, *_members(thing)]))
    if doc["Examples"]:
        parts.append("\n".join(["```pycon", *doc["Examples"], "```"]))
    return "\n\n".join(filter(None, parts))


def _bare(parameter):
    default = ... if inspect.isfunction(parameter.default) else parameter.default
    return parameter.replace(annotation=parameter.empty, default=default)


def _members(thing):
    """A line for each documented method and property of a class that users can import."""
    for name, member in vars(thing).items() if thing.__name__ in alto.__all__ else ():
        is_property = isinstance(member, property | cached_property)
        if (is_property or inspect.isfunction(member)) and name[0] != "_" and member.__doc__:
            names = [] if is_property else list(inspect.signature(member).parameters)[1:]
            call = "" if is_property else f"({', '.join(names)})"
            yield f"- `.{name}{call}`: {inspect.getdoc(member).splitlines()[0]}"


def page():
    parts = [
        "# Python reference",
        "<!-- Written by docs/reference.py. Edit the docstrings, not this page. -->",
        "[Python and the command line](python.md) shows how these fit together.",
    ]
    for heading, things in sections().items():
        links = [
            f"[{name.rpartition('.')[2]}](#{name.replace('.', '').lower()})" for name in things
        ]
        parts += [f"## {heading}", " · ".join(links), *map(entry, things, things.values())]
    return "\n\n".join(parts).replace("=Ellipsis", "=...") + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
