"""Eight floats in one vector register, for use inside kernels.

numba vectorises long loops well, but keeps a short accumulator in memory. These few operations
say outright what should stay in a register. LLVM maps them to whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


def _call(builder: Any, name: str, *args: Any) -> Any:
    signature = ir.FunctionType(_VECTOR, [_VECTOR] * len(args))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v8f32")
    return builder.call(function, args)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INTS, lanes))


def _load(_: Any, array: Any, offset: Any) -> Any:
    """Eight values from a flat offset into a contiguous float32 array. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _VECTOR), align=4)

    return _LANES(array, types.intp), generate


def _store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The reverse of `load`. A uint8 array takes values in [0, 256), rounded down."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = args[2]
        if array.dtype == types.uint8:
            values = builder.fptosi(values, _INTS)
            values = builder.trunc(values, ir.VectorType(ir.IntType(8), WIDTH))
        builder.store(values, _address(context, builder, signature, args, values.type), align=1)

    return types.void(array, types.intp, _LANES), generate


def _splat(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), args[0], _INT(0))
        return _shuffle(builder, first, [0] * WIDTH)

    return _LANES(types.float32), generate


def _absolute(_: Any, lanes: Any) -> Any:
    return _LANES(_LANES), lambda _, builder, __, args: _call(builder, "fabs", *args)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _reduction(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """Fold the lanes into one number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (folded,) = args
        for stride in (4, 2, 1):
            partners = [lane ^ stride for lane in range(WIDTH)]
            folded = emit(builder, folded, _shuffle(builder, folded, partners))
        return builder.extract_element(folded, _INT(0))

    def typed(_: Any, lanes: Any) -> Any:
        return types.float32(_LANES), generate

    return intrinsic(typed)


def _pairwise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda _, builder, __, args: emit(builder, *args)

    return intrinsic(typed)


def _define_operator(symbol: Any, instruction: str) -> None:
    # "contract" lets a product and a sum fuse into one instruction.
    apply = _pairwise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None)


load = intrinsic(_load)
store = intrinsic(_store)
splat = intrinsic(_splat)
absolute = intrinsic(_absolute)
minimum = _pairwise(_smaller)
maximum = _pairwise(_larger)
least = _reduction(_smaller)
total = _reduction(lambda builder, a, b: builder.fadd(a, b))
_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
