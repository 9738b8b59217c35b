"""Turn ratings or watch events into a published top 10 for every user.

Set **source** to `sample`, a MovieLens edition such as `ml-100k`, a URL, a zip, a folder or a file.

- Rows that fail a check stop the run before training. The **Report** tab names the line.
- If personal lists do not beat the best chart at `gate`, the chart is published, with a warning.
- A feed that broke, or a model worse than the live one, stops at `publish`. Promoting accepts it.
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
    validated = movies.validate_values(loaded, movies.cast(movies.validate_schema(loaded)))
    split = movies.split(loaded, validated)

    stars = movies.train_stars(loaded, split)
    ranked = movies.train_ranker(split, movies.train_taste(split))
    verdict = movies.gate(movies.evaluate(split, stars, ranked))

    refitted = movies.refit(split, stars, ranked, verdict)
    drafted = movies.recommend(split, ranked, verdict, refitted)
    lists = movies.validate_recommendations(validated, drafted)
    shared.report_after(movies.publish(downloaded, validated, split, verdict, lists))


movie_recommendations()
