"""Every card's saved chart, at a journal's two widths."""

from contextlib import suppress
from dataclasses import replace

from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.analysis.tasks import cohort
from alto_core.errors import InputError
from alto_core.insight.references import topics_as_references
from alto_core.models.settings import FitSettings
from alto_core.readers.gene_sets import set_table
from components.saved_charts import COLUMNS, pixels, saved_chart
from components.screen.scene import Scene
from components.tabs import CARDS
from tests.browser import pictures
from tests.components.test_signatures import tumours
from tests.genes import SETS, cells

LONG = "Lactobacillus crispatus with Gardnerella vaginalis and Atopobium"
WITHOUT_CHART = {"k-verdict", "fork", "switching", "question", "associations"}


def fitted(table, **plan):
    name = "A longitudinal study of two cohorts, with a name that needs two lines"
    plan = Plan(name=name, ks=(1, 2, 3), fit=FitSettings(starts=1), **plan)
    return Analysis.create(table, plan)


def attached(analysis, **tables):
    plan = replace(analysis.plan, attached=dict.fromkeys(tables, "Another table"))
    return replace(analysis, plan=plan, attached=tables)


def views(study):
    """An analysis, a query and the cards to draw for them."""
    taxa = fitted(study, subject="Subject", topic_names={"K3/1": LONG, "K3/2": "<b>x</b>"})
    known = topics_as_references(taxa.model("K3"), [LONG, "B", "C"])
    taxa = attached(taxa, reference=known, new=study, second=study)
    run = cohort.tasks(taxa, None, None)[1][0].name
    yield taxa, {"replicate_run": run, "group_by": "<b>Arm</b>"}, CARDS
    yield taxa, {"model": "K1", "topic": "1"}, ["fork-features", "fork-samples"]
    yield taxa, {"topic": "1", "match_view": "mixtures"}, ["group-shares", "references"]
    yield attached(fitted(cells()[0]), sets=set_table(SETS)), {}, ["markers", "gene-sets"]
    yield tumours(12), {}, ["topic-bars", "structure"]


def test_every_saved_chart_names_its_model_and_has_all_its_text_in_the_clear(page, study):
    pictures.load_scripts(page)
    drawn, faults = {}, []
    for analysis, query, cards in views(study):
        scene = Scene(analysis, {"model": "K3"} | query)
        for card in cards:
            for width in map(pixels, COLUMNS.values()):
                with suppress(InputError):
                    chart = saved_chart(CARDS[card], scene, width)
                    drawn[card] = picture = pictures.draw(page, chart)
                    faults += [f"{card} at {width}: {it}" for it in picture["faults"]]
                    assert f"{analysis.plan.fit.model.upper()}, K = " in picture["words"]
                    assert analysis.plan.name in picture["words"]
                    assert not any(it in picture["svg"] for it in ("<image", "href", "Inter,"))
    assert not faults, "\n".join(faults)
    assert set(CARDS) - set(drawn) == WITHOUT_CHART
    assert f"1 · {LONG} 2 · <b>x</b>" in drawn["top-samples"]["words"]


def test_text_that_is_cut_covered_or_tiny_is_found(page, study):
    pictures.load_scripts(page)
    chart = saved_chart(CARDS["topic-bars"], Scene(fitted(study), {"model": "K1"}), 336)
    place = {"xref": "paper", "yref": "paper", "x": 1, "xanchor": "left", "showarrow": False}
    labels = [{"text": "One", **place}, {"text": "Two", "font": {"size": 6}, **place}]
    chart["layout"]["annotations"] = labels
    expected = {"One is cut", "Two covers One", "Two is too small"}
    assert expected <= set(pictures.draw(page, chart)["faults"])
