"""What a waiting page's polls bring about, and what the web process spends on waiting."""

import os
import subprocess
import sys

from alto_core.analysis.task import Task
from components.factory import create_app
from components.server.settings import LOCAL_OWNER, Settings
from tests.servers import ROOT


def test_a_new_job_gets_its_worker_at_the_very_next_poll(store):
    app = create_app(Settings(data_dir=str(store.root)))
    app.server.testing = True
    record, client = store.create(LOCAL_OWNER), app.server.test_client()

    def wanted():
        return client.get(f"/api/analyses/{record.id}/status").json["wake"]

    assert wanted() == []
    store.queue.submit(record, [Task("model", {"k": 2}, "K2")])
    assert (wanted(), wanted()) == (["fit"], [])
    store.queue.submit(record, [Task("map", {}, "Map")])
    assert wanted() == ["map"]


def test_blas_is_told_not_to_spin_before_numpy_loads():
    check = "assert os.environ['OPENBLAS_THREAD_TIMEOUT'] and 'numpy' not in sys.modules"
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS")}
    code = f"import os, sys, components; {check}"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=env).returncode == 0


def test_scipy_is_imported_before_the_server_has_threads():
    wanted = "{'scipy.optimize', 'scipy.spatial.distance'}"
    code = f"import sys, components.factory; assert {wanted} <= set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)
