"""Read a glossary: a seed file, or a plain sheet, in which every sense has a definition."""

import logging
from dataclasses import replace

from wsd_boot.encoding.sentences import is_acronym
from wsd_boot.errors import SeedError
from wsd_boot.seeds.files import SeedSource, read_seeds
from wsd_boot.seeds.targets import OTHER, Target

log = logging.getLogger(__name__)

PROBLEMS_SHOWN = 10


def undefined_senses(target: Target) -> list[str]:
    return [s.name for s in target.senses if not s.definition and s.name.lower() != OTHER]


def read_glossary(source: SeedSource, encoding: str | None = None) -> list[Target]:
    """Any mistake is an error, since no training comes first to point it out."""
    seeds = read_seeds(source, encoding)
    for notice in seeds.notices:
        log.warning("%s", notice)
    problems = seeds.problems + [
        f"The glossary, target {target.word!r}: the sense {name!r} has no definition. Give it one."
        for target in seeds.targets.values()
        for name in undefined_senses(target)
    ]
    if problems or not seeds.targets:
        more = [f"And {len(problems) - PROBLEMS_SHOWN:,} more."] * (len(problems) > PROBLEMS_SHOWN)
        raise SeedError(
            "\n".join(problems[:PROBLEMS_SHOWN] + more) or "The glossary has no entry. Add one."
        )
    # "US" and "WHO" are not "us" and "who".
    return [
        replace(target, case_sensitive=target.case_sensitive or is_acronym(target.word))
        for target in seeds.targets.values()
    ]
