"""Sixteen float32 values as one Numba value, which LLVM maps onto the CPU's vector registers.

Numba unrolls a loop of sixteen into scalar code, so the kernels ask for vectors by name. `Lanes`
supports ``+ - * /``, with scalars too. These functions work only inside compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, overload, register_model

intrinsic: Any = _intrinsic  # its type hints count the typing context as an argument

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = Lanes()
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _lanes:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [index])


def _is_packed(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The `index`-th run of sixteen in a contiguous float32 array."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return (_lanes(array, types.intp), emit) if _is_packed(array) else None


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return (types.void(array, types.intp, _lanes), emit) if _is_packed(array) else None


def _lanewise(instruction: Callable[..., Any], result: Any = _lanes) -> Any:
    """An intrinsic of two operands, each Lanes or a scalar that is repeated."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = zip(signature.args, values, strict=True)
            return instruction(builder, *(_as_vector(context, builder, *o) for o in operands))

        return result(left, right), emit

    return operation


def _any_above(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", left, right), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


maximum = _lanewise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
minimum = _lanewise(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
#: The second operand in the lanes where the first is positive, and zero in the others.
where_positive = _lanewise(
    lambda b, x, y: b.select(b.fcmp_ordered(">", x, _VECTOR(None)), y, _VECTOR(None))
)
#: Whether the first operand is the greater in any lane.
any_above = _lanewise(_any_above, types.boolean)


@intrinsic
def zeros(_: Any) -> Any:
    return _lanes(), lambda *_: _VECTOR(None)


def _define(symbol: Any, name: str) -> None:
    operation = _lanewise(lambda b, x, y: getattr(b, name)(x, y, flags=["contract"]))

    @overload(symbol)
    def _(left, right):  # type: ignore[no-untyped-def]  # Numba wants both signatures alike
        return (lambda left, right: operation(left, right)) if _lanes in (left, right) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
