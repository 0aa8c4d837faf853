import pytest

from epivane import EpivaneError, Note, preview
from epivane.web import questions
from epivane.web.answers import PARAMETERS
from epivane.web.words import WORDS
from epivane.web.work import Account

READING = Account(preview("example:rotaBB"))


def test_every_option_and_each_of_its_values_has_plain_words():
    assert WORDS.keys() == PARAMETERS.keys()
    assert all(set(one.choices) <= WORDS[name].answers.keys() for name, one in PARAMETERS.items())


def test_a_new_rule_of_the_reader_needs_no_new_page():
    error = EpivaneError("It is odd. Use `--blanks zero`, `--date` or `--until`.", date={"date": "its hint"})
    first, others = questions.ask(error, READING, {})
    assert [(field.name, [choice[:3] for choice in field.choices]) for field in first] == [
        ("blanks", [("zero", "There were no cases", "")]),
        ("date", [("date", "date", "its hint")]),
    ]
    assert [(field.name, field.control) for field in others] == [("until", "date")]


def test_a_new_option_is_asked_for_in_the_words_of_its_help(monkeypatch):
    monkeypatch.delitem(WORDS, "blanks")
    [field], _ = questions.ask(EpivaneError("It is odd. Use `--blanks`."), READING, {})
    assert (field.phrasing.question, [one.words for one in field.choices]) == (
        "What an empty cell means.",
        ["Missing", "Zero"],
    )


@pytest.mark.parametrize(
    ("text", "plain", "offers"),
    [
        ("Days are summed (see `--weeks`).", "Days are summed.", ["Weeks…"]),
        ("'x' is no number. Correct it, or name it with `--missing`.", "'x' is no number. Correct it.", None),
        ("It is odd. If so, or if not, use `--as-is`.", "It is odd.", ["Doubtful values: Believe every value"]),
        (
            "Nothing is left by `--until`. Give a later date.",
            "Nothing is left by “Last day to use”. Give a later date.",
            None,
        ),
        (
            'It is monthly. Use `--where "No. A=1"` `--where "b=2"`.',
            "It is monthly.",
            ["Rows to keep: No. A is 1, b is 2"],
        ),
        ("It is slow. Use fewer `--jobs`.", "It is slow.", []),
    ],
)
def test_a_note_loses_its_options_and_gains_offers(text, plain, offers):
    [remark] = questions.explain(Note(text))
    assert remark.text == plain
    assert offers in (None, [offer.words for offer in remark.offers])
