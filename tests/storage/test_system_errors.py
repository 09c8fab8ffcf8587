"""Errors of the system are not taken for damage, and brief ones are waited out."""

import errno
import gzip
import os
from collections import Counter
from pathlib import Path

import pytest

import alto_core as alto
from alto_core.readers.formats.files import Unpacker
from alto_core.storage import damage, runs
from alto_core.storage.worker import explain


def test_files_that_windows_holds_for_a_reader_are_waited_for(
    store, study, add_analysis, monkeypatch
):
    calls = Counter()

    def held_at_first(method):
        def call(path, *args, **kwargs):
            target = args[0] if method.__name__ == "replace" else path
            if Path(target).suffix in (".json", ".try", ".npz", ".zip"):
                calls[method, target] += 1
                if calls[method, target] % 2:
                    raise PermissionError(errno.EACCES, "The file is in use by another process")
            return method(path, *args, **kwargs)

        return call

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, held_at_first(getattr(Path, name)))
    record = add_analysis(store, study, ks=(1, 2))
    assert runs.is_finished(store, record)
    assert not list((store.root / "queue").iterdir())
    store.delete(record.id)
    assert not [*(store.root / "analyses").iterdir(), *(store.root / "tables").iterdir()]
    assert len(calls) > 8


def test_a_full_temporary_disk_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    path = tmp_path / "counts.csv.gz"
    path.write_bytes(gzip.compress(b"sample,a,b,c\ns1,1,2,3\ns2,4,5,6\n"))

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Unpacker, "_save", full)
    with pytest.raises(OSError, match="temporary folder is full") as raised:
        alto.read_counts(path)
    assert explain(raised.value).startswith("There is no room to unpack counts.csv.gz")


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.EMFILE, "Too many open files")])
def test_a_whole_file_is_not_set_aside_for_an_error_of_the_system(tmp_path, error):
    def parse(_file):
        raise error

    (path := tmp_path / "whole").write_text("whole")
    with pytest.raises(type(error)):
        damage.read(path, parse)
    assert list(tmp_path.iterdir()) == [path]
