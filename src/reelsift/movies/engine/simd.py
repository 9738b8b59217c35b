"""Teach Numba `add_pull`, `add_scaled` and `prefetch` of `kernels`, as a few instructions each.

Given loops, the compiler stores and reloads the sum for every rating. Given vectors of a known
length, it keeps the sum in registers, which makes implicit ALS nearly three times as fast.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from reelsift.movies.engine.kernels import add_pull, add_scaled, prefetch

FLOAT, INDEX, FAST = ir.FloatType(), ir.IntType(32), ("fast",)
BYTE, CACHE_LINE = ir.IntType(8), 64


@overload(add_pull, prefer_literal=True, inline="always")
def _compiled_pull(rank, total, vectors, at, direction, confidence, aim):  # type: ignore[no-untyped-def]
    def call(rank, total, vectors, at, direction, confidence, aim):  # type: ignore[no-untyped-def]
        along = _dot(rank, vectors, at * rank, direction)
        _add(rank, total, 0, vectors, at * rank, confidence * along - aim)

    return call


@overload(add_scaled, prefer_literal=True, inline="always")
def _compiled_scaled(length, totals, to, values, at, weight):  # type: ignore[no-untyped-def]
    def call(length, totals, to, values, at, weight):  # type: ignore[no-untyped-def]
        _add(length, totals, to, values, at, weight)

    return call


@overload(prefetch, prefer_literal=True, inline="always")
def _compiled_prefetch(length, values, at):  # type: ignore[no-untyped-def]
    return lambda length, values, at: _prefetch(length, values, at)


@intrinsic(prefer_literal=True)
def _prefetch(_: Any, length: Any, values: Any, at: Any) -> Any:
    def emit(context: Any, code: Any, signature: Any, given: Any) -> Any:
        start = _address(context, code, BYTE, values, given[1], given[2])
        kind = ir.FunctionType(ir.VoidType(), [start.type, INDEX, INDEX, INDEX])
        ask = cgutils.get_or_insert_function(code.module, kind, "llvm.prefetch.p0")
        to_read, to_keep, as_data = INDEX(0), INDEX(3), INDEX(1)
        for offset in range(0, 4 * length.literal_value, CACHE_LINE):
            code.call(ask, [code.gep(start, [INDEX(offset)]), to_read, to_keep, as_data])
        return context.get_dummy_value()

    return types.void(length, values, types.intp), emit


@intrinsic(prefer_literal=True)
def _dot(_: Any, length: Any, values: Any, at: Any, other: Any) -> Any:
    whole = ir.VectorType(FLOAT, length.literal_value)

    def emit(context: Any, code: Any, signature: Any, given: Any) -> Any:
        left = _address(context, code, whole, values, given[1], given[2])
        right = _address(context, code, whole, other, given[3], INDEX(0))
        products = code.fmul(code.load(left, align=4), code.load(right, align=4), flags=FAST)
        name = f"llvm.vector.reduce.fadd.v{whole.count}f32"
        kind = ir.FunctionType(FLOAT, [FLOAT, whole])
        add_up = cgutils.get_or_insert_function(code.module, kind, name)
        return code.call(add_up, [FLOAT(0), products], fastmath=FAST)

    return types.float32(length, values, types.intp, other), emit


@intrinsic(prefer_literal=True)
def _add(_: Any, length: Any, totals: Any, to: Any, values: Any, at: Any, weight: Any) -> Any:
    whole = ir.VectorType(FLOAT, length.literal_value)

    def emit(context: Any, code: Any, signature: Any, given: Any) -> Any:
        sum_at = _address(context, code, whole, totals, given[1], given[2])
        vector = code.load(_address(context, code, whole, values, given[3], given[4]), align=4)
        first = code.insert_element(whole(None), given[5], INDEX(0))
        zeros = ir.VectorType(INDEX, whole.count)([0] * whole.count)
        weighted = code.fmul(code.shuffle_vector(first, first, zeros), vector, flags=FAST)
        code.store(code.fadd(code.load(sum_at, align=4), weighted, flags=FAST), sum_at, align=4)
        return context.get_dummy_value()

    return types.void(length, totals, types.intp, values, types.intp, types.float32), emit


def _address(context: Any, code: Any, whole: Any, kind: Any, array: Any, at: Any) -> Any:
    start = context.make_array(kind)(context, code, array).data
    return code.bitcast(code.gep(start, [at]), whole.as_pointer())
