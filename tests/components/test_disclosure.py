"""The Share and Report dialogs' lists."""

import re
from dataclasses import replace

import pandas as pd

from alto_core.analysis.analysis import Analysis
from alto_core.analysis.exposure import exposed
from alto_core.analysis.plan import Plan
from components import disclosure, report_dialog
from components.screen.scene import Scene


def test_a_study_of_text_has_documents_and_keeps_its_own_names(study):
    metadata = pd.DataFrame({"Writing sample": ["a", "b"] * 30}, study.samples)
    table = replace(study, metadata=metadata, documents=pd.Series("Some text", study.samples))
    analysis = Analysis(table, Plan(ks=(2,)))
    for on in ([], [disclosure.NEUTRAL]):
        parts = disclosure.of_link(analysis, on), disclosure.of_report(analysis, on)
        words = repr([*parts, disclosure.choices(analysis, on, "", lambda *_: 0)])
        assert words.count(study.samples[0]) == (0 if on else 2)
        assert words.replace(study.samples[0], "").lower().count("sample") == 2
        assert words.count("Writing sample") == 2
    assert re.search(r"such as Document \d\d\b", words)


def test_the_list_and_the_reports_view_have_the_neutral_ids_that_readers_get(study):
    later = replace(study, samples="later " + study.samples, metadata=None)
    name = f"Like {study.samples[2]}"
    plan = Plan(ks=(2,), selections={name: tuple(study.samples[:9])})
    analysis = Analysis.create(study, plan)
    plan = replace(analysis.plan, attached={"new": "Later"})
    analysis = replace(analysis, plan=plan, attached={"new": later})
    for on, digits in (([], 2), (["new"], 3)):
        first = exposed(analysis, on, neutral_ids=True).table.samples[0]
        assert re.fullmatch(rf"Sample \d{{{digits}}}", first)
        given, _ = disclosure.report_lines(analysis, [disclosure.NEUTRAL, *on])
        assert f"such as {first}" in " ".join(given)
    query = {"with": disclosure.NEUTRAL, "map_color": f"column:{name}"}
    scene = report_dialog.as_chosen(Scene(analysis, query))
    like = f"Like {scene.analysis.table.samples[2]}"
    assert scene.query == {"with": disclosure.NEUTRAL, "map_color": f"column:{like}"}
    assert like in scene.analysis.table.metadata
