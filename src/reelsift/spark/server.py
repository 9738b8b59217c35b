"""A Spark Connect server, so that no task waits for a JVM. Run it as a module."""

import argparse
import os
import secrets
import uuid

from reelsift.spark import MASTER_VARIABLE, THIS_MACHINE

SERVER_CLASS = "org.apache.spark.sql.connect.service.SparkConnectServer"


def environment(port: int) -> dict[str, str]:
    """What the server and its clients must share."""
    # Spark keeps Python workers and compiled queries by session, so all tasks join the same one.
    # Its client sends a token without TLS only to the very name `localhost`.
    return {
        MASTER_VARIABLE: f"sc://localhost:{port}/;session_id={uuid.uuid4()}",
        "SPARK_CONNECT_AUTHENTICATE_TOKEN": secrets.token_urlsafe(),
    }


def _become_server(host: str, port: int, master: str) -> None:
    from pyspark.find_spark_home import _find_spark_home

    from reelsift.spark import session

    options = session.configuration(master) | {
        "spark.connect.grpc.binding.address": host,
        "spark.connect.grpc.binding.port": port,
        "spark.connect.session.manager.defaultSessionTimeout": -1,
    }
    home = _find_spark_home()
    submit = f"{home}/bin/spark-submit"
    flags = [flag for name, value in options.items() for flag in ("--conf", f"{name}={value}")]
    os.environ.update(session.environment(master), SPARK_HOME=home)
    os.execv(submit, [submit, *flags, "--class", SERVER_CLASS, "spark-internal"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=15002)
    parser.add_argument("--master", default=THIS_MACHINE)
    _become_server(**vars(parser.parse_args()))
