"""What a user stored in an analysis, as plain values that `format-1/whole.json` records."""

import hashlib
import json
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from alto_core.tables.retype import written

FIXTURES = Path(__file__).parent / "analysis" / "format-1"
WHOLE = json.loads((FIXTURES / "whole.json").read_text(encoding="utf-8"))
ANALYSES = WHOLE["analyses"]


def checksum(array):
    values = np.ascontiguousarray(array, "<f8")
    return f"{values.shape} {hashlib.sha256(values.tobytes()).hexdigest()[:24]}"


def models_of(analysis):
    return {model.name: [checksum(model.gamma), checksum(model.beta)] for model in analysis.models}


def table_of(table):
    """IDs and cells are joined by bars, which keeps the record short."""

    def columns(frame):
        return {
            name: "|".join("" if pd.isna(cell) else str(cell) for cell in frame[name])
            for name in ([] if frame is None else frame)
        }

    # 0.1.0 stored dates, and numbers with stray cells, as text. That text must all be there still.
    metadata = None if table.metadata is None else table.metadata.copy()
    for name in [] if metadata is None else metadata:
        has_text = table.metadata_text is not None and name in table.metadata_text
        if has_text or metadata[name].dtype.kind == "M":
            metadata[name] = written(table, name)
    return {
        "counts": checksum(table.counts.toarray()),
        "samples": "|".join(table.samples),
        "features": "|".join(table.features),
        "metadata": columns(metadata),
        "taxonomy": columns(table.taxonomy),
    }


def topics_of(analysis):
    """The names and colours that the user gave, as the flow shows them."""
    key, plan = analysis.key(), analysis.plan
    key = key.set_index(key["m"].astype(str) + "/" + key["k"].astype(str))
    return {
        "names": {id: key.loc[id, "name"] for id in plan.topic_names},
        "colors": {id: key.loc[id, "color"] for id in plan.topic_colors},
    }


def assert_whole(analysis, source, expected):
    assert_plan(analysis.plan, expected)
    assert models_of(analysis) == expected["models"]
    assert topics_of(analysis) == expected["topics"]
    assert table_of(source) == expected["source"]
    assert table_of(analysis.table) == expected["table"]
    assert {role: table_of(one) for role, one in analysis.attached.items()} == expected["attached"]


def assert_plan(plan, expected):
    """Every choice that was stored. A later Alto may have more."""

    def stored_part(now, then):
        if isinstance(then, dict) and then:
            return {name: stored_part(now[name], value) for name, value in then.items()}
        return now

    now = json.loads(msgspec.json.encode(plan))
    assert stored_part(now, expected["plan"]) == expected["plan"]
