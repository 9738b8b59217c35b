"""How much of a machine a local Spark takes."""

from typing import NamedTuple, Self

GB = 1 << 30
LEAST_HEAP, MOST_HEAP = 1 * GB, 4 * GB
# Each running task has a Python worker beside it, with its own libraries and arrays.
MEMORY_FOR_A_TASK = 2 * GB


class Size(NamedTuple):
    heap: int
    tasks: int  # at once

    @classmethod
    def of(cls, memory: int, cores: int) -> Self:
        heap = min(max(memory // 4, LEAST_HEAP), MOST_HEAP)
        return cls(heap, min(max(round(memory / MEMORY_FOR_A_TASK), 1), cores))
