"""The command line trains and tags, explains mistakes, and starts quickly."""

import re
import subprocess
import sys

import pytest

from wsd_boot.learners import LEARNERS

TOML = '[plant.senses]\nliving = ["grow"]\nfactory = ["worker"]\n'


@pytest.fixture
def job(write, texts, tmp_path, monkeypatch):
    """Write a corpus and seeds in the working directory, and return the command to train on them."""
    monkeypatch.chdir(tmp_path)
    write("news/a.txt", "\n".join(texts))
    write("plant.toml", TOML)
    return "train", "news", "--seeds", "plant.toml", "--output", "model"


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_trains_a_model_that_tags(cli, job, learner):
    discourse = "end" if learner == "y0" else "round"
    trained = cli(*job, "--learner", learner, "--epsilon", 0.05, "--discourse", discourse)
    assert (trained.code, trained.out) == (0, "")
    assert "top rules" in trained.err
    tagged = cli("tag", "--model", "model", "--text", "Workers at this plant assemble trucks.")
    assert [record["sense"] for record in tagged.records] == ["factory"]


def test_a_model_is_replaced_only_with_force(cli, job):
    assert cli(*job, "--learner", "y0").code == 0
    refused = cli(*job, "--learner", "y0")
    assert refused.code == 2 and "--force" in refused.err
    assert cli(*job, "--learner", "y0", "--force").code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--learner", "y-0"], "Did you mean 'y0'"),
        (["nowhere", "--learner", "y0"], "nowhere: no such file"),
        (["--learner", "y0", "--language", "klingon"], "klingon"),
        (["--learner", "y0", "--pipeline", "nothing_sm"], "spacy download"),
        (["--learner", "y0", "--zeta", "7"], "zeta"),
        (["--learner", "y0", "--window", "0"], "window"),
        (["--encoder", "./no/such/folder"], "--learner cautious"),
        (["--output", "news/model"], "overlaps the input"),
        (["--output", ".", "--force"], "overlaps the input"),
    ],
)
def test_a_mistake_exits_2_with_the_remedy(cli, job, options, message):
    result = cli(*job, *options)
    assert result.code == 2 and message in result.err and "Traceback" not in result.err


def test_the_output_may_not_be_an_input(cli, job, model_folder, tmp_path):
    (tmp_path / "link.txt").hardlink_to(tmp_path / "news/a.txt")
    for output in ("news/a.txt", "link.txt"):
        assert cli("tag", "news/a.txt", "-m", model_folder, "-o", output).code == 2
    assert (tmp_path / "news/a.txt").read_text().startswith("Some grow")


def imported_by(*arguments):
    """Run a command in a new process, and return the names of the modules that it imported."""
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from wsd_boot.cli import main; main()"
    return set(
        subprocess.check_output(
            [sys.executable, "-c", script, *map(str, arguments)], text=True
        ).split()
    )


def test_help_and_the_rules_import_no_more_than_they_need(guided, tmp_path):
    assert not imported_by("train", "--help") & {"spacy", "torch", "numpy"}
    guided.save(tmp_path / "m")
    modules = imported_by("tag", "-m", tmp_path / "m", "--engine", "rules", "-t", "a plant")
    assert "wsd_boot.model.answers" in modules
    assert not modules & {"spacy", "torch", "transformers", "sklearn", "lemminflect"}


def test_the_demo(cli):
    senses = [re.split(r"\s\s+", line)[2] for line in cli("demo").out.strip().splitlines()[1:]]
    assert senses == ["factory", "living", "finance", "river", "limbs", "weapons", "other"]
