"""From an unpacked source to checked messages, split for training."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from reelsift.errors import InvalidDataError
from reelsift.runs import Run
from reelsift.settings.pipelines import SpamSettings
from reelsift.sources import messages as reader
from reelsift.sources.tables import loading
from reelsift.spam import cast as casting
from reelsift.spam import corrections
from reelsift.spam import split as splitting
from reelsift.spam.describe import describe
from reelsift.steps import tables
from reelsift.steps.checks import Suite, Validated
from reelsift.steps.fetching import Unzipped, say_rows
from reelsift.steps.tables import Rows


@dataclass(frozen=True)
class Loaded(Rows):
    read: loading.Loaded
    corrections: Path | None = None


@dataclass(frozen=True)
class Split(Rows):
    split: dict[str, str]  # for the summary: the method, and the reason for it
    sizes: dict[str, int]

    def part(self, spark: SparkSession, name: str) -> DataFrame:
        return tables.read(spark, self.table).where(F.col("part") == name)


def load(run: Run, settings: SpamSettings, unzipped: Unzipped) -> Loaded:
    read = reader.load(unzipped.path, run.data, settings, say_rows())
    loaded = Loaded(run.data / "loaded.parquet", read, warnings=read.warnings)
    if not unzipped.catalogue:
        return loaded
    folder = run.data / "corrections"
    warnings = _load_corrections(unzipped.catalogue, folder, settings).warnings
    return replace(loaded, corrections=folder / "loaded.parquet", warnings=read.warnings + warnings)


def _load_corrections(path: Path, into: Path, settings: SpamSettings) -> loading.Loaded:
    """Their columns may be named as the source's are, or in the usual way."""
    settings = settings.model_copy(update={"table": None})
    try:
        return reader.load(path, into, settings)
    except InvalidDataError:
        usual = settings.model_copy(update={"text_column": None, "label_column": None})
        return reader.load(path, into, usual)


def validate_schema(run: Run, spark: SparkSession, loaded: Loaded) -> Rows:
    return Suite(run, "messages_schema", view=casting.masked).check(spark, loaded.table)


def cast(
    run: Run, spark: SparkSession, settings: SpamSettings, loaded: Loaded, checked: Rows
) -> Rows:
    def typed(table: Path) -> DataFrame:
        return casting.cast(tables.read(spark, table), settings.spam_labels, settings.ham_labels)

    messages = typed(checked.table)
    if loaded.corrections:
        messages = corrections.apply(messages, typed(loaded.corrections))
    return Rows(tables.write(messages, run.data / "cast.parquet"))


def validate_values(
    run: Run, spark: SparkSession, settings: SpamSettings, typed: Rows
) -> Validated:
    labels = {"spam_labels": settings.spam_labels, "ham_labels": settings.ham_labels}
    suite = Suite(run, "messages_values", labels, view=casting.without_text)
    validated = suite.quarantine(spark, typed.table, settings.max_bad_share)
    if validated.ending:
        return validated
    description = describe(_valid_messages(spark, validated))
    data = {"rows": sum(description.histogram.values()), **description.histogram}
    return replace(validated, data=data, description=asdict(description))


def split(run: Run, spark: SparkSession, settings: SpamSettings, validated: Validated) -> Split:
    parts = splitting.split(_valid_messages(spark, validated), settings.test_share, settings.seed)
    table = tables.write(parts, run.data / "split.parquet")
    chosen = {"method": "hash", "reason": "Copies of one message stay on one side."}
    return Split(table, chosen, splitting.sizes(tables.read(spark, table)))


def _valid_messages(spark: SparkSession, validated: Validated) -> DataFrame:
    return casting.labelled(tables.read(spark, validated.table))
