"""Finding the raw counts among the matrices of a container, such as an AnnData or Seurat object."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...errors import AmbiguousInput, InputError
from ...tables.ids import pattern
from ...tables.logarithms import LOGARITHMS, are_logarithms
from ...tables.matrices import all_whole
from ...tables.wording import listed, quoted
from ..block import Block, choose
from .feature_types import one_feature_type

# What a matrix's name says of it, from the likeliest to be the raw counts to the least likely.
_RAW, _UNKNOWN, _SPLICED, _OTHER = range(4)
_NAMES = {
    _OTHER: pattern(
        r"un.?spliced|ambiguous|spanning|nascent|intron|velocity|(?<!un)correct|decont|soup|bender"
        r"|ambient|sct|denois|imput|binar|sampled|rarefied|(?<!un)norm|(?<![a-z])log|scale"
        r"|[ct]pm|[fr]pkm|_per_|length|^pa$"
    ),
    _SPLICED: pattern(r"spliced|mature"),
    _RAW: pattern(r"count|(?<![a-z])umi|^raw$"),
}
_LOG_NAME = pattern(r"(?<![a-z])log|(?<![a-z])(rlog|vst)(?![a-z])")

WHOLE = "holds whole numbers"
_FRACTIONS = "has fractions"
_LOGGED = "is normalised to logarithms"
_SCALED = "is scaled (it has negative values)"
_EMPTY = "is empty"


@dataclass(frozen=True, eq=False)
class Layer:
    """One matrix of a container.

    `peek` gives the values of a few samples without loading the rest, and `read` the whole matrix.
    `assay` names its group, if the container has several. A matrix `is_secondary` if the format
    says that it is not the main measurement, and `is_logged` if it says that it holds logarithms.
    """

    label: str
    peek: Callable[[], Sequence[np.ndarray]]
    read: Callable[[], Block]
    assay: str = ""
    is_secondary: bool = False
    is_logged: bool = False

    @property
    def name(self) -> str:
        return "$".join(filter(None, (self.assay, self.label)))

    @property
    def rank(self) -> int:
        named = (rank for rank, words in _NAMES.items() if words.search(self.label))
        return _OTHER if self.is_secondary else next(named, _UNKNOWN)

    @cached_property
    def content(self) -> str:
        """What the values are, as the end of a sentence about the matrix."""
        rows = [np.ma.filled(row, 0).astype(float) for row in self.peek()]
        rows = [row[np.isfinite(row)] for row in rows]
        values = np.concatenate([[], *rows])
        if not values.any():
            return _EMPTY
        if values.min() < 0:
            return _SCALED
        if all_whole(values):
            return WHOLE
        is_marked = self.is_logged or _LOG_NAME.search(self.label)
        return _LOGGED if is_marked or are_logarithms(rows) else _FRACTIONS


def read_container(layers: Sequence[Layer], part: str | None) -> Block:
    """The raw counts, or the `part` that the user names: a matrix, a feature type, or "a/b"."""
    layers = sorted(layers, key=lambda layer: layer.rank)
    names = [layer.name for layer in layers]
    named, kind = _named(layers, part)
    layer, block = _counts(named or layers)
    if len(layers) > 1:
        others = [name for name in names if name != layer.name]
        note = f"The counts were taken from {quoted(layer.name)}, not {listed(others)}."
        block = replace(block, notes=(*block.notes, note))
    if layer.content == _LOGGED:
        block = replace(block, notes=(*block.notes, LOGARITHMS))
    block = one_feature_type(block, kind)
    if kind and kind != block.part:
        choose(part, [*names, *block.parts])
    if len(layers) == 1:
        return replace(block, part=part or block.part or layer.name)
    kinds = [f"{layer.name}/{kind}" if named else kind for kind in block.parts[1:]]
    return replace(block, part=part or layer.name, parts=(*names, *kinds))


def _named(layers: Sequence[Layer], part: str | None) -> tuple[list[Layer], str | None]:
    """Split `part` into the matrices that it names and the feature type, if it names one."""
    if not part:
        return [], None
    for name, kind in ((part, None), part.rsplit("/", 1) if "/" in part else (part, None)):
        if exact := [layer for layer in layers if name == layer.name]:
            return exact, kind
        if assay := [layer for layer in layers if name == layer.assay]:
            return [replace(layer, is_secondary=False) for layer in assay], kind
        if alike := [layer for layer in layers if name == layer.label]:
            return alike, kind
    return [], part


def _counts(layers: Sequence[Layer]) -> tuple[Layer, Block]:
    """The matrix that holds the counts. If several could, and their values differ, ask the user.

    Only the candidates are loaded.
    """
    first, *alternatives = layers if len(layers) == 1 else _candidates(layers)
    block = first.read()
    if all(
        other.assay == first.assay and _is_within(block, other.read()) for other in alternatives
    ):
        return first, block
    raise _question("Which matrix holds the raw counts?", [first, *alternatives])


def _candidates(layers: Sequence[Layer]) -> list[Layer]:
    """In each assay, the best-named matrices of whole numbers. `layers` are sorted by rank."""
    main = [layer for layer in layers if layer.rank < _OTHER]
    found: list[Layer] = []
    for assay in dict.fromkeys(layer.assay for layer in main):
        own = [layer for layer in main if layer.assay == assay]
        whole = [layer for layer in own if layer.content == WHOLE]
        best = [layer for layer in whole if layer.rank == whole[0].rank]
        # Estimated counts, such as Salmon's, have fractions.
        found += best or [c for c in own if c.rank == _RAW and c.content == _FRACTIONS]
    if not found:
        raise _no_counts(layers)
    return found


def _no_counts(layers: Sequence[Layer]) -> InputError:
    main = [layer for layer in layers if layer.content != WHOLE]
    seen = "; ".join(f"{layer.name} {layer.content}" for layer in main)
    if usable := [layer for layer in layers if layer.content in (WHOLE, _FRACTIONS)]:
        why = f" ({seen})" if seen else ""
        return _question(f"The raw counts seem to be missing{why}. Read another matrix?", usable)
    return InputError(
        f"There are no counts: {seen or 'it has no matrix that can be read'}. "
        "Save the raw counts in a layer or assay called 'counts'."
    )


def _question(question: str, layers: Sequence[Layer]) -> AmbiguousInput:
    choices = {
        layer.name: f"the matrix {layer.name}"
        + ("" if layer.content == WHOLE else f", which {layer.content}")
        for layer in layers
    }
    return AmbiguousInput(question, "part", choices)


def _is_within(block: Block, other: Block) -> bool:
    """Whether two matrices agree, though the other may have more features, as `raw.X` often has."""
    values = other.values
    if values.shape != block.values.shape:
        if block.columns is None or other.columns is None or not other.columns.is_unique:
            return False
        places = other.columns.get_indexer(block.columns)
        values = values.tocsr()[:, places[places >= 0]]
    return values.shape == block.values.shape and not (values != block.values).nnz
