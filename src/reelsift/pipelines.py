"""The two pipelines, as data, so that shared code never branches on a name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pipeline:
    name: str
    dag_id: str
    title: str
    sample_notice: str
    suites: tuple[str, ...]
    headline: tuple[str, ...]  # the metrics to show first, most important leading
    task_modules: tuple[str, ...] = ()  # slow to import, and needed by its Spark tasks


MOVIES = Pipeline(
    name="movies",
    dag_id="movie_recommendations",
    title="Movie recommendations",
    sample_notice="Made from the sample: the films are real, the ratings are simulated.",
    suites=(
        "ratings_schema",
        "ratings_values",
        "events_schema",
        "events_values",
        "recommendations",
        "movies_changes",
    ),
    headline=("ndcg", "rmse"),
    task_modules=("pandas", "scipy.sparse", "reelsift.movies.training.first_stage"),
)
SPAM = Pipeline(
    name="spam",
    dag_id="spam_filter",
    title="Spam filter",
    sample_notice="Made from the sample: its messages are model-written and model-labelled.",
    suites=("messages_schema", "messages_values", "spam_changes"),
    headline=("f1", "mcc", "ham_blocked"),
)
PIPELINES = {pipeline.name: pipeline for pipeline in (MOVIES, SPAM)}
