"""Ratings from Parquet, Postgres and S3, beside a plain copy and the reading of a local file."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.speed import meter, runs
from benchmarks.speed.meter import Cost, Failure, row
from tests import postgres, s3

TABLE = "CREATE TABLE ratings (user_id int, item_id int, rating real, timestamp bigint)"


def reading(size: str) -> Iterator[str]:
    if not (postgres.INITDB and s3.WEED):
        raise Failure("It needs Postgres and SeaweedFS, which .ci/run installs.")
    file = runs.source(size) / "ratings.csv"
    local = _load(file)
    yield row(f"Copying and reading a local CSV, {size}", local)
    pq.write_table(pyarrow.csv.read_csv(file), typed := runs.scratch() / "ratings.parquet")
    yield row(f"Copying and reading a local Parquet file, {size}", _load(typed))

    def beside(copy: Cost) -> Cost:
        return Cost(copy.seconds + local.seconds)

    with postgres.server() as url:
        psql = (Path(postgres.INITDB).resolve().with_name("psql"), url, "-c")
        meter.run(*psql, TABLE, "-c", rf"\copy ratings FROM '{file}' CSV HEADER", "-c", "VACUUM")
        copy = meter.run(*psql, rf"\copy ratings TO '{runs.scratch() / 'copy.csv'}' CSV HEADER")
        os.environ["PGPASSWORD"] = password = str(urlsplit(url).password)
        ours = _load(url.replace(f":{password}", ""))
        yield row(f"From Postgres, {size}", ours, "`COPY`, then the local CSV", beside(copy))

    with s3.server() as variables:
        os.environ.update(variables)
        bucket = s3.new_bucket(variables)
        bucket.upload_file(str(file), file.name)
        with meter.metered() as download, (runs.scratch() / file.name).open("wb") as target:
            shutil.copyfileobj(bucket.Object(file.name).get()["Body"], target, 1 << 20)
        ours = _load(f"s3://{bucket.name}/{file.name}")
        yield row(f"From S3, {size}", ours, "a download, then the local CSV", beside(download))


def _load(source: object) -> Cost:
    """The memory is the job's own, as the servers are our children too."""
    job = meter.job("load", source, runs.scratch())
    return replace(job.during("load"), memory=[(0, int(job.output.split()[-1]))])
