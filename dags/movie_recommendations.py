"""Turn a ratings file into a published top 10 for every user.

Set **source** to `sample`, a MovieLens edition such as `ml-100k`, a URL, a zip, a folder or a file.

- Ratings that fail a check stop the run before training. The **Report** tab names the line.
- A model that ranks worse than a most-popular list stops at `gate`.
- A feed that shrank or changed sharply stops at `publish`; `reelsift promote` accepts it.
- If nothing has changed since the live release, the run ends green with its tasks skipped.
- **Clear** on the run, or on any task, reads the source again, unless the run has published.

A run that stops leaves the live release as it was. Going live emits the asset `reelsift_movies`.
"""

from airflow.sdk import dag

from reelsift.pipelines import MOVIES
from tasks import declarations, movies, shared


@dag(doc_md=__doc__, **declarations.options(MOVIES))
def movie_recommendations() -> None:
    downloaded = shared.download()
    loaded = movies.load(downloaded, shared.unzip(downloaded))
    validated = movies.validate_values(movies.cast(movies.validate_schema(loaded)))
    split = movies.split(loaded, validated)

    stars, taste = movies.train_stars(loaded, split), movies.train_taste(split)
    ranker = movies.train_ranker(split, stars, taste)
    evaluated = movies.evaluate(split, ranker)

    refitted = movies.refit(split, ranker, shared.gate(evaluated))
    lists = movies.validate_recommendations(validated, movies.recommend(loaded, split, refitted))
    shared.report_after(movies.publish(downloaded, validated, split, evaluated, lists))


movie_recommendations()
