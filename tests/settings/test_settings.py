import re
import tomllib

import pytest

from reelsift import bundle
from reelsift.errors import UsageError
from reelsift.pipelines import MOVIES, SPAM
from reelsift.settings import deployment, reference
from reelsift.settings.pipelines import MODELS, Settings
from reelsift.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


def test_a_runs_own_values_win_over_the_files_and_blanks_do_not(workspace):
    workspace.config.write_text("[movies]\nschedule = '0 3 * * *'\ntop_n = 5\nseed = 1\n")

    settings = deployment.resolve(workspace, MOVIES, {"seed": "2", "top_n": None})

    assert (settings.top_n, settings.seed) == (5, 2)


def test_lists_and_ages_are_read_as_people_type_them(workspace):
    settings = deployment.resolve(
        workspace, SPAM, {"spam_labels": "junk, 2", "max_data_age": "36h"}
    )

    assert (settings.spam_labels, settings.max_data_age) == (["junk", "2"], 1.5)


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"top_m": 3}, "Did you mean top_n"),
        ({"top_m": None}, "no setting 'top_m'"),
        ({"top_n": "many"}, "top_n is not valid"),
        ({"test_share": "nan"}, "test_share is not valid"),
        ({"min_rating": 9}, "min_rating must be below max_rating"),
        ({"source": "https://me:hunter2@example.com/r.zip"}, "netrc"),
        ({"source": "postgresql://me:hunter2/x@db/films"}, "PGPASSWORD"),
        ({"catalogue": "postgresql://me@db/films?password=hunter2"}, "PGPASSWORD"),
        ({"source": "s3://key:hunter2@bucket/events"}, "AWS_SECRET_ACCESS_KEY"),
    ],
)
def test_a_wrong_setting_is_named(workspace, own, message):
    with pytest.raises(UsageError, match=message) as error:
        deployment.resolve(workspace, MOVIES, own)

    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[moveis]", "moveis"),
        ("[spam]\ntop_n = 3", "no setting 'top_n'"),
        ("[movies]\nschedule = 'nightly'", "cron"),
        ("[movies]\nschedule = '0 0 3 * * *'", "five fields"),
        ("[movies]\nschedule = '0 3 30 2 *'", "never comes"),
        ("[export]\ntabel = 'picks'", "export.tabel"),
        ("spam = 3", "Mend spam"),
        ("[movies]\ntimezone = 'Mars/Olympus'", "timezone"),
        ("[movies", "line 1|end of document"),
    ],
)
def test_a_wrong_file_is_named(workspace, toml, message):
    workspace.config.write_text(toml)

    [problem] = deployment.Deployment.of(workspace).problems()

    assert re.search(message, problem)
    assert "reelsift.toml" in problem


@pytest.mark.parametrize("schedule", ["@daily", "0 3 29 2 *", "*/5 1-3 * * MON"])
def test_rare_and_named_schedules_are_taken(workspace, schedule):
    workspace.config.write_text(f"[spam]\nschedule = '{schedule}'")

    assert deployment.Deployment.of(workspace).table(SPAM).schedule == schedule


@pytest.mark.parametrize("toml", ["[spam]\nschedule = 'nightly'", "[spam]\nsede = 1", "[spma]"])
def test_a_mistake_stops_its_own_pipeline_alone(workspace, toml):
    workspace.config.write_text(f"[movies]\ntop_n = 5\n{toml}")

    assert deployment.resolve(workspace, MOVIES, {}).top_n == 5
    with pytest.raises(UsageError, match=r"Mend .*reelsift\.toml"):
        deployment.resolve(workspace, SPAM, {})


def test_the_template_works_with_every_line_uncommented(workspace):
    uncommented = re.sub(r"^# (\w+ = [^.])", r"\1", reference.toml_template(), flags=re.MULTILINE)
    workspace.config.write_text(uncommented)

    assert tomllib.loads(uncommented)["movies"]["top_n"] == 10
    assert deployment.Deployment.of(workspace).problems() == []
    assert deployment.Deployment.of(workspace).table(SPAM).schedule == "0 3 * * *"


@pytest.mark.parametrize("model", [Settings, *MODELS.values()])
def test_the_manual_lists_the_settings_as_they_are(model):
    assert reference.markdown_table(model) in (bundle.ROOT / "docs/commands.md").read_text("utf-8")


@pytest.mark.parametrize("written", ["'view=1, buy = 5.5'", "{ view = 1, buy = 5.5 }"])
def test_event_weights_are_text_or_a_table_and_go_to_the_form_as_text(workspace, written):
    workspace.config.write_text(f"[movies]\nevent_weights = {written}\n")

    settings = deployment.resolve(workspace, MOVIES, {})

    assert settings.event_weights == {"view": 1, "buy": 5.5}
    assert settings.model_dump(mode="json")["event_weights"] == "view=1,buy=5.5"


@pytest.mark.parametrize("typed", ["view", "view=much", "view=-1", "view=nan"])
def test_wrong_event_weights_are_named(workspace, typed):
    with pytest.raises(UsageError, match="event_weights is not valid"):
        deployment.resolve(workspace, MOVIES, {"event_weights": typed})
