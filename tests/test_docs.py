"""The manual's examples run, and its links lead somewhere.

`bash` and `python` blocks run in order in one folder. A `toml` or `csv` block is saved under the last
file name before it. `sh` blocks need a terminal, the network or data, and are left.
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
    from wsd_boot.seeds.files import read_seeds

    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        kind, code = block.groups()
        if kind in ("toml", "csv"):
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
