"""What each example's steps say is true of the view that they lead to."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

import alto_core as alto
from alto_core.analysis import answers
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.tasks import crossvalidation
from alto_core.analysis.tour import current_steps
from alto_core.insight.effects import WITHIN
from alto_core.insight.topic_values import feature_shares, match_features
from alto_core.storage.gallery.examples import EXAMPLES, open_example
from components.factory import create_app
from components.panels import map_options, question
from components.panels.guide import GUIDE
from components.screen.scene import COLUMN, Scene
from components.server.settings import Settings
from components.tabs import FLOW, TABS
from tests.mirror import closed_url, mirror, published

pytestmark = pytest.mark.slow


@pytest.fixture
def steps(store, request):
    """Open an example, and give the scene of each step."""
    create_app(Settings(data_dir=str(store.root), examples_url=closed_url()))

    def scenes(key):
        files = published(request.getfixturevalue("shared")) if EXAMPLES[key].sources else {}
        with mirror(files) as (url, _):
            record = open_example(store, "me", key, base_url=url)
        assert replace(record.plan, tour=()) == EXAMPLES[key].plan
        analysis = Analysis(store.table(record.table), record.plan)
        found = [Scene(analysis, step.view) for step in current_steps(analysis)]
        for scene in found:
            heeded = {
                name
                for card in (FLOW, *TABS[scene.view.tab].first, *TABS[scene.view.tab].rest)
                for name in card.needs
            }
            assert set(scene.query) <= {"tab", *heeded}
            assert scene.model.name == scene.query["model"]
            columns = {value for value in scene.query.values() if value.startswith(COLUMN)}
            assert columns <= set(scene.column_choices())
        return found

    return scenes


def supported(scene):
    return crossvalidation.choice(scene.analysis).supported


def added(scene):
    return crossvalidation.held_out(scene.analysis).scores.set_index("n_topics")["added"]


def coherence(scene, name):
    return scene.alignment.topics.query("m == @name")["coherence"].to_numpy()


def nearest(truth, scene, within=(0.9, 1)):
    """For each true topic, the row of the fitted one that it correlates with most."""
    beta = pd.DataFrame(truth.beta, columns=truth.features)[scene.analysis.table.features]
    correlations = np.corrcoef(beta, scene.model.beta)[: len(beta), len(beta) :]
    assert within[0] < correlations.max(axis=1).min() < within[1]
    return correlations.argmax(axis=1)


def searched(scene):
    """Each topic's share of what the step searches for, in ascending order."""
    columns = match_features(scene.analysis.table, scene.query["find"])
    return np.sort(feature_shares([scene.model], columns))


def group_means(scene, column):
    groups = scene.analysis.table.metadata[column].to_numpy()
    return pd.DataFrame(scene.model.gamma).groupby(groups).mean()


def test_five_communities(steps):
    first, second, third = steps("five-topics")
    assert len(set(nearest(alto.simulate().truth, first))) == 5
    assert all(coherence(second, f"K{k}").min() < coherence(second, "K5").min() for k in (6, 7, 8))
    assert added(third).loc[3:5].min() > 0.3
    assert added(third)[6] < 0.001
    assert supported(third) == (5,)


def test_background_noise(steps):
    first, second, third = steps("background")
    assert len(set(nearest(alto.simulate(alpha=0.2).truth, first, within=(0.8, 0.95)))) == 5
    assert coherence(second, "K5").mean() < 0.3
    assert 0.36 < coherence(steps("five-topics")[1], "K5").mean() < 0.4
    assert added(third)[5] > 5 * added(third)[6]
    assert supported(third)[0] == 5


def test_strain_switching(steps):
    first, second, third = steps("strain-switching")
    drawn = alto.simulate(switched=230)
    assert len(set(nearest(drawn.truth, first))) == 5
    found = nearest(drawn.variants, second) + 1
    assert len(set(found)) == 7
    assert supported(second) == (5, 6, 7)
    top = third.alignment.switching_scores(third.model.name).nlargest(2, "score")
    assert sorted(top[["k1", "k2"]].values.tolist()) == sorted(map(sorted, (found[:2], found[2:4])))


def test_vaginal_microbiome(steps):
    first, second, third = steps("vaginal")
    leaders = first.analysis.table.labels[first.model.beta.argmax(axis=1)]
    for species in ("iners", "crispatus", "gasseri", "jensenii"):
        assert leaders.str.startswith(f"Lactobacillus {species}").any()
    assert leaders[:2].str.startswith("Lactobacillus").all()
    assert set(np.argsort(-coherence(second, "K12"))[:3]) > {0, 1}
    topics = second.alignment.topics
    for path in topics.query("m == 'K12' and k <= 2")["path"]:
        assert set(topics["m"][topics["path"] == path]) >= {f"K{k}" for k in range(3, 19)}
    assert supported(first) == (7, 8, 9, 10)
    assert (
        third.analysis.table.labels[third.model.beta[third.topic - 1].argmax()] == "Megasphaera #1"
    )
    asked = question.shown(third)
    assert (asked.column, asked.adjust) == ("GWcoll", ("Run",))
    for adjust in ((), ("Run",), ("Run", "Cohort", "Race", "Outcome")):
        tests = answers.topic_answers(third.analysis, "K7", replace(asked, adjust=adjust))
        found = tests.iloc[third.topic - 1]
        assert (found["design"], found["high"] < 0, found["q"] < 0.05) == (WITHIN, True, True)


def test_gut_microbiome_in_ms(steps):
    first, second, third = steps("ms-gut")
    table, settings = first.analysis.table, map_options.settings(first)
    diagnosis = table.metadata["Diagnosis"]
    assert "NA" not in table.features
    assert list(diagnosis == "Healthy") == list(table.metadata["Host_disease"].str[0] == "1")
    assert (settings.method, settings.transform) == ("umap", "clr")
    assert abs(silhouette_score(map_options.layout(first).coordinates, diagnosis)) < 0.1
    assert searched(second)[-1] > 10 * searched(second)[-2]
    assert supported(third) == tuple(range(11, 18))


def test_breast_cancer_genomes(steps):
    first, second, third = steps("breast-cancer")
    table = first.analysis.table
    assert supported(first) == (3,)
    apobec = first.model.beta[:, table.features.str.match(r"T\[C>[TG]")].sum(axis=1)
    assert (apobec > 0.5).sum() == 1
    assert second.model.gamma[table.samples.get_loc(second.query["sample"]), apobec.argmax()] > 0.9
    assert len(match_features(table, third.query["find"])) == 4
    assert searched(third)[-1] > 3 * searched(third)[-2]


def test_sorted_blood_cells(steps):
    first, second, third = steps("blood-cells")
    means, labels = group_means(second, "subpop"), first.analysis.table.labels
    own = means.idxmax(axis=1)
    assert own.nunique() == 5
    assert means.max(axis=1).min() > 0.7
    for gene, cells in (("CD74", "B cell"), ("GNLY", "NK cell")):
        assert first.model.beta[:, labels.get_loc(gene)].argmax() == own[cells]
    assert searched(third)[-1] > 0.9 * searched(third).sum()


@pytest.mark.parametrize(
    ("change", "credit", "tour"),
    [
        ({"name": "Mine"}, True, True),
        ({"ks": (1, 2)}, True, False),
        ({"example": "x"}, False, True),
    ],
)
def test_the_steps_go_when_the_models_change_and_the_credit_stays(steps, change, credit, tour):
    example, analysis = EXAMPLES["five-topics"], steps("five-topics")[0].analysis
    changed = replace(analysis, plan=replace(analysis.plan, **change))
    shown = str(GUIDE.draw(None, Scene(changed, {})))
    assert (example.credit in shown, example.steps[0].words in shown) == (credit, tour)
