import pytest

from reelsift.spark import java
from reelsift.spark.session import configuration
from reelsift.spark.sizing import GB, Size


@pytest.mark.parametrize(
    ("memory", "cores", "heap", "tasks"), [(1, 4, 1, 1), (8, 2, 2, 2), (8, 16, 2, 4), (64, 8, 4, 8)]
)
def test_heap_and_tasks_follow_the_memory(memory, cores, heap, tasks):
    assert Size.of(memory * GB, cores) == (heap * GB, tasks)


def test_the_memory_is_what_java_may_use_not_what_the_host_has(monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:MaxRAM=2g -Xmx100m")

    assert java.memory(java.select()) == 2 * GB
    assert configuration("local[*]")["spark.master"] == "local[1]"
    assert configuration("local[3]")["spark.master"] == "local[3]"
