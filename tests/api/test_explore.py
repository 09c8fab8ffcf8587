import socket
import subprocess
import sys
from dataclasses import replace
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pandas as pd
import pytest
from alto_dashboard import notebook

import alto_core as alto
from alto_core.storage.store import Store
from tests.components.visitors import readable
from tests.servers import ROOT
from tests.stored import FIXTURES


@pytest.fixture
def stored(store, monkeypatch):
    """Call `explore` without its server, and return the record that it would show."""
    monkeypatch.setattr(notebook, "Dashboard", lambda settings, id, height: store.record(id))
    return lambda data, **more: alto.explore(data, data_dir=store.root, **more)


@pytest.fixture(scope="module")
def frame(study):
    return pd.DataFrame(study.counts.toarray(), study.samples, study.features)


def test_every_kind_of_table_is_queued_with_its_counts(stored, store, study, frame, tmp_path):
    import anndata

    frame.to_csv(tmp_path / "gut.csv")
    cells = anndata.AnnData(frame, obs=study.metadata)
    for data in (frame.to_numpy(), study.counts, frame, cells, tmp_path / "gut.csv"):
        record = stored(data, ks=[2, 3], seed=4)
        assert (record.owner, record.plan.ks, record.plan.fit.seed) == ("local", (2, 3), 4)
        np.testing.assert_array_equal(store.table(record.source).counts.toarray(), frame)
        assert record.id in {job.record.id for job in store.queue.jobs()}
    assert "Week" in store.open(stored(cells, ks=2)).table.metadata


@pytest.mark.parametrize("file", ["study.alto", "imported.alto"])
def test_a_saved_analysis_is_shown_once_with_its_models(stored, store, file):
    saved, record = alto.open_analysis(FIXTURES / file), stored(FIXTURES / file)
    np.testing.assert_array_equal(store.open(record).models[-1].beta, saved.models[-1].beta)
    assert stored(saved).id == record.id


def test_fitted_models_are_shown_and_not_taken_for_others(stored, store, study):
    (model,) = alto.fit_models(study, 2, starts=1)
    ours = alto.TopicModel("K2", model.gamma, model.beta)
    theirs = alto.TopicModel("K2", model.gamma[::-1], model.beta)
    for one in (model, ours, theirs):
        (shown,) = store.open(stored(study, models=[one])).models
        np.testing.assert_array_equal(shown.gamma, one.gamma)


def test_the_same_call_leads_back_to_the_named_topics(stored, store, study):
    first = stored(study, ks=[2, 3])
    store.change_plan(first.id, lambda plan: replace(plan, topic_names={"K2/1": "Gut"}))
    assert stored(study, ks=[2, 3]).plan.topic_names == {"K2/1": "Gut"}
    assert stored(study, ks=[2, 3], seed=1).id != first.id
    assert len(store.records()) == 2


def test_mistakes_store_nothing(stored, store, study, frame, monkeypatch):
    for data, more, words in [
        ("missing.alto", {}, "missing.alto"),
        (frame / 7, {}, "NMF"),
        (FIXTURES / "study.alto", {"ks": 3}, "already fitted"),
        (study, {"port": -1}, "port"),
        (study, {"name": ""}, "name"),
    ]:
        with pytest.raises(alto.InputError, match=words):
            stored(data, **more)
    monkeypatch.setenv("ALTO_USER_HEADER", "X-User")
    with pytest.raises(alto.InputError, match="ALTO_USER_HEADER"):
        stored(study)
    assert store.records() == []


def get(url, **headers):
    try:
        with build_opener(ProxyHandler({})).open(Request(url, headers=headers)) as response:
            return response
    except HTTPError as error:
        with error:
            return error


@pytest.mark.slow
def test_the_server_keeps_the_access_rules_and_closes(study, tmp_path, monkeypatch):
    monkeypatch.setenv("ALTO_HOST", "0.0.0.0")
    with alto.explore(study, 1, tmp_path) as shown:
        address = urlsplit(shown.url).hostname, urlsplit(shown.url).port
        assert [tuple(one.laddr) for one in shown._server.net_connections()] == [address]
        policy = get(shown.url).headers["Content-Security-Policy"]
        assert "frame-ancestors http://localhost:* http://127.0.0.1:*;" in policy
        assert get(shown.url, Host="example.org").status == 403
        assert get(shown.url, Via="1.1 proxy").status == 403
    shown.close()
    assert "closed" in shown._repr_html_()
    with socket.socket() as probe:
        assert probe.connect_ex(address) != 0
    assert len(Store(tmp_path).records()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("password", ["", "a long phrase"])
def test_someone_who_knows_only_the_port_gets_nothing(study, tmp_path, monkeypatch, password):
    monkeypatch.setenv("ALTO_PASSWORD", password)
    with alto.explore(study, 1, tmp_path) as shown:
        link, (record,) = urlsplit(shown.url), Store(tmp_path).records()
        assert get(shown.url).status == 200
        paths = ["", f"a/{record.id}", f"api/analyses/{record.id}/status", "_dash-layout"]
        for path in [*paths, "sign-in", "assets/base.js", "%C3%A9", link.path[1:20] + "/"]:
            refused = get(f"http://{link.netloc}/{path}")
            assert (refused.status, refused.url) == (403, f"http://{link.netloc}/{path}")
        key = link.path.split("/")[1]
        assert len(key) >= 32
        assert key not in str([shown._server.cmdline(), shown._server.environ()])


@pytest.mark.slow
def test_a_download_does_not_give_away_the_link(study, tmp_path):
    with alto.explore(study, models=alto.fit_models(study, [1, 2]), data_dir=tmp_path) as shown:
        key = urlsplit(shown.url).path.split("/")[1]
        for file in ("report.html", "analysis.alto", "tables.zip"):
            url = f"{shown.url.replace('/a/', '/api/analyses/')}/{file}"
            with build_opener(ProxyHandler({})).open(url) as response:
                assert key not in readable(response.read())


@pytest.mark.slow
def test_a_taken_port_is_named(study, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(alto.InputError, match=f"port {port}"):
            alto.explore(study, 1, tmp_path, port=port)


def test_the_callers_process_never_loads_dash():
    code = (
        "import sys, alto_core; alto_core.explore; assert 'alto_dashboard' not in sys.modules; "
        "import alto_dashboard.notebook; assert 'dash' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
