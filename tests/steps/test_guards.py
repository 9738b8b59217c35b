"""A broken feed never replaces a good release. Each case is a whole run over the same live one."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from reelsift import api, bundle
from reelsift.files import read_json, write_json
from reelsift.movies.engine import arrays
from reelsift.movies.models.explicit_als import ExplicitALS
from reelsift.movies.ranking.ranker import Ranker
from reelsift.releases.store import Store
from tests.movies.making import GENRES, RATINGS, fans, trained

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("spark")]

NAMES = [f"{genre}-{n}" for genre in GENRES for n in range(30)]
IDS = {name: f"{number:04}" for number, name in enumerate(NAMES)}
FILMS = [(IDS[name], name, name.split("-")[0]) for name in NAMES] + [("9999", "dud", "horror")]
ROWS = sorted([(u, IDS[film], *rest) for u, film, *rest in fans(400)], key=lambda row: row[3])
DUD = [(f"horror-fan-{n}", "9999", 1, 10**9) for n in (1, 4, 7)]
OLD, NEW = DUD + ROWS[:-400], ROWS[-400:]  # each user's last row is tonight's
ALL, LAST = OLD + NEW, NEW[-1][3]
USERS = sorted({row[0] for row in ROWS})


def changed(rows, column, change):
    return [(*row[:column], change(row[column]), *row[column + 1 :]) for row in rows]


def shuffled(rows, column):
    values = iter(random.Random(0).sample([row[column] for row in rows], len(rows)))
    return changed(rows, column, lambda _: next(values))


def without(users):
    return [row for row in ALL if row[0] not in users]


def off_taste(row):
    """A like of a film from the one genre that the user never watches."""
    never = GENRES[GENRES.index(row[0].split("-")[0]) - 1]
    return row[0], IDS[f"{never}-{row[3] % 30}"], *row[2:]


BROKEN = {
    "tonight's ratings are all the lowest": (
        OLD + changed(NEW[:60], 2, lambda _: 1),
        "new_ratings",
    ),
    "tonight's ratings are blank": (OLD + changed(NEW, 2, lambda _: None), "new_rows_unrated"),
    "tonight's times are blank": (OLD + changed(NEW, 3, lambda _: None), "new_rows_untimed"),
    "tonight's ids lose their zeros": (OLD + changed(NEW, 1, int), "new_rows_untitled"),
    "tonight's films are not the users'": (OLD + list(map(off_taste, NEW)), "live_lists_fell"),
    "film ids shift by one": (changed(ALL, 1, lambda id: f"{int(id) + 1:04}"), "rows_lost"),
    "users are sorted apart": (shuffled(ALL, 0), "rows_lost"),
    "all times are the first": (changed(ALL, 3, lambda _: 10**9), "rows_rewritten"),
    "all times are the export's": (changed(ALL, 3, lambda _: LAST), "rows_renewed"),
    "users are lost": (without(USERS[::6]), "users_lost"),
    "films are lost": ([row for row in ALL if row[1][-1] not in "12"], "films_lost"),
    "the last time is cut short": ([*ALL[:-1], (*ALL[-1][:3], 10019)], "stray_times"),
}
ELSEWHERE = {
    "titles_changed",
    "rows_without_title",
    "rows_lost_lately",
    "lists_behind_live",
    "test_lists_behind_live",
    "test_stars_behind_live",
}
RULES = {
    rule["description"]: rule["kwargs"]["column"]
    for rule in read_json(bundle.SUITES / "movies_changes.json")["expectations"]
}


class Feed:
    """A copy of a workspace whose live release knows the old rows."""

    def __init__(self, first, folder, events=False):
        shutil.copytree(first.workspace.root, folder / "workspace")
        self.folder, self.events = folder, events
        self.store = Store(folder / "workspace" / "releases" / "movies")
        self.first = self.store.live_id()

    def run(self, rows, films=FILMS, **settings):
        shutil.rmtree(self.folder / "source", ignore_errors=True)
        return run_on(self.folder, rows, films, self.events, **settings)


def run_on(folder, rows, films=FILMS, events=False, **settings):
    if events:
        header, watches = ("user_id", "item_id", "timestamp"), [(*r[:2], r[3]) for r in rows]
        return trained(folder, watches, header, films, **settings)
    return trained(folder, rows, RATINGS, films, min_rating=1, **settings)


def alarms(run):
    checks = run.results["publish"].checks["movies_changes"]
    return {RULES[check.rule]: check for check in checks if not check.passed}


@pytest.fixture(scope="module")
def first(spark, tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("ratings"), OLD)


@pytest.fixture
def feed(first, tmp_path):
    return Feed(first, tmp_path)


def test_every_rule_has_a_case_here():
    assert {rule for _, rule in BROKEN.values()} | ELSEWHERE == set(RULES.values())


def test_a_sound_night_goes_live_with_no_warning(feed, caplog):
    run = feed.run(ALL)

    assert (run.summary()["status"], run.summary()["warnings"]) == ("published", [])
    assert run.summary()["live"]["score"] > run.summary()["live"]["baselines"]["chart"]
    assert "rows_lost" in (run.run.data_docs / "movies_changes.html").read_text()
    assert "data docs rendering" not in caplog.text


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_feed_leaves_the_live_release_alone(feed, case):
    rows, rule = BROKEN[case]

    run = feed.run(rows)

    assert run.summary()["status"] == "refused"
    assert feed.store.live_id() == feed.first
    if "publish" in run.results:
        assert rule in alarms(run)
        assert f"promote movies {run.summary()['release']}" in run.summary()["message"]
    else:  # ratings that belong to nobody are already too hard to predict
        assert case == "users are sorted apart"


def test_events_are_guarded_too(spark, tmp_path):
    feed = Feed(run_on(tmp_path / "first", OLD, events=True), tmp_path, events=True)

    swapped = feed.run([(row[1], row[0], *row[2:]) for row in ALL], films=None)
    sorted_apart = feed.run(shuffled(ALL, 0))

    assert {"users_lost", "films_lost", "rows_lost"} <= set(alarms(swapped))
    assert set(alarms(sorted_apart)["rows_lost"].examples[0]) >= {"user_id", "item_id"}
    assert feed.store.live_id() == feed.first


@pytest.mark.parametrize("films", [None, shuffled(FILMS, 0)], ids=["gone", "shifted"])
def test_each_id_keeps_its_title(feed, films):
    check = alarms(feed.run(ALL, films))["titles_changed"]

    assert check.examples[0]["was"] != check.examples[0]["now"]


def test_a_first_run_whose_ids_miss_the_catalogue_is_refused_until_accepted(spark, tmp_path):
    run = run_on(tmp_path, OLD, FILMS[20:])
    store = Store(run.workspace.releases("movies"))

    assert (run.summary()["status"], store.pointer().release) == ("refused", None)
    assert list(alarms(run)) == ["rows_without_title"]

    store.promote(run.summary()["release"])
    assert run_on(tmp_path, ALL, FILMS[20:]).summary()["status"] == "published"


def test_slow_loss_is_judged_over_several_releases(feed):
    nights = [feed.run(without(USERS[:gone])) for gone in (35, 70)]

    assert [list(alarms(night)) for night in nights] == [[], ["rows_lost_lately"]]


def test_a_window_drops_old_rows_without_alarm(feed):
    summary = feed.run(ALL, window=15).summary()

    assert summary["status"] == "published"
    assert summary["data"]["rows"] < 0.7 * len(ALL)


def test_a_limit_can_be_tuned(feed):
    suite = read_json(bundle.SUITES / "movies_changes.json")
    for rule in suite["expectations"]:
        rule["kwargs"]["max_value"] += 0.1
    (feed.folder / "workspace" / "expectations").mkdir()
    write_json(feed.folder / "workspace" / "expectations" / "movies_changes.json", suite)

    assert feed.run(without(USERS[::6])).summary()["status"] == "published"


def spoil_the_ranker(run):
    folds, blocks = run.results["split"].folds, run.results["split"].blocks
    folder = blocks / "folds" / str(folds.first_test) / "models" / "ranker"
    sound = Ranker.load(folder).network
    arrays.save(replace(sound, direct=-sound.direct, out=-sound.out), folder)


def test_lists_that_are_worse_than_the_live_ones_on_new_rows_are_refused(feed):
    run = feed.run(ALL, until="recommend")
    spoil_the_ranker(run)

    assert list(alarms(run.until())) == ["lists_behind_live"]


def test_on_the_same_rows_worse_models_are_refused(feed):
    run = feed.run(OLD, until="train_ranker", stars_rank=1, stars_iterations=1)
    spoil_the_ranker(run)

    assert set(alarms(run.until())) == {"test_lists_behind_live", "test_stars_behind_live"}


def test_stars_that_lose_to_plain_biases_stop_at_the_gate(spark, tmp_path):
    run = run_on(tmp_path, OLD, until="train_stars")
    folds, blocks = run.results["split"].folds, run.results["split"].blocks
    folder = blocks / "folds" / str(folds.first_test) / "models" / "explicit_als"
    arrays.save(replace(arrays.load(ExplicitALS, folder), mean=0.0, is_plain=True), folder)

    summary = run.until().summary()

    assert (summary["status"], run.run.record.failed_task) == ("refused", "gate")
    assert "for user and film biases: worse beyond noise" in summary["message"]


def on_lists(run, film):
    store = Store(run.workspace.releases("movies"))
    store.promote(run.summary()["release"])
    movies = api.Movies(run.workspace)
    return np.mean([film in [pick["item_id"] for pick in movies.recommend(u)] for u in USERS[::4]])


def test_new_accounts_cannot_push_a_film_even_if_the_release_is_accepted(feed):
    draw = random.Random(0)
    shills = [
        (f"shill {n}", film, 5, LAST + n)
        for n in range(60)
        for film in [*draw.sample(sorted(IDS.values()), 5), "9999"]
    ]

    run = feed.run(ALL + shills)

    assert on_lists(run, "9999") <= 0.02
    assert "9999 (60)" in run.summary()["warnings"][0]


def test_a_real_hit_rises_at_once(feed):
    fans_of_it = [*USERS[1::4], *(f"newcomer {n}" for n in range(30))]

    run = feed.run(
        ALL + [(user, "hit", 5, LAST) for user in fans_of_it], [*FILMS, ("hit", "A hit", "")]
    )

    assert run.summary()["warnings"] == []
    assert on_lists(run, "hit") > 0.3
