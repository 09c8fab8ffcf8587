"""Nothing that happens on Set-up harms a finished analysis, and Run does what was shown."""

import io
import random
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import alto_core as alto
from alto_core.analysis.archive import open_analysis
from alto_core.analysis.replay import plan_command, replay_command
from alto_core.storage import drafts, imports, runs
from alto_core.storage.record import ROLES
from alto_core.storage.worker import drain
from alto_core.tables.preparation import Preparation
from components.cli.main import main
from tests.drafts import read_draft

SAMPLES, TAXA = [f"S{i}" for i in range(1, 9)], [f"ASV{i}" for i in range(1, 7)]


def csv(values, rows=SAMPLES, columns=None, label="sample"):
    return pd.DataFrame(values, rows, columns).to_csv(index_label=label).encode()


def counts(seed, rows=SAMPLES, columns=TAXA, negative=False):
    values = np.random.default_rng(seed).integers(1, 90, (len(rows), len(columns)))
    values[2, 3] = -4 if negative else values[2, 3]
    return csv(values, rows, columns)


COUNTS, OTHER = counts(0), counts(1, [f"T{i}" for i in range(9)])
META = csv({"site": ["gut", "skin"] * 4, "diet": list("aabbccdd")})
CLINIC = csv({"site": ["gut", "skin"] * 4, "drug": list("xyxyyxyx"), "ward": list("uuvvuuvv")})
STRANGERS = csv({"town": ["Oslo", "Bern"]}, ["Q1", "Q2"])
TAXONOMY = csv({"Family": list("FFFGGG"), "Genus": list("abcdef")}, TAXA, label="Feature ID")
GAMMA = csv(np.random.default_rng(2).dirichlet([1, 1], 8), SAMPLES, ["k1", "k2"])
BETA = csv(np.random.default_rng(3).dirichlet([1] * 6, 2).T, TAXA, ["k1", "k2"], "feature")
MODEL = [("gamma_K2.csv", GAMMA), ("beta_K2.csv", BETA)]


class SetUp:
    """What a user can do on one analysis's set-up screen."""

    def __init__(self, store):
        self.store, self.id = store, store.create("local").id

    @property
    def record(self):
        return self.store.record(self.id)

    @property
    def table(self):
        return self.store.table(read_draft(self.store, self.id))

    @property
    def roles(self):
        files = self.record.draft.uploads
        return [(f.name, "replaced" if f.replaced_by else f.role or f.found) for f in files]

    def file(self, name):
        return [file for file in self.record.draft.uploads if file.name == name][-1]

    def read(self):
        return drafts.read(self.store, self.id)[1]

    def drop(self, *files):
        for name, data in files:
            drafts.receive(self.store, self.id, name, len(data), 0, io.BytesIO(data))
        return self.read()

    def remove(self, name):
        drafts.remove_file(self.store, self.id, self.file(name).path)
        return self.read()

    def set_role(self, name, role):
        drafts.set_role(self.store, self.id, self.file(name).path, role)
        return self.read()

    def run(self, fit=True, **changes):
        record = drafts.shown(self.store, self.id, self.record.draft.revision)
        plan = replace(drafts.draft_plan(record), **changes)
        record = runs.run(self.store, record, record.draft.source, plan)
        if fit:
            drain(self.store, "fit")
        return record

    def state(self):
        """The analysis without its draft, and the bytes of everything that it refers to."""
        record, root = self.record, self.store.root
        paths = [self.store.folder(self.id) / "files" / f.path for f in record.inputs.uploads]
        paths += [root / "tables" / f"{key}.zip" for key in (record.source, record.table)]
        paths += (root / "results" / record.shelf).glob("model-*")
        bare = replace(record, draft=None, updated=0, earlier=())
        return bare, {path: path.read_bytes() for path in paths}

    def stored(self):
        files = (self.store.folder(self.id) / "files").rglob("*")
        return sorted(path.read_bytes() for path in files if path.is_file())


@pytest.fixture
def new(store):
    return SetUp(store)


@pytest.fixture
def done(new):
    new.drop(("counts.csv", COUNTS), ("meta.csv", META))
    new.run(ks=(1, 2))
    return new


def test_an_empty_file_with_the_tables_name_is_an_error_of_its_own(done):
    before = done.state()
    assert "empty" in str(done.drop(("counts.csv", b"")))
    assert [file.is_faulty for file in done.record.draft.uploads] == [False, False, True]
    assert done.remove("counts.csv") is None
    assert (done.state(), done.stored()) == (before, sorted([COUNTS, META]))
    assert not drafts.has_changes(done.record)


@pytest.mark.parametrize("name", ["other.csv", "counts.csv"])
def test_removing_another_table_brings_back_the_first_with_its_corrections(done, name):
    drafts.choose_reading(done.store, done.id, {"samples_in": "rows"})
    done.read()
    done.drop((name, OTHER))
    assert done.roles == [("counts.csv", "replaced"), ("meta.csv", "unused"), (name, "counts")]
    assert (len(done.table.samples), done.record.draft.reading.samples_in) == (9, None)
    done.remove(name)
    assert done.roles == [("counts.csv", "counts"), ("meta.csv", "metadata")]
    assert (list(done.table.metadata), done.record.draft.reading.samples_in) == (
        ["site", "diet"],
        "rows",
    )


def test_a_question_about_a_new_file_is_never_answered_on_the_old_table(done):
    samples, columns = [f"T{i}" for i in range(9)], [*TAXA, "Length"]
    assert done.drop(("metadata of the pilot.csv", counts(1, samples, columns))) is None
    assert list(done.table.samples) == SAMPLES
    assert list(done.set_role("metadata of the pilot.csv", "counts").choices) == ["Length"]
    drafts.choose_reading(done.store, done.id, {"ignore": ["Length"]})
    assert list(done.table.samples) == samples


def test_a_file_that_gave_way_can_be_brought_back(done):
    done.drop(("other.csv", OTHER))
    done.set_role("counts.csv", "")
    assert dict(done.roles)["other.csv"] == "replaced"
    assert done.record.draft.source == done.record.source
    done.set_role("other.csv", "")
    assert len(done.table.samples) == 9


def test_a_table_of_several_files_stays_when_one_is_removed(done):
    def sample(n):
        return f"run{n}.tsv", "".join(f"ENSG{i:011}\t{i * n % 17}\n" for i in range(30)).encode()

    done.drop(*map(sample, (1, 2, 3)))
    done.remove("run1.tsv")
    assert list(done.table.samples) == ["run2", "run3"]
    done.drop(sample(4))
    assert list(done.table.samples) == ["run2", "run3", "run4"]
    done.set_role("counts.csv", "")
    assert list(done.table.samples) == SAMPLES


def test_undoing_a_correction_clears_its_error(done):
    for part, is_faulty in (("No such sheet", True), (None, False)):
        drafts.choose_reading(done.store, done.id, {"part": part})
        done.read()
        assert done.file("counts.csv").is_faulty == is_faulty


def test_a_role_overrules_the_guess_and_reaches_the_replay(done):
    scores = csv(np.arange(24).reshape(8, 3) * 7 % 11, SAMPLES, ["ASV7", "ASV8", "ASV9"])
    done.drop(("scores.csv", scores))
    assert list(done.table.features) == ["ASV7", "ASV8", "ASV9"]
    done.set_role("scores.csv", "metadata")
    assert list(done.table.features) == TAXA
    done.set_role("meta.csv", "ignored")
    assert list(done.table.metadata) == ["ASV7", "ASV8", "ASV9"]
    command = plan_command(done.run().plan)
    assert "fit counts.csv scores.csv " in command
    assert "--role=scores.csv=metadata" in command


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("columns", [TAXA, [f"Genus{i}" for i in range(5)]])
def test_a_table_with_a_negative_cell_is_an_error_and_not_metadata(new, together, columns):
    good, bad = ("counts.csv", COUNTS), ("bad.csv", counts(5, columns=columns, negative=True))
    error = new.drop(good, bad) if together else new.drop(good) or new.drop(bad)
    assert "egative" in str(error)
    assert [file.name for file in new.record.draft.uploads if file.is_faulty] == ["bad.csv"]
    assert new.remove("bad.csv") is None


def test_numeric_metadata_with_negative_values_is_metadata(done):
    soil = {"pH": np.linspace(5, 7.1, 8), "Frost": np.linspace(-3.5, 4, 8), "NO3": [0.5] * 8}
    done.drop(("soil.csv", csv(soil)))
    assert {"pH", "Frost", "site"} <= set(done.table.metadata)
    assert list(done.table.features) == TAXA


def test_models_are_recognised_alone_and_with_the_counts(store, done):
    first = SetUp(store)
    assert "count table" in str(first.drop(*MODEL))
    both = SetUp(store)
    both.drop(("counts.csv", COUNTS), *MODEL)
    first.drop(("counts.csv", COUNTS))
    for file in MODEL:
        done.drop(file)
    for one in (first, both, done):
        assert [file.name for file in one.record.draft.model_files] == list(dict(MODEL))
        assert list(one.table.features) == TAXA
        assert imports.read_uploaded(store, one.record)[0].plan.ks == (2,)


def test_corrected_metadata_replaces_only_the_file_that_it_corrects(done):
    done.drop(("sites.csv", csv({"town": list("ooppoopp")})), ("clinic.csv", CLINIC))
    done.drop(("clinic v2.csv", CLINIC.replace(b",x,", b",z,")))
    assert [name for name, role in done.roles if role == "replaced"] == ["clinic.csv"]
    assert set(done.table.metadata) == {"site", "diet", "town", "drug", "ward"}
    assert set(done.table.metadata["drug"]) == {"y", "z"}


def test_a_refused_correction_costs_no_other_file(done):
    assert done.drop(("clinic.csv", CLINIC + b"S1,oral,q,w\n")).file == "clinic.csv"
    assert done.drop(("clinic fixed.csv", CLINIC)) is None
    assert set(done.table.metadata) == {"site", "diet", "drug", "ward"}


def test_metadata_that_matches_nothing_has_its_own_result(done):
    assert done.drop(("towns.csv", STRANGERS)) is None
    assert done.file("meta.csv").note == "Matches 8 of 8 samples."
    assert "No ID in towns.csv matches" in done.file("towns.csv").note
    assert done.table.reading.metadata_match.matched == 8
    assert drafts.draft_plan(done.record).files == ("counts.csv", "meta.csv")


@pytest.mark.parametrize("together", [False, True])
def test_two_files_of_one_name_stay_two(new, together):
    files = [("counts.csv", COUNTS), ("study.csv", META), ("study.csv", TAXONOMY)]
    for drop in [files] if together else [[file] for file in files]:
        new.drop(*drop)
    assert (list(new.table.metadata), new.table.ranks) == (["site", "diet"], ("Family", "Genus"))
    assert drafts.draft_plan(new.record).files == ("counts.csv", "study.csv", "study (2).csv")


def test_the_replay_tells_apart_two_files_of_one_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, data in (("a", COUNTS), ("b", META)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "data.csv").write_bytes(data)

    def run(line, out):
        result = CliRunner().invoke(main, shlex.split(line)[1:])
        assert result.exit_code == 0, result.output
        return open_analysis(out)

    first = run("alto fit a/data.csv --metadata b/data.csv --k 2 --out x.alto", "x.alto")
    command = replay_command(first)
    assert "a/data.csv b/data.csv" in command
    again = run(command, "data-replay.alto")
    assert again.plan.reading.roles == {"b/data.csv": "metadata"}
    assert list(again.table.metadata) == ["site", "diet"]
    np.testing.assert_array_equal(again.models[0].beta, first.models[0].beta)


def test_run_refuses_a_draft_that_another_tab_changed(done):
    seen = done.record.draft.revision
    done.drop(("other.csv", OTHER))
    with pytest.raises(drafts.DraftChanged):
        drafts.shown(done.store, done.id, seen)
    before, copy = done.state(), done.run()
    assert (copy.id != done.id, copy.shape, done.state()) == (True, (9, 6), before)
    assert [file.name for file in copy.inputs.uploads] == ["other.csv"]
    assert drafts.shown(done.store, done.id, seen).draft.source == done.record.source
    assert done.stored() == sorted([COUNTS, META])


def test_cancel_puts_back_the_finished_analysis_and_keeps_the_changes(done):
    before = done.state()
    done.drop(("meta.csv", CLINIC))
    done.run(fit=False, preparation=Preparation(top=4), ks=(1, 2, 3))
    done.run(fit=False, preparation=Preparation(top=3))
    assert runs.cancel(done.store, done.id)
    assert (done.state(), done.store.queue.jobs()) == (before, [])
    plan = drafts.draft_plan(done.record)
    assert (plan.preparation.top, plan.ks, "ward" in done.table.metadata) == (3, (1, 2, 3), True)
    drafts.discard(done.store, done.id)
    assert (drafts.draft_plan(done.record), done.stored()) == (
        before[0].plan,
        sorted([COUNTS, META]),
    )


def test_after_browsing_the_finished_models_run_fits_the_rest(new):
    new.drop(("counts.csv", COUNTS))
    record = new.run(ks=(1, 2, 3, 4))
    for task in new.store.open(record).model_tasks[1:3]:
        del new.store.result_cache(record.shelf)[task.name]
    assert not runs.cancel(new.store, new.id)
    runs.keep_finished(new.store, new.record)
    assert (new.record.plan.ks, drafts.has_changes(new.record)) == ((1, 4), True)
    assert [m.n_topics for m in new.store.open(new.run()).models] == [1, 2, 3, 4]


@pytest.mark.parametrize("changes", [{}, {"ks": (2, 3)}, {"preparation": Preparation(top=4)}])
def test_imported_models_take_new_metadata_unless_a_fit_was_asked_for(new, changes):
    new.drop(("counts.csv", COUNTS), *MODEL)
    imports.open_uploaded(new.store, new.record)
    new.drop(("meta.csv", META))
    record = new.run(fit=False, **changes)
    assert (record.id == new.id, bool(record.plan.imported)) == (not changes, not changes)
    assert replace(record.plan, **changes) == record.plan
    assert "site" in new.store.open(record).table.metadata
    assert new.record.plan.imported == ("K2",)


def test_the_name_follows_the_counts_until_the_user_gives_one(new):
    new.drop(("counts.csv", COUNTS))
    new.drop(("other.csv", OTHER))
    assert new.record.plan.name == "other"
    drafts.rename(new.store, new.id, "Mine")
    new.drop(("third.csv", counts(7)), ("meta.csv", META))
    assert new.record.plan.name == "Mine"


def test_typing_that_arrives_late_does_not_undo_newer_typing(new):
    for text, at in (("100", 1020), ("10", 1010)):
        drafts.remember_typed(new.store, new.id, {"top": text}, at)
    assert new.record.draft.typed == {"top": "100"}


@pytest.mark.parametrize("seed", range(8))
def test_no_sequence_of_changes_harms_a_finished_analysis(done, seed):
    rng, store, id = random.Random(seed), done.store, done.id
    contents = [COUNTS, OTHER, META, CLINIC, STRANGERS, TAXONOMY, GAMMA, BETA, b""]
    contents += [counts(4), counts(4, negative=True)]
    names = ["counts.csv", "meta.csv", "more.csv", "gamma.csv", "beta.csv"]
    before = done.state()
    for _ in range(14):
        paths = [file.path for file in done.record.draft.uploads] or ["none"]
        match rng.choice(["drop", "drop", "remove", "role", "role", "flip", "cancel"]):
            case "drop":
                done.drop(
                    *((rng.choice(names), c) for c in rng.sample(contents, rng.randint(1, 2)))
                )
            case "remove":
                drafts.remove_file(store, id, rng.choice(paths))
            case "role":
                drafts.set_role(store, id, rng.choice(paths), rng.choice(["", *ROLES]))
            case "flip":
                drafts.choose_reading(store, id, {"samples_in": rng.choice(["rows", "columns"])})
            case "cancel" if done.read() is None:
                started = done.run(fit=False, preparation=Preparation(depth=50))
                runs.cancel(store, started.id)
        done.read()
        assert done.state() == before
        uploads = done.record.draft.uploads
        assert {file.replaced_by for file in uploads} <= {"", *(file.path for file in uploads)}
        assert all((store.folder(id) / "files" / file.path).exists() for file in uploads)
    drafts.discard(store, id)
    assert (done.state(), done.stored()) == (before, sorted([COUNTS, META]))
    assert (
        done.table.counts.sum()
        == alto.read_counts(
            next(path for path, data in before[1].items() if data == COUNTS)
        ).counts.sum()
    )


@pytest.mark.parametrize("gap", [b"7", b"", b"NA"])
def test_a_few_columns_of_whole_numbers_are_metadata(done, gap):
    scores = csv(np.arange(24).reshape(8, 3), columns=["IL6", "TNF", "CRP"])
    assert done.drop(("cytokines.csv", scores.replace(b",7,", b",%s," % gap))) is None
    assert list(done.table.features) == TAXA
    assert set(done.table.metadata) == {"site", "diet", "IL6", "TNF", "CRP"}


@pytest.mark.parametrize("name", ["counts.csv", "phyla.csv"])
def test_a_narrow_table_of_the_same_name_or_totals_replaces_the_counts(done, name):
    phyla = ["Bacillota", "Bacteroidota", "Pseudomonadota"]
    summed = done.table.counts.toarray().reshape(8, 3, 2).sum(axis=2)
    assert done.drop((name, csv(summed + (name == "counts.csv"), columns=phyla))) is None
    assert list(done.table.features) == phyla


def test_run_keeps_the_subject_that_set_up_showed_for_another_study(done):
    done.run(subject="")
    done.drop(("clinic.csv", CLINIC))
    assert drafts.draft_plan(done.record).subject == ""
    done.drop(("other.csv", OTHER))
    assert drafts.draft_plan(done.record).subject is None
    assert done.run(fit=False, subject="").plan.subject == ""
