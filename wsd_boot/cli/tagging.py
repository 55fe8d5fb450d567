"""`tag`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from wsd_boot.cli import options as o
from wsd_boot.cli.console import progress_bars, say
from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.settings import Compute, Layout, Reading, Tagging


@o.with_settings
def tag(
    *,
    sources: o.Sources = None,
    text: Annotated[
        list[str] | None, Option("--text", "-t", help="Tag this text. May be repeated.")
    ] = None,
    models: o.ModelFolders = None,
    glossary: o.Glossary = None,
    format: Annotated[
        str | None,
        Option(
            "--format",
            "-f",
            metavar="NAME",
            help="table, jsonl, csv, html or parquet.  "
            "[default: by the output's suffix; table on a terminal; else jsonl]",
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="A job that stops is resumed.")
    ] = None,
    shards: Annotated[bool, Option("--shards", help="Make the output a folder of files.")] = False,
    options: Tagging,
    layout: Layout,
    reading: Reading,
    compute: Compute,
) -> None:
    """Tag text with a model's senses, or without --model with WordNet's.

    \b
    Examples:
      wsd-boot tag --text "She sat on the bank and watched the cranes take off."
      wsd-boot tag --model plant-model --text "The plant will lay off 300 workers."
      wsd-boot tag news/ --model plant-model --engine rules --workers 4 --output senses.csv
      wsd-boot tag notes.csv --glossary acronyms.csv --keep date,author --context 8
    """
    from wsd_boot.files.atomic import refuse_overlap
    from wsd_boot.tagging import destinations
    from wsd_boot.tagging.formats import FORMATS, Rendering
    from wsd_boot.tagging.layout import prepared

    if text and sources:
        raise InputError("Give --text or input files, not both.")
    if shards and not output:
        raise InputError("--shards needs --output FOLDER.")
    on_screen = not output and not layout.rows and sys.stdout.isatty()
    suffix = output.suffix.lower()[1:] if output else ""
    format = format or (suffix if suffix in FORMATS else "table" if on_screen else "jsonl")
    if format not in FORMATS or (format == "parquet" and not output):
        raise InputError(
            f"Cannot print the format {format!r}. "
            + ("Give --output." if format in FORMATS else did_you_mean(format, FORMATS))
        )
    files = None if text else o.corpus_from(sources, reading)
    if output:
        refuse_overlap(
            output,
            [
                *(files.paths() if files else ()),
                *map(Path, filter(None, [*(models or ()), glossary])),
            ],
        )
    tagger = o.tagger_from(models, glossary, options, reading)
    corpus, layout = prepared(files or text, reading, tagger, layout)
    job = Rendering(tagger, format, layout), corpus, compute
    with progress_bars(not on_screen):
        if output:
            destinations.to_path(*job, output, shards)
        elif not destinations.to_stream(*job, sys.stdout.buffer) and on_screen:
            known = f" The model knows: {', '.join(tagger.targets)[:300]}" if tagger.models else ""
            say(f"Found nothing to tag.{known}")
