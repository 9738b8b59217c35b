"""One typed model per pipeline. It feeds the trigger form, `--set`, reelsift.toml and the docs."""

import difflib
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from reelsift.errors import UsageError

ADDRESSES = ("source", "catalogue", "corrections")  # the settings that say where data is
DAYS_IN = {"": 1, "d": 1, "h": 1 / 24, "m": 1 / 1440, "w": 7}


def _listed(value: Any) -> Any:
    parts = value if isinstance(value, list | tuple) else re.split("[,\n]", str(value))
    return [name for part in parts if (name := str(part).strip())]


def _days(value: Any) -> Any:
    span = re.fullmatch(r"([\d.]+) *(|d|days?|h|hours?|m|minutes?|w|weeks?)", str(value).lower())
    return float(span[1]) * DAYS_IN[span[2][:1]] if span else value


def _weights(value: Any) -> Any:
    if isinstance(value, Mapping):
        value = [f"{kind}={weight}" for kind, weight in value.items()]
    pairs = [part.rpartition("=") for part in _listed(value)]
    if not all(kind and "," not in kind for kind, _, _ in pairs):
        raise ValueError("write each kind of event with its weight, as in view=1,buy=5")
    return {kind.strip(): weight.strip() for kind, _, weight in pairs}


def _as_typed(weights: dict[str, float]) -> str:
    return ",".join(f"{kind}={weight}".removesuffix(".0") for kind, weight in weights.items())


# Written out as it is typed, so that the trigger form shows one line of text.
Weights = Annotated[
    dict[str, Annotated[float, Field(ge=0)]],
    BeforeValidator(_weights),
    PlainSerializer(_as_typed, when_used="json"),
    WithJsonSchema({"type": "string"}),
]
Names = Annotated[list[str], BeforeValidator(_listed)]
Days = Annotated[float, Field(gt=0), BeforeValidator(_days)]


def _column(what: str) -> Any:
    return Field(None, description=f"The column of {what}, if it has an unusual name.")


class Settings(BaseModel):
    """What both pipelines share."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    source: str = Field(
        "sample",
        min_length=1,
        description="`sample`, an edition's name, a file, folder or zip, an http(s) or `s3://` "
        "address, or a `postgresql://` or `sqlite:///` database.",
    )
    table: str | None = Field(
        None,
        description="The database's table or view, or the workbook's sheet, if it has several.",
    )
    sha256: str | None = Field(
        None,
        pattern="^[0-9a-fA-F]{64}$",
        description="The checksum the source must have. Named editions bring their own.",
    )
    encoding: str | None = Field(
        None, description="The text encoding, if not UTF-8, UTF-16 or Windows-1252."
    )
    max_bad_share: float = Field(
        0,
        ge=0,
        le=1,
        description="Share of unusable rows that may be set aside, and listed, "
        "rather than stop the run.",
    )
    max_data_age: Days | None = Field(
        None,
        description="Fail when the newest row is older than this many days. "
        "For rows without times: when the source has not changed for that long.",
    )
    test_share: float = Field(
        0.2, gt=0, le=0.5, description="Share of the rows held back to judge the model."
    )
    seed: int = Field(0, ge=0, lt=2**31, description="Seeds the split and the training.")
    publish: bool = Field(True, description="Make the release live. If off, it is held.")
    force: bool = Field(
        False,
        description="Train even if nothing has changed since the live release, with no head start.",
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Build settings from what a person typed, or say in one sentence what is wrong."""
        for name in values.keys() - cls.model_fields.keys():
            close = difflib.get_close_matches(name, cls.model_fields, n=1)
            known = ", ".join(cls.model_fields)
            remedy = f"Did you mean {close[0]}?" if close else f"Choose from {known}."
            raise UsageError(f"There is no setting {name!r}. {remedy}")
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            subject = f"The setting {first['loc'][0]} is" if first["loc"] else "The settings are"
            reason = first["msg"].removeprefix("Value error, ")
            raise UsageError(f"{subject} not valid: {reason}.") from None

    @field_validator(*ADDRESSES, check_fields=False)
    @classmethod
    def _holds_no_secret(cls, source: str | None) -> str | None:
        scheme, _, rest = (source or "").partition("://")
        if scheme.lower().startswith(("postgres", "mysql", "mariadb")):
            is_secret = re.search(r"^[^/]*:.*@|password=", rest, re.IGNORECASE)
            place = "password in PGPASSWORD or ~/.pgpass"
        elif scheme.lower().startswith("s3"):
            is_secret = re.search(r"^[^/]*[:@]", rest)
            place = "keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        else:
            is_secret, place = re.search(r"^[^/?#]*@", rest), "URL's login in ~/.netrc"
        if is_secret:
            raise ValueError(f"Airflow shows run settings unmasked, so put the {place} instead")
        return source


class MovieSettings(Settings):
    feedback: Literal["ratings", "events"] | None = Field(
        None,
        description="Learn from `ratings`, or from plain `events`, which ignores any ratings. "
        "By default `events` if there is no rating column.",
    )
    event_weights: Weights = Field(
        {}, description="What each kind of event is worth, as in `view=1,buy=5`."
    )
    catalogue: str | None = Field(
        None,
        description="Where titles and attributes are, if apart from the events: any source, "
        "or tables of the same database, as in `films` or `films,links`.",
    )
    catalogue_table: str | None = Field(
        None, description="The tables or the sheet, if `catalogue` is a database or a workbook."
    )
    catalogue_key: str | None = Field(
        None, description="The catalogue's column of film ids, if its values do not tell."
    )
    item_features: Names = Field(
        [], description="Catalogue columns, such as director or tags, to learn from and filter on."
    )
    min_rating: float = Field(
        0.5, description="The lowest valid rating. MovieLens editions bring their own."
    )
    max_rating: float = Field(
        5, description="The highest valid rating. MovieLens editions bring their own."
    )
    liked_from: float | None = Field(
        None,
        description="The lowest rating that counts as a like. "
        "By default three quarters up the range.",
    )
    split: Literal["auto", "time", "latest", "next", "random"] = Field(
        "auto",
        description="Test on what came after points in `time`, on each user's `latest` rows, on "
        "their `next` one, or at `random`. `auto` is `time` if enough users come back, else "
        "`latest`. Rows without times are split at random.",
    )
    window: Days | None = Field(
        None, description="Train on only this many days, counted back from the newest row."
    )
    top_n: int = Field(10, ge=1, le=100, description="Length of each user's list.")
    exclude: Names = Field([], description="Ids of withdrawn films, kept out of every list.")
    solver: Literal["reelsift", "mllib"] = Field(
        "reelsift", description="`mllib` trains both models with Spark's own ALS."
    )
    stars_rank: int | None = Field(
        None, ge=1, le=64, description="Factors in the stars model. By default, to suit the data."
    )
    stars_iterations: int | None = Field(
        None, ge=1, le=200, description="Sweeps of the stars model. By default, to suit the data."
    )
    stars_regularisation: float = Field(
        0.1, gt=0, description="For `mllib` only: our stars model learns its own."
    )
    taste_rank: int = Field(64, ge=1, le=256, description="Factors in the taste model.")
    taste_iterations: int | None = Field(
        None, ge=1, le=200, description="Sweeps of the taste model. By default, to suit the data."
    )
    taste_regularisation: float | None = Field(
        None, gt=0, description="Ridge of the taste model. By default, to suit the data."
    )
    user_column: str | None = _column("user ids")
    item_column: str | None = _column("film ids")
    rating_column: str | None = _column("ratings")
    time_column: str | None = _column("times")
    event_column: str | None = _column("kinds of event")
    weight_column: str | None = _column("strengths, such as plays or minutes")
    date_order: Literal["day_first", "month_first", "year_first"] | None = Field(
        None, description="How to read 01/02/2024, where the file's own dates do not tell."
    )

    @property
    def lowest_like(self) -> float:
        if self.liked_from is not None:
            return self.liked_from
        return self.min_rating + 0.75 * (self.max_rating - self.min_rating)

    @model_validator(mode="after")
    def _range_makes_sense(self) -> Self:
        if self.min_rating >= self.max_rating:
            raise ValueError("min_rating must be below max_rating")
        if self.lowest_like > self.max_rating:
            raise ValueError("liked_from must not be above max_rating")
        return self


class SpamSettings(Settings):
    corrections: str | None = Field(
        None,
        description="A second labelled source, or a table of the same database, whose labels win.",
    )
    max_ham_blocked: float | None = Field(
        None,
        ge=0,
        lt=1,
        description="Raise the threshold until at most this share of ham is blocked.",
    )
    text_column: str | None = _column("message texts")
    label_column: str | None = _column("labels")
    spam_labels: Names = Field(
        ["spam", "1", "true", "yes"], min_length=1, description="Labels that mean spam, any case."
    )
    ham_labels: Names = Field(
        ["ham", "0", "false", "no"], min_length=1, description="Labels that mean ham, any case."
    )

    @model_validator(mode="after")
    def _labels_differ(self) -> Self:
        if set(map(str.lower, self.spam_labels)) & set(map(str.lower, self.ham_labels)):
            raise ValueError("spam_labels and ham_labels must have no label in common")
        return self


MODELS: dict[str, type[Settings]] = {"movies": MovieSettings, "spam": SpamSettings}
