"""The Share and Report dialogs' lists."""

from dataclasses import replace

import pandas as pd

from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from components import disclosure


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
    assert "such as Document 01" in words
