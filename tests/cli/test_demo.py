from tests.files import read_jsonl


def test_with_no_data_it_uses_the_sample_and_says_so(cli):
    printed = cli("demo", "--output", "out").stdout
    assert "model-written" in printed
    assert "task:sample" in printed
    assert len(read_jsonl("out/predictions/extract_1.jsonl")) == 30


def test_with_data_it_uses_rocsumm(cli, real):
    printed = cli("demo", "--data-dir", real("rocsumm") / "rocsumm").stdout
    assert "27.34" in printed
    assert "task:sample" not in printed
