"""What the query routes take, with its limits, and the rows that they give."""

from typing import Annotated

from pydantic import BaseModel, Field

MOST_ROWS = 1000
MOST_BYTES = 4_000_000
MOST_TEXTS = 10_000
LONGEST_NAME = 500

Name = Annotated[str, Field(max_length=LONGEST_NAME)]
Count = Annotated[int, Field(ge=1, le=MOST_ROWS, description="How many rows.")]


class Rows(BaseModel):
    n: Count = 10


class Recommend(BaseModel):
    n: Count | None = Field(None, description="By default, the length of the stored lists.")
    recent: list[Name] = Field([], max_length=200, description="Just watched, the latest last.")
    genre: Name | None = Field(None, description="Only films of this genre.")
    where: list[Name] = Field([], max_length=20, description="Only films with NAME=VALUE.")
    exclude: list[Name] = Field([], max_length=1000, description="Films to leave out.")
    liked: list[Name] = Field([], max_length=200, description="For someone new: films they like.")


class Similar(Rows):
    to: Name | None = Field(None, description="Compare with this one film.")


class Search(Rows):
    q: Name = Field(description="Words of a title, of which the last may be unfinished.")


class Classify(BaseModel):
    texts: list[str] = Field(max_length=MOST_TEXTS)
    explain: bool = False
    threshold: float | None = Field(None, ge=0, le=1, description="By default, the release's own.")


class Film(BaseModel):
    item_id: str
    title: str


class Pick(Film):
    rank: int
    stars: float | None
    personal: bool
    because: str | None


class Rated(Film):
    rating: float | None


class Neighbour(Film):
    similarity: float


class Found(Film):
    year: int | None
    ratings: int


class Fragment(BaseModel):
    fragment: str
    weight: float


class Verdict(BaseModel):
    text: str
    label: str
    spam_probability: float
    corrected: bool = Field(False, description="Only with `explain`: a correction decided it.")
    fragments: list[Fragment] = Field([], description="Only with `explain`.")
