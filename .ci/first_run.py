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
LEXICON = """<LexicalResource>
<Lexicon id="mine" label="Mine" language="en-GB" email="" license="" version="1">
<LexicalEntry id="e"><Lemma writtenForm="blogpost" partOfSpeech="n"/>
<Sense id="s" synset="mine-post-n"/></LexicalEntry>
<Synset id="mine-post-n" ili=""><Definition>an article on a website</Definition></Synset>
</Lexicon></LexicalResource>
"""
PROGRAM = """
import datasets, spacy, wsd_boot

text = "They banned nuclear arms."
rows = datasets.Dataset.from_dict({"text": [text]})
for given in (rows, rows.to_iterable_dataset()):
    table = next(wsd_boot.tag_dataset(given.with_format("arrow"), "model").iter(1))
    assert table.to_pylist()[0]["senses"][0]["sense"] == "weapons", table
nlp = spacy.blank("en")
nlp.add_pipe("wsd_boot", config={"model": "model"})
doc = nlp(text)
assert doc.spans["senses"][0].label_ == "weapons", doc.spans
"""


def wsd_boot(*arguments: str) -> list[str]:
    """Run the installed command, and return the lines that it prints."""
    command = [str(Path(sys.executable).with_name("wsd-boot")), *arguments]
    return subprocess.check_output(command, text=True).strip().splitlines()


def demo() -> None:
    """Check that the demonstration gives the right senses."""
    senses = [re.split(r"\s\s+", line)[2] for line in wsd_boot("demo")[1:]]
    assert senses == ["factory", "living", "finance", "river", "limbs", "weapons", "other"], senses


def wordnet() -> None:
    """Check that a sentence gets WordNet's senses, with no model."""
    lines = wsd_boot("tag", "--text", "She sat on the bank and watched the geese take off.")
    synsets = [json.loads(line)["synset"] for line in lines]
    assert synsets[:4] == ["sit.v.01", "bank.n.01", "watch.v.01", "goose.n.01"], synsets


def small() -> None:
    """Check that the small encoder trains and tags, with a user's lexicon too, and without BERT."""
    wsd_boot("train", "sample:prose", "--seeds=sample:prose", "--encoder=small", "--output=model")
    Path("mine.xml").write_text(LEXICON)
    text = "They banned nuclear arms in a blogpost."
    lines = wsd_boot("tag", "--model=model", "--wordnet", "--lexicon=mine.xml", "--text", text)
    senses = [json.loads(line)["sense"] for line in lines]
    assert {"weapons", "mine-post-n"} <= set(senses), senses
    downloaded = [path.name for path in Path(os.environ["HF_HOME"], "hub").glob("models--*")]
    assert downloaded == ["models--sentence-transformers--all-MiniLM-L6-v2"], downloaded


def definitions() -> None:
    """Check that a model trains from definitions alone, and then tags."""
    Path("arms.toml").write_text(DEFINITIONS)
    wsd_boot("train", "sample:prose", "--seeds", "arms.toml", "--output", "model")
    texts = "Both nations agreed to reduce their arms.", "She held the baby in her arms."
    lines = wsd_boot("tag", "--model", "model", *(f"--text={text}" for text in texts))
    senses = [json.loads(line)["sense"] for line in lines]
    assert senses == ["weapons", "limbs"], senses


def libraries() -> None:
    """Check the features whose libraries the other checks never import. This needs no encoder."""
    wsd_boot(
        "train", "sample:prose", "--seeds=sample:prose", "--learner=cautious", "--output=model"
    )
    Path("page.html").write_text("<p>They banned <b>nuclear</b> arms.</p>")
    wsd_boot("tag", "page.html", "--model=model", "--rows", "--output=rows.parquet")
    wsd_boot("audit", "rows.parquet", "--model=model", "--output=audit.xlsx")
    (line,) = wsd_boot("tag", "audit.xlsx", "--model=model")
    assert json.loads(line)["word"] == "arms", line
    wsd_boot("count", "sample:prose", "--model=model", "--plot=shares.png")
    assert Path("shares.png").read_bytes().startswith(b"\x89PNG")
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)


def on_a_fresh_machine(check: Callable[[], None]) -> None:
    """Run a check in an empty folder, with no encoder downloaded and nothing cached."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HF_HOME=f"{folder}/hub", WSD_BOOT_CACHE=f"{folder}/cache")
        os.chdir(folder)
        check()
        os.chdir(tempfile.gettempdir())
    print(f"First run, {check.__name__}: right")


if __name__ == "__main__":
    assert not find_spec("torch"), "the default install has torch"
    for check in (demo, wordnet, small, definitions, libraries):
        on_a_fresh_machine(check)
