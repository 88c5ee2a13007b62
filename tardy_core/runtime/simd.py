"""SIMD vectors of 256 bits, for loops that the compiler would not vectorise well.

A vector holds numbers of its array's type, and `+`, `-`, `*`, `max` and `min` work lane by lane.
Positions count through an array as if it were flat. Nothing checks them: an array needs a
vector's worth of spare values at its end.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from tardy_core.runtime.jit import intrinsic

BYTES = 32
LANES = BYTES // 4
"""The 32-bit values in a vector."""

Vector = Any
_INDEX = ir.IntType(32)


class _Vector(types.Type):
    """Numba's type for a vector."""

    def __init__(self, element: Any) -> None:
        self.element, self.count = element, 8 * BYTES // element.bitwidth
        self.real = element == types.float32
        number = ir.FloatType() if self.real else ir.IntType(element.bitwidth)
        self.vector = ir.VectorType(number, self.count)
        super().__init__(f"vector({element})")

    def less(self, builder: Any, first: Any, second: Any) -> Any:
        """Emit the comparison that suits the elements."""
        if self.real:
            return builder.fcmp_ordered("<", first, second)
        compare = builder.icmp_signed if self.element.signed else builder.icmp_unsigned
        return compare("<", first, second)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, kind.vector)


def _address(context: Any, builder: Any, array: Any, arguments: Any) -> Any:
    data = context.make_array(array)(context, builder, arguments[0]).data
    pointer = _Vector(array.dtype).vector.as_pointer()
    return builder.bitcast(builder.gep(data, [arguments[1]]), pointer)


@intrinsic
def load(typing_context: Any, array: Any, position: Any) -> Any:
    """The values from `position` on."""
    lanes = _Vector(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments), align=1, typ=lanes.vector)

    return lanes(array, types.int64), generate


@intrinsic
def store(typing_context: Any, array: Any, position: Any, values: Any) -> Any:
    """Write the values from `position` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, arguments), align=1)

    return types.void(array, types.int64, _Vector(array.dtype)), generate


@intrinsic
def broadcast(typing_context: Any, array: Any, value: Any) -> Any:
    """The value in every lane of a vector that suits the array."""
    lanes = _Vector(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(lanes.vector(None), arguments[1], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, lanes.count)(None))

    return lanes(array, array.dtype), generate


@intrinsic
def gather(typing_context: Any, array: Any, position: Any, offsets: Any) -> Any:
    """In each lane, the value that lies that lane's offset past `position`."""
    lanes = _Vector(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        first, values = builder.gep(data, [arguments[1]]), lanes.vector(None)
        for index in map(_INDEX, range(lanes.count)):
            address = builder.gep(first, [builder.extract_element(arguments[2], index)])
            values = builder.insert_element(values, builder.load(address), index)
        return values

    return lanes(array, types.int64, offsets), generate


@intrinsic
def lanes_of(typing_context: Any, array: Any) -> Any:
    """How many of the array's values fill a vector."""
    count = ir.IntType(64)(_Vector(array.dtype).count)
    return types.int64(array), lambda context, builder, signature, arguments: count


@intrinsic
def lane(typing_context: Any, values: Any, index: Any) -> Any:
    """One of a vector's values."""
    typed = values.element(values, types.int64)
    return typed, lambda context, builder, signature, pair: builder.extract_element(*pair)


@intrinsic
def below(typing_context: Any, first: Any, second: Any) -> Any:
    """An integer with a bit set for each lane in which `first` is the smaller."""

    def generate(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        bits = builder.bitcast(first.less(builder, *pair), ir.IntType(first.count))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(first, first), generate


@intrinsic
def where(typing_context: Any, bits: Any, first: Any, second: Any) -> Any:
    """`first` in the lanes whose bit is set, and `second` in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.trunc(arguments[0], ir.IntType(first.count))
        mask = builder.bitcast(flags, ir.VectorType(ir.IntType(1), first.count))
        return builder.select(mask, *arguments[1:])

    return first(types.int64, first, first), generate


@intrinsic
def bit_count(typing_context: Any, bits: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda context, builder, signature, one: builder.ctpop(*one)


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set; there must be one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@intrinsic
def truncated(typing_context: Any, values: Any) -> Any:
    """Real numbers without their fractions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = builder.fptosi(arguments[0], _Vector(types.int32).vector)
        return builder.sitofp(whole, values.vector)

    return values(values), generate


@intrinsic
def power_of_two(typing_context: Any, exponents: Any) -> Any:
    """Two to the power of each whole real number, from -126 to 127."""
    integers = _Vector(types.int32).vector

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        biased = builder.add(builder.fptosi(arguments[0], integers), integers(127))
        return builder.bitcast(builder.shl(biased, integers(23)), exponents.vector)

    return exponents(exponents), generate


def _define(function: Any, emit: Callable[[_Vector, Any, Any, Any], Any]) -> None:
    """Let `function` take two vectors of one type."""

    @type_callable(function)
    def _(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, _Vector) and a == b else None

    @lower_builtin(function, _Vector, _Vector)  # type: ignore[untyped-decorator]
    def _(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        return emit(signature.return_type, builder, *pair)


def _arithmetic(name: str) -> Callable[[_Vector, Any, Any, Any], Any]:
    """LLVM's instruction of this name; with real numbers, a product and a sum may be fused."""
    return lambda lanes, builder, a, b: (
        getattr(builder, f"f{name}")(a, b, flags=["contract"])
        if lanes.real
        else getattr(builder, name)(a, b)
    )


for _name in ("add", "sub", "mul"):
    _define(getattr(operator, _name), _arithmetic(_name))
    _define(getattr(operator, f"i{_name}"), _arithmetic(_name))
_define(max, lambda lanes, builder, a, b: builder.select(lanes.less(builder, b, a), a, b))
_define(min, lambda lanes, builder, a, b: builder.select(lanes.less(builder, a, b), a, b))
