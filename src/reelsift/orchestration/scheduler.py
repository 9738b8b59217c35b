"""Airflow's scheduler with our steps already imported. Run as a module, with its options.

Each task is a fork of the scheduler, so it starts with Spark's client, Great Expectations and
Numba loaded, which would otherwise cost it seconds.
"""

import importlib
import pkgutil
import sys

from airflow.__main__ import main

from reelsift import steps

SPARK_CLIENT = ["pyspark.sql.connect.session", "pyspark.sql.connect.functions"]

if __name__ == "__main__":
    ours = [module.name for module in pkgutil.walk_packages(steps.__path__, f"{steps.__name__}.")]
    for name in (*SPARK_CLIENT, *ours):
        importlib.import_module(name)
    sys.argv.insert(1, "scheduler")
    main()
