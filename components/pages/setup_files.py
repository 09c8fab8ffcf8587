"""The set-up screen's list of files: each one's role, and its own result or error."""

from typing import Any

from dash import html

from alto_core.analysis.file_names import numbered_names
from alto_core.storage.record import Draft, Upload

from .. import ui

_ROLES = {
    "counts": ("Counts", "The table to fit"),
    "metadata": ("Metadata", "Describes the samples"),
    "taxonomy": ("Taxonomy", "Describes the features"),
    "model": ("Model", "A gamma or beta table from another tool"),
    "ignored": ("Ignored", "Kept here, but not read"),
}


def layout(draft: Draft) -> ui.Node:
    """The files in use, followed by those that were replaced or set aside."""
    rows = [
        _row(file, name, _result(file))
        for files in (draft.table_files, draft.model_files)
        for file, name in zip(files, numbered_names(f.name for f in files), strict=True)
    ]
    names = {file.path: file.name for file in draft.uploads}
    for file in draft.uploads:
        if file.replaced_by:
            newer = names[file.replaced_by]
            words = f"Replaced by {'a newer file of this name' if newer == file.name else newer}."
            rows.append(_row(file, file.name, html.Small(words)))
        elif not file.is_active:
            rows.append(_row(file, file.name, file.note and html.Small(f"Set aside. {file.note}")))
    return html.Ul(rows, className="uploads")


def _result(file: Upload) -> ui.Node:
    if file.is_faulty:
        return ui.notice(file.note)
    return file.note and html.Small(file.note, className="warning" if _is_unused(file) else "")


def _is_unused(file: Upload) -> bool:
    return file.found in ("unused", "other") and not file.is_faulty


def _row(file: Upload, name: str, result: ui.Node) -> ui.Node:
    def change(label: ui.Node, style: str, role: str, **more: Any) -> ui.Node:
        return ui.action(label, "draft-change", {"file": file.path, "role": role}, style, **more)

    if file.replaced_by:
        control = change("Bring back", "quiet", file.role, aria_label=f"Bring back {name}")
    else:
        role = file.role or file.found
        title = "Not used" if _is_unused(file) else _ROLES.get(role, ("Set its role",))[0]
        choices = [
            change([words, html.Small(note)], "", role) for role, (words, note) in _ROLES.items()
        ]
        control = ui.menu([html.Span(f"Role of {name}: ", className="unseen"), title], choices)
    remove = ui.action(
        "×", "draft-change", {"remove": file.path}, "remove", aria_label=f"Remove {name}"
    )
    style = "" if file.is_active else "spare"
    return html.Li([html.Strong(name), control, remove, result or None], className=style)
