"""Metrics, `evaluate` and `reproduce` give the scores that they should."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

import wsd_boot
from wsd_boot.errors import InputError
from wsd_boot.evaluation.experiments.declarations import bundled_experiments
from wsd_boot.evaluation.experiments.runner import METHODS
from wsd_boot.evaluation.metrics import compute_metrics, is_right
from wsd_boot.gold.instances import Instance


def instances(senses):
    """Return a gold instance of one word for each of these senses."""
    return [Instance(str(n), "w", "w", 0, 1, (sense,)) for n, sense in enumerate(senses)]


@given(st.lists(st.tuples(*[st.sampled_from("abc")] * 2), min_size=1))
def test_metrics_agree_with_scikit_learn(rows):
    truth, first = zip(*rows, strict=True)
    result = compute_metrics(instances(truth), first)
    assert result["f1"] == pytest.approx(metrics.accuracy_score(truth, first))
    assert result["macro_f1"] == pytest.approx(
        metrics.f1_score(truth, first, labels=sorted(set(truth)), average="macro")
    )


def test_the_interval_is_the_binomial_one():
    result = compute_metrics(instances("a" * 1000), "a" * 800 + "b" * 200)
    assert result["f1_interval"] == pytest.approx(
        list(stats.binomtest(800, 1000).proportion_ci()), abs=0.003
    )


def test_a_satellite_may_be_written_as_an_adjective():
    assert is_right(instances(["blue%3:00:00:sad:00"])[0], "blue%5:00:00:sad:00")


@pytest.fixture
def gold(write, texts):
    """Write the 32 texts as gold data. Four factories are marked "living", so 28 can be right."""
    rows = [
        {
            "id": f"t{n}",
            "text": text,
            "start": text.index("plant"),
            "end": text.index("plant") + 5,
            "sense": "living" if n % 8 < 5 else "factory",
        }
        for n, text in enumerate(texts)
    ]
    return write("gold.jsonl", "\n".join(map(json.dumps, rows)))


def test_evaluate_and_score_agree(gold, model_folder, cli, write, tmp_path):
    run = cli(
        "evaluate",
        gold,
        "-m",
        model_folder,
        "--json",
        "--answers",
        tmp_path / "ours",
        "--baselines",
        "--compare",
        model_folder,
    )
    result = json.loads(run.out)
    assert result["words"]["plant"]["confusion"] == {
        "factory": {"factory": 12},
        "living": {"living": 16, "factory": 4},
    }
    assert result["unseeded"] == {"total": 24, "accuracy": 1}
    assert result["comparison"]["p_value"] == 1
    assert result["baselines"]["most frequent sense (oracle)"]["f1"] == 20 / 32
    assert result["baselines"]["seeds alone"]["coverage"] == 8 / 32
    lines = (f"{instance.id} {instance.senses[0]}\n" for instance in wsd_boot.read_gold(gold))
    key = write("key", "".join(lines))
    assert wsd_boot.score(key, tmp_path / "ours")["f1"] == result["f1"] == 28 / 32
    assert "as factory" in cli("evaluate", gold, "-m", model_folder, "--compare", key).out


def test_a_rivals_weighted_answer_is_its_heaviest_tag(gold, model, write):
    lines = (
        f"plant {instance.id} other/0.2 {instance.senses[0]}/0.8\n"
        for instance in wsd_boot.read_gold(gold)
    )
    result = wsd_boot.evaluate(gold, model, compare=write("theirs", "".join(lines)))
    assert result["comparison"]["f1"] == 1


def test_senses_that_the_gold_never_uses_are_pointed_out(gold, model, caplog):
    gold.write_text(gold.read_text().replace('"factory"', '"works"'))
    assert wsd_boot.evaluate(gold, model)["senses_not_in_gold"] == {"plant": ["factory"]}
    assert "'works'" in caplog.text


def test_pseudowords_need_no_data_and_come_out_the_same_twice(tmp_path):
    first = wsd_boot.reproduce("pseudowords", output=tmp_path)
    assert first == wsd_boot.reproduce("pseudowords")
    scores = {
        name: row["mean_accuracy"] for name, row in first["data"]["sample"]["systems"].items()
    }
    assert scores["cautious"] > scores["most frequent sense (uses labels)"] + 0.1
    assert {path.name for path in tmp_path.iterdir()} == {
        "results.md",
        "results.json",
        "results.tex",
        "scores.png",
    }


def test_a_users_own_experiment_never_shows_labels_to_a_seeded_system(gold, write, tmp_path):
    write("s.toml", '[plant.senses]\nliving = ["grow"]\nfactory = ["worker"]\n')
    # Every training label is "factory", so a system that read the labels would score badly.
    write("train.jsonl", gold.read_text().replace('"living"', '"factory"'))
    text = """
        title = "Mine"
        plots = ["rounds", "reliability"]
        systems = [{ name = "c_1", options = { learner = "cautious" } }]
        [[data]]
        name = "d"
        test = "gold.jsonl"
        train = "train.jsonl"
        seeds = "s.toml"
    """
    result = wsd_boot.reproduce(write("mine.toml", text), output=tmp_path / "out")
    assert result["data"]["d"]["systems"]["c_1"]["f1"] == 28 / 32
    assert r"c\_1 & 87.5" in (tmp_path / "out/results.tex").read_text()
    with pytest.raises(InputError, match="Did you mean 'train'"):
        wsd_boot.reproduce(write("mine.toml", text.replace("train =", "trian =")))


def test_missing_data_says_how_to_get_it(tmp_path):
    with pytest.raises(InputError, match="wsd-boot download senseval3_ls_en"):
        wsd_boot.reproduce("senseval3", tmp_path)


def test_bundled_experiments_name_only_methods_that_exist():
    used = {system.method for experiment in bundled_experiments() for system in experiment.systems}
    assert used | {"one-cluster", "cluster-each"} == set(METHODS)


@pytest.mark.parametrize(
    ("experiment", "system", "least_accuracy"),
    [
        ("abney", "cautious", 0.75),
        ("guided", "guided, cascade, open (the default)", 0.93),
        ("suggest", "suggested seeds", 0.85),
        ("yarowsky", "dictionary definitions", 0.6),
    ],
)
def test_experiments_on_a_real_word(data, experiment, system, least_accuracy):
    result = wsd_boot.reproduce(experiment, data / "coarsewsd20", words=["crane"])
    assert next(iter(result["data"].values()))["systems"][system]["mean_accuracy"] > least_accuracy
