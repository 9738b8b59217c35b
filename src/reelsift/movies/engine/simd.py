"""Teach Numba `kernels.add_pull` as a few whole-vector instructions.

Given loops, the compiler stores and reloads the sum for every rating. Given vectors of a known
length, it keeps the sum in registers, which makes implicit ALS nearly three times as fast.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from reelsift.movies.engine.kernels import add_pull

FLOAT, INDEX, FAST = ir.FloatType(), ir.IntType(32), ("fast",)


@overload(add_pull, prefer_literal=True, inline="always")
def _compiled(rank, total, vectors, at, direction, confidence, aim):  # type: ignore[no-untyped-def]
    def call(rank, total, vectors, at, direction, confidence, aim):  # type: ignore[no-untyped-def]
        _instructions(rank, total, vectors, at, direction, confidence, aim)

    return call


@intrinsic(prefer_literal=True)
def _instructions(
    _: Any, rank: Any, total: Any, vectors: Any, at: Any, direction: Any, confidence: Any, aim: Any
) -> Any:
    length = rank.literal_value
    whole = ir.VectorType(FLOAT, length)

    def emit(context: Any, code: Any, signature: Any, values: Any) -> Any:
        def address(argument: int, row: Any = None) -> Any:
            array = context.make_array(signature.args[argument])(context, code, values[argument])
            start = array.data if row is None else code.gep(array.data, [code.mul(row, values[0])])
            return code.bitcast(start, whole.as_pointer())

        vector = code.load(address(2, row=values[3]), align=4)
        products = code.fmul(vector, code.load(address(4), align=4), flags=FAST)
        add_up = cgutils.get_or_insert_function(
            code.module,
            ir.FunctionType(FLOAT, [FLOAT, whole]),
            f"llvm.vector.reduce.fadd.v{length}f32",
        )
        along = code.call(add_up, [FLOAT(0), products], fastmath=FAST)
        scale = code.fsub(code.fmul(along, values[5], flags=FAST), values[6], flags=FAST)
        first = code.insert_element(whole(None), scale, INDEX(0))
        spread = code.shuffle_vector(first, first, ir.VectorType(INDEX, length)([0] * length))
        pull = code.fmul(spread, vector, flags=FAST)
        code.store(code.fadd(code.load(address(1), align=4), pull, flags=FAST), address(1), align=4)
        return context.get_dummy_value()

    scalar = types.float32
    return types.void(types.intp, total, vectors, types.intp, direction, scalar, scalar), emit
