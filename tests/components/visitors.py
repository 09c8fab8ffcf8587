"""A lab's server, and all that its members and visitors can ask it for."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from alto_core.analysis.task import QUEUES, Pending
from alto_core.analysis.tasks import cohort
from alto_core.storage import sharing
from alto_core.storage.worker import drain
from components.factory import create_app
from components.server.settings import Settings
from components.tabs import CARDS, TABS
from tests.components.test_access import call
from tests.reports import report_text

ANN, BOB, NOBODY = {"X-User": "ann"}, {"X-User": "bob"}, {}
# Every real ID in these tests has this in it.
REAL = "ZQX"


@pytest.fixture
def app(store):
    app = create_app(Settings(data_dir=str(store.root), user_header="X-User"))
    app.server.testing = True
    return app


def with_ids(study, prefix):
    samples = pd.Index([f"{REAL}{prefix}.{i}" for i in range(60)])
    subjects = [f"{REAL}-p{i // 4}" for i in range(60)]
    metadata = study.metadata.set_axis(samples).assign(
        Subject=subjects,
        Folder=[f"raw/{subject}_reads" for subject in subjects[:40]] + ["none"] * 20,
        Tube=[f"{REAL}tube{i}" for i in range(60)],
    )
    places = pd.DataFrame(np.arange(120.0).reshape(60, 2), samples, ["x", "y"])
    notes = (f"Set aside {REAL}gone.",)
    return replace(
        study, samples=samples, metadata=metadata, embeddings={"X_umap": places}, notes=notes
    )


def send(app, who, trigger, handle, value):
    (output,) = [o for o, spec in app.callback_map.items() if spec["inputs"][0]["id"] == trigger]
    return call(app.server.test_client(), app, output, handle, value, headers=who)


def page(app, who, path, **query):
    return send(app, who, "route", None, {"path": path, "query": query}).text


def dialog(app, id, payload, **query):
    reply = send(app, ANN, "share-control", id, {"payload": payload, "query": query})
    return json.dumps(reply.json, ensure_ascii=False)


def download(app, who, handle, file):
    url = f"/api/analyses/{handle}/{file}"
    with app.server.test_client().get(url, headers=who) as reply:
        return reply.status_code, str(reply.headers).encode(), reply.get_data()


def readable(data):
    """A download's text, with whatever is zipped, packed or in Parquet opened."""
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return "".join(name + readable(archive.read(name)) for name in archive.namelist())
    if data.startswith(b"PAR1"):
        frame = pd.read_parquet(io.BytesIO(data))
        return frame.to_csv() + str([getattr(t, "categories", "") for t in frame.dtypes])
    text = data.replace(b"\0", b"").decode(errors="ignore")
    return report_text(text) if text.startswith("<!DOCTYPE") and 'id="data"' in text else text


def everything(app, who, handle):
    """The text of every tab, card and download, by where it came from."""
    view = {"model": "K3", "topic": "1", "map_color": "column:Subject"}
    seen = {tab: page(app, who, f"a/{handle}", tab=tab, **view) for tab in TABS}
    seen["methods"] = send(app, who, "ask-methods", handle, {"query": view}).text
    files = ["status", "analysis.alto", "tables.zip", "topics.h5ad", "report.html"]
    for card in CARDS:
        seen[card] = send(app, who, f"{card}-ask", handle, view).text
        files.append(f"cards/{card}.csv?model=K3&topic=1")
    for file in files:
        status, headers, data = download(app, who, handle, file)
        assert status == 200 or (file.startswith("cards/") and status < 500), file
        seen[file] = headers.decode() + readable(data)
    return seen


def finish(store):
    for queue_name in QUEUES:
        drain(store, queue_name)


def fit_sides(store, record, column):
    with pytest.raises(Pending) as pending:
        cohort.replication(store.open(record), column)
    store.queue.submit(record, pending.value.tasks)
    finish(store)


def visited(store, id):
    return store.open(sharing.as_visited(store, store.record(id)))
