"""A new user's first commands, each with empty caches. Run it with a default install's Python."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

DEFINITIONS = """
[arms.senses]
weapons = { definition = "military weapons" }
limbs = { definition = "the upper limbs of the human body" }
"""


def wsd_boot(*arguments: str) -> list[str]:
    command = [str(Path(sys.executable).with_name("wsd-boot")), *arguments]
    return subprocess.check_output(command, text=True).strip().splitlines()


def demo() -> None:
    senses = [re.split(r"\s\s+", line)[2] for line in wsd_boot("demo")[1:]]
    assert senses == ["factory", "living", "finance", "river", "limbs", "weapons", "other"], senses


def wordnet() -> None:
    lines = wsd_boot("tag", "--text", "She sat on the bank and watched the geese take off.")
    synsets = [json.loads(line)["synset"] for line in lines]
    assert synsets[:4] == ["sit.v.01", "bank.n.01", "watch.v.01", "goose.n.01"], synsets


def definitions() -> None:
    Path("arms.toml").write_text(DEFINITIONS)
    wsd_boot("train", "sample:prose", "--seeds", "arms.toml", "--output", "model")
    texts = "Both nations agreed to reduce their arms.", "She held the baby in her arms."
    lines = wsd_boot("tag", "--model", "model", *(f"--text={text}" for text in texts))
    senses = [json.loads(line)["sense"] for line in lines]
    assert senses == ["weapons", "limbs"], senses


def on_a_fresh_machine(check: Callable[[], None]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HF_HOME=f"{folder}/hub", WSD_BOOT_CACHE=f"{folder}/cache")
        os.chdir(folder)
        check()
        os.chdir(tempfile.gettempdir())
    print(f"First run, {check.__name__}: right")


if __name__ == "__main__":
    assert not find_spec("torch"), "the default install has torch"
    for check in (demo, wordnet, definitions):
        on_a_fresh_machine(check)
