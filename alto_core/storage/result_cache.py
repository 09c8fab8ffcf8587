"""A folder of finished results."""

from collections.abc import Iterator, MutableMapping
from pathlib import Path

import numpy as np

from ..analysis.files import atomic
from ..analysis.task import Arrays


class ResultCache(MutableMapping[str, Arrays]):
    """The results of one prepared table under one set of fit settings, a file for each task."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, name: object) -> bool:
        return (self.folder / f"{name}.npz").exists()

    def __getitem__(self, name: str) -> Arrays:
        if name not in self:
            raise KeyError(name)
        with np.load(self.folder / f"{name}.npz", allow_pickle=False) as arrays:
            return dict(arrays)

    def __setitem__(self, name: str, arrays: Arrays) -> None:
        self.folder.mkdir(exist_ok=True)
        with atomic(self.folder / f"{name}.npz") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def __delitem__(self, name: str) -> None:
        (self.folder / f"{name}.npz").unlink()

    def __iter__(self) -> Iterator[str]:
        return (path.stem for path in sorted(self.folder.glob("*.npz")))

    def __len__(self) -> int:
        return sum(1 for _ in self)
