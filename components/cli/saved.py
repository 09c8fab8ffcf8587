"""`alto fit` on a .alto file: it starts from the file's settings and keeps the file's models."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from alto_core.errors import InputError

if TYPE_CHECKING:
    from alto_core.analysis.analysis import Analysis


def with_saved_settings(options: dict[str, Any], saved: "Analysis") -> dict[str, Any]:
    """The options, with the saved analysis's choice for each that the user did not type."""
    plan, context = saved.plan, click.get_current_context()
    keep = [f"{column}={one}" for column, values in plan.preparation.keep.items() for one in values]
    chosen = asdict(plan.preparation) | {"keep": keep, "method": plan.method}
    if not plan.imported:
        chosen |= asdict(plan.fit) | {"ks": ",".join(map(str, plan.ks))}
    return options | {
        name: value
        for name, value in chosen.items()
        if context.get_parameter_source(name) is not ParameterSource.COMMANDLINE
    }


def check_overwrite(saved: "Analysis", analysis: "Analysis", path: Path, out: Path) -> None:
    """An earlier solver's models cannot be fitted again, so their file must not lose them."""
    from alto_core.analysis.solvers import fitted_earlier

    kept = {task.name for task in analysis.model_tasks if task.name in analysis.results}
    if out.exists() and out.samefile(path) and saved.earlier_fits.keys() - kept:
        raise InputError(
            f"{fitted_earlier(saved)} in {path.name}, and this would overwrite models that "
            "today's solver cannot fit again. Give --out another name."
        )


def describe_reuse(saved: "Analysis", analysis: "Analysis") -> None:
    from alto_core.analysis.plan import k_range
    from alto_core.analysis.solvers import fitted_earlier

    tasks = analysis.model_tasks
    kept = tuple(task.params["k"] for task in tasks if task.name in analysis.results)
    new = tuple(task.params["k"] for task in tasks if task.name not in analysis.results)
    if kept:
        click.echo(f"Keeping the saved models of K = {k_range(kept)}.")
    else:
        click.echo("Keeping none of the saved models.")
    if new and (earlier := fitted_earlier(saved)):
        click.echo(
            f"{earlier} in the saved file. K = {k_range(new)} will be fitted by today's solver, "
            "which can give different topics."
        )
