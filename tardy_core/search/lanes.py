"""Eight 32-bit values at a time, for short loops that the compiler would not vectorise well.

Nothing checks the positions: an array needs `LANES` spare values at its end.
"""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import models, register_model

from tardy_core.jit import intrinsic

LANES = 8
_VECTOR = ir.VectorType(ir.IntType(32), LANES)


class _Lanes(types.Type):
    """Numba's type for the vector."""


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _Lanes("lanes")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def load(typing_context: Any, array: Any, position: Any) -> Any:
    """The values from `position` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return _LANES(array, types.int64), generate


@intrinsic
def store(typing_context: Any, array: Any, position: Any, values: Any) -> Any:
    """Write the values from `position` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.int64, _LANES), generate


@intrinsic
def spread(typing_context: Any, value: Any) -> Any:
    """One value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _VECTOR(None))

    return _LANES(types.int32), generate


@intrinsic
def added(typing_context: Any, first: Any, second: Any) -> Any:
    """The sum in each lane."""
    return _LANES(_LANES, _LANES), lambda context, builder, signature, pair: builder.add(*pair)


@intrinsic
def larger(typing_context: Any, first: Any, second: Any) -> Any:
    """The larger value in each lane."""

    def generate(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *pair), *pair)

    return _LANES(_LANES, _LANES), generate
