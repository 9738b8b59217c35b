"""A Spark Connect server, so that no task waits for a JVM. Run it as a module."""

import argparse
import secrets
import sys
import threading
import uuid
from typing import Any

from reelsift.spark import MASTER_VARIABLE, THIS_MACHINE

OPTIONS = {
    "spark.connect.session.manager.defaultSessionTimeout": -1,
    # Left to Java's collector, a run's shuffled rows and messages would stay on disk for hours.
    "spark.sql.connect.shuffleDependency.fileCleanup.enabled": "true",
    "spark.cleaner.periodicGC.interval": "5min",
}


def environment(port: int) -> dict[str, str]:
    """What the server and its clients must share."""
    # Spark keeps Python workers and compiled queries by session, so tasks share their sessions.
    # Its client sends a token without TLS only to the very name `localhost`.
    return {
        MASTER_VARIABLE: f"sc://localhost:{port}/;session_id={uuid.uuid4()}",
        "SPARK_CONNECT_AUTHENTICATE_TOKEN": secrets.token_urlsafe(),
    }


def serve(host: str, port: int, master: str) -> None:
    """Serve until Spark stops, as when its master drops it, and then exit to be started again.

    Spark's own launcher would stay up, taking queries that it can no longer run.
    """
    from reelsift.spark import session

    address = {"spark.connect.grpc.binding.address": host, "spark.connect.grpc.binding.port": port}
    context: Any = session.driver(master, OPTIONS | address).sparkContext
    main = context._jvm.org.apache.spark.sql.connect.service.SparkConnectServer.main
    no_arguments = context._gateway.new_array(context._jvm.String, 0)
    server = threading.Thread(target=main, args=[no_arguments], daemon=True)
    server.start()
    while server.is_alive() and not context._jsc.sc().isStopped():
        server.join(timeout=2)
    sys.exit("Spark has stopped.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=15002)
    parser.add_argument("--master", default=THIS_MACHINE)
    serve(**vars(parser.parse_args()))
