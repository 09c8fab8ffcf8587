"""What was stored in format 1 must open in every later Alto. Never write these fixtures again."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import alto_core as alto
from alto_core.workspace.storage.sharing import shared_record
from alto_core.workspace.storage.store import Store

FIXTURES = Path(__file__).parent / "format-1"


@pytest.mark.parametrize("kind", ["file", "data folder"])
def test_format_1_opens_whole(kind, tmp_path):
    if kind == "file":
        analysis = replace(alto.open_analysis(FIXTURES / "study.alto"), deferred=True)
    else:
        shutil.unpack_archive(FIXTURES / "data.zip", tmp_path)
        store = Store(tmp_path)
        (record,) = store.records("local")
        assert shared_record(store, record.share) == record
        analysis = replace(store.open(record), source=store.table(record.source))
    plan = analysis.plan
    assert (plan.name, plan.method, plan.fit.seed, plan.subject) == ("Kept", "exact", 3, "")
    assert (analysis.source.counts.shape, plan.preparation.top) == ((12, 20), 8)
    assert analysis.table.counts.shape == (12, 8)
    assert list(analysis.table.metadata) == ["Main community"]
    assert [model.name for model in analysis.models] == ["K1", "K2", "K3"]
    assert analysis.key().loc[1, ["name", "color"]].tolist() == ["Mine", "#123456"]
    assert analysis.attached["new"].counts.shape == (12, 20)
