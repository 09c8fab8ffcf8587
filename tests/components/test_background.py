import sys

import pytest
from threadpoolctl import ThreadpoolController

from alto_core.errors import InputError
from components.factory import create_app
from components.server import background, children
from components.server.background import manager_for
from components.server.settings import Settings


@pytest.mark.parametrize("missing", ["celery", "redis"])
def test_a_redis_url_without_the_extra_says_what_to_install(store, monkeypatch, missing):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(InputError, match=r"pip install .*\[redis\]"):
        manager_for(Settings(redis_url="redis://127.0.0.1:1"), store)


def blas_threads(*_):
    return {it["num_threads"] for it in ThreadpoolController().select(user_api="blas").info()}


USUAL_THREADS = blas_threads()


@pytest.mark.skipif(not USUAL_THREADS, reason="This BLAS has no setting for its threads.")
def test_the_server_multiplies_on_one_thread_and_its_children_keep_theirs(tmp_path, monkeypatch):
    monkeypatch.setattr(background, "_take_care", lambda *_: None)
    monkeypatch.setattr(background.gc, "freeze", lambda: None)
    with ThreadpoolController().limit(limits=2, user_api="blas"):
        create_app(Settings(data_dir=str(tmp_path))).server.extensions["alto"]["start"]()
        assert blas_threads() == {1}
        assert children.read_apart(blas_threads, []) == USUAL_THREADS
