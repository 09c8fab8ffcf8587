import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import alto_core as alto
from alto_core.analysis import archive, memory_limit
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.memory import needed
from alto_core.analysis.memory_limit import GB, cgroup_limits, default_limit
from alto_core.analysis.plan import Plan
from alto_core.storage import uploads

V1, V2 = "cgroup cgroup rw,memory", "cgroup2 cgroup2 rw"
JOB, OLD = "slurm/uid_1/job_7", "memory.limit_in_bytes"


@pytest.mark.parametrize(
    ("group", "root", "kind", "files", "expected"),
    [
        (
            f"0::/{JOB}/step_0",
            "/",
            V2,
            {f"{JOB}/memory.max": 5, f"{JOB}/step_0/memory.max": "max"},
            [5],
        ),
        (f"5:cpu:/\n4:memory:/{JOB}\n0::/", "/", V1, {f"{JOB}/{OLD}": 5, OLD: 9}, [5, 9]),
        ("0::/", "/", V2, {"memory.max": 5}, [5]),
        ("4:memory:/docker/abc", "/docker/abc", V1, {OLD: 5}, [5]),
        ("0::/mine", "/", V2, {"other/memory.max": 5}, []),
    ],
    ids=["SLURM v2", "SLURM v1", "container v2", "container v1", "another job"],
)
def test_the_limits_of_the_processs_own_group_are_read(
    tmp_path, group, root, kind, files, expected
):
    (tmp_path / "cgroup").write_text(group + "\n")
    mounts = f"1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:3 {root} {tmp_path}/fs rw shared:9 - {kind}\n"
    (tmp_path / "mountinfo").write_text(mounts)
    for name, limit in files.items():
        (file := tmp_path / "fs" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{limit}\n")
    assert cgroup_limits(tmp_path) == expected
    assert cgroup_limits(tmp_path / "not Linux") == []


def test_the_tightest_group_sets_the_limit_unless_the_user_does(monkeypatch):
    monkeypatch.setattr(memory_limit, "cgroup_limits", lambda: [2**62, 1000])
    assert default_limit() == 750
    monkeypatch.setenv("ALTO_MEMORY_GB", "1.5")
    assert default_limit() == 1.5 * GB
    monkeypatch.setenv("ALTO_MEMORY_GB", "lots")
    with pytest.raises(alto.InputError, match="must be a number"):
        default_limit()


def test_only_the_memory_limits_the_size_of_a_saved_analysis(study, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1000)
    analysis, path = Analysis.create(study, Plan(ks=(1, 2))), tmp_path / "a.alto"
    # Nothing packs more tightly than zeros.
    analysis = replace(analysis, results={"map-" + "0" * 16: {"zeros": np.zeros(4_000_000)}})
    alto.save_analysis(analysis, path)
    opened = archive.read_analysis(path, needed(analysis))
    assert np.array_equal(opened.models[1].beta, analysis.models[1].beta)
    with pytest.raises(alto.InputError, match=r"needs .* of memory"):
        archive.read_analysis(path, 10**6)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_BZIP2) as file:
        file.writestr("padding", bytes(40_000_000))
    with pytest.raises(alto.InputError, match="not a file saved by Alto"):
        alto.open_analysis(path)


def test_a_saved_analysis_may_pass_the_limit_on_uploads(store, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 2)
    id = store.create("local").id
    assert uploads.receive_chunk(store, id, "a.alto", 3, 0, io.BytesIO(b"abc"))
    with pytest.raises(alto.InputError, match="larger than the limit"):
        uploads.receive_chunk(store, id, "a.csv", 3, 0, io.BytesIO(b"abc"))
