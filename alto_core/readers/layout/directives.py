"""QIIME 2's directives: rows under a metadata file's header that say how to read its columns."""

import json
from collections.abc import Sequence

import pandas as pd

_PREFIXES = ("#q2:", "#sk:")
_INSDC = ("not applicable", "missing", "not collected", "not provided", "restricted access")
# Kept as one string, because pandas copies a frame's `attrs` for each column that is taken from it.
_DECLARED = "declared types"


def apply_directives(rows: list[list[str]], names: Sequence[str] | None) -> pd.DataFrame:
    """The rows as a frame of text. In a file with directives, any other row with # is a comment."""
    found = {row[0][4:].split(" ")[0]: row for row in rows if row[0].startswith(_PREFIXES)}
    kept = [row for row in rows if not (found and row[0].startswith("#"))]
    frame = pd.DataFrame(kept, columns=names, dtype=object)
    for j, scheme in enumerate(found.get("missing", ())):
        if scheme == "INSDC:missing":
            frame.isetitem(j, frame.iloc[:, j].mask(frame.iloc[:, j].isin(_INSDC), ""))
    if "types" in found:
        types = zip(map(str, frame.columns), map(str.lower, found["types"]), strict=True)
        frame.attrs[_DECLARED] = json.dumps(dict(types))
    return frame


def declared_types(frame: pd.DataFrame) -> dict[str, str]:
    """What the file calls each column: "categorical", "numeric" or nothing."""
    return json.loads(frame.attrs.get(_DECLARED, "{}"))
