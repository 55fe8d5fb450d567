"""A researcher's own learner or answers, in an experiment's table and in comparisons."""

import csv
import json

import pytest

import wsd_boot
from wsd_boot.errors import InputError
from wsd_boot.learners.loop import Bootstrap

LEARNER = """
from wsd_boot.learners.loop import Bootstrap

class Laplace(Bootstrap):
    def update(self, state):
        return (state.counts.by_sense + 1) / (state.counts.labelled + state.counts.L)
"""
PSEUDOWORDS = [{"name": "d", "corpus": "sample:prose", "words": ["bank", "arms"]}]
SENSES = ["river", "money"] * 10


class Laplace(Bootstrap):
    def update(self, state):
        return (state.counts.by_sense + 1) / (state.counts.labelled + state.counts.L)


def lines(senses):
    return "".join(f"i{number} {sense}\n" for number, sense in enumerate(senses) if sense)


@pytest.fixture
def gold(write):
    rows = (
        json.dumps({"id": f"i{n}", "text": f"The bank {n}.", "word": "bank", "sense": sense})
        for n, sense in enumerate(SENSES)
    )
    return write("gold.jsonl", "\n".join(rows))


def test_a_learner_is_the_same_from_a_file_a_module_a_class_and_an_object(
    write, tmp_path, monkeypatch
):
    path = write("own_learner.py", LEARNER)
    monkeypatch.syspath_prepend(tmp_path)
    impostor = type(
        "Laplace", (Bootstrap,), {"update": lambda _, state: 0 * state.counts.by_sense + 0.5}
    )
    learners = [f"{path}:Laplace", "own_learner:Laplace", Laplace, Laplace(), impostor]
    systems = [{"name": str(n), "options": {"learner": each}} for n, each in enumerate(learners)]
    scores = wsd_boot.reproduce({"systems": systems, "data": PSEUDOWORDS})["data"]["d"]["systems"]
    *same, other = (each["f1"] for each in scores.values())
    assert len(set(same)) == 1 and same[0] > other


def test_a_model_from_a_learners_file_holds_no_code(write, cli, tmp_path):
    path = write("mine.py", LEARNER)
    arguments = "sample:prose", "--seeds", "sample:prose", "-o", tmp_path / "model"
    assert cli("train", *arguments, "--learner", f"{path}:Laplace").code == 0
    path.unlink()
    assert wsd_boot.tag("They banned nuclear arms.", tmp_path / "model")[0].sense == "weapons"
    assert b"mine.py" not in b"".join(each.read_bytes() for each in (tmp_path / "model").iterdir())


@pytest.mark.parametrize(
    ("code", "learner", "message"),
    [
        (LEARNER, "absent.py:Laplace", "absent.py does not exist"),
        (LEARNER, "mine.py:Laplac", "defines no 'Laplac'"),
        (LEARNER, "no_such_module:Laplace", "No module named"),
        ("x = 1\n1 / 0", "mine.py:x", "line 2: ZeroDivisionError"),
        ("x = 1", "mine.py:x", "is not a learner"),
    ],
)
def test_a_learner_that_cannot_be_loaded_is_explained(write, code, learner, message):
    write("mine.py", code)
    text = (
        f'systems = [{{name = "a", options = {{learner = "{learner}"}}}}]\ndata = [{{name = "d"}}]'
    )
    with pytest.raises(InputError, match=message):
        wsd_boot.reproduce(write("mine.toml", text))


def test_answer_files_get_rows_with_intervals_and_corrected_marks(gold, write, tmp_path):
    write("runs/right.key", lines(SENSES))
    write("runs/seven.key", lines(["river"] * 14 + SENSES[14:]))
    write("runs/ten.key", lines(["river"] * 20))
    text = """
        metrics = ["f1"]
        systems = [
            { name = "run", answers = "runs/*.key" },
            { name = "lost", answers = "lost.key", optional = true },
        ]
        data = [{ name = "d", test = "gold.jsonl" }]
    """
    result = wsd_boot.reproduce(write("mine.toml", text), output=tmp_path / "out")
    assert (result["systems"], result["baseline"]) == (
        ["run: right", "run: seven", "run: ten"],
        "run: right",
    )
    p_values = [each.get("p_values") for each in result["data"]["d"]["systems"].values()]
    assert p_values == [None, {"f1": pytest.approx(2 / 2**7)}, {"f1": pytest.approx(2 * 2 / 2**10)}]
    assert (
        r"run: ten & 50.0$^{*}$ {\scriptsize [30.0, 70.0]}"
        in (tmp_path / "out/results.tex").read_text()
    )
    assert r"| run: ten | 50.0\* [30.0, 70.0] |" in (tmp_path / "out/results.md").read_text()
    against_seven = wsd_boot.reproduce(tmp_path / "mine.toml", baseline="run: seven")
    assert against_seven["data"]["d"]["systems"]["run: ten"]["p_values"] == {"f1": 0.25}
    with pytest.raises(InputError, match="Did you mean 'run: ten'"):
        wsd_boot.reproduce(tmp_path / "mine.toml", baseline="run: tenn")
    with pytest.raises(InputError, match=r"lost\.key is not in"):
        wsd_boot.reproduce(write("mine.toml", text.replace(", optional = true", "")))


def test_compare_may_be_repeated_and_is_the_same_for_score_and_evaluate(gold, write, cli, tmp_path):
    seeds = {"bank": {"river": ["0"], "money": ["1"]}}
    wsd_boot.train(["A bank 0.", "A bank 1."], seeds, learner="cautious").save(tmp_path / "model")
    key, rival = write("key", lines(SENSES)), write("rival", lines(["money", None] * 10))
    compare = "--compare", key, "--compare", rival, "--json"
    evaluated = cli(
        "evaluate", gold, "-m", tmp_path / "model", "--answers", tmp_path / "ours", *compare
    )
    scored = json.loads(cli("score", key, tmp_path / "ours", *compare).out)
    assert scored["comparisons"] == json.loads(evaluated.out)["comparisons"]
    assert [(each["name"], each["f1"]) for each in scored["comparisons"]] == [
        (str(key), 1),
        (str(rival), 0),
    ]
    assert cli("score", key, tmp_path / "ours", *compare[:-1]).out.count("Holm") == 2


def test_answers_that_share_no_id_are_refused(gold, write, model):
    key, foreign = write("key", lines(SENSES)), write("foreign", "x1 river\nx2 money\n")
    plants = write("plants.csv", "id,text,word,sense\ni1,The plant grew.,plant,living\n")
    for call in [
        lambda: wsd_boot.score(key, foreign),
        lambda: wsd_boot.score(key, key, compare=foreign),
        lambda: wsd_boot.evaluate(plants, model, compare=foreign),
        lambda: wsd_boot.reproduce(
            {
                "systems": [{"name": "a", "answers": str(foreign)}],
                "data": [{"name": "d", "test": str(gold)}],
            }
        ),
    ]:
        with pytest.raises(InputError, match=r"share no id with the gold.*'x1'"):
            call()


def test_induced_senses_are_scored_beside_the_trivial_clusterings(gold, write, cli):
    key, clusters = write("key", lines(SENSES)), write("clusters", lines(["c1", "c2"] * 10))
    induced = wsd_boot.score(key, clusters, induced=True)["induced"]
    assert list(induced["system"].values()) == pytest.approx([1, 1, 1, 1])
    assert list(induced["one cluster"].values()) == pytest.approx(
        [0, 2 * 90 / (90 + 190), 2 / 3, 0]
    )
    assert induced["one cluster for each instance"]["b_cubed"] == pytest.approx(2 / 11)
    assert "one cluster for each instance" in cli("score", key, clusters, "--induced").out
    experiment = {
        "metrics": ["b_cubed"],
        "systems": [{"name": "system", "answers": str(clusters)}],
        "data": [{"name": "d", "test": str(gold)}],
    }
    rows = wsd_boot.reproduce(experiment)["data"]["d"]["systems"]
    assert {name: row["b_cubed"] for name, row in rows.items()} == {
        n: s["b_cubed"] for n, s in induced.items()
    }


def test_a_models_senses_are_scored_as_induced_whatever_their_names(model, write, caplog):
    rows = "text,word,sense\nWorkers assemble at the plant.,plant,a\nThe plant will grow.,plant,b\n"
    result = wsd_boot.evaluate(write("gold.csv", rows), model, induced=True)
    assert result["induced"]["system"]["v_measure"] == 1 and "never gives" not in caplog.text


def test_the_published_systems_rows_have_their_official_scores(data):
    task, outputs = "senseval2_ls_en/test", data / "system_outputs"
    experiment = {
        "metrics": ["f1", "coarse_f1"],
        "systems": [
            {"name": "s", "answers": "system_outputs/senseval2_ls_en/answers/*.gz", "only": ["sample"]},
            {"name": "a", "answers": "system_outputs/raganato2017/*.key", "only": ["all"]},
        ],
        "data": [
            {"name": "sample", "test": f"{task}/eng-lex-samp.evaluation.xml", "test_key": f"{task}/key", "sensemap": f"{task}/sensemap"},
            {"name": "all", "test": "raganato/ALL/ALL.data.xml", "metrics": ["f1"]},
        ],
    }  # fmt: skip
    sample, all_words = (
        each["systems"] for each in wsd_boot.reproduce(experiment, data)["data"].values()
    )
    assert (len(sample), len(all_words)) == (37, 16)
    for row in csv.DictReader(
        (outputs / "expected_senseval2_ls_en.tsv").read_text().splitlines(), delimiter="\t"
    ):
        expected = (
            2
            * float(row["scorer2_correct"])
            / (float(row["scorer2_attempted"]) + int(row["total"]))
        )
        metric = "f1" if row["grain"] == "fine" else "coarse_f1"
        assert sample[f"s: {row['system']}"][metric] == pytest.approx(expected, abs=5e-4), row
    for row in csv.DictReader(
        (outputs / "expected_allwords.tsv").read_text().splitlines(), delimiter="\t"
    ):
        name = row["system"].rpartition("/")[2].removesuffix(".key")
        assert 100 * all_words[f"a: {name}"]["f1"] == pytest.approx(float(row["F1"]), abs=0.05), row
