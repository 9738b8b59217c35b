import csv
import io

import pytest

from reelsift.errors import InvalidDataError
from reelsift.sources import messages


@pytest.mark.parametrize(
    "texts",
    [
        ['"Hello', "Win now", 'Bye"'],
        ["Hi", '"unclosed'],
        ['"Whole"', '"Half" quoted', " spaced ", "NA", "a\ttab"],
        ["Hi"] * 100 + ['"Late', "and", 'stray"'],
    ],
)
def test_stray_quotes_between_tabs_swallow_nothing(load_messages, small_blocks, texts):
    assert load_messages("".join(f"ham\t{text}\n" for text in texts)).column("text") == texts


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('label,text\nspam,"Say ""hi"",\r\nnow"\n', 'Say "hi",\r\nnow'),
        ('label\ttext\nspam\t"Dear all,\n\tSay ""hi"""\n', 'Dear all,\n\tSay "hi"'),
        ('label,text\nspam,"Say \\"hi\\", now"\n', 'Say "hi", now'),
        ('label,text\nspam,"Hi" she said, twice\n', '"Hi" she said, twice'),
        ('v1,v2,,,\nspam,One, two," three",\n', "One, two, three"),
        ("v1,v2,Unnamed: 2\nspam,One, two\n", "One, two"),
        ("Message;Category;Sender\nWin, now;spam;bob\n", "Win, now"),
        ("text,spam\nWin,spam\n", "Win"),
        ('label, text\nspam, "Win, now"\n', "Win, now"),
        ("17,Win a prize,spam\n", "Win a prize"),
        ("spam\tI\x92m ok\n", "I\x92m ok"),
    ],
)
def test_a_text_comes_through_whole(load_messages, content, text):
    assert load_messages(content).rows("label", "text", "fault") == [("spam", text, None)]


def test_no_row_is_lost_for_looking_like_a_title_or_a_header(load_messages):
    result = load_messages("ham,\nham,ok, see you at the station\nspam,message\n Maybe ,:)\n")

    assert result.rows("label", "text") == [
        ("ham", None),
        ("ham", "ok, see you at the station"),
        ("spam", "message"),
        ("Maybe", ":)"),
    ]


def test_labels_and_columns_of_ones_own(load_messages):
    labels = {"spam_labels": "junk", "ham_labels": "fine"}

    assert load_messages("JUNK\tWin\n", **labels).rows("label", "text") == [("JUNK", "Win")]
    assert load_messages("spam,Win\nham,Hi\n", text_column=2).column("text") == ["Win", "Hi"]
    assert load_messages("a,b\nWin,1\n", text_column="a", label_column="b").column("text") == [
        "Win"
    ]


@pytest.mark.parametrize(
    "content", ["junk\tmy secret\n", "my secret\n", "label,my secret\nham,x\n"]
)
def test_an_error_quotes_no_message(load_messages, content):
    with pytest.raises(InvalidDataError, match=r"(label|text)_column") as caught:
        load_messages(content)

    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('text\nHi, you\n\n""\nNA\n"a\nb"\n', ["Hi, you", "", "", "NA", "a\nb"]),
        ("id,Message\n1,Hi\n2,\n", ["Hi", ""]),
        ("ham\tHi\nspam\t\n", ["Hi", ""]),
        (
            "send me a text\nHi, you\nthe message is this\n",
            ["send me a text", "Hi, you", "the message is this"],
        ),
        ("text\n", []),
    ],
)
def test_one_text_to_classify_per_message(save, content, texts):
    assert messages.read_texts(save(content))["text"].to_pylist() == texts


@pytest.mark.parametrize("content", ["id,note\n1,Hi\n", "label,note\nham,Hi\nham,Ho\n"])
def test_a_table_without_a_text_column_is_not_classified(save, content):
    with pytest.raises(InvalidDataError, match="no text column"):
        messages.read_texts(save(content))


def test_real_collection_loads_unchanged_under_any_name(load_messages, real_data):
    content = (real_data / "sms/SMSSpamCollection").read_bytes()
    lines = content.decode().removesuffix("\n").split("\n")

    result = load_messages(content)

    assert result.rows("label", "text") == [tuple(line.rstrip("\r").split("\t")) for line in lines]
    assert (result.loaded.rows, result.column("label").count("spam")) == (5574, 747)


def test_real_kaggle_edition_is_rejoined(load_messages, real_data):
    path = real_data / "sms/spam.csv"
    _, *rows = csv.reader(io.StringIO(path.read_bytes().decode("cp1252"), newline=""))

    result = load_messages(path)

    assert result.loaded.rows == 5572
    assert result.column("label") == [row[0] for row in rows]
    assert [text.rstrip(",") for text in result.column("text")] == [
        ",".join(row[1:]).rstrip(",") for row in rows
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["see you soon", "message", "win cash now"],
        ["1 new voicemail waiting", "1 more chance to win"],
        ["Hi, are you in?", "OK, see you at 5"],
        ["Hi, you", "Sure, text", "Bye, then"],
        ["Text, call or write", "see you soon, ok", "win cash now"],
        ['"Hi" she said', '"Free', 'entry" now'],
        ["Hi,you"],
    ],
)
def test_lines_that_show_no_table_are_whole_messages(save, lines):
    assert messages.read_texts(save("\n".join(lines)))["text"].to_pylist() == lines


@pytest.mark.parametrize(
    ("first", "rows", "columns"),
    [
        ("?,my PIN is four two", 3, ["column 1", "column 2"]),
        ("y,secret", 2, ["column 1", "column 2"]),
        ("y,Body", 2, ["column 1", "Body"]),
    ],
)
def test_only_a_known_name_is_reported_as_a_header(load_messages, first, rows, columns):
    loaded = load_messages(f"{first}\n0,Hi\n1,Win\n", label_column=1, text_column=2).loaded

    assert (loaded.rows, list(loaded.columns.values())) == (rows, columns)


@pytest.mark.parametrize("content", [",my PIN\nham,Hi\nspam,Win\n", "my PIN,\nHi,ham\nWin,spam\n"])
def test_a_first_message_without_a_label_is_no_title(load_messages, content):
    assert load_messages(content).rows("label", "text")[0] == (None, "my PIN")


def test_email_is_the_last_choice_for_the_text(load_messages):
    assert load_messages("email,comment,label\na@b.c,Win,spam\n").column("text") == ["Win"]
    assert load_messages("email,label\nWin,spam\n").column("text") == ["Win"]


@pytest.mark.parametrize("row", ["ham,{}\n", "{},ham\n"])
@pytest.mark.parametrize("between", [0, 600])
def test_two_stray_quotes_swallow_no_rows(load_messages, row, between):
    texts = ["Hi", '"Starts', *["plain"] * between, 'size 12"', "Bye"]
    header = row.replace("ham", "label").format("text")

    result = load_messages(header + "".join(map(row.format, texts)))

    assert result.column("text") == texts
    assert [line for line, fault in result.rows("line", "fault") if fault] == [3]


def test_a_line_of_a_message_may_start_with_a_label(load_messages):
    result = load_messages('label,text\nham,"Coming?\nyes, please"\n')

    assert result.rows("text", "fault") == [("Coming?\nyes, please", None)]


def test_a_subject_is_the_first_line_of_its_text(load_messages, save):
    content = "Subject,Message,Spam/Ham\nLunch,At one,ham\nWin,,spam\n,Hi,ham\n"
    texts = ["Lunch\nAt one", "Win", "Hi"]

    assert load_messages(content).column("text") == texts
    assert messages.read_texts(save(content))["text"].to_pylist() == texts


def test_folders_named_by_label_hold_a_mail_a_file(load_messages):
    mime = (
        "From: a@example.org\nSubject: =?utf-8?q?Caf=C3=A9?=\n"
        "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\nQXQgb25l\n"
    )
    files = {"easy_ham/1": mime, "spam/1.txt": "Subject: Win\nurl: now\n", "spam/2.txt": "Cheap"}

    result = load_messages({"mail": files | {"spam/3.txt": b"\x81\x00\x8d", "Summary.txt": "3"}})

    assert result.rows("label", "text") == [
        ("ham", "Café\nAt one"),
        ("spam", "Win\nurl: now"),
        ("spam", "Cheap"),
        ("spam", None),
    ]
    assert result.column("fault")[-1].startswith("is not a mail")
    assert result.loaded.warnings == ["Did not use mail/Summary.txt."]


@pytest.mark.parametrize("folder", ["label={}", "{}"])
def test_a_folders_name_labels_the_tables_in_it(load_messages, folder):
    files = {f"{folder.format(label)}/a.csv": "text\nHi\nHo\n" for label in ("ham", "spam")}

    assert load_messages(files).column("label") == ["ham", "ham", "spam", "spam"]
