"""`tag`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from wsd_boot.cli import options as o
from wsd_boot.cli.console import progress_bars, say
from wsd_boot.errors import InputError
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
            help="table, jsonl, json, csv, tsv, xlsx, html or parquet.  "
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
    force: o.Force = False,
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
    from wsd_boot.files.outputs import Output, output_format
    from wsd_boot.tagging import destinations
    from wsd_boot.tagging.formats import FORMATS, Rendering
    from wsd_boot.tagging.layout import prepared

    if text and sources:
        raise InputError("Give --text or input files, not both.")
    if text and (reading.text_column or reading.id_column or reading.input_format or reading.split):
        raise InputError("--text is read as it stands. Leave out the options for reading files.")
    if shards and not output:
        raise InputError("--shards needs --output FOLDER.")
    on_screen = not output and not layout.rows and sys.stdout.isatty()
    format = output_format(output, format, FORMATS, "table" if on_screen else "jsonl")
    files = None if text else o.corpus_from(sources, reading)
    if output:
        refuse_overlap(
            output,
            [
                *(files.paths() if files else ()),
                *map(Path, filter(None, [*(models or ()), glossary])),
            ],
        )
    file = output and Output(output, "tag", force)
    tagger = o.tagger_from(models, glossary, options, reading)
    corpus, layout = prepared(files or text, reading, tagger, layout)
    job = Rendering(tagger, format, layout), corpus, compute
    with progress_bars(not on_screen):
        if file:
            destinations.to_path(*job, file, shards)
        elif not destinations.to_stream(*job, sys.stdout.buffer) and on_screen:
            known = f" The model knows: {', '.join(tagger.targets)[:300]}" if tagger.models else ""
            say(f"Found nothing to tag.{known}")
