"""Eight floats, or eight integers, in one vector register, for use inside kernels.

numba vectorises long loops well, but keeps a short accumulator in memory. These few operations
say outright what should stay in a register. LLVM maps them to whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    """The numba type of eight numbers in one vector register."""


_LANES, _WHOLE_LANES = _LanesType("float lanes"), _LanesType("integer lanes")
_OF_NUMBER = {types.float32: _LANES, types.int32: _WHOLE_LANES}
_REGISTER = {_LANES: _VECTOR, _WHOLE_LANES: _INTS}


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    """Tells numba which LLVM vector stands for each type of lanes."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _REGISTER[numba_type])


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INTS, lanes))


def _load(_: Any, array: Any, offset: Any) -> Any:
    """Eight values from a flat offset into a contiguous array. Bounds are not checked."""
    lanes = _OF_NUMBER[array.dtype]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _REGISTER[lanes]), align=4)

    return lanes(array, types.intp), generate


def _store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The reverse of `load`. A uint8 array takes floats in [0, 256), rounded down."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = args[2]
        if array.dtype == types.uint8:
            values = builder.fptosi(values, _INTS)
            values = builder.trunc(values, ir.VectorType(ir.IntType(8), WIDTH))
        builder.store(values, _address(context, builder, signature, args, values.type), align=1)

    return types.void(array, types.intp, lanes), generate


def _splat(_: Any, number: Any) -> Any:
    """One number in every lane. Any but an int32 becomes a float."""
    number = types.int32 if number == types.int32 else types.float32
    lanes = _OF_NUMBER[number]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_REGISTER[lanes], None), args[0], _INT(0))
        return _shuffle(builder, first, [0] * WIDTH)

    return lanes(number), generate


def _absolute(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fabs = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(get_or_insert_function(builder.module, fabs, "llvm.fabs.v8f32"), args)

    return _LANES(_LANES), generate


def _total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (sums,) = args
        for stride in (4, 2, 1):
            partners = [lane ^ stride for lane in range(WIDTH)]
            sums = builder.fadd(sums, _shuffle(builder, sums, partners))
        return builder.extract_element(sums, _INT(0))

    return types.float32(_LANES), generate


def _add_products(_: Any, sums: Any, left: Any, right: Any) -> Any:
    """Each lane of `left` and `right` holds two int16. Add their dot product to that of `sums`.

    x86 does this in one instruction, for twice the work of a float multiplication.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves, widened = (ir.VectorType(ir.IntType(bits), 2 * WIDTH) for bits in (16, 32))
        products = builder.mul(
            *(builder.sext(builder.bitcast(a, halves), widened) for a in args[1:])
        )
        even, odd = (_shuffle(builder, products, [*range(at, 2 * WIDTH, 2)]) for at in (0, 1))
        return builder.add(args[0], builder.add(even, odd))

    return _WHOLE_LANES(_WHOLE_LANES, _WHOLE_LANES, _WHOLE_LANES), generate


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
minimum = _pairwise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _pairwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
total = intrinsic(_total)
add_products = intrinsic(_add_products)
_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
