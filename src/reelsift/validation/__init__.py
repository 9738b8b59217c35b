"""Great Expectations on Spark: run a suite, find the rows that break it, build Data Docs."""

import logging

# They would log some 300 lines as the library is imported, and a warning about `uniqueness`.
for _module in ("_docs_decorators", "expectations.registry"):
    logging.getLogger(f"great_expectations.{_module}").disabled = True
