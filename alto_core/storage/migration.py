"""Convert records of format 1 to the current format. Their uploads are not moved."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ..analysis.plan import Plan, study_name


def from_format_1(record: dict[str, Any], root: Path) -> dict[str, Any]:
    """Format 1 listed uploads by name, and did not tell those that were run from later ones."""
    old, plan, source = record["draft"], record["plan"], record["source"]
    roles = dict.fromkeys(old["companions"], "metadata") | _roles(root, old["source"])
    files = [
        {"path": name, "found": roles.get(name, "counts"), "is_new": False}
        if old["source"] or name in roles
        else {"path": name}
        for name in old["files"]
    ]
    folder = root / "analyses" / record["id"] / "files"
    models = [
        {"path": f".models/{path.name}", "role": "model", "is_new": False}
        for path in sorted(folder.glob(".models/[!.]*"))
    ]
    draft = {name: old[name] for name in ("reading", "base", "source")}
    draft["uploads"] = files + models
    # Any draft with files is listed, and keeps a name that the user gave it.
    names = [Plan.name, *map(study_name, old["files"])]
    draft["auto_name"] = (plan["name"] if plan["name"] in names else names[-1]) if files else ""
    if source is None:
        inputs = {}
    elif source == old["source"]:
        inputs = draft
    else:  # The files that were run may have been overwritten since, but their table is stored.
        inputs = {"base": source, "source": source}
    stored = (root / "results" / str(record["shelf"])).glob("model-*.npz*")
    originals = sorted({f"{record['shelf']}/{path.name.partition('.')[0]}" for path in stored})
    return record | {"draft": draft, "inputs": inputs, "originals": originals}


def _roles(root: Path, table: str | None) -> dict[str, str]:
    """The metadata and taxonomy files that a stored table was read from."""
    with suppress(OSError, zipfile.BadZipFile):
        with zipfile.ZipFile(root / "tables" / f"{table}.zip") as archive:
            reading = msgspec.json.decode(archive.read("table.json"))["reading"]
        roles = reading["roles"] if reading else []
        counts = {name for name, role in roles if role == "counts"}
        return {n: r for n, r in roles if r in ("metadata", "taxonomy") and n not in counts}
    return {}
