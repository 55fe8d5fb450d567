"""A sheet that groups a benchmark's fine senses as a user might, and describes each group.

Its columns are `lexelt` (such as "bank.n"), `sense`, `seeds` (with commas), `definition`, and
`tags` (the gold senses of the group, with spaces). A gold sense in no group counts as `other`.
"""

import csv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from wsd_boot.errors import InputError
from wsd_boot.files.text import open_text
from wsd_boot.gold.instances import Instance
from wsd_boot.seeds.targets import OTHER, POS_NAMES, Seeds, Sense, Target

COLUMNS = ("lexelt", "sense", "seeds", "definition", "tags")
UNASSIGNED = ("U", "P")
"""Senseval's tags for a use that could not be assigned, and for a proper name."""


@dataclass(frozen=True)
class SenseSheet:
    """The targets of a sheet, and the name of the group that each word's gold senses belong to."""

    targets: dict[str, Target]
    groups: dict[tuple[str, str], str]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a sheet from a TSV file."""
        senses = defaultdict(list)
        groups: dict[tuple[str, str], str] = {}
        with open_text(path, "utf-8-sig") as stream:
            rows = csv.DictReader(stream, delimiter="\t", restval="")
            if not set(COLUMNS) <= set(rows.fieldnames or ()):
                raise InputError(f"{path}: a sense sheet needs the columns {', '.join(COLUMNS)}.")
            for row in rows:
                word, _, pos = row["lexelt"].rpartition(".")
                seeds = tuple(filter(None, map(str.strip, row["seeds"].split(","))))
                senses[word, pos].append(Sense(row["sense"], seeds, row["definition"] or None))
                groups |= {(word, tag): row["sense"] for tag in row["tags"].split()}
        targets = (
            Target(w, tuple(own), pos=POS_NAMES.get(pos)) for (w, pos), own in senses.items()
        )
        return cls({target.word: target for target in targets}, groups)

    def regrouped(self, instances: Iterable[Instance]) -> list[Instance]:
        """Return the assigned instances of the sheet's words, with its groups as their senses."""
        kept = []
        for one in instances:
            tags = [tag for tag in one.senses if tag not in UNASSIGNED]
            if tags and one.word in self.targets:
                names = dict.fromkeys(self.groups.get((one.word, tag), OTHER) for tag in tags)
                kept.append(replace(one, senses=tuple(names)))
        return kept


def with_only(targets: Iterable[Target], *, seeds: bool, definitions: bool) -> Seeds:
    """Return the targets with their seeds, their definitions, or both."""

    def reduced(sense: Sense) -> Sense:
        return Sense(sense.name, sense.seeds * seeds, sense.definition if definitions else None)

    return Seeds({t.word: replace(t, senses=tuple(map(reduced, t.senses))) for t in targets})
