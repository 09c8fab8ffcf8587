"""Each real table, dropped on a set-up that holds another study, and followed by its companions."""

import pytest

from tests.readers.test_manifest import CASES, REPAIRED
from tests.storage.test_setup_transaction import COUNTS, META, SAMPLES, SetUp


@pytest.mark.parametrize(
    "case", [pytest.param(case, id=case["counts"]) for case in CASES if "refuse" not in case]
)
def test_a_real_table_takes_the_place_of_another_and_gives_it_back(case, shared, store):
    def files(name):
        path = shared / "tables" / name
        paths = sorted(path.parent.iterdir()) if ".mtx" in path.name else [path]
        return [(path.name, path.read_bytes()) for path in paths]

    setup = SetUp(store)
    setup.drop(("first.csv", COUNTS), ("first samples.csv", META))
    assert setup.drop(*files(case["counts"])) is None
    for role in {"metadata", "taxonomy"} & set(case):
        assert setup.drop(*files(case[role])) is None
        matches = REPAIRED.get(case[role], case[f"{role}_exact_matches"])
        assert setup.roles[-1][1] == (role if matches else "unused")
    assert setup.table.counts.shape == (case["n_samples"], case["n_features"])
    assert setup.table.depths.sum() == pytest.approx(case["total"], abs=1e-4)
    assert setup.set_role("first.csv", "") is None
    assert list(setup.table.samples) == SAMPLES
    assert {"site", "diet"} <= set(setup.table.metadata)
