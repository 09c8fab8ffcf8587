import mmap
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alto_core.storage import damage, mapped


@pytest.fixture(autouse=True)
def map_small_arrays(monkeypatch):
    monkeypatch.setattr(mapped, "_MAPPED_BYTES", 1000)


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", None), mmap.mmap)


def written(path, members):
    with path.open("wb") as file:
        mapped.write_aligned(file, members)
    return path


@given(
    name=st.text("aé-", min_size=1, max_size=70),
    gap=st.integers(0, 200),
    dtype=st.sampled_from(["i4", "f4", "f8"]),
    order=st.sampled_from("CF"),
)
def test_large_arrays_are_mapped_and_equal_what_numpy_reads(
    tmp_path_factory, name, gap, dtype, order
):
    large = np.arange(600, dtype=dtype).reshape((200, 3), order=order)
    members = {"text": bytes(gap), f"{name}.npy": large, "small.npy": np.array(2)}
    path = written(tmp_path_factory.mktemp("zip") / "a.zip", members)
    found = damage.read(path, mapped.read_mapped)
    assert is_mapped(found[f"{name}.npy"])
    assert found[f"{name}.npy"].flags.aligned
    assert (found["text"], found["small.npy"]) == (bytes(gap), 2)
    with np.load(path) as plain:
        np.testing.assert_array_equal(found[f"{name}.npy"], large, strict=True)
        np.testing.assert_array_equal(plain[name], large, strict=True)


def test_a_mapped_array_outlives_its_file_and_never_changes_it(tmp_path):
    path = written(tmp_path / "a.zip", {"a.npy": np.ones(1000)})
    first = damage.read(path, mapped.read_mapped)["a.npy"]
    first[:] = 5
    second = damage.read(path, mapped.read_mapped)["a.npy"]
    path.unlink()
    assert (first.sum(), second.sum()) == (5000, 1000)


def test_a_changed_byte_is_noticed(tmp_path):
    path = written(tmp_path / "a.zip", {"a.npy": np.ones(1000)})
    content = bytearray(path.read_bytes())
    content[4000] ^= 1
    path.write_bytes(content)
    with path.open("rb") as file, pytest.raises(zipfile.BadZipFile):
        mapped.read_mapped(file)


def test_a_file_that_numpy_wrote_is_read(tmp_path):
    np.savez(tmp_path / "a.npz", a=np.arange(1000.0))
    found = damage.read(tmp_path / "a.npz", mapped.read_mapped)
    np.testing.assert_array_equal(found["a.npy"], np.arange(1000.0))
