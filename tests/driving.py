"""Ways to drive reelsift: its command, or its steps without Airflow on the tests' own Spark."""

import json
import random
import secrets
import subprocess
import sys
from contextlib import suppress
from functools import partial

from reelsift.errors import ReelsiftError
from reelsift.pipelines import MOVIES
from reelsift.runs import Run, now
from reelsift.steps import closing, lifecycle
from reelsift.workspace import Workspace


def command(workspace, *arguments):
    return [sys.executable, "-m", "reelsift", *map(str, arguments), "--workspace", str(workspace)]


def reelsift(workspace, *arguments, status=0, **options):
    done = subprocess.run(command(workspace, *arguments), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def as_json(workspace, *arguments, **options):
    return json.loads(reelsift(workspace, *arguments, "--json", **options).stdout)


def start(workspace, pipeline=MOVIES):
    run = Run.of(Workspace.at(workspace).create(), pipeline, secrets.token_hex())
    run.note(started=now())
    return run


def movie_steps(**settings):
    from reelsift.steps import fetching, gating
    from reelsift.steps.movies import data, models, publishing

    steps = [
        fetching.unzip,
        *(data.load, data.validate_schema, data.cast, data.validate_values, data.split),
        *(models.train_stars, models.train_taste, models.evaluate, gating.gate, models.recommend),
        *(publishing.validate_recommendations, publishing.publish),
    ]
    download = partial(fetching.download, own_settings=settings)
    return {"download": download} | {step.__name__: step for step in steps}


def run_movies(workspace, source, *, until=None, **settings):
    """Do the movie steps in order. With `until`, stop after that one and leave the run open."""
    run = start(workspace)
    with suppress(ReelsiftError, lifecycle.EndedEarly):
        for name, step in movie_steps(source=str(source), **settings).items():
            lifecycle.perform(run, name, step)
            if name == until:
                return run
    closing.finish(run)
    return run


def simulated_ratings(users=60, seed=0):
    """Lines of user, film, rating and time. Each user keeps to one of three groups of films."""
    draw = random.Random(seed)
    return [
        f"u{user},f{user % 3 * 30 + film},{draw.choice([3, 4, 4.5, 5])},{1_600_000_000 + time}"
        for user in range(users)
        for time, film in enumerate(draw.sample(range(30), 15))
    ]


def write_ratings(path, lines):
    path.write_text("\n".join(["user_id,item_id,rating,timestamp", *lines, ""]))
    return path
