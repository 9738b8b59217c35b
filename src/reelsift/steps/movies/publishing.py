"""Check the finished lists, and publish them."""

from pyspark.sql import functions as F

from reelsift import repeats
from reelsift.movies.data.cast import PAIR
from reelsift.movies.data.describe import histogram
from reelsift.movies.evaluation import arrivals
from reelsift.movies.serving.model import Model
from reelsift.releases.release import Release
from reelsift.runs import Run
from reelsift.settings.pipelines import MovieSettings
from reelsift.steps import checks, publishing, tables
from reelsift.steps.movies import data, models


def validate_recommendations(run: Run) -> None:
    picks = tables.read_path(run.draft / "recommendations.parquet")
    # From the ratings themselves, not from the history that the ranking masked by.
    rated = data.valid_ratings(run).select(
        "user_id", "item_id", F.col("rating").alias("own_rating")
    )
    if repeats.surely_none(rated.select(PAIR).union(picks.select(PAIR))):
        rated = rated.limit(0)  # no pair is on both sides, so the join below would find none
    clashes = rated.join(picks.hint("shuffle_hash"), on=PAIR, how="left_semi")
    checks.check(
        run,
        "recommendations",
        picks.join(F.broadcast(tables.write(run, "clashes", clashes)), on=PAIR, how="left"),
        parameters=run.settings(MovieSettings).model_dump(),
        show=["user_id", "rank", "item_id", "stars"],
    )


def publish(run: Run) -> None:
    settings = run.settings(MovieSettings)

    def new_ratings(live: Release) -> dict[str, int]:
        new = tables.write(run, "new", arrivals.unknown_to(live.folder, data.valid_ratings(run)))
        if fared := arrivals.score_lists(live.folder, new, liked_from=settings.lowest_like):
            run.note(since_live={"release": live.id, **fared})
        return histogram(new, min_rating=settings.min_rating, max_rating=settings.max_rating)

    def verify(run: Run) -> None:
        models.verify(run)
        found = Model.open(run.draft).items.find(settings.exclude)
        if strays := [id for id, film in zip(settings.exclude, found, strict=True) if film < 0]:
            run.note(remarks=[f"In `exclude`, these are no film's id: {', '.join(strays)}."])

    publishing.publish(run, new_ratings, verify)
