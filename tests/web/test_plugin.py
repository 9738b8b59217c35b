import subprocess
import sys

from tests.deployment.harness import environment

LOAD = """
import sys
from airflow import plugins_manager
assert [app["url_prefix"] for app in plugins_manager.get_fastapi_plugins()[0]] == ["/reelsift"]
print(*sys.modules)
"""


def test_airflow_finds_the_plugin_and_loads_nothing_heavy_for_it(tmp_path):
    variables = environment(AIRFLOW_HOME=str(tmp_path), AIRFLOW__CORE__LOAD_EXAMPLES="false")

    loaded = subprocess.check_output([sys.executable, "-c", LOAD], env=variables, text=True).split()

    assert "reelsift.web.plugin" in loaded
    assert {"reelsift.web.app", "numba", "pyspark"}.isdisjoint(loaded)
