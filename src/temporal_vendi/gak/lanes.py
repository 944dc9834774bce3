"""A numba type for eight float64 values held in SIMD registers.

The auto-vectoriser cannot keep the recursion's state in registers, so the kernel uses LLVM
vectors directly. LLVM lowers them to whatever the CPU has: AVX-512, AVX2, NEON or scalars.
Nothing here checks bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [args[1]])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Vector number `index` of a contiguous float64 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _lanes(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Overwrite vector number `index` of a contiguous float64 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return types.void(array, types.int64, _lanes), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.Constant(_VECTOR, ir.Undefined)
        for lane in range(LANES):
            vector = builder.insert_element(vector, args[0], ir.IntType(32)(lane))
        return vector

    return _lanes(types.float64), emit


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    """a + b."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(*args)

    return _lanes(_lanes, _lanes), emit


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, fused where the CPU can."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        name = f"llvm.fmuladd.v{LANES}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return _lanes(_lanes, _lanes, _lanes), emit


@intrinsic
def transpose(
    _: Any, source: Any, starts: Any, step: Any, shift: Any, target: Any, index: Any, stride: Any
) -> Any:
    """Lane k of target vector `index + n * stride` is `source[starts[step, k] + shift + n]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, starts, target = (
            context.make_array(signature.args[k])(context, builder, args[k]).data for k in (0, 1, 4)
        )
        _, _, step, shift, _, index, stride = args
        long = ir.IntType(64)
        starts = builder.gep(starts, [builder.mul(step, long(LANES))])
        vectors = []
        for lane in range(LANES):
            start = builder.add(builder.load(builder.gep(starts, [long(lane)])), shift)
            address = builder.bitcast(builder.gep(source, [start]), _VECTOR.as_pointer())
            vectors.append(builder.load(address, align=8))
        mask = ir.VectorType(ir.IntType(32), LANES)
        for bit in (1, 2, 4):  # swap this bit between the vector's number and the lane's
            low = mask([LANES + k - bit if k & bit else k for k in range(LANES)])
            high = mask([LANES + k if k & bit else k + bit for k in range(LANES)])
            vectors = [
                builder.shuffle_vector(
                    vectors[n & ~bit], vectors[n | bit], high if n & bit else low
                )
                for n in range(LANES)
            ]
        target = builder.bitcast(target, _VECTOR.as_pointer())
        for n, vector in enumerate(vectors):
            position = builder.add(index, builder.mul(stride, long(n)))
            builder.store(vector, builder.gep(target, [position]), align=8)

    long = types.int64
    return types.void(source, starts, long, long, target, long, long), emit
