"""Tell the annotated formats apart."""

import re
from pathlib import Path

from wsd_boot.files.names import FOREIGN, suffix_of
from wsd_boot.files.text import open_bytes

SIGNS = {
    "semcor": rb"<contextfile\b",
    "raganato": rb"<sentence\b[^<>]*>[^<>]*<(?:wf|instance)\b",
    "senseval": rb"(?i)<lexelt\b|<instance\s+id\s*=",
    "senseval all-words": rb"(?i)<text\s+id\s*=[^<>]*>[^<>]*<(?:head|sat)\s+id\s*=",
    "sciad": rb'^\W*\[\s*\{.*"acronym"\s*:',
}


def coarsewsd_files(path: Path, split: str) -> list[Path]:
    """The split's data files, given the set's folder, a word's folder, or one file."""
    name = f"{split}.data.txt"
    files = [*path.glob(name), *sorted(path.glob(f"*/{name}"))] if path.is_dir() else [path]
    return [file for file in files if file.with_name("classes_map.txt").exists()]


def gold_format(path: Path) -> str | None:
    """The name of the annotated format that the path is in, judged by its layout or its start."""
    folder = path.is_dir()
    if (folder or path.name.endswith(".data.txt")) and coarsewsd_files(path, "*"):
        return "coarsewsd"
    if path.name == "semcor.zip" or (folder and (path / "brown1" / "tagfiles").is_dir()):
        return "semcor"
    if path.name == "senseval.zip" or (folder and (path / "line.pos").is_file()):
        return "senseval"
    if (
        suffix_of(path) not in (".txt", ".md", ".csv", ".tsv", ".jsonl", *FOREIGN)
        and path.is_file()
    ):
        with open_bytes(path) as stream:
            start = stream.read(16384)
        return next((name for name, sign in SIGNS.items() if re.search(sign, start, re.S)), None)
    return None
