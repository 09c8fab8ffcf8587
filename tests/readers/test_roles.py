"""The user says what each file holds, and an error says which file it is about."""

import pickle

import pytest

from alto_core import InputError, read_counts
from alto_core.analysis.plan import Plan, ReadOptions
from alto_core.analysis.replay import plan_command


@pytest.fixture
def files(tmp_path):
    (tmp_path / "a.csv").write_text("sample,OTU1,OTU2,OTU3\nS1,1,2,9\nS2,4,5,6\nS3,7,1,1\n")
    (tmp_path / "b.csv").write_text("sample,OTU4,OTU5,OTU6\nS1,9,2,3\nS2,9,5,6\nS3,2,1,8\n")
    return [tmp_path / "a.csv", tmp_path / "b.csv"]


@pytest.mark.parametrize("roles", [{"b.csv": "counts"}, {"a.csv": "metadata"}])
def test_a_role_settles_which_file_holds_the_counts(files, roles):
    table = read_counts(files, roles=roles)
    assert list(table.features) == ["OTU4", "OTU5", "OTU6"]
    assert list(table.metadata) == ["OTU1", "OTU2", "OTU3"]


def test_an_ignored_file_is_not_opened(files):
    files[1].write_bytes(b"\x1f\x8b\x08 cut short")
    table = read_counts(files, roles={"b.csv": "ignored"})
    assert dict(table.reading.roles) == {"a.csv": "counts", "b.csv": "ignored"}


@pytest.mark.parametrize("roles", [{"c.csv": "counts"}, {"a.csv": "count"}])
def test_a_mistyped_role_is_refused(files, roles):
    with pytest.raises(InputError, match=next(iter(roles))):
        read_counts(files, roles=roles)


def test_an_error_carries_its_file_between_processes(files):
    files[0].write_text("sample,OTU1,OTU2,OTU3\nS1,1,-2,9\nS2,4,5,6\n")
    with pytest.raises(InputError, match=r"^a\.csv: .*negative") as caught:
        read_counts(files[0])
    assert pickle.loads(pickle.dumps(caught.value)).file == "a.csv"
    assert InputError("A setting.").file is None


def test_the_replay_carries_roles():
    plan = Plan(files=("a.csv",), reading=ReadOptions(roles={"a.csv": "counts"}), ks=(2,))
    assert "--role=a.csv=counts" in plan_command(plan)
