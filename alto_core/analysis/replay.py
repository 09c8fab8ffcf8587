"""The shell command that makes an analysis again."""

import shlex
from dataclasses import replace

from ..options import Step, options_of
from ..tables.wording import joined
from .analysis import Analysis
from .export import file_stem
from .naming import topic_ids, with_topics
from .plan import Plan
from .selection_option import SampleLists, selection_files
from .solvers import fitted_earlier


def replay_command(analysis: Analysis) -> str:
    """The command that makes this analysis again. Show `replay_caveat` beside it."""
    # An earlier solver's topics will not come out the same, so their names would mislabel others.
    earlier = [task.label for task in analysis.model_tasks if task.name in analysis.earlier_fits]
    ids = {id for id in topic_ids(analysis.plan) if id.rpartition("/")[0] not in earlier}
    return plan_command(with_topics(pinned_plan(analysis), ids))


def pinned_plan(analysis: Analysis) -> Plan:
    """The plan with the guessed columns written out, as another release may guess differently."""
    plan = analysis.plan
    if analysis.table.metadata is None:
        return plan
    return replace(plan, subject=analysis.subject, time=analysis.time or plan.time)


def plan_command(plan: Plan) -> str:
    """The command that carries out a plan. If it names no files, the table comes from its .alto."""
    stem = file_stem(plan.name)
    files, steps = _paths(plan.files), set(Step)
    if not files:
        files = [f"{stem}.alto"]
        steps.remove(Step.READING)
    if plan.imported:
        words = ["alto", "import", *files, "--models", *_paths(plan.model_files or ("MODELS",))]
        steps.remove(Step.FIT)
    else:
        words = ["alto", "fit", *files, *([] if plan.files else ["--refit"])]
    for step in (step for step in Step if step in steps):
        for one in options_of(Plan, step):
            if (value := one.value_in(plan)) != one.default or one.always:
                words += one.write(value)
    return shlex.join([*words, f"--out={stem}-replay.alto"])


def replay_caveat(analysis: Analysis) -> str:
    """What the command does not make again, or "" if it makes everything."""
    sentences = []
    if earlier := fitted_earlier(analysis):
        sentences.append(
            f"{earlier}. This command gives the fits of today's solver, which can differ from "
            "those. The originals are in this analysis's .alto file. To fit them again, install "
            "that release and give it the same table, settings and seed."
        )
    if titles := [f"“{title}”" for title in analysis.plan.attached.values()]:
        sentences.append(
            f"The command does not attach {joined(titles)}, which the models do not depend on. "
            "The owner's .alto file holds every attached table."
        )
    selections = analysis.plan.selections
    listed = zip(selection_files(selections).values(), SampleLists().write(selections), strict=True)
    if files := [file for file, written in listed if written.endswith(f"=@{file}")]:
        sentences.append(f"The command reads {joined(files)}, from the exported tables.")
    if empty := [f"“{name}”" for name, ids in selections.items() if not ids]:
        sentences.append(f"Only the owner has the samples of {joined(empty)}, which were left out.")
    if analysis.plan.tour:
        sentences.append("The command does not make the tour, which is in the .alto file.")
    return " ".join(sentences)


def _paths(names: tuple[str, ...]) -> list[str]:
    """File names as arguments. One that starts with a dash would be taken for an option."""
    return [f"./{name}" if name.startswith("-") else name for name in names]
