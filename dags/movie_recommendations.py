"""Turn a ratings file into a published top 10 for every user.

Set **source** to `sample`, a MovieLens edition such as `ml-100k`, a URL, a zip, a folder or a file.

- Ratings that fail a check stop the run before training. The **Report** tab names the line.
- A model that ranks worse than a most-popular list stops at `gate`.
- A feed that shrank or changed sharply stops at `publish`; `reelsift promote` accepts it.
- If nothing has changed since the live release, the run ends green with its tasks skipped.

A run that stops leaves the live release as it was. Going live emits the asset `reelsift_movies`.
"""

from airflow.sdk import chain, dag

from reelsift.pipelines import MOVIES
from tasks import declarations, movies, shared


@dag(doc_md=__doc__, **declarations.options(MOVIES))
def movie_recommendations() -> None:
    chain(
        shared.download(),
        shared.unzip(),
        movies.load(),
        movies.validate_schema(),
        movies.cast(),
        movies.validate_values(),
        movies.split(),
        training := [movies.train_stars(), movies.train_taste()],
        movies.evaluate(),
        shared.gate(),
        movies.recommend(),
        movies.validate_recommendations(),
        movies.publish(),
        report := shared.report().as_teardown(),
    )
    # If one model fails, the other must end before the report sheds its data.
    training >> report


movie_recommendations()
