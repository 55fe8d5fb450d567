"""`seeds suggest`, `seeds check` and `report`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wsd_boot.cli import options as o
from wsd_boot.cli.console import print_json, print_table, progress_bars, say
from wsd_boot.errors import InputError, OutputError, SeedError
from wsd_boot.files.terminal import inert
from wsd_boot.settings import Reading, Settings


@o.with_settings
def suggest(
    *,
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
    settings: Annotated[Settings, "language", "encoder", "window"],
    reading: Reading,
    force: o.Force = False,
) -> None:
    """Group a word's uses in a corpus, and write a seed file for them.

    \b
    Examples:
      wsd-boot seeds suggest plant news/ --senses 2 --output plant.toml
      wsd-boot seeds suggest plant news/ --wordnet
      wsd-boot seeds suggest plant news/ --seeds plant.toml    (more seeds for its senses)
    """
    corpus = o.corpus_from(sources, reading)
    o.start()
    from wsd_boot.files.atomic import refuse_overlap
    from wsd_boot.files.outputs import Output, output_format
    from wsd_boot.seeds.files import read_seeds
    from wsd_boot.workbench.suggesting import suggest_seeds

    if output:
        refuse_overlap(output, [*corpus.paths(), *([Path(seeds)] if seeds else ())])
        output_format(output, None, ["toml"], "toml")
        if output.is_file() and not force:
            raise OutputError(f"{output}: exists already. Replace it with --force.")
    declared = read_seeds(seeds, reading.encoding) if seeds else None
    with progress_bars():
        suggestion = suggest_seeds(
            word, corpus, senses=senses, wordnet=wordnet, seeds=declared, pos=pos,
            case_sensitive=case_sensitive, **settings.model_dump(exclude_unset=True),
        )  # fmt: skip
    if output:
        Output(output, "seeds suggest", force=True).write_text(suggestion.toml())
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


@o.with_settings
def check(
    *,
    sources: o.Sources = None,
    seeds: Annotated[str | None, o.SEEDS] = None,
    models: o.ModelFolder = None,
    lines: Annotated[int, Option(metavar="N", min=0, help="Concordance lines for each seed.")] = 2,
    settings: Annotated[Settings, "language", "window"],
    reading: Reading,
    json: o.Json = False,
) -> None:
    """Show each seed's hits, overlaps and conflicts; with --model, what the model disputes.

    \b
    Examples:
      wsd-boot seeds check news/ --seeds plant.toml
      wsd-boot seeds check news/ --model plant-model
    """
    corpus = o.corpus_from(sources, reading)
    from wsd_boot.model.model import TrainedModel

    loaded = TrainedModel.open(o.one_model(models))
    o.start(loaded.settings.pipeline if loaded else None)
    from wsd_boot.seeds.files import read_seeds
    from wsd_boot.workbench.checking import check_seeds

    with progress_bars():
        declared = read_seeds(seeds, reading.encoding) if seeds else None
        result = check_seeds(
            corpus,
            declared,
            loaded,
            lines=lines,
            language=settings.language,
            window=settings.window,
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


@o.with_settings
def report(
    *,
    model: Annotated[Path, Argument(metavar="MODEL")],
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="[CORPUS]...", help="Show this text's lines.  [default: the training corpus]"
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="[default: MODEL.html]")
    ] = None,
    full: Annotated[bool, Option("--full", help="Include every line and every rule.")] = False,
    reading: Reading,
    force: o.Force = False,
) -> None:
    """Write one self-contained HTML page of what a model learned.

    \b
    Examples:
      wsd-boot report plant-model --output plant.html
      wsd-boot report plant-model more-news/
    """
    from wsd_boot.files.atomic import refuse_overlap
    from wsd_boot.model.model import TrainedModel

    if dict(reading) != dict(Reading()) and not sources:
        raise InputError("Those options say how to read a corpus. Name one after the model.")
    corpus = o.corpus_from(sources, reading) if sources else None
    output = output or model.resolve().with_name(f"{model.resolve().name}.html")
    refuse_overlap(output, [model, *(corpus.paths() if corpus else ())])
    loaded = TrainedModel.load(model)
    o.start(loaded.settings.pipeline)
    from wsd_boot.workbench.report import report as write_report

    with progress_bars():
        write_report(loaded, output, corpus=corpus, full=full, force=force)
    print(inert(str(output)))
