"""SIMD vectors for Numba, so that a kernel written for one window runs on `LANES` of them.

A `Vectors` value is a short stack of vectors, each held in a register. Arithmetic is
elementwise; a stack of one, or a plain number, is repeated to match. Stacks are how a kernel
keeps several independent sums in flight. Kernels address memory through raw pointers. A pointer
to a float32 array gives float32 vectors, of `2 * LANES` numbers; the two kinds do not mix. So a
kernel that takes its constants from `filled` and `lanes` serves both precisions.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import binding, ir
from numba import config, extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

_FEATURES = config.CPU_FEATURES  # type: ignore[attr-defined]
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()
AVX512 = "+avx512f" in _FEATURES.split(",")
LANES = 8 if AVX512 else 4

# Compiled types have no Python class; these names are for the reader.
Stack: TypeAlias = Any
Pointer: TypeAlias = Any
Lowering: TypeAlias = tuple[Any, Callable[..., Any]]
# Kernels call an intrinsic without its first argument, the typing context.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic

_WORD = ir.IntType(32)


class Vectors(types.Type):
    def __init__(self, count: int, element: Any = types.float64) -> None:
        self.count, self.element = count, element
        super().__init__(f"Vectors({count}, {element})")


def _register(element: Any) -> ir.VectorType:
    single = element == types.float32
    return ir.VectorType(ir.FloatType() if single else ir.DoubleType(), LANES << single)


def _element(kind: Any) -> Any:
    """The precision of the vectors behind a pointer."""
    element = getattr(kind.dtype, "element", kind.dtype)
    return types.float32 if element == types.float32 else types.float64


@register_model(Vectors)
class _VectorsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vectors) -> None:
        registers = ir.ArrayType(_register(kind.element), kind.count)
        super().__init__(manager, kind, registers)  # type: ignore[no-untyped-call]


def lanes_of(dtype: DTypeLike) -> int:
    """How many numbers of this type make a vector."""
    return LANES * 8 // np.dtype(dtype).itemsize


def aligned_zeros(*shape: int, dtype: DTypeLike = "float64") -> np.ndarray:
    """Zeros of shape (*shape, lanes) that start on a cache line, as `vectors` requires."""
    count = math.prod(shape) * LANES
    memory = np.zeros(count + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + count].view(dtype).reshape(*shape, lanes_of(dtype))


def _members(context: Any, builder: Any, value: Any, kind: Any, result: Vectors) -> list[Any]:
    if isinstance(kind, Vectors):
        return [builder.extract_value(value, i % kind.count) for i in range(result.count)]
    number, register = context.cast(builder, value, kind, result.element), _register(result.element)
    first = builder.insert_element(register(ir.Undefined), number, _WORD(0))
    everywhere = ir.VectorType(_WORD, register.count)(None)
    return [builder.shuffle_vector(first, first, everywhere)] * result.count


def _result_type(*kinds: Any) -> Vectors | None:
    counts = {kind.count for kind in kinds if isinstance(kind, Vectors)}
    elements = {kind.element for kind in kinds if isinstance(kind, Vectors)}
    known = all(isinstance(kind, Vectors | types.Number) for kind in kinds)
    fits = known and len(elements) == 1 and len(counts - {1}) <= 1
    return Vectors(max(counts), *elements) if fits else None


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = signature.return_type
        pairs = zip(values, signature.args, strict=True)
        operands = zip(*(_members(context, builder, *pair, result) for pair in pairs), strict=True)
        return cgutils.pack_array(builder, [emit(builder, *each) for each in operands])

    return lower


def _define_operator(name: str, instruction: str) -> None:
    # "contract" lets a product and a sum fuse, and allows no other reordering.
    lower = _elementwise(lambda b, x, y: getattr(b, instruction)(x, y, flags=["contract"]))
    for function in (getattr(operator, name), getattr(operator, "i" + name)):
        type_callable(function)(lambda context: lambda x, y: _result_type(x, y))
        for kinds in ((Vectors, Vectors), (Vectors, types.Number), (types.Number, Vectors)):
            lower_builtin(function, *kinds)(lower)


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define_operator(_name, _instruction)


def _signature(*kinds: Any) -> Any:
    result = _result_type(*kinds)
    return result and result(*kinds)


@intrinsic
def sqrt(_: Any, x: Any) -> Lowering:
    def emit(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(value.type, [value.type])
        name = f"llvm.sqrt.v{value.type.count}f{x.element.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])

    return _signature(x), _elementwise(emit)


@intrinsic
def if_greater(_: Any, x: Any, y: Any, then: Any, otherwise: Any) -> Lowering:
    """`then` where x > y; `otherwise` elsewhere, and where either is NaN."""
    lower = _elementwise(lambda b, x, y, t, o: b.select(b.fcmp_ordered(">", x, y), t, o))
    return _signature(x, y, then, otherwise), lower


@intrinsic
def positive_lanes(_: Any, x: Any) -> Lowering:
    """How many lanes of a vector are above zero. NaN is not."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.extract_value(values[0], 0)
        flags = builder.fcmp_ordered(">", vector, vector.type(None))
        bits = builder.bitcast(flags, ir.IntType(vector.type.count))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(x), lower


@intrinsic
def xor_shifted(_: Any, x: Any, source: Any, places: Any) -> Lowering:
    """The bits of `x`, exclusive-or the bits of `source` shifted left by `places`."""

    def emit(b: Any, x: Any, source: Any, places: Any) -> Any:
        bits = ir.VectorType(ir.IntType(64 * LANES // x.type.count), x.type.count)
        moved = b.shl(b.bitcast(source, bits), b.fptoui(places, bits))
        return b.bitcast(b.xor(b.bitcast(x, bits), moved), x.type)

    return _signature(x, source, places), _elementwise(emit)


@intrinsic
def is_single(_: Any, stack: Any) -> Lowering:
    """Whether a stack is float32. It is a constant, so a branch on it costs nothing."""
    return types.boolean(stack), lambda *_: ir.IntType(1)(stack.element == types.float32)


@intrinsic
def lanes(_: Any, pointer: Any) -> Lowering:
    """How many of the numbers behind a pointer make a vector, as a constant."""
    return types.int64(pointer), lambda *_: ir.IntType(64)(_register(_element(pointer)).count)


@intrinsic(prefer_literal=True)
def full(_: Any, count: Any, value: Any) -> Lowering:
    """A stack of `count` copies of a vector, or of a number in float64."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        copies = _members(context, builder, values[1], value, signature.return_type)
        return cgutils.pack_array(builder, copies)

    return Vectors(count.literal_value, getattr(value, "element", types.float64))(
        count, value
    ), lower


@intrinsic(prefer_literal=True)
def filled(_: Any, pointer: Any, count: Any, value: Any) -> Lowering:
    """A stack of `count` copies of a number, in the precision of what is behind a pointer."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        copies = _members(context, builder, values[2], value, signature.return_type)
        return cgutils.pack_array(builder, copies)

    return Vectors(count.literal_value, _element(pointer))(pointer, count, value), lower


@intrinsic
def add_products(_: Any, total: Any, x: Any, y: Any) -> Lowering:
    """The vector `total` plus the products of two stacks, summed over the stack."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = builder.extract_value(values[0], 0)
        for i in range(x.count):
            factors = (builder.extract_value(value, i) for value in values[1:])
            product = builder.fmul(*factors, flags=["contract"])
            result = builder.fadd(result, product, flags=["contract"])
        return cgutils.pack_array(builder, [result])

    return total(total, x, y), lower


def _data_as(element: Any, array: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.bitcast(data, context.get_value_type(signature.return_type))

    return types.CPointer(element)(array), lower


@intrinsic
def vectors(_: Any, array: Any) -> Lowering:
    """A pointer that indexes an array from `aligned_zeros` by whole vectors."""
    return _data_as(Vectors(1, _element(array)), array)


@intrinsic
def numbers(_: Any, array: Any) -> Lowering:
    """A pointer that indexes an array by numbers, so a vector can start anywhere."""
    return _data_as(_element(array), array)


@intrinsic
def at(_: Any, pointer: Any, offset: Any) -> Lowering:
    """The pointer moved on by `offset` elements."""
    return pointer(pointer, types.int64), lambda context, b, sig, v: b.gep(v[0], [v[1]])


@intrinsic
def prefetch(_: Any, pointer: Any) -> Lowering:
    """Start fetching a cache line that is about to be written."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [values[0].type, _WORD, _WORD, _WORD])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [values[0], _WORD(1), _WORD(3), _WORD(1)])

    return types.void(pointer), lower


def rows(count: int) -> tuple[tuple[int, int], ...]:
    """The `gather` pattern for `count` vectors that lie one stride apart."""
    return tuple((i, 0) for i in range(count))


def _addresses(builder: Any, element: Any, pointer: Any, pattern: Any, stride: Any) -> list[Any]:
    addresses = []
    for entry in cgutils.unpack_tuple(builder, pattern):
        strides, offset = cgutils.unpack_tuple(builder, entry)
        row = builder.gep(pointer, [builder.mul(strides, stride)])
        addresses.append(
            builder.bitcast(builder.gep(row, [offset]), _register(element).as_pointer())
        )
    return addresses


@intrinsic
def gather(_: Any, pointer: Any, pattern: Any, stride: Any) -> Lowering:
    """Stack the vectors at `a * stride + b`, for each pair (a, b) of a constant pattern."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = _addresses(builder, _element(pointer), *values)
        loads = [builder.load(address, align=4) for address in addresses]
        return cgutils.pack_array(builder, loads)

    return Vectors(len(pattern), _element(pointer))(pointer, pattern, types.int64), lower


@intrinsic
def scatter(_: Any, pointer: Any, pattern: Any, stride: Any, stack: Any) -> Lowering:
    """Store a stack where `gather` would find it."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for i, address in enumerate(_addresses(builder, _element(pointer), *values[:3])):
            builder.store(builder.extract_value(values[3], i), address, align=4)

    return types.void(pointer, pattern, types.int64, stack), lower


@intrinsic
def store_wide(_: Any, pointer: Any, vector: Any, kept: Any) -> Lowering:
    """Store a vector of either precision as float64, but not in lanes where `kept` is positive."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        new, flags = (builder.extract_value(value, 0) for value in values[1:])
        wide = ir.VectorType(ir.DoubleType(), new.type.count)
        if new.type != wide:
            new = builder.fpext(new, wide)
        address = builder.bitcast(values[0], wide.as_pointer())
        is_kept = builder.fcmp_ordered(">", flags, flags.type(None))
        builder.store(
            builder.select(is_kept, builder.load(address, align=8), new), address, align=8
        )

    return types.void(pointer, vector, kept), lower
