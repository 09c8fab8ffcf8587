"""The shell command that makes an analysis again."""

import csv
import io
import shlex
from dataclasses import fields
from typing import Any

from .analysis import Analysis
from .export import file_stem
from .plan import Plan, k_range
from .solvers import fitted_earlier


def replay_command(plan: Plan) -> str:
    """The shell command that fits the models again. A table with no file comes from the .alto."""
    stem = file_stem(plan.name)
    files = _paths(plan.files) or [f"{stem}.alto"]
    chosen: list[Any] = [plan.reading, plan.preparation] if plan.files else [plan.preparation]
    if plan.imported:
        words = ["alto", "import", *files, "--models", *_paths(plan.model_files)]
    else:
        words = ["alto", "fit", *files, f"--k={k_range(plan.ks, '-', ',')}"]
        words += ["--refit"] * (not plan.files)
        chosen.append(plan.fit)
    for settings in chosen:
        for field in fields(settings):
            value = getattr(settings, field.name)
            if value != getattr(type(settings)(), field.name) or field.name == "seed":
                flag = "role" if field.name == "roles" else field.name.replace("_", "-")
                words += [f"--{flag}={one}" for one in _each(value)]
    return shlex.join(
        [*words, *_column_options(plan), f"--method={plan.method}", f"--out={stem}-replay.alto"]
    )


def replay_caveat(analysis: Analysis) -> str:
    """Why the command does not give this analysis's models, or "" if it does."""
    if not (earlier := fitted_earlier(analysis)):
        return ""
    return (
        f"{earlier}. This command gives the fits of today's solver, which can differ from those. "
        "The originals are in this analysis's .alto file. To fit them again, install that release "
        "and give it the same table, settings and seed."
    )


def _column_options(plan: Plan) -> list[str]:
    roles = {"subject": plan.subject, "time": plan.time}
    words = [f"--{role}={name}" for role, name in roles.items() if name is not None]
    words += [f"--type={name}={kind}" for name, kind in plan.types.items()]
    for name, levels in plan.orders.items():
        row = io.StringIO()
        csv.writer(row).writerow(levels)
        words.append(f"--order={name}={row.getvalue().rstrip()}")
    return words


def _paths(names: tuple[str, ...]) -> list[str]:
    return [f"./{name}" if name.startswith("-") else name for name in names]


def _each(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [f"{name}={one}" for name, values in value.items() for one in _each(values)]
    return list(value) if isinstance(value, tuple | list) else [value]
