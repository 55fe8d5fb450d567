"""Load the files that an experiment declares for a data set, and make a `Trial` of them."""

import csv
import os
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from wsd_boot.corpus.documents import Document
from wsd_boot.corpus.sources import read_documents
from wsd_boot.errors import InputError
from wsd_boot.evaluation.baselines import Trial
from wsd_boot.evaluation.experiments.declarations import Data
from wsd_boot.evaluation.experiments.defined_abbreviations import abbreviations_trial
from wsd_boot.evaluation.experiments.trained_systems import collocation_seeds
from wsd_boot.files.locations import find_nltk_corpus
from wsd_boot.files.text import open_text
from wsd_boot.gold.downloads import DATA_SETS
from wsd_boot.gold.instances import Gold, Instance
from wsd_boot.gold.lexical_sample import read_json
from wsd_boot.gold.reader import read_gold
from wsd_boot.seeds.reader import read_seeds
from wsd_boot.seeds.targets import OTHER, POS_NAMES, Seeds, Sense, Target, parse_seeds
from wsd_boot.settings import Settings
from wsd_boot.text.finder import TargetFinder, TargetForms
from wsd_boot.text.language import get_language
from wsd_boot.training.trainer import with_language

SHEET_COLUMNS = ("lexelt", "sense", "seeds", "definition", "tags")
"""The columns that the file of a `SenseSheet` must have."""
UNASSIGNED = ("U", "P")
"""Senseval's tags for an instance that could not be given a sense, and for a proper name."""


class MissingData(InputError):
    """An error for a data set that is not on disk or is empty. The experiment goes on without it."""


def load_trial(data: Data, folders: Sequence[Path]) -> Trial:
    """Read a declared data set's instances, seeds and definitions, looking in these folders."""
    seeds = _load_seeds(data.seeds, folders) if data.seeds else None
    definitions = _load_seeds(data.definitions, folders) if data.definitions else None
    settings = with_language(Settings(language=data.language, closed=True, held_out=True))
    if data.abbreviations:
        path = Path(find_data(data.abbreviations, folders))
        return abbreviations_trial(path, data.words, settings)
    if data.corpus:
        corpus = read_documents(find_data(data.corpus, folders))
        test = pseudowords(corpus, _words_to_merge(seeds, data.words), settings.language)
        trial = Trial(test, None, seeds, definitions, settings)
        trial.seeds = seeds or collocation_seeds(trial)
        return trial

    test = _load_gold(data.test, data.test_key, "test", data.words, folders)
    train = None
    if data.train:
        train = _load_gold(data.train, data.train_key, "train", data.words, folders)
    if data.pooled and train:
        test = replace(test, instances=train.instances + test.instances)
        train = None
    if data.senses:
        sheet = SenseSheet.read(Path(find_data(data.senses, folders)))
        seeds = _senses_with_only(sheet.targets.values(), seeds=True, definitions=False)
        definitions = _senses_with_only(sheet.targets.values(), seeds=False, definitions=True)
        test = replace(test, instances=sheet.regrouped(test))
        if train:
            train = replace(train, instances=sheet.regrouped(train))
    if seeds:
        test = _instances_of(test, set(seeds.targets))
    if data.sample and data.sample < len(test):
        test = replace(test, instances=random.Random(0).sample(test.instances, data.sample))
    if not test.instances:
        raise MissingData(
            f"{data.name} has none of the words asked for. Check --words and the seeds."
        )

    # A word that is not tested need not be trained.
    tested_words = {instance.word for instance in test}
    if train:
        train = _instances_of(train, tested_words)
    if seeds:
        seeds = _targets_of(seeds, tested_words)
    if definitions:
        definitions = _targets_of(definitions, tested_words)
    more_seeds = [_load_seeds(name, folders) for name in data.more_seeds]
    return Trial(test, train, seeds, definitions, settings, more_seeds)


def find_data(name: str, folders: Sequence[Path]) -> str:
    """Return the path of a declared file or folder, in the first of the folders that has it.

    A `sample:` or `hf:` name, or the `nltk:` name of an installed corpus, is returned as it is.

    Raises:
        MissingData: If no folder has it.
    """
    if name.startswith(("sample:", "hf:")):
        return name
    set_name = next(iter(Path(name.removeprefix("nltk:")).parts), "")
    if name.startswith("nltk:"):
        try:
            find_nltk_corpus(set_name)
        except InputError:
            pass
        else:
            return name
    for folder in folders:
        candidates = [folder / name]
        if folder.name == set_name:  # The user gave the set's own folder, not the one above it.
            candidates.append(folder.parent / name)
        for path in candidates:
            if os.path.exists(path):  # noqa: PTH110
                return str(path)
    remedy = f"Run `wsd-boot download {set_name}`, or give" if set_name in DATA_SETS else "Give"
    raise MissingData(f"{name} is not in {folders[0]}. {remedy} --data the folder that has it.")


def _load_seeds(name: str, folders: Sequence[Path]) -> Seeds:
    """Find and read a seed file. Any problem in it is an error.

    A JSON file is taken to be SciAD's dictionary, {acronym: [expansion, ...]}. Each expansion
    becomes a sense, and is also that sense's definition.
    """
    path = find_data(name, folders)
    if not path.endswith(".json"):
        seeds = read_seeds(path)
        if seeds.problems:
            raise InputError("\n".join(seeds.problems))
        return seeds
    targets = {}
    for acronym, expansions in read_json(Path(path)).items():
        senses = {expansion: {"definition": expansion} for expansion in expansions}
        targets[acronym] = {"case_sensitive": True, "senses": senses}
    return parse_seeds(targets)


def _load_gold(
    name: str, key: str | None, split: str, words: Sequence[str], folders: Sequence[Path]
) -> Gold:
    """Find and read gold data, keeping the instances that have a sense and are of these words.

    `key` names a separate file of senses. Empty `words` means every word.
    """
    gold = read_gold(find_data(name, folders), find_data(key, folders) if key else key, split=split)
    gold = replace(gold, instances=[instance for instance in gold if instance.senses])
    return _instances_of(gold, set(words)) if words else gold


def _instances_of(gold: Gold, words: set[str]) -> Gold:
    """Return the gold data with only the instances of these words."""
    return replace(gold, instances=[instance for instance in gold if instance.word in words])


def _targets_of(seeds: Seeds, words: set[str]) -> Seeds:
    """Return the seeds with only the targets that are these words."""
    return Seeds({word: target for word, target in seeds.targets.items() if word in words})


def _senses_with_only(targets: Iterable[Target], *, seeds: bool, definitions: bool) -> Seeds:
    """Return the targets with only their senses' seed words, only their definitions, or both."""
    reduced = {}
    for target in targets:
        senses = tuple(
            Sense(
                sense.name, sense.seeds if seeds else (), sense.definition if definitions else None
            )
            for sense in target.senses
        )
        reduced[target.word] = replace(target, senses=senses)
    return Seeds(reduced)


def _words_to_merge(seeds: Seeds | None, words: list[str]) -> dict[str, list[str]]:
    """Return the real words that each pseudoword replaces.

    In a seed file each target is a pseudoword, and its senses' names are the real words. With no
    seeds, all the `words` are merged into one.

    Example:
        >>> _words_to_merge(None, ["oil", "wheat"])
        {'oilwheat': ['oil', 'wheat']}
    """
    if not seeds:
        return {"".join(words): words}
    return {word: [sense.name for sense in target.senses] for word, target in seeds.targets.items()}


def pseudowords(
    corpus: Iterable[Document], groups: Mapping[str, Sequence[str]], language: str
) -> Gold:
    """Make gold data from raw text, by replacing several real words with one made-up word.

    The made-up word, a pseudoword, is ambiguous. Its right sense in each place is the real word
    that stood there, so no annotation is needed.

    Args:
        corpus: The raw text.
        groups: The real words of each pseudoword, as in {"oilwheat": ["oil", "wheat"]}.
        language: The code of the text's language.
    """
    pseudoword_of = {word: pseudoword for pseudoword, words in groups.items() for word in words}
    forms = {word: TargetForms((word,)) for word in pseudoword_of}
    finder = TargetFinder(forms, get_language(language))
    instances: list[Instance] = []
    for document in corpus:
        instances += _pseudoword_instances(document, finder, pseudoword_of)
    if missing := sorted(pseudoword_of.keys() - {instance.senses[0] for instance in instances}):
        raise InputError(
            f"The corpus never has {', '.join(missing)}. Name two of its words with --words."
        )
    return Gold("pseudowords", instances)


def _pseudoword_instances(
    document: Document, finder: TargetFinder, pseudoword_of: Mapping[str, str]
) -> list[Instance]:
    """Replace each real word in a document by its pseudoword, and return an instance for each.

    All the instances share the rewritten text, so no context has a real word that gives the answer
    away. `finder` finds the real words.
    """
    copied_to, document_end = document.own
    text = ""
    replacements = []  # The span of each pseudoword in the new text, and its real word.
    for occurrence in finder.find([document]):
        start = occurrence.start - document.offset
        if start >= copied_to:  # Otherwise it overlaps the word that was just replaced.
            pseudoword = pseudoword_of[occurrence.word]
            text += document.text[copied_to:start] + pseudoword
            replacements.append((len(text) - len(pseudoword), len(text), occurrence.word))
            copied_to = occurrence.end - document.offset
    text += document.text[copied_to:document_end]
    doc = f"{document.id}+{document.offset}"
    return [
        Instance(f"{doc}.{start}", pseudoword_of[word], text, start, end, (word,), doc=doc)
        for start, end, word in replacements
    ]


@dataclass(frozen=True)
class SenseSheet:
    """A table that groups a benchmark's fine senses as a user might, and describes each group.

    Each row of its file is one group. The columns are `lexelt` (the word and its part of speech, as
    in "bank.n"), `sense` (the group's name), `seeds` (with commas between), `definition`, and `tags`
    (the group's gold senses, with spaces between).
    """

    targets: dict[str, Target]
    """The target of each word, whose senses are the groups."""
    groups: dict[tuple[str, str], str]
    """The name of the group that each (word, gold sense) belongs to."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a sheet from a TSV file."""
        senses_by_lexelt = defaultdict(list)
        groups: dict[tuple[str, str], str] = {}
        with open_text(path, "utf-8-sig") as stream:
            rows = csv.DictReader(stream, delimiter="\t", restval="")
            if not set(SHEET_COLUMNS) <= set(rows.fieldnames or ()):
                raise InputError(
                    f"{path}: a sense sheet needs the columns {', '.join(SHEET_COLUMNS)}."
                )
            for row in rows:
                word, _, pos = row["lexelt"].rpartition(".")
                seeds = tuple(seed.strip() for seed in row["seeds"].split(",") if seed.strip())
                sense = Sense(row["sense"], seeds, row["definition"] or None)
                senses_by_lexelt[word, pos].append(sense)
                groups |= {(word, tag): row["sense"] for tag in row["tags"].split()}
        targets = (
            Target(word, tuple(senses), pos=POS_NAMES.get(pos))
            for (word, pos), senses in senses_by_lexelt.items()
        )
        return cls({target.word: target for target in targets}, groups)

    def regrouped(self, instances: Iterable[Instance]) -> list[Instance]:
        """Return the instances of the sheet's words, each with its groups in place of its senses.

        A gold sense that is in no group becomes `other`. An instance that has only `UNASSIGNED`
        tags is dropped.
        """
        kept = []
        for instance in instances:
            tags = [tag for tag in instance.senses if tag not in UNASSIGNED]
            if tags and instance.word in self.targets:
                names = dict.fromkeys(self.groups.get((instance.word, tag), OTHER) for tag in tags)
                kept.append(replace(instance, senses=tuple(names)))
        return kept
