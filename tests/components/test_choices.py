"""Each field of the plan reaches the command line, the .alto file, the replay and the methods text.

A new field fails here until it has a row in `CHOICES`.
"""

import shlex
from dataclasses import fields, is_dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import alto_core as alto
from alto_core.analysis.findings import methods_text
from alto_core.analysis.plan import Plan
from alto_core.analysis.replay import pinned_plan, replay_caveat, replay_command
from alto_core.options import options_of
from components.cli.main import main

FIT = "alto fit counts.xlsx samples.csv taxa.csv --k 1-2 --out study.alto"
TEXT_FIT = "posts.csv --role posts.csv=counts --role counts.xlsx=ignored --role taxa.csv=ignored"
# For each field: what a user adds to FIT, the value that this gives, and words of the methods text.
CHOICES = {
    "name": ("--name 'Gut, 2nd'", "Gut, 2nd", None),
    "reading.samples_in": ("--samples-in rows", "rows", "took the rows as samples"),
    "reading.part": ("--part Counts", "Counts", "the part “Counts”"),
    "reading.as_metadata": ("--as-metadata ASV1", ("ASV1",), "took ASV1 as metadata"),
    "reading.as_features": ("--as-features ASV1", ("ASV1",), "took ASV1 as counts"),
    "reading.ignore": ("--ignore ASV1", ("ASV1",), "ignored ASV1"),
    "reading.header": ("--header 1", 1, "took row 1 as the header"),
    "reading.roles": ("--role taxa.csv=ignored", {"taxa.csv": "ignored"}, "ignored taxa.csv"),
    "reading.text": (f"{TEXT_FIT} --text body", "body", "in the column “body”"),
    "preparation.stop_words": (
        f"{TEXT_FIT} --stop-words none",
        "none",
        "fitting, we removed words",
    ),
    "preparation.min_documents": (f"{TEXT_FIT} --min-documents 3", 3, "in under 3 documents"),
    "preparation.max_prevalence": (f"{TEXT_FIT} --max-prevalence 0.9", 0.9, "in over 90% of"),
    "preparation.keep": ("--keep 'pH=7=a=b'", {"pH=7": ("a=b",)}, "whose pH=7 was a=b"),
    "preparation.exclude": ("--exclude ASV1", ("ASV1",), "left out ASV1"),
    "preparation.rank": ("--rank Genus", "Genus", "summed features by genus"),
    "preparation.min_depth": ("--min-depth 12.5", 12.5, "a total under 12.5"),
    "preparation.min_prevalence": ("--min-prevalence 0.25", 0.25, "under 25% of samples"),
    "preparation.top": ("--top 8", 8, "the 8 most abundant"),
    "preparation.top_by": ("--top 8 --top-by variable", "variable", "the 8 most variable"),
    "preparation.depth": ("--depth 150", 150, "to 150 whole counts"),
    "preparation.shares_of": ("--exclude ASV1 --shares-of rest", "rest", "of what remained"),
    "fit.hold": ("--hold Dorea --hold ASV1", ("Dorea", "ASV1"), "held Dorea and ASV1 as fixed"),
    "fit.batch": ("--batch SubjectID", "SubjectID", "6 batches given by SubjectID"),
    "fit.model": ("--model nmf", "nmf", "Non-negative matrix factorisation"),
    "fit.gamma_prior": ("--gamma-prior 0.7", 0.7, "0.7 on sample memberships"),
    "fit.beta_prior": ("--beta-prior 0.3", 0.3, "0.3 on topic compositions"),
    "fit.starts": ("--starts 3", 3, "3 random starts"),
    "fit.seed": ("--seed 7", 7, "seed 7"),
    "fit.loss": ("--model nmf --loss squared", "squared", "under squared error"),
    "ks": ("--k 2,4", (2, 4), "K = 2, 4"),
    "open_range": ("--k 1-4 --open-range", True, "The range of K"),
    "method": ("--method exact", "exact", "exact optimal transport"),
    "regularization": ("--method transport --regularization 0.5", 0.5, "regularisation 0.5"),
    "least_similarity": ("--least-similarity 0.9", 0.9, "was under 0.9"),
    "topic_names": ("--topic-name K2/1=a=b", {"K2/1": "a=b"}, "topic 1 “a=b”"),
    "topic_colors": ("--topic-color K2/1=#112233", {"K2/1": "#112233"}, None),
    "subject": ("--subject Pen", "Pen", "12 subjects, identified by Pen"),
    "time": ("--time Dose", "Dose", "was given by Dose"),
    "visits_by": ("--visits-by pH", "pH", "by pH at the earlier visit"),
    "types": ("--type pH=7=identifier", {"pH=7": "identifier"}, "pH=7 as an identifier"),
    "question.column": ("--test Dose", "Dose", "differed with Dose"),
    "question.adjust": ("--adjust Dose", ("Dose",), "adjusted for Dose"),
    "question.where": ("--where pH=7=a=b", {"pH=7": ("a=b",)}, "among samples with pH=7 a=b"),
    "selections": ("--selection Odd=S1,S3", {"Odd": ("S1", "S3")}, "by hand (2 of the 24 samples"),
    "orders": ("--order pH=7=c,a=b", {"pH=7": ("c", "a=b")}, "the order “c”, “a=b”"),
}
# Choices that change no number and no term of a paper, so that the methods text leaves them out.
COSMETIC = {"name", "topic_colors"}
# Fields that record where tables and models came from, or what Alto did. No option sets them.
RECORDS = {"files", "model_files", "imported", "attached", "example", "extended_from", "tour"}
RECORDS |= {"absent_ids"}


def field_names(settings, prefix=""):
    for field in fields(settings):
        if is_dataclass(field.type):
            yield from field_names(field.type, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name


def run(command, code=0):
    result = CliRunner().invoke(main, shlex.split(command)[1:], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def methods(analysis):
    return methods_text(replace(analysis, attached={"reference": analysis.table}), "K2")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("choices")
    table = alto.simulate(n_samples=24, n_features=12, k=2, depth=300, seed=1).table
    samples = pd.Index([f"S{i}" for i in range(24)], name="sample")
    features = pd.Index([f"ASV{i}" for i in range(12)], name="feature")
    counts = pd.DataFrame(table.counts.toarray(), samples, features)
    counts.to_excel(folder / "counts.xlsx", sheet_name="Counts")
    columns = {
        "SubjectID": [f"P{i // 4}" for i in range(24)],
        "Pen": [f"pen {i // 2}" for i in range(24)],
        "Week": [1, 2, 3, 4] * 6,
        "Dose": np.arange(24) / 2,
        "pH": ["7=a", "8"] * 12,
        "pH=7": ["a=b", "a=b", "c"] * 8,
    }
    pd.DataFrame(columns, samples).to_csv(folder / "samples.csv")
    taxa = {"Family": ["Lachnospiraceae"] * 12, "Genus": ["Blautia", "Dorea", "Roseburia"] * 4}
    pd.DataFrame(taxa, features).to_csv(folder / "taxa.csv")
    words = [letter * 3 for letter in "abcdefghijkl"]
    posts = [" ".join(["the news", *np.repeat(words, row // 9)]) for row in counts.to_numpy()]
    pd.DataFrame({"body": posts}, samples).to_csv(folder / "posts.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run(f"{FIT} --out plain.alto")
    return folder


@pytest.fixture
def plain(folder, monkeypatch):
    """The analysis that FIT makes, with the folder of its files as the working folder."""
    monkeypatch.chdir(folder)
    return alto.open_analysis("plain.alto")


@pytest.mark.parametrize("name", [name for name in field_names(Plan) if name not in RECORDS])
def test_a_choice_reaches_the_command_the_file_the_replay_and_the_methods(name, plain):
    assert name in CHOICES, f"Declare {name} with option(...), and give it a row in CHOICES."
    typed, value, words = CHOICES[name]
    run(f"{FIT} {typed}")
    saved = alto.open_analysis("study.alto")
    before, after = (reduce(getattr, name.split("."), one.plan) for one in (plain, saved))
    assert before != after == value

    run(f"{replay_command(saved)} --out again.alto")
    again = alto.open_analysis("again.alto")
    assert again.plan == pinned_plan(saved)
    assert np.array_equal(again.models[-1].gamma, saved.models[-1].gamma)

    if name not in COSMETIC:
        assert words in methods(saved)
        assert words not in methods(plain)


def test_held_topics_reach_the_report_and_new_samples(plain):
    assert "Holding Dorea: 3 features" in run(f"{FIT} --hold Dorea --topic-name K1/2=Mine")
    run("alto report study.alto")
    assert "--hold=Dorea" in Path("study.html").read_text(encoding="utf-8")
    run("alto project study.alto counts.xlsx --model K2 --out placed.csv")
    counts = pd.read_excel("counts.xlsx", index_col=0)
    observed = counts.iloc[:, 1::3].sum(axis=1) / counts.sum(axis=1)
    assert np.allclose(pd.read_csv("placed.csv")["Topic 3: Dorea (held)"], observed)


def test_the_lists_name_only_fields_of_the_plan():
    declared = {".".join(one.path) for one in options_of(Plan)}
    assert declared == set(CHOICES) == set(field_names(Plan)) - RECORDS


TEXT = st.text('ab=," -\\é', min_size=1, max_size=5)


@given(st.dictionaries(TEXT, st.lists(TEXT, min_size=1).map(tuple), min_size=1), st.lists(TEXT))
def test_columns_and_levels_are_read_back_whatever_characters_they_hold(levels, other_columns):
    values = {
        "preparation__keep": levels,
        "orders": levels,
        "selections": levels,
        "types": dict.fromkeys(levels, "date"),
    }
    for one in (one for one in options_of(Plan) if one.name in values):
        typed = one.syntax.write(values[one.name])
        assert one.parse(typed, [*levels, *other_columns]) == values[one.name]


def test_the_replay_tells_a_column_from_one_whose_name_starts_with_it(plain):
    run(f"""{FIT} --keep '"pH"=7=a'""")
    saved = alto.open_analysis("study.alto")
    assert saved.plan.preparation.keep == {"pH": ("7=a",)}
    run(replay_command(saved))
    assert alto.open_analysis("counts-replay.alto").plan == pinned_plan(saved)


@pytest.mark.parametrize(
    ("typed", "printed", "subject"),
    [
        ("", "Subject: SubjectID, with 6 subjects (a guess", "SubjectID"),
        ("--subject Pen", "Subject: Pen, with 12 subjects\n", "Pen"),
        ("--subject ''", "Subject: none, so samples count as independent\n", ""),
    ],
)
def test_the_subject_is_printed_and_can_be_changed_in_each_command(typed, printed, subject, plain):
    assert printed in run(f"{FIT} {typed}")
    saved = alto.open_analysis("study.alto")
    run(replay_command(saved))
    assert saved.subject == alto.open_analysis("counts-replay.alto").plan.subject == subject

    before = Path("plain.alto").read_bytes()
    assert printed in run(f"alto export plain.alto --out corrected {typed}")
    assert printed in run("alto export study.alto --out saved")
    tests = [pd.read_csv(f"{out}/associations.csv") for out in ("corrected", "saved")]
    pd.testing.assert_frame_equal(*tests)
    assert set(tests[0]["subject"].fillna("")) == {subject}
    assert (set(tests[0]["design"]) == {"independent samples"}) == (not subject)

    assert printed in run(f"alto report plain.alto {typed}")
    words = f"identified by {subject}" if subject else "Samples were treated as independent"
    assert words in Path("plain.html").read_text(encoding="utf-8")
    assert Path("plain.alto").read_bytes() == before


@pytest.mark.parametrize(
    "command", [FIT, "alto export plain.alto --out x", "alto report plain.alto"]
)
def test_an_unknown_subject_column_is_refused(command, plain):
    assert "Nobody" in run(f"{command} --subject Nobody", code=1)


def test_every_option_of_the_first_release_is_still_offered():
    reading = "metadata taxonomy samples-in part as-metadata as-features"
    filters = "keep exclude rank min-depth min-prevalence top top-by depth"
    fitting = "k out name method model loss gamma-prior beta-prior starts seed"
    offered = {
        "inspect": f"{reading} {filters}",
        "fit": f"{reading} {filters} {fitting}",
        "import": f"{reading} {filters} models out name method",
        "project": f"{reading} model out",
        "export": "out method",
        "report": "out",
    }
    for command, names in offered.items():
        flags = {flag for option in main.commands[command].params for flag in option.opts}
        assert {f"--{name}" for name in names.split()} <= flags


def test_a_long_selection_is_replayed_from_the_exported_tables(plain, monkeypatch):
    monkeypatch.setattr("alto_core.analysis.selection_option.MAX_LISTED", 2)
    Path("ids.txt").write_text("\ufeffS0\r\nS5\r\n\r\nS9\r\nS14\r\n", encoding="utf-8")
    run(f"{FIT} --selection Few=@ids.txt --keep 'Few=not selected'")
    saved = alto.open_analysis("study.alto")
    assert set(plain.table.samples) - set(saved.table.samples) == {"S0", "S5", "S9", "S14"}
    assert "reads selection_1.csv" in replay_caveat(saved)
    run("alto export study.alto --out few")
    Path("few/selection_1.csv").rename("selection_1.csv")
    run(f"{replay_command(saved)} --out few.alto")
    assert alto.open_analysis("few.alto").plan == pinned_plan(saved)
    assert "The fit depends on" in run("alto export study.alto --out y --selection Few=", code=1)


@pytest.mark.parametrize(
    ("typed", "words"),
    [("Pen=S1", "names both"), ("Odd=S1,S99", "no sample 'S99'"), ("Odd=@none.txt", "Cannot read")],
)
def test_a_selection_that_does_not_fit_the_table_is_refused(typed, words, plain):
    assert words in run(f"{FIT} --selection {typed}", code=1)


def test_a_saved_selection_is_replaced_or_removed_without_a_fit(plain):
    run("alto fit plain.alto --selection Odd=S1,S3 --out odd.alto")
    assert "Keeping the saved models" in run("alto fit odd.alto --selection Odd=S2 --out odd.alto")
    column = alto.open_analysis("odd.alto").table.metadata["Odd"]
    assert list(column.index[column == "selected"]) == ["S2"]
    run("alto fit odd.alto --selection Odd= --out odd.alto")
    assert "Odd" not in alto.open_analysis("odd.alto").table.metadata
