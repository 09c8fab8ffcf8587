"""The values in an R file as plain Python, parsed and never evaluated."""

import struct
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rdata.parser import DEFAULT_ALTREP_MAP, CharFlags, RObject, RObjectType
from rdata.parser._parser import parse_r_object_info
from rdata.parser._xdr import ParserXDR

from ...errors import InputError
from ...tables import limits

_RAW, _BASE_NAMESPACE = 24, 247


@dataclass(frozen=True, eq=False)
class Value:
    """An R value. `data` is an array, a list of text or of Values, or None."""

    data: Any = None
    slots: dict[str, "Value"] = field(default_factory=dict)

    def __getitem__(self, name: str) -> "Value":
        """An attribute, an S4 slot or a named element; an empty Value if there is none."""
        return self.slots.get(name) or self.elements().get(name) or Value()

    def elements(self) -> dict[str, "Value"]:
        if not isinstance(self.data, list) or not self.data or not isinstance(self.data[0], Value):
            return {}
        names = self.slots.get("names", Value()).data or [""] * len(self.data)
        return {n or str(i): v for i, (n, v) in enumerate(zip(names, self.data, strict=True), 1)}

    def inherits(self, *classes: str) -> bool:
        own = [self.slots.get(slot, Value()).data or [] for slot in ("class", ".S3Class")]
        return any(name in classes for names in own for name in names)


def read_r(path: Path) -> dict[str, Value]:
    """The objects of an .rda file by name, or that of an .rds file under ""."""
    limits.check_bytes(path.stat().st_size, limits.MAX_UPLOAD_BYTES, "Unpacked, the R file")
    content = path.read_bytes()
    many = content.startswith(b"RDX")
    expand = {name: partial(_bounded, name, build) for name, build in DEFAULT_ALTREP_MAP.items()}
    try:
        body = memoryview(content)[7 if many else 2 :]
        parser = _Parser(body, expand_altrep=True, altrep_constructor_dict=expand)
        del content, body
        parsed = parser.parse_all()
    except (NotImplementedError, KeyError, RecursionError):
        raise InputError(
            "It holds a kind of R object that cannot be read. Save the count matrix on its own, "
            "with saveRDS."
        ) from None
    # Strings with no declared encoding are in the writer's native one, which before R 4.2 on
    # Windows is not UTF-8.
    native = parsed.extra.encoding or ""
    native = native if native.startswith(("CP125", "ISO-8859")) else "utf-8"
    return _pairs(parsed.object, native) if many else {"": _value(parsed.object, native)}


class _Parser(ParserXDR):
    """Skips two R types that rdata cannot parse: raw vectors and the base namespace.

    phyloseq keeps its sequences in raw vectors, so its objects could not be read otherwise.
    """

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: Any = None
    ) -> RObject:
        (flags,) = struct.unpack(">i", self.file.read(4))
        if info_int is not None or flags & 255 not in (_RAW, _BASE_NAMESPACE):
            self.file.seek(-4, 1)
            return super().parse_R_object(reference_list, bytecode_rep_list, info_int)
        if flags & 255 == _RAW:
            self.file.seek(max(self.parse_int(), 0), 1)
            if flags & 512:
                self.parse_R_object(reference_list, bytecode_rep_list)
        return RObject(parse_r_object_info(RObjectType.NILVALUE.value), None, None)


def _bounded(name: bytes, build: Any, state: RObject) -> Any:
    if name.startswith(b"compact"):  # A range, stored as its length and first value.
        limits.check_shape((state.value[0],))
    return build(state)


def _text(char: RObject, native: str) -> str | None:
    encoding = "cp1252" if char.info.gp & CharFlags.LATIN1 else native
    encoding = "utf-8" if char.info.gp & CharFlags.UTF8 else encoding
    return None if char.value is None else char.value.decode(encoding, errors="replace")


def _pairs(node: RObject | None, native: str) -> dict[str, Value]:
    pairs = {}
    while node is not None and node.info.type == RObjectType.LIST:
        if node.tag is not None:
            name = _text((node.tag.referenced_object or node.tag).value, native)
            pairs[name or ""] = _value(node.value[0], native)
        node = node.value[1]
    return pairs


def _value(node: RObject, native: str) -> Value:
    data: Any = None
    if node.info.type == RObjectType.STR:
        data = [_text(char, native) for char in node.value]
    elif node.info.type == RObjectType.VEC:
        data = [_value(element, native) for element in node.value]
    elif isinstance(node.value, np.ndarray):
        data = node.value
    return Value(data, _pairs(node.attributes, native))
