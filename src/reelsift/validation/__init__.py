"""Great Expectations on Spark: run a suite, find the rows that break it, build Data Docs."""

import logging

# It would put some 300 lines in a task's log as the library is imported.
logging.getLogger("great_expectations._docs_decorators").disabled = True
