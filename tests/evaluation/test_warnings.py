import pytest

import rocsumm


def evaluate(predictions, **options):
    return rocsumm.evaluate(predictions, task="sample", **options)


def only_warning(result):
    [warning] = result.warnings
    return warning


def test_ordinary_predictions_raise_no_warning(sample):
    for index in range(5):
        assert evaluate([example.sentences[index] for example in sample]).warnings == ()
    assert evaluate([example.text for example in sample]).warnings == ()


def test_empty_predictions_stay_in_the_mean(texts):
    whole = evaluate(texts).per_example("rouge1.recall")
    result = evaluate(texts | {"sample-01": "", "sample-02": "..."})
    assert result.score("rouge1.recall") == pytest.approx(whole[2:].sum() / 30)
    assert only_warning(result).startswith("2 empty predictions")


@pytest.mark.parametrize("marker", ["<n>", "<q>", "<t>", "</s>", "<pad>", "\\n", "\x1b[32m"])
def test_markers_are_scored_as_given_unless_stripped(texts, marker):
    marked = {id: text.replace(" ", f" {marker} ", 1) for id, text in texts.items()}
    clean, result = evaluate(texts), evaluate(marked)
    assert result.score("rouge1.precision") < clean.score("rouge1.precision")
    assert marker in only_warning(result)
    assert "--strip-markers" in only_warning(result)
    assert evaluate(marked, strip_markers=True).to_dict() == clean.to_dict()


def test_markers_in_references_inflate_the_score_and_are_stripped_too():
    given = {"predictions": ["<t> cat </t>"], "references": ["<t> dog </t>"]}
    assert rocsumm.evaluate(**given).score("rouge1.f1") > 60
    assert "in 1 reference" in rocsumm.evaluate(**given).warnings[1]
    assert rocsumm.evaluate(**given, strip_markers=True).score("rouge1.f1") == 0


def test_cuts_at_abbreviations_are_counted(texts):
    texts["sample-01"] = "Mr. Lee won the race."
    texts["sample-02"] = "He ran 3.5 miles."
    texts["sample-03"] = "She met the Dr."
    texts["sample-04"] = "So did I. Then we left."
    result = evaluate(texts)
    assert result.clipped[0] == "Mr."
    assert only_warning(result).startswith("2 predictions cut at a full stop")


def test_non_latin_text(texts):
    result = evaluate(texts | {"sample-01": "Прия вырастила tomatoes.", "sample-02": "Zoë é là."})
    assert only_warning(result).startswith("1 prediction in mostly non-Latin")


def test_decomposed_accents(texts):
    assert "NFD" in only_warning(evaluate(texts | {"sample-01": "At the cafe\u0301."}))


def test_tokenised_against_untokenised(texts):
    spaced = {id: text.replace(".", " .").replace("'s", " 's") for id, text in texts.items()}
    assert only_warning(evaluate(spaced)).startswith("The predictions look tokenised")
    result = rocsumm.evaluate(["No, he didn't."], references=["no , he did n't ."])
    assert only_warning(result).startswith("The references look tokenised")


@pytest.mark.parametrize(
    ("shift", "expected"),
    [
        (lambda lines: [*lines[1:], "Last."], "from about line 1: they match the document after"),
        (lambda lines: ["First.", *lines[:-1]], "shifted by a line"),
        (lambda lines: [*lines[:15], *lines[16:], "Last."], "from about line 16"),
        (lambda lines: lines[::-1], "out of order"),
    ],
)
def test_plain_text_out_of_step(texts, shift, expected):
    assert expected in only_warning(evaluate(shift(list(texts.values()))))


def test_real_stories_in_order_raise_nothing_and_shifted_ones_do(real):
    examples = rocsumm.load(data_dir=real("rocsumm"))
    for index in range(5):
        lines = [example.sentences[index] for example in examples]
        assert rocsumm.evaluate(lines, data_dir=real()).warnings == ()
        assert "shifted" in only_warning(rocsumm.evaluate([*lines[1:], "x"], data_dir=real()))
