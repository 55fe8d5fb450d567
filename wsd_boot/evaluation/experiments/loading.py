"""From an experiment's declaration of its data to a trial."""

import os
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wsd_boot.corpus.sources import documents
from wsd_boot.errors import InputError
from wsd_boot.evaluation.experiments.bootstrapping import collocation_seeds
from wsd_boot.evaluation.experiments.declarations import Data
from wsd_boot.evaluation.experiments.pseudowords import pseudowords
from wsd_boot.evaluation.experiments.sense_sheets import SenseSheet, with_only
from wsd_boot.evaluation.trials import Trial
from wsd_boot.files.locations import nltk_corpus
from wsd_boot.gold.downloads import SETS
from wsd_boot.gold.instances import Gold
from wsd_boot.gold.reader import read_gold
from wsd_boot.gold.sentences import read_json
from wsd_boot.seeds.files import read_seeds
from wsd_boot.seeds.targets import Seeds, parse_seeds
from wsd_boot.settings import Settings
from wsd_boot.training.setup import with_language


class MissingData(InputError):
    """A data set is not on disk."""


def find(name: str, folders: Sequence[Path]) -> str:
    """A declared path, in the first folder that has it. A folder may also be the set's own."""
    if name.startswith(("sample:", "hf:")):
        return name
    first = Path(name.removeprefix("nltk:")).parts[0]
    if name.startswith("nltk:"):
        try:
            nltk_corpus(first)
        except InputError:
            pass
        else:
            return name
    for folder in folders:
        for path in (folder / name, *[folder.parent / name] * (folder.name == first)):
            if os.path.exists(path):  # noqa: PTH110
                return str(path)
    remedy = f"Run `wsd-boot download {first}`, or give" if first in SETS else "Give"
    raise MissingData(f"{name} is not in {folders[0]}. {remedy} --data the folder that has it.")


def _seeds(path: str) -> Seeds:
    if not path.endswith(".json"):
        seeds = read_seeds(path)
        if seeds.problems:
            raise InputError("\n".join(seeds.problems))
        return seeds
    expansions = read_json(Path(path))
    senses = {
        word: {name: {"definition": name} for name in names} for word, names in expansions.items()
    }
    return parse_seeds(
        {word: {"case_sensitive": True, "senses": entry} for word, entry in senses.items()}
    )


def load_trial(data: Data, folders: Sequence[Path]) -> Trial:
    def gold(name: str, key: str | None, split: str) -> Gold:
        whole = read_gold(find(name, folders), key and find(key, folders), split=split)
        return replace(
            whole,
            instances=[i for i in whole if i.senses and (not data.words or i.word in data.words)],
        )

    seeds, definitions = (
        _seeds(find(name, folders)) if name else None for name in (data.seeds, data.definitions)
    )
    settings = with_language(Settings(language=data.language, closed=True, held_out=True))
    if data.corpus:
        groups = (
            {w: [s.name for s in t.senses] for w, t in seeds.targets.items()}
            if seeds
            else {"".join(data.words): data.words}
        )
        trial = Trial(
            pseudowords(documents(find(data.corpus, folders)), groups, settings.language),
            None,
            seeds,
            definitions,
            settings,
        )
        trial.seeds = seeds or collocation_seeds(trial)
        return trial
    test = gold(data.test, data.test_key, "test")
    train = gold(data.train, data.train_key, "train") if data.train else None
    if data.pooled and train:
        test, train = replace(test, instances=train.instances + test.instances), None
    if data.senses:
        sheet = SenseSheet.read(Path(find(data.senses, folders)))
        seeds = with_only(sheet.targets.values(), seeds=True, definitions=False)
        definitions = with_only(sheet.targets.values(), seeds=False, definitions=True)
        test = replace(test, instances=sheet.regrouped(test))
        train = train and replace(train, instances=sheet.regrouped(train))
    if seeds:
        # Of a set with more words than the seeds have, only those words count.
        test = replace(test, instances=[i for i in test if i.word in seeds.targets])
    if data.sample and data.sample < len(test):
        test = replace(test, instances=random.Random(0).sample(test.instances, data.sample))
    if not test.instances:
        raise MissingData(
            f"{data.name} has none of the words asked for. Check --words and the seeds."
        )
    words = {instance.word for instance in test}
    seeds, definitions = (
        s and Seeds({w: t for w, t in s.targets.items() if w in words})
        for s in (seeds, definitions)
    )
    return Trial(
        test,
        train and replace(train, instances=[i for i in train if i.word in words]),
        seeds,
        definitions,
        settings,
        [_seeds(find(name, folders)) for name in data.more_seeds],
    )
