"""`seeds review`: the dialogue in which a user labels occurrences."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Option

from wsd_boot.cli import options as o
from wsd_boot.cli.console import progress_bars, say
from wsd_boot.errors import InputError, SeedError
from wsd_boot.files.terminal import inert
from wsd_boot.settings import Reading, Settings, listed


def _ask(senses: list[str], guess: int) -> int | None:
    """The sense chosen, or None to skip. Raises EOFError to stop."""
    menu = "  ".join(f"{n}) {sense}{'?' * (n == guess + 1)}" for n, sense in enumerate(senses, 1))
    choices: dict[str, int | None] = {"s": None, "": None}
    choices |= {name: n for n, sense in enumerate(senses) for name in (sense.lower(), str(n + 1))}
    while (reply := input(inert(f"  {menu}  s) skip  q) quit > ")).strip().lower()) not in choices:
        if reply == "q":
            raise EOFError
    return choices[reply]


@o.with_settings
def review(
    *,
    seeds: Annotated[Path, o.SEEDS],
    sources: o.Sources = None,
    count: Annotated[
        int, Option("--count", "-n", metavar="N", min=1, help="Questions for each word.")
    ] = 20,
    words: o.Words = None,
    settings: Annotated[Settings, "language", "encoder", "window"],
    reading: Reading,
) -> None:
    """Label the occurrences that would help most. Each answer is saved in the seed file at once.

    \b
    Example:
      wsd-boot seeds review news/ --seeds plant.toml
    """
    if not sources or "-" in sources:
        raise InputError("Name the corpus's files or folders: standard input is for your answers.")
    corpus = o.corpus_from(sources, reading)
    o.start()
    from wsd_boot.seeds.files import read_seeds
    from wsd_boot.seeds.targets import Seeds, star
    from wsd_boot.seeds.writing import add_example, check_editable
    from wsd_boot.training.gathering import Gatherer
    from wsd_boot.training.setup import settled
    from wsd_boot.workbench.reviewing import SAVED_CHARACTERS, Review

    check_editable(seeds)
    declared, wanted = read_seeds(seeds), list(listed(words))
    chosen = {
        word: target for word, target in declared.targets.items() if not wanted or word in wanted
    }
    gatherer = Gatherer(settled(settings))
    with progress_bars():
        prepared = list(gatherer.examples(corpus, Seeds(chosen, declared.problems)))
    if not prepared:
        raise SeedError(
            "\n".join(gatherer.problems) or f"{seeds}: none of those words is a target."
        )
    for problem in gatherer.problems:
        say(f"Warning: {problem}")
    saved = 0
    bold = "\x1b[1;7m{}\x1b[0m" if sys.stdout.isatty() else "*{}*"
    try:
        for examples in prepared:
            with progress_bars():
                session = Review(examples, gatherer.settings)
            for number, row in enumerate(islice(session, count), 1):
                left, text, right = line = examples.occurrences[row].line(SAVED_CHARACTERS)
                print(f"\n[{number}/{count}] {inert(left)}{bold.format(inert(text))}{inert(right)}")
                if (sense := _ask(examples.senses, session.guess(row))) is not None:
                    add_example(seeds, examples.word, examples.senses[sense], star(*line))
                    session.answer(row, sense)
                    saved += 1
    except EOFError:
        pass
    finally:
        say(f"\nSaved {saved} examples in {seeds}. Train again to use them.")
