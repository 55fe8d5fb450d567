"""The command `tag`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from wsd_boot.cli import options as o
from wsd_boot.cli.console import progress_bars, say
from wsd_boot.errors import InputError
from wsd_boot.settings import ComputeOptions, ReadingOptions, RecordOptions, TaggingOptions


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
            help="table, jsonl, json, csv, tsv, xlsx, html or parquet; or for an annotation tool, "
            "docbin (spaCy's), prodigy, doccano or label-studio.  "
            "[default: by the output's suffix; table on a terminal; else jsonl]",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write to this file. If the job stops, run it again to resume.",
        ),
    ] = None,
    shards: Annotated[bool, Option("--shards", help="Make the output a folder of files.")] = False,
    options: TaggingOptions,
    layout: RecordOptions,
    reading: ReadingOptions,
    compute: ComputeOptions,
    force: o.Force = False,
) -> None:
    """Tag text with a model's senses, or without --model with WordNet's.

    \b
    Examples:
      wsd-boot tag --text "She sat on the bank and watched the cranes take off."
      wsd-boot tag --model plant-model --text "The plant will lay off 300 workers."
      wsd-boot tag news/ --model plant-model --engine rules --workers 4 --output senses.csv
      wsd-boot tag notes.csv --glossary acronyms.csv --keep date,author --context 8
      wsd-boot tag news/ --model plant-model --format label-studio --output tasks.json
    """
    from wsd_boot.corpus.inputs import describe_inputs
    from wsd_boot.files.atomic import refuse_overlap
    from wsd_boot.files.outputs import OutputFile, output_format
    from wsd_boot.tagging.destinations import tag_to_path, tag_to_stream
    from wsd_boot.tagging.formats import FORMATS, BatchFormatter
    from wsd_boot.tagging.layout import open_for_tagging

    if text and sources:
        raise InputError("Give --text or input files, not both.")
    if text and (reading.text_column or reading.id_column or reading.input_format or reading.split):
        raise InputError("--text is read as it stands. Leave out the options for reading files.")
    if shards and not output:
        raise InputError("--shards needs --output FOLDER.")
    on_screen = not output and not layout.rows and sys.stdout.isatty()
    format = output_format(output, format, FORMATS, "table" if on_screen else "jsonl")
    corpus = None if text else o.corpus_from(sources, reading)
    output_file = None
    if output:
        refuse_overlap(output, o.input_paths(corpus, *(models or ()), glossary, options.lexicon))
        output_file = OutputFile(output, "tag", force, describe_inputs(corpus, values=text))
    tagger = o.tagger_from(models, glossary, options, reading)
    documents, layout = open_for_tagging(corpus or text, reading, tagger, layout)
    formatter = BatchFormatter(tagger, format, layout)
    with progress_bars(not on_screen):
        if output_file:
            tag_to_path(formatter, documents, compute, output_file, as_folder=shards)
            return
        wrote_something = tag_to_stream(formatter, documents, compute, sys.stdout.buffer)
    if on_screen and not wrote_something:
        hint = f" The model knows: {', '.join(tagger.targets)[:300]}" if tagger.models else ""
        say(f"Found nothing to tag.{hint}")
