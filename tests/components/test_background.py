import sys

import pytest

from alto_core.errors import InputError
from components.server.background import manager_for
from components.server.settings import Settings


@pytest.mark.parametrize("missing", ["celery", "redis"])
def test_a_redis_url_without_the_extra_says_what_to_install(store, monkeypatch, missing):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(InputError, match=r"pip install .*\[redis\]"):
        manager_for(Settings(redis_url="redis://127.0.0.1:1"), store)
