"""A finished sample map."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ..display import Details, Printable

Progress = Callable[[float], object]


@dataclass(frozen=True, eq=False, repr=False)
class Layout(Printable):
    """`coordinates` is samples × axes: at least two axes, which `axes` names.

    They are finite, except that a map that came with the table has NaN for a sample with no place.

    The linear methods also give `explained`, each axis's share of the variance, and `loadings`,
    features × axes. `notes` has a sentence for each adjustment, such as a setting that was lowered
    or features that were reduced to principal components.
    """

    coordinates: np.ndarray
    explained: np.ndarray | None = None
    loadings: np.ndarray | None = None
    axes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Arrays that `numpy.savez` stores without pickling."""
        arrays = {
            "coordinates": self.coordinates,
            "explained": self.explained,
            "loadings": self.loadings,
            "axes": np.array(self.axes, dtype=str),
            "notes": np.array(self.notes, dtype=str),
        }
        return {name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Layout":
        """The inverse of `to_arrays`."""
        return cls(
            arrays["coordinates"],
            arrays.get("explained"),
            arrays.get("loadings"),
            tuple(arrays["axes"].tolist()),
            tuple(arrays["notes"].tolist()),
        )

    def _headline(self) -> str:
        return f"{len(self.coordinates):,} samples on {', '.join(self.axes)}"

    def _details(self) -> Details:
        shares = () if self.explained is None else self.explained
        explained = ", ".join(
            f"{a} {share:.1%}" for a, share in zip(self.axes, shares, strict=False)
        )
        return Details({"Variance explained": explained, "Notes": " ".join(self.notes)})
