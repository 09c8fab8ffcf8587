"""A row of topics as one SIMD value inside numba kernels.

numba unrolls a loop over 8-32 topics instead of vectorising it. An LLVM vector says what is meant,
keeps a sample's memberships in registers, and is lowered to whatever the processor has. The width
is the length of a tuple, which numba knows when it compiles.

numba's disk cache watches only the file that holds a kernel: after editing this one, delete
`__pycache__/*.nb?`, here and in `alignment`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from .kernel_cache import allow_temporary_cache

# Every module of kernels imports this one first.
allow_temporary_cache()

# numba's type hints keep an intrinsic's first parameter, which callers do not pass.
intrinsic: Any = extending.intrinsic
_FAST = ("fast",)
_INDEX = ir.IntType(32)
_CACHE_LINE = 64


def width_for(k: int) -> tuple[int, ...]:
    """K, padded to a SIMD width. A kernel is compiled for each width."""
    # A width of 24 is skipped, because it runs at half the speed of 32.
    return (0,) * (8 if k <= 8 else 16 * -(-k // 16))


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """A float32 matrix that starts on a cache line, so that no SIMD value straddles two."""
    memory = np.zeros(rows * columns + 16, np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + rows * columns].reshape(rows, columns)


class Lanes(types.Type):
    """`width` floating-point values, with elementwise +, -, * and /."""

    def __init__(self, width: int, dtype: types.Float = types.float32) -> None:
        self.width, self.dtype = width, dtype
        super().__init__(name=f"Lanes({width}, {dtype})")

    @property
    def vector(self) -> ir.VectorType:
        element = ir.FloatType() if self.dtype == types.float32 else ir.DoubleType()
        return ir.VectorType(element, self.width)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _row_address(context: Any, builder: Any, signature: Any, args: Any, width: int) -> Any:
    matrix = signature.args[0]
    start = context.make_array(matrix)(context, builder, args[0]).data
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    offset = builder.mul(row, context.get_constant(types.intp, width))
    pointer = Lanes(width, matrix.dtype).vector.as_pointer()
    return builder.bitcast(builder.gep(start, [offset]), pointer)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    blank = lanes.vector(ir.Undefined)
    scalar = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(blank, scalar, _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INDEX, lanes.width)(None))


@intrinsic
def load(_typing: Any, matrix: Any, row: Any, width: Any) -> Any:
    """Row `row` of a C-ordered array, read as one of `len(width)` columns. Not bounds-checked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, args, len(width)), align=4)

    return Lanes(len(width), matrix.dtype)(matrix, row, width), emit


@intrinsic
def store(_typing: Any, matrix: Any, row: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _row_address(context, builder, signature, args, lanes.width)
        builder.store(args[2], address, align=4)
        return context.get_dummy_value()

    return types.void(matrix, row, lanes), emit


@intrinsic
def prefetch(_typing: Any, matrix: Any, row: Any, width: Any) -> Any:
    """Start to bring a row into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _row_address(context, builder, signature, args, len(width))
        start = builder.bitcast(address, cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [start.type, _INDEX, _INDEX, _INDEX])
        fetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for offset in range(0, 4 * len(width), _CACHE_LINE):
            # The flags say: to read, to keep in every level of the cache, and data, not code.
            builder.call(fetch, [builder.gep(start, [_INDEX(offset)]), *map(_INDEX, (0, 3, 1))])
        return context.get_dummy_value()

    return types.void(matrix, row, width), emit


@intrinsic
def zeros(_typing: Any, width: Any) -> Any:
    """Lanes of float32 zeros."""
    lanes = Lanes(len(width))
    return lanes(width), lambda *_: lanes.vector(None)


@intrinsic
def zeros_for(_typing: Any, matrix: Any, width: Any) -> Any:
    """Lanes of zeros of the same type as `matrix`."""
    lanes = Lanes(len(width), matrix.dtype)
    return lanes(matrix, width), lambda *_: lanes.vector(None)


@intrinsic
def total(_typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        element = lanes.vector.element
        shape = ir.FunctionType(element, [element, lanes.vector])
        name = f"llvm.vector.reduce.fadd.v{lanes.width}f{lanes.dtype.bitwidth}"
        reduce = cgutils.get_or_insert_function(builder.module, shape, name)
        return builder.call(reduce, [element(-0.0), args[0]], fastmath=_FAST)

    return lanes.dtype(lanes), emit


def _extreme(comparison: str) -> Any:
    @intrinsic
    def choose(_typing: Any, lanes: Any, other: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            right = _broadcast(context, builder, args[1], other, lanes)
            return builder.select(builder.fcmp_ordered(comparison, args[0], right), args[0], right)

        return lanes(lanes, other), emit

    return choose


# The larger or smaller of two values, lane by lane. The second may be a number.
maximum, minimum = _extreme(">"), _extreme("<")


@intrinsic
def _exponent_and_rest(_typing: Any, value: Any) -> Any:
    """e and m in [√½, √2), where a float32 or each lane of `value` is 2^e × m."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        real = args[0].type
        whole = ir.VectorType(_INDEX, value.width) if isinstance(value, Lanes) else _INDEX
        bits, places = builder.bitcast(args[0], whole), whole(23)
        exponent = builder.ashr(builder.sub(bits, whole(0x3F3504F3)), places)
        rest = builder.bitcast(builder.sub(bits, builder.shl(exponent, places)), real)
        parts = [builder.sitofp(exponent, real), rest]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(value, 2)(value), emit


@njit(inline="always")
def log(value: Any) -> Any:
    """The logarithm of a float32 or of each lane, good to 1e-7, and finite at zero.

    The library's does not vectorise, and would cost more than the rest of a pass.
    """
    exponent, m = _exponent_and_rest(value)
    # log m = 2 artanh((m − 1) / (m + 1))
    s = (m - np.float32(1)) / (m + np.float32(1))
    z = s * s
    series = z * (z * np.float32(2 / 7) + np.float32(2 / 5)) + np.float32(2 / 3)
    return exponent * np.float32(np.log(2)) + s * (z * series + np.float32(2))


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            other = _broadcast(context, builder, args[1], right, left)
            return getattr(builder, instruction)(args[0], other, flags=_FAST)

        return left(left, right), emit

    @overload(operation)
    def choose(left: Any, right: Any) -> Any:
        def run(left: Any, right: Any) -> Any:
            return apply(left, right)

        return run if isinstance(left, Lanes) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
