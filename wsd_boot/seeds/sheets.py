"""Read seeds from a spreadsheet."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wsd_boot.files.rows import Columns, Spellings, column_key, tables
from wsd_boot.seeds.targets import LONGEST, Seeds, parse_seeds, tidy

ROLES = {
    **dict.fromkeys(["word", "term", "acronym"], "word"),
    **dict.fromkeys(["definition", "expansion"], "definition"),
    **{name: name for name in ("sense", "seed", "example", "form", "pos", "closed")},
    "case sensitive": "case_sensitive",
    "part of speech": "pos",
}
"""What a column is for, by its name in the singular and without a number."""
FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
Cells = dict[str, list[str]]
"""A row's cells that are not empty, by role."""


def _role(name: str) -> str:
    """Such as "seed" for "Seeds" or "seed_2", and "" for a name that we do not know."""
    name = re.sub(r"[\s_.#-]+", " ", column_key(name)).rstrip("0123456789 ")
    return ROLES.get(name) or ROLES.get(name.removesuffix("s"), "")


COLUMNS = Columns([("word", "sense", "seed"), ("word", "definition")], _role, as_written=True)


def _rows(path: Path, encoding: str | None, unknown: set[str]) -> Iterator[tuple[str, Cells]]:
    for sheet, rows in tables(path, COLUMNS, encoding):
        for number, row in rows:
            cells: Cells = {role: [] for name in row if (role := _role(name))}
            # Of two columns that may hold the word, the one that is called so comes first.
            for name, cell in sorted(row.items(), key=lambda item: column_key(item[0]) != "word"):
                role = _role(name)
                # A column called "seeds" may list several in a cell.
                is_list = role == "form" or column_key(name) == "seeds"
                values = list(
                    filter(None, map(tidy, re.split("[,;|\n]", cell) if is_list else [cell]))
                )
                if role:
                    cells[role] += values
                elif values:
                    unknown.add(name)
            yield f"{path}{f'/{sheet}' * bool(sheet)}, line {number}", cells


def _add_settings(entry: dict[str, Any], cells: Cells) -> str | None:
    """Take the row's settings into its target's entry. Returns one that contradicts an earlier row."""
    if cells.get("form"):
        entry["forms"] = entry.get("forms", []) + cells["form"]
    for key in ("pos", "case_sensitive", "closed"):
        for cell in map(str.lower, cells.get(key, ())):
            if entry.setdefault(key, value := FLAGS.get(cell, cell)) != value:
                return key
    return None


def read_sheet(path: Path, encoding: str | None) -> Seeds:
    declared: dict[str, dict[str, Any]] = {}
    words: Spellings = Spellings()
    senses_of: dict[str, Spellings] = defaultdict(Spellings)
    problems: dict[str, str] = {}
    unknown: set[str] = set()
    word = sense = ""
    for place, cells in _rows(path, encoding, unknown):
        # A sense with no column of its own goes by its definition.
        names = cells.get("sense", [text[:LONGEST].strip() for text in cells.get("definition", ())])
        # People write a word or a sense once, and leave the cells below it empty or merged.
        if cells["word"] and (words(cells["word"][0]) != word or "seed" not in cells):
            word, sense = words(cells["word"][0]), ""
        sense = senses_of[word](names[0]) if names else sense
        if not (word and sense):
            missing = "word" if not word else "sense" if "seed" in cells else "definition"
            problems[word] = f"{place}: no {missing}. Fill it in."
            continue
        target = declared.setdefault(word, {"senses": {}})
        if key := _add_settings(target, cells):
            problems[word] = f"{place}: {word!r} has another {key} in a row above. Keep one."
        entry = target["senses"].setdefault(sense, {"seeds": [], "definition": [], "examples": []})
        for key, values in entry.items():
            values += cells.get(key.removesuffix("s"), ())
    seeds = parse_seeds({w: entry for w, entry in declared.items() if w not in problems}, str(path))
    notices = [
        f"{path.name}: the column {name!r} is unknown, so it was not used. The columns are word, "
        "sense, seed, definition, example, forms, pos, case_sensitive and closed."
        for name in sorted(unknown)
    ]
    return Seeds(seeds.targets, [*problems.values(), *seeds.problems], notices)
