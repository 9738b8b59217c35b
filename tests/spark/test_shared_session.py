import atexit
import inspect
from types import SimpleNamespace
from unittest.mock import patch

from pyspark.sql.connect.client import SparkConnectClient

from reelsift.spark import shared_session
from tests.deployment.harness import free_port


def test_the_exit_hook_that_we_remove_is_the_only_one_that_pyspark_sets():
    """If this fails, see whether an exiting client still deletes the session's models."""
    with patch.object(atexit, "register") as register:
        client = SparkConnectClient(f"sc://localhost:{free_port()}")  # never used, so never dialled
    with patch.object(atexit, "unregister") as unregister:
        shared_session.keep_models_at_exit(SimpleNamespace(client=client))

    hooks = [call for call in register.call_args_list if inspect.ismethod(call.args[0])]
    assert [call for call in hooks if call.args[0].__self__ is client] == unregister.call_args_list
