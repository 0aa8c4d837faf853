"""Eight floats that kernels treat as one number.

A likelihood's recursions cannot be vectorised over time, but they can over parameter values. With the current point in
lane 0 and a nudged copy in each other lane, one pass gives the residuals and seven columns of their Jacobian. LLVM
maps the lanes to whatever vector registers the processor has. Without the compiler they are a plain numpy array.

This leans on numba's internals, for fits that are two to three times as quick; docs/speed.md has the measurement.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from epivane.core.arrays import Floats
from epivane.kernels.jit import helper

WIDTH = 8
Lanes = Floats
LaneArray = Floats  # flat; row i is the lanes at [i * WIDTH, (i + 1) * WIDTH)


def load(rows: LaneArray, row: int) -> Lanes:
    return rows[row * WIDTH : (row + 1) * WIDTH].copy()


def store(rows: LaneArray, row: int, lanes: Lanes) -> None:
    rows[row * WIDTH : (row + 1) * WIDTH] = lanes


def splat(number: float) -> Lanes:
    return np.full(WIDTH, number)


def sqrt(lanes: Lanes) -> Lanes:
    return np.sqrt(lanes)


def lane(lanes: Lanes, index: int) -> float:
    return float(lanes[index])


def total(lanes: Lanes) -> float:
    return float(lanes.sum())


@helper
def allocate_lanes(count: int) -> LaneArray:
    """Zeros, aligned so that no row straddles two cache lines."""
    spare = np.empty((count + 1) * WIDTH)
    for i in range(len(spare)):
        spare[i] = 0.0
    skip = -np.int64(spare.ctypes.data // np.uint64(spare.itemsize)) % WIDTH
    return spare[skip : skip + count * WIDTH]


# The rest tells numba how to compile the functions above, and arithmetic on lanes.

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [args[1]])


def _broadcast(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)([0] * WIDTH))


type_callable(load)(lambda _: lambda rows, row: _LANES)
type_callable(store)(lambda _: lambda rows, row, lanes: types.none)
type_callable(splat)(lambda _: lambda number: _LANES)
type_callable(sqrt)(lambda _: lambda lanes: _LANES)
type_callable(lane)(lambda _: lambda lanes, index: types.float64)
type_callable(total)(lambda _: lambda lanes: types.float64)


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, signature, args), align=8)


def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], _address(context, builder, signature, args), align=8)
    return context.get_dummy_value()


def _sqrt(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f64"), args)


def _total(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return reduce(builder.fadd, [builder.extract_element(args[0], _INDEX(index)) for index in range(WIDTH)])


lower_builtin(load, types.Array, types.Integer)(_load)
lower_builtin(store, types.Array, types.Integer, _LANES)(_store)
lower_builtin(splat, types.float64)(lambda context, builder, signature, args: _broadcast(builder, args[0]))
lower_builtin(sqrt, _LANES)(_sqrt)
lower_builtin(lane, _LANES, types.Integer)(lambda context, builder, signature, args: builder.extract_element(*args))
lower_builtin(total, _LANES)(_total)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    pairs = [(_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*(_broadcast(builder, arg) for arg in args), flags=["contract"])

    type_callable(operation)(lambda _: lambda left, right: _LANES if (left, right) in pairs else None)
    for pair in pairs:
        lower_builtin(operation, *pair)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
