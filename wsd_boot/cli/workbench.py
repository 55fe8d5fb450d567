"""`seeds suggest`, `seeds check`, `seeds review` and `report`."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wsd_boot.cli import options as o
from wsd_boot.cli.console import print_json, print_table, progress_bars, say
from wsd_boot.errors import InputError, OutputError, SeedError
from wsd_boot.terminal import inert


def suggest(
    word: Annotated[str, Argument(metavar="WORD")],
    sources: o.Sources = None,
    senses: Annotated[
        int | None, Option(metavar="N", help="How many senses.  [default: as the corpus suggests]")
    ] = None,
    wordnet: Annotated[
        bool, Option("--wordnet", help="Take the senses and definitions from WordNet.")
    ] = False,
    seeds: Annotated[str | None, o.SEEDS] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="[default: standard output]")
    ] = None,
    pos: Annotated[
        str | None, Option(metavar="NAME", help="noun, verb, adjective or adverb.")
    ] = None,
    case_sensitive: Annotated[
        bool, Option("--case-sensitive", help="For an abbreviation such as MS.")
    ] = False,
    language: o.Language = "en",
    encoder: o.EncoderName = None,
    window: o.Window = 10,
    encoding: o.Encoding = "utf-8",
    text_column: o.TextColumn = "text",
    id_column: o.IdColumn = None,
    input_format: o.InputFormat = None,
    split: o.Split = None,
    force: o.Force = False,
) -> None:
    """Group a word's uses in a corpus, and write a seed file for them.

    \b
    Examples:
      wsd-boot seeds suggest plant news/ --senses 2 --output plant.toml
      wsd-boot seeds suggest plant news/ --wordnet
      wsd-boot seeds suggest plant news/ --seeds plant.toml    (more seeds for its senses)
    """
    corpus = o.corpus_from(sources, locals())
    o.start()
    from wsd_boot.files.atomic import refuse_overlap, write_text
    from wsd_boot.seeds.files import read_seeds
    from wsd_boot.workbench.suggesting import suggest_seeds

    if output:
        refuse_overlap(output, [*corpus.paths(), *([Path(seeds)] if seeds else ())])
        if output.is_file() and not force:
            raise OutputError(f"{output}: exists already. Replace it with --force.")
    declared = read_seeds(seeds, encoding) if seeds else None
    with progress_bars():
        suggestion = suggest_seeds(
            word, corpus, senses=senses, wordnet=wordnet, seeds=declared, pos=pos,
            case_sensitive=case_sensitive, language=language, encoder=encoder, window=window,
        )  # fmt: skip
    if output:
        write_text(output, suggestion.toml())
        say(
            f"Wrote {len(suggestion.shares)} senses to {output}. "
            "Rename them, and delete any seed that is wrong."
        )
    else:
        sys.stdout.buffer.write(suggestion.toml().encode())


def _print_lines(title: str, lines: list[str]) -> None:
    print(inert("\n    ".join([f"\n{title}", *lines])))


def _print_check(word: str, result: dict[str, Any]) -> None:
    seeded = ", ".join(f"{sense} {count:,}" for sense, count in result["seeded"].items())
    print(inert(f"{word}: {result['occurrences']:,} occurrences. Seeded: {seeded}\n"))
    columns = ["sense", "seed", "hits", "overlaps", "conflicts"] + ["disagreement"] * (
        result["misfits"] is not None
    )
    print_table(columns, ([row.get(name) for name in columns] for row in result["seeds"]))
    for row in result["seeds"]:
        name = f"{row['seed']!r} ({row['sense']})"
        if not row["hits"]:
            _print_lines(f"{name} never fires. Near misses:", row["near_misses"] or ["none"])
        elif row["lines"] or row["conflict_lines"]:
            _print_lines(
                name, row["lines"] + [f"conflict: {line}" for line in row["conflict_lines"]]
            )
    for row in (row for row in result["seeds"] if row.get("contradicted")):
        title = f"The model contradicts {row['seed']!r} ({row['sense']}) "
        title += f"on {row['disagreement']:.0%} of its hits:"
        _print_lines(title, row["contradicting_lines"])
    for group in result["misfits"] or ():
        title = f"{group['share']:.0%} of the occurrences may fit none of the senses "
        title += f"({', '.join(group['collocations'])}):"
        _print_lines(title, group["lines"])
    print()


def check(
    sources: o.Sources = None,
    seeds: Annotated[str | None, o.SEEDS] = None,
    model: o.ModelFolder = None,
    lines: Annotated[int, Option(metavar="N", min=0, help="Concordance lines for each seed.")] = 2,
    language: o.Language = "en",
    window: o.Window = 10,
    encoding: o.Encoding = "utf-8",
    text_column: o.TextColumn = "text",
    id_column: o.IdColumn = None,
    input_format: o.InputFormat = None,
    split: o.Split = None,
    json: o.Json = False,
) -> None:
    """Show each seed's hits, overlaps and conflicts; with --model, what the model disputes.

    \b
    Examples:
      wsd-boot seeds check news/ --seeds plant.toml
      wsd-boot seeds check news/ --model plant-model
    """
    corpus = o.corpus_from(sources, locals())
    from wsd_boot.api import as_model

    loaded = as_model(model)
    o.start(loaded.settings.pipeline if loaded else None)
    from wsd_boot.seeds.files import read_seeds
    from wsd_boot.workbench.checking import check_seeds

    with progress_bars():
        declared = read_seeds(seeds, encoding) if seeds else None
        result = check_seeds(
            corpus, declared, loaded, lines=lines, language=language, window=window
        )
    if not result["words"]:
        raise SeedError("\n".join(result["problems"]) or "The seeds name no target. Add one.")
    for problem in result["problems"]:
        say(f"Warning: {problem}")
    if json:
        print_json(result)
        return
    for word, about in result["words"].items():
        _print_check(word, about)


def _ask(senses: list[str], guess: int) -> int | None:
    """The sense chosen, or None to skip. Raises EOFError to stop."""
    menu = "  ".join(f"{n}) {sense}{'?' * (n == guess + 1)}" for n, sense in enumerate(senses, 1))
    choices: dict[str, int | None] = {"s": None, "": None}
    choices |= {name: n for n, sense in enumerate(senses) for name in (sense.lower(), str(n + 1))}
    while (reply := input(inert(f"  {menu}  s) skip  q) quit > ")).strip().lower()) not in choices:
        if reply == "q":
            raise EOFError
    return choices[reply]


def review(
    seeds: Annotated[Path, o.SEEDS],
    sources: o.Sources = None,
    count: Annotated[
        int, Option("--count", "-n", metavar="N", min=1, help="Questions for each word.")
    ] = 20,
    words: o.Words = None,
    language: o.Language = "en",
    encoder: o.EncoderName = None,
    window: o.Window = 10,
    encoding: o.Encoding = "utf-8",
    text_column: o.TextColumn = "text",
    id_column: o.IdColumn = None,
    input_format: o.InputFormat = None,
    split: o.Split = None,
) -> None:
    """Label the occurrences that would help most. Each answer is saved in the seed file at once.

    \b
    Example:
      wsd-boot seeds review news/ --seeds plant.toml
    """
    if not sources or "-" in sources:
        raise InputError("Name the corpus's files or folders: standard input is for your answers.")
    corpus = o.corpus_from(sources, locals())
    o.start()
    from wsd_boot.seeds.files import read_seeds
    from wsd_boot.seeds.targets import Seeds, star
    from wsd_boot.seeds.writing import add_example, check_editable
    from wsd_boot.settings import Settings
    from wsd_boot.training.trainer import Trainer, resolve
    from wsd_boot.workbench.reviewing import SAVED_WIDTH, Review

    check_editable(seeds)
    declared, wanted = read_seeds(seeds), o.listed(words)
    chosen = {
        word: target for word, target in declared.targets.items() if not wanted or word in wanted
    }
    trainer = Trainer(resolve(Settings(language=language, encoder=encoder, window=window)))
    with progress_bars():
        prepared = list(trainer.examples(corpus, Seeds(chosen, declared.problems)))
    if not prepared:
        raise SeedError("\n".join(trainer.problems) or f"{seeds}: none of those words is a target.")
    for problem in trainer.problems:
        say(f"Warning: {problem}")
    saved = 0
    bold = "\x1b[1;7m{}\x1b[0m" if sys.stdout.isatty() else "*{}*"
    try:
        for examples in prepared:
            with progress_bars():
                session = Review(examples, trainer.settings)
            for number, row in enumerate(islice(session, count), 1):
                left, text, right = line = examples.occurrences[row].line(SAVED_WIDTH)
                print(f"\n[{number}/{count}] {inert(left)}{bold.format(inert(text))}{inert(right)}")
                if (sense := _ask(examples.senses, session.guess(row))) is not None:
                    add_example(
                        seeds, examples.compiled.target.word, examples.senses[sense], star(*line)
                    )
                    session.answer(row, sense)
                    saved += 1
    except EOFError:
        pass
    finally:
        say(f"\nSaved {saved} examples in {seeds}. Train again to use them.")


def report(
    model: Annotated[Path, Argument(metavar="MODEL")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="[default: MODEL.html]")
    ] = None,
) -> None:
    """Write one self-contained HTML page of what a model learned.

    \b
    Example:
      wsd-boot report plant-model --output plant.html
    """
    from wsd_boot.files.atomic import refuse_overlap
    from wsd_boot.workbench.report import report as write_report

    output = output or model.resolve().with_name(f"{model.resolve().name}.html")
    refuse_overlap(output, [model])
    write_report(model, output)
    print(inert(str(output)))
