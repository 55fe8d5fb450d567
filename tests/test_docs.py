"""The manual's examples run, and its links lead somewhere.

`bash` and `python` blocks run in order in one folder. A `toml` or `csv` block is saved under the last
file name before it, and so is a `py` block. `sh` blocks need a terminal, the network or data, and are left.
"""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"```(\w+)\n(.*?)```", re.S)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples(page, cli, tmp_path, monkeypatch):
    from wsd_boot.seeds.reader import read_seeds

    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        kind, code = block.groups()
        if kind in ("toml", "csv", "py"):
            name = re.findall(rf"`([\w-]+\.{kind})`", text[: block.start()])[-1]
            Path(name).write_text(code)
            assert ".senses]" not in code or not read_seeds(name).problems
        elif kind == "python":
            exec(compile(code, page.name, "exec"), {"__name__": "example"})
        elif kind == "bash":
            for line in code.splitlines():
                result = cli(*shlex.split(line)[1:])
                assert result.code == 0, (line, result.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def cells(path, row):
    """The scores in one row of a results file's first table, without their intervals and marks."""
    lines = (ROOT / "evaluation/results" / path).read_text("utf-8").splitlines()
    found = next(line for line in lines if line.startswith(f"| {row} |"))
    return [re.match(r"[\d.,-]*", cell.strip())[0] for cell in found.strip("|").split("|")[1:]]


def test_the_readmes_figures_are_the_measured_ones():
    readme = " ".join((ROOT / "README.md").read_text("utf-8").replace("*", "").split())
    self_training, supervised = "SelfTrainingClassifier, BERT vectors", "supervised, BERT vectors"
    for shown, (everyday, homonyms) in {
        "Always the commonest sense": (
            "commonest sense (uses labels)",
            "most frequent sense (uses labels)",
        ),
        "Classic Yarowsky (`--learner cautious --keep-text`)": ("cautious", "cautious"),
        "scikit-learn's self-training, on BERT vectors": (self_training, self_training),
        "wsd_boot": ("seeds", "guided, cascade, open (the default)"),
        "Supervised on every label, BERT vectors": (supervised, supervised),
    }.items():
        first, row = (
            cells("everyday-words/results.md", everyday),
            cells("guided/results.md", homonyms),
        )
        assert f"| {shown} | {first[0]} | {row[0]} | {row[4]} |" in readme
    _, right, share, *_ = map(float, cells("everyday-words/results.md", "seeds"))
    assert (
        f"{share:.0f}% of the answers have a confidence of 0.9 or more, and {right:.0f}%" in readme
    )
    assert f"wsd_boot gets {cells('guided/results.md', 'guided, cascade')[0]}." in readme
    given, raw, lesk = (
        cells("all-words/results.md", row)[5]
        for row in ("wsd_boot", "wsd_boot, from raw text", "nltk.wsd.lesk")
    )
    assert f"{given} given the gold spans and lemmas" in readme
    assert f"{raw} from raw text" in readme and f"`nltk.wsd.lesk` has {lesk}" in readme
    caught = cells("open-world/results.md", "A sense absent from training: called other")[0]
    assert f"catches {round(float(caught))}%" in readme
    assert (
        f"{float(cells('speed/rules.md', 'wsd_boot, ten words')[2]):.1f} times the speed" in readme
    )


def test_the_readmes_example_of_seeds_has_the_output_that_it_shows(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    readme = PAGES[0].read_text("utf-8")
    seeds, commands, shown = (
        code for _, code in BLOCK.findall(readme, readme.index("```toml"))[:3]
    )
    Path("plant.toml").write_text(seeds)
    *_, result = (cli(*shlex.split(line)[1:]) for line in commands.splitlines())
    for ours, theirs in zip(result.out.splitlines()[1:], shown.splitlines()[1:], strict=True):
        ours, theirs = re.split(r"\s\s+", ours), re.split(r"\s\s+", theirs)
        assert ours[:3] == theirs[:3] and float(ours[3]) == pytest.approx(
            float(theirs[3]), abs=0.05
        )
