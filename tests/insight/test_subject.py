import json

import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.insight.subject import likely_subject

CODINGS = {
    "serial": lambda rng, n: np.arange(1, n + 1),
    "by centre": lambda rng, n: 10001 + np.arange(n) + 10000 * (np.arange(n) >= n // 2),
    "codes": lambda rng, n: np.array([f"X{i:03}" for i in range(n)]),
    "initials": lambda rng, n: np.array([chr(65 + i % 26) + chr(65 + i // 26) for i in range(n)]),
}


def study(seed, coding="codes"):
    """Forty subjects with 2 to 8 visits, under column names that say nothing."""
    rng = np.random.default_rng(seed)
    visits = rng.integers(2, 9, 40)
    who = np.repeat(np.arange(40), visits)
    site = rng.integers(6, size=40)[who]
    columns = {
        "a": rng.choice(["drug", "placebo"], 40)[who],
        "b": np.array(list("uvwxyz"))[site],
        "c": np.array(["north", "south"])[site % 2],
        "d": rng.choice([f"R{i}" for i in range(8)], len(who)),
        "e": np.concatenate([np.arange(n) for n in visits]),
        "f": rng.normal(100, 15, len(who)).round(),
        "who": CODINGS[coding](rng, 40)[who],
    }
    return pd.DataFrame(columns).sample(frac=1, random_state=seed)


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("seed", range(5))
def test_the_subject_is_found_among_nameless_arms_sites_and_runs(seed, coding):
    assert likely_subject(study(seed, coding)) == "who"


@pytest.mark.parametrize("seed", range(20))
def test_without_the_subject_no_other_column_is_taken_for_it(seed):
    assert likely_subject(study(seed).drop(columns="who")) is None


def test_a_typing_error_and_missing_values_do_not_hide_the_subject():
    frame = study(0, "initials")[["who", "a"]].sort_index()
    frame.loc[0, "a"], frame.loc[[20, 40], "who"], frame.loc[[30, 50], "a"] = "durg", None, None
    assert likely_subject(frame) == "who"


def test_a_few_subjects_are_found_by_their_visits_to_each_body_site():
    rows = [list("ABCDEFG"), range(12), ["gut", "skin", "tongue"]]
    frame = pd.MultiIndex.from_product(rows, names=["who", "day", "swab"]).to_frame(index=False)
    assert likely_subject(frame) == "who"


def test_cell_types_and_plates_are_no_subjects_although_they_fix_other_columns():
    kind = np.arange(3000) % 24
    assert likely_subject(pd.DataFrame({"x": [f"k{i}" for i in kind], "y": kind % 3})) is None


def test_a_sample_number_that_is_a_word_still_names_a_subject(tmp_path):
    numbers = np.repeat([*map(str, range(3, 75, 3)), "Bloom.1", "Bloom.2"], 2)
    frame = pd.DataFrame({"sample_number": numbers, "fraction": ["Nano", "Pico"] * 26})
    frame = frame.set_axis([f"s{i}" for i in range(52)]).rename_axis("id")
    frame.to_csv(tmp_path / "metadata.csv")
    pd.DataFrame({"a": range(1, 53), "b": 7}, frame.index).to_csv(tmp_path / "counts.csv")
    read = alto.read_counts(tmp_path / "counts.csv", tmp_path / "metadata.csv").metadata
    assert likely_subject(read) == "sample_number"
    assert read["sample_number"].value_counts().tolist() == [2] * 26


def test_a_column_of_arms_is_no_subject_whatever_its_name():
    assert likely_subject(pd.DataFrame({"Subject": ["Patient", "Control"] * 20})) is None


SUBJECTS = {
    "biom-hdf5/moving-pictures-2018.biom": "Subject",
    "qza/moving-pictures-table.qza": "subject",
    "biom-json/urt-dense.biom": "participant",
    "long/urt-counts.csv": "participant",
    "phyloseq/dietswap.rda": "subject",
    "ms-gut/count_matrix.rds": "host_subject_id",
    "xlsx/carbom.xlsx": "sample_number",
}
# Only the name tells these, which have five subjects or fewer.
BY_NAME = {
    "biom-tsv/fmt-genus-collapsed.tsv": "host_subject_id",
    "dada2-rds/miseq-sop-seqtab.rds": "Subject",
}


@pytest.mark.slow
def test_the_subject_of_every_real_table(shared):
    folder = shared / "tables"
    for case in json.loads((folder / "manifest.json").read_text())["cases"]:
        if "refuse" in case:
            continue
        name, extra = case["counts"], case.get("metadata")
        frame = alto.read_counts(folder / name, extra and folder / extra).metadata
        assert likely_subject(frame) == (SUBJECTS | BY_NAME).get(name), name
        if name in SUBJECTS:
            assert likely_subject(frame.rename(columns={SUBJECTS[name]: "Code"})) == "Code", name


def test_the_vaginal_subject_is_found_under_another_name_beside_any_column(shared):
    frame = pd.read_csv(shared / "studies/vaginal/samples.csv", index_col=0)
    others = frame.drop(columns="SubjectID")
    assert likely_subject(others) is None
    for names in (list(others), *([name] for name in others)):
        assert likely_subject(others[names].assign(Pregnancy=frame["SubjectID"])) == "Pregnancy"
