"""A folder of finished results."""

from collections.abc import Iterator, MutableMapping
from pathlib import Path

from ..analysis.analysis import MODEL
from ..analysis.files import atomic, remove
from ..analysis.task import Arrays
from . import damage
from .mapped import read_mapped, write_aligned


class ResultCache(MutableMapping[str, Arrays]):
    """The results of one prepared table under one set of fit settings, a file for each task."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.npz"

    def receipt(self, name: str) -> Path:
        """An empty file that tells a model which has gone from one that was never fitted."""
        return self.folder / f"{name}.fitted"

    def __contains__(self, name: object) -> bool:
        return damage.has_zip(self.path(str(name)))

    def __getitem__(self, name: str) -> Arrays:
        if (members := damage.read(self.path(name), read_mapped)) is None:
            raise KeyError(name)
        return {part.removesuffix(".npy"): array for part, array in members.items()}

    def __setitem__(self, name: str, arrays: Arrays) -> None:
        self.folder.mkdir(exist_ok=True)
        with atomic(self.path(name)) as file:
            write_aligned(file, {f"{part}.npy": array for part, array in arrays.items()})
        if name.startswith(f"{MODEL.name}-"):
            self.receipt(name).touch()

    def __delitem__(self, name: str) -> None:
        remove(self.receipt(name))
        remove(self.path(name))

    def __iter__(self) -> Iterator[str]:
        return (path.stem for path in sorted(self.folder.glob("*.npz")) if path.stem in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
