"""The shell command that makes an analysis again."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from ..options import Step, options_of
from ..tables.table import CountTable, Reading
from ..tables.wording import joined
from . import references
from .analysis import Analysis
from .export import file_stem
from .naming import topic_ids, with_topics
from .plan import Plan, ReadOptions
from .selection_option import SampleLists, selection_files
from .solvers import fitted_earlier
from .tasks import markers, projection

# The command that attaches a table in each role. Gene sets are an option of the first command.
_ATTACHING = {references.ROLE: "decompose", projection.ROLE: "project"}
_COMPANION = re.compile("^--(metadata|taxonomy)=")


def replay_command(analysis: Analysis) -> str:
    """The commands that make this analysis again, one a line. Show `replay_caveat` too."""
    # An earlier solver's topics will not come out the same, so their names would mislabel others.
    earlier = [task.label for task in analysis.model_tasks if task.name in analysis.earlier_fits]
    ids = {id for id in topic_ids(analysis.plan) if id.rpartition("/")[0] not in earlier}
    plan, read = with_topics(pinned_plan(analysis), ids), _attached_readings(analysis)
    sets = read[markers.ROLE].files if markers.ROLE in read else ()
    lines, out = [plan_command(plan, [f"--gene-sets={name}" for name in sets])], _replayed(plan)
    for role, command in _ATTACHING.items():
        if role in read:
            words = [command, out, *_paths(read[role].files), *read[role].options, f"--out={out}"]
            lines.append(shlex.join(["alto", *words]))
    return "\n".join(lines)


def replayable(
    table: CountTable, files: Sequence[str], answers: ReadOptions, **companions: str
) -> CountTable:
    """A table to attach, with a record of how it was read.

    `companions` are the files that were given as `metadata` or `taxonomy`.
    """
    options = [f"--{role}={name}" for role, name in companions.items()]
    options += _typed(Plan(reading=answers), Step.READING)
    reading = replace(table.reading or Reading("Table"), files=tuple(files), options=tuple(options))
    return replace(table, reading=reading)


def _attached_readings(analysis: Analysis) -> dict[str, Reading]:
    """By role, how each table that the replay attaches was read."""
    read, taken = {}, {*analysis.plan.files, *analysis.plan.model_files}
    for role in (markers.ROLE, *_ATTACHING):
        if (table := analysis.attached.get(role)) and table.reading and table.reading.files:
            read[role] = table.reading
            # New samples often come in a file with the very name of the study's own.
            if not taken.isdisjoint(_named_files(read[role])):
                read[role] = _in_folder(read[role], role)
            taken |= _named_files(read[role])
    return read


def _named_files(reading: Reading) -> set[str]:
    companions = (_COMPANION.sub("", it) for it in reading.options if _COMPANION.match(it))
    return {*reading.files, *companions}


def _in_folder(reading: Reading, folder: str) -> Reading:
    files = tuple(f"{folder}/{name}" for name in reading.files)
    options = tuple(_COMPANION.sub(rf"\g<0>{folder}/", option) for option in reading.options)
    return replace(reading, files=files, options=options)


def pinned_plan(analysis: Analysis) -> Plan:
    """The plan with the guessed columns written out, as another release may guess differently."""
    plan = analysis.plan
    if analysis.table.metadata is None:
        return plan
    return replace(plan, subject=analysis.subject, time=analysis.time or plan.time)


def plan_command(plan: Plan, more: Sequence[str] = ()) -> str:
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
        words += _typed(plan, step)
    return shlex.join([*words, *more, f"--out={_replayed(plan)}"])


def _typed(plan: Plan, step: Step) -> list[str]:
    """The options that give the plan's choices in this step."""
    values = ((one, one.value_in(plan)) for one in options_of(Plan, step))
    said = (one.write(value) for one, value in values if value != one.default or one.always)
    return [word for words in said for word in words]


def _replayed(plan: Plan) -> str:
    return f"{file_stem(plan.name)}-replay.alto"


def replay_caveat(analysis: Analysis) -> str:
    """What the command does not make again, or "" if it makes everything."""
    sentences = []
    if earlier := fitted_earlier(analysis):
        sentences.append(
            f"{earlier}. This command gives the fits of today's solver, which can differ from "
            "those. The originals are in this analysis's .alto file. To fit them again, install "
            "that release and give it the same table, settings and seed."
        )
    attached, read = analysis.plan.attached, _attached_readings(analysis)
    if titles := [f"“{title}”" for role, title in attached.items() if role not in read]:
        sentences.append(
            f"The command does not attach {joined(titles)}, which the models do not depend on. "
            "The owner's .alto file holds every attached table."
        )
    for role in (role for role in read if read[role] is not analysis.attached[role].reading):
        sentences.append(
            f"Put the files of “{attached[role]}” in a folder called {role}, because the command "
            "reads another file of the same name."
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
