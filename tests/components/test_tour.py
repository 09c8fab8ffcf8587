"""A tour: how its owner writes it, when a step goes stale, and what visitors get of it."""

import json
import re
from dataclasses import replace
from urllib.parse import urlencode

import pytest

import alto_core as alto
from alto_core.analysis.files import digest
from alto_core.analysis.selections import keep_samples, recall_samples
from alto_core.analysis.tour import MAX_WORDS, current_steps
from alto_core.models.settings import FitSettings
from alto_core.storage import runs, sharing
from alto_core.storage.attachments import attach
from alto_core.storage.copies import copy_shared
from alto_core.storage.worker import drain
from alto_core.tables.preparation import Preparation
from tests.components.visitors import (
    ANN,
    NOBODY,
    REAL,
    dialog,
    download,
    everything,
    page,
    send,
    visited,
    with_ids,
)
from tests.components.visitors import app as app
from tests.reports import cards_of


def keep(app, id, words, **view):
    action = {"payload": {"verb": "add", "words": words}, "query": {"width": "800", **view}}
    return send(app, ANN, "tour-edit", id, action).text


def edit(app, store, id, verb, at, answer=None, step=None, **view):
    payload = {"verb": verb, "at": at, "step": step or digest(store.record(id).plan.tour[at])}
    return send(
        app, ANN, "tour-edit", id, {"payload": payload, "query": view, "answer": answer}
    ).text


def sentences(analysis):
    return [step.words for step in current_steps(analysis)]


def test_steps_are_kept_reworded_moved_and_deleted(app, store, study, add_analysis):
    id = add_analysis(store, study, [2, 3], owner="user:ann").id
    keep(app, id, " One\n", model="K3", topic="2", guide="7", sample="nobody")
    keep(app, id, "Two", model="K2", tab="groups", group_by="Week")
    keep(app, id, "Three")
    first, second, third = store.record(id).plan.tour
    assert first.view == {"model": "K3", "topic": "2", "method": "product"}
    assert (second.view["adjust"], second.view["among"]) == ("[]", "{}")
    assert third.view["model"] in ("K2", "K3")
    edit(app, store, id, "down", 0)
    edit(app, store, id, "up", 2)
    edit(app, store, id, "reword", 0, "Second")
    assert "had changed" in edit(app, store, id, "delete", 0, step=digest(first))
    assert "Write a sentence" in keep(app, id, " ")
    assert "Shorten" in keep(app, id, "x" * (MAX_WORDS + 1))
    assert sentences(store.open(store.record(id))) == ["Second", "Three", "One"]
    edit(app, store, id, "delete", 1)
    assert store.record(id).plan.tour == (replace(second, words="Second"), first)


def test_a_file_and_a_copy_keep_the_steps_and_their_selections(
    app, store, study, add_analysis, tmp_path
):
    record = add_analysis(store, study, [2], owner="user:ann")
    # A visitor's set is not stored for good, until the owner keeps a view of it.
    keep(app, record.id, "Here", samples=keep_samples(store.open(record), [3, 4], lasting=False))
    record = store.record(record.id)
    (tmp_path / "a.alto").write_bytes(download(app, ANN, record.id, "analysis.alto")[2])
    copies = [runs.duplicate(store, record), copy_shared(store, record, "user:bob")]
    for analysis in (alto.open_analysis(tmp_path / "a.alto"), *map(store.open, copies)):
        (step,) = current_steps(analysis)
        assert recall_samples(analysis, step.view["samples"]).tolist() == [3, 4]


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ({"ks": (2, 3, 4), "method": "exact", "name": "Other"}, ["Topic", "Column"]),
        ({"ks": (2,)}, ["Column"]),
        ({"selections": {}}, ["Topic"]),
        ({"fit": FitSettings(seed=9)}, []),
        ({"preparation": Preparation(top=20)}, []),
    ],
)
def test_a_step_is_shown_only_over_what_it_describes(change, left, app, store, study, add_analysis):
    mine = {"Mine": tuple(study.samples[:9])}
    id = add_analysis(store, study, [2, 3], owner="user:ann", selections=mine).id
    keep(app, id, "Topic", model="K3", topic="1")
    keep(app, id, "Column", model="K2", map_color="column:Mine")
    record = store.record(id)
    runs.run(store, record, record.source, replace(record.plan, **change))
    drain(store, "fit")
    assert [step.words for step in visited(store, id).plan.tour] == left
    for n, words in enumerate(["Topic", "Column"], 1):
        strip = send(app, ANN, "guide-ask", id, {"guide": str(n)}).text
        assert (f'"{words}"' in strip, "has changed" in strip) == (words in left, words not in left)
    edit(app, store, id, "retake", 0, model="K2")
    assert sentences(visited(store, id))[0] == "Topic"


def test_a_step_about_a_table_that_visitors_lack_is_withheld(app, store, study, add_analysis):
    id = add_analysis(store, study, [2], owner="user:ann").id
    attach(store, id, "new", study, "Later")
    keep(app, id, "Ours")
    keep(app, id, "Theirs", tab="compare")
    shown = dialog(app, id, "show")
    assert "1 step of your tour, with each view" in shown
    assert "1 step of your tour, whose view" in shown
    assert sentences(visited(store, id)) == ["Ours"]
    assert "2 steps of your tour" in dialog(app, id, ["new", True])
    assert sentences(visited(store, id)) == ["Ours", "Theirs"]


def test_no_sentence_view_or_selection_gives_away_a_real_id(app, store, study, add_analysis):
    table, name = with_ids(study, "s"), f"Like {REAL}-p2 and {REAL}s.59"
    id = add_analysis(
        store,
        table,
        [2, 3],
        owner="user:ann",
        subject="Subject",
        preparation=Preparation(keep={"Subject": [f"{REAL}-p{i}" for i in range(14)]}),
        selections={name: tuple(table.samples[::2])},
        topic_names={"K3/1": f"As in {REAL}-p14"},
    ).id
    words = f"{REAL}s.1 ({REAL}tube1) of {REAL}-p0 is like none, so {REAL}-p14 ({REAL}s.59) went."
    level = {"flow_color": "column:Subject", "flow_level": f"{REAL}-p1"}
    keep(app, id, words, model="K3", tab="samples", sample=f"{REAL}s.1", find=f"{REAL}s.2", **level)
    among = json.dumps({"Subject": [f"{REAL}-p{i}" for i in range(12)]})
    keep(app, id, "Tested", tab="groups", group_by=name, among=among, map_color=f"column:{name}")
    record = sharing.share(store, id)
    assert words in page(app, NOBODY, f"a/{record.share}")
    shown = dialog(app, id, ["neutral-ids", True], group_by=name)
    assert "IDs in them are replaced" in shown
    table = visited(store, id).table
    sample, tube = table.samples[1], table.metadata["Tube"].iloc[1]
    subjects = table.metadata["Subject"].tolist()[::4]
    assert f"group_by=Like+Subject+{subjects[2][-2:]}+and+%5BID%5D" in shown

    first, second = visited(store, id).plan.tour
    assert first.words == f"{sample} ({tube}) of {subjects[0]} is like none, so [ID] ([ID]) went."
    assert (first.view["sample"], first.view["flow_level"]) == (sample, subjects[1])
    assert json.loads(second.view["among"])["Subject"] == subjects[:12]
    assert second.view["group_by"] in visited(store, id).table.metadata
    seen = everything(app, NOBODY, record.share)
    seen["step"] = page(app, NOBODY, f"a/{record.share}", guide="2", **second.view)
    assert "circular" in seen["step"]
    # Three letters alone also occur in a chart's base 64.
    real = re.compile(rf"{REAL}(-p|s\.|tube)", re.IGNORECASE)
    assert [source for source, text in seen.items() if real.search(text)] == []
    assert sentences(store.open(copy_shared(store, store.record(id), "user:bob")))[1] == "Tested"


def test_imported_models_have_a_tour_that_other_models_do_not_inherit(app, store, study, tmp_path):
    def imported(seed):
        model = alto.fit_models(study, [2], seed=seed, starts=1)[0]
        alto.save_analysis([alto.TopicModel("Mine", model.gamma, model.beta)], path, table=study)
        return alto.open_analysis(path)

    path = tmp_path / "a.alto"
    record = runs.adopt(store, store.create("user:ann"), imported(1))
    keep(app, record.id, "Mine")
    plan = store.record(record.id).plan
    assert sentences(visited(store, record.id)) == ["Mine"]
    assert sentences(replace(imported(2), plan=plan)) == []


def test_a_report_draws_each_step_as_it_was_kept(app, store, study, add_analysis):
    record = add_analysis(store, study, [2, 3], owner="user:ann")
    picked = keep_samples(store.open(record), range(7))
    keep(app, record.id, '"><b>Bold', model="K2", samples=picked)
    keep(app, record.id, "Tested", model="K3", topic="2", tab="groups", group_by="Week")
    # The view that the report is exported from has other choices for the same cards.
    other = urlencode({"model": "K2", "find": "Prevotella", "adjust": '["<b>Arm</b>"]'})
    text = download(app, ANN, record.id, f"report.html?{other}")[2].decode()
    assert "<b>Bold" not in text
    assert re.findall('data-words="(.*?)"', text) == ["&quot;&gt;&lt;b&gt;Bold", "Tested"]
    cards = cards_of(text, "K2")
    first, second, general = (drawing["hint"] for drawing in cards["flow"])
    assert ["select" in hint for hint in (first, second, general)] == [True, False, False]
    assert ["Prevotella" in hint for hint in (first, second, general)] == [False, False, True]
    assert "of 3 topics" in cards["effects"][0]["hint"]
    assert "of 2 topics" in cards["effects"][1]["hint"]
    assert "Each dot is a subject" in cards["group-shares"][0]["hint"]
    assert ["adjusted" in drawing["hint"] for drawing in cards["question"]] == [False, True]
