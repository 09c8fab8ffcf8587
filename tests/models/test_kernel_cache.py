"""With a read-only install and home, kernels are cached in a private temporary folder."""

import os
import subprocess
import sys
import tempfile

import pytest

from alto_core.models.kernel_cache import private_folder
from tests.servers import ROOT

# Permissions do not stop root, but nobody can make a folder inside a file.
READ_ONLY = """
from numba.core import caching
caching.InTreeCacheLocator.get_cache_path = lambda self: self._py_file + "/cache"
caching.AppDirs.user_cache_dir = caching.__file__ + "/cache"
"""
FIT = """
import alto_core as alto
alto.fit_models(alto.simulate(n_samples=10, n_features=10, k=2).table, [2], starts=1)
"""
ALIGN = """
import alto_core as alto
alto.align_topics([alto.TopicModel("One", [[1]], [[1]])])
"""
MAP = """
import numpy as np
from alto_core.maps.embedding import embed
embed(np.random.default_rng(0).normal(size=(20, 3)), "umap", transform=None)
"""
# Like umap-learn, it asks for a cache as it is imported, but it compiles in a moment.
UMAP = """
import numba

@numba.njit(cache=True)
def layout(x):
    return x

class UMAP:
    def __init__(self, init, **options):
        self.fit_transform = lambda points: layout(init)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "module"),
    [(FIT, "kernels"), (ALIGN, "kernels"), (MAP, "umap")],
    ids=["fit", "align", "map"],
)
def test_it_runs_where_numba_has_nowhere_to_write(tmp_path, code, module):
    (tmp_path / "umap.py").write_text(UMAP)
    settings = {"TMPDIR": str(tmp_path), "NUMBA_CACHE_DIR": "", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", READ_ONLY + code]
    subprocess.run(command, cwd=tmp_path, env=os.environ | settings, check=True)
    assert list(tmp_path.glob(f"alto-kernels-*/*/{module}.*.nbc"))


@pytest.mark.skipif(sys.platform == "win32", reason="each user has a temporary folder there")
def test_a_folder_that_others_can_write_to_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    choose = private_folder.__wrapped__
    usual = choose()
    assert choose() == usual
    usual.chmod(0o777)
    assert choose() != usual
    usual.rmdir()
    usual.symlink_to(tempfile.mkdtemp())
    assert choose() != usual
