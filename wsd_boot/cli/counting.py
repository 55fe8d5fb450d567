"""`count`."""

import io
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

from wsd_boot.cli import options as o
from wsd_boot.cli.console import print_table, progress_bars, say
from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.settings import Compute, Reading, Tagging

FORMATS = ("table", "jsonl", "csv")
BY = "A column; or doc, year or decade, from each document's name."


@o.with_settings
def count(
    *,
    sources: o.Sources = None,
    models: o.ModelFolders = None,
    glossary: o.Glossary = None,
    by: Annotated[str | None, Option(metavar="NAME", help=BY)] = None,
    pattern: Annotated[
        str | None, Option(metavar="REGEX", help="Take this part of --by's value.")
    ] = None,
    format: Annotated[
        str | None,
        Option(
            "--format", "-f", metavar="NAME", help="table, jsonl or csv.  [default: as for tag]"
        ),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE")] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the shares, as PNG, SVG or PDF.")
    ] = None,
    options: Annotated[
        Tagging, "engine", "min_confidence", "closed", "wordnet", "words", "language"
    ],
    reading: Reading,
    compute: Compute,
) -> None:
    """Count each word's senses, with their shares and 95% intervals.

    \b
    Examples:
      wsd-boot count news.csv --model plant-model --by section
      wsd-boot count nltk:state_union --model union-model --by decade --plot union.png
    """
    from wsd_boot.files.atomic import refuse_overlap, writing_file
    from wsd_boot.tagging.count_plot import plot_counts, plot_format
    from wsd_boot.tagging.counting import COLUMNS, count_senses
    from wsd_boot.tagging.formats import csv_lines, json_lines

    on_screen = not output and sys.stdout.isatty()
    format = format or (output and output.suffix.lower()[1:]) or ("table" if on_screen else "jsonl")
    if format not in FORMATS:
        raise InputError(f"Cannot write counts as {format!r}. {did_you_mean(format, FORMATS)}")
    corpus = o.corpus_from(sources, reading)
    inputs = [*corpus.paths(), *map(Path, filter(None, [*(models or ()), glossary]))]
    for path in filter(None, (output, plot)):
        refuse_overlap(path, inputs)
    if plot:
        plot_format(plot)
    tagger = o.tagger_from(models, glossary, options, reading)
    with progress_bars():
        rows = count_senses(corpus, reading, tagger, by, pattern, compute)
    names = [*filter(None, [by]), *COLUMNS]
    if format == "table":
        cells = (
            [
                *(str(row[by] if row[by] is not None else "") for by in names[: -len(COLUMNS)]),
                *map(row.get, COLUMNS),
            ]
            for row in rows
        )
        print_table(names, cells, text := io.StringIO())
        content = text.getvalue().encode()
    else:
        content = (
            json_lines(rows)
            if format == "jsonl"
            else csv_lines([names, *(row.values() for row in rows)])
        )
    with writing_file(output) if output else nullcontext(sys.stdout.buffer) as stream:
        stream.write(content)
        stream.flush()
    if plot:
        plot_counts(rows, by, plot)
    if not rows:
        say("Found nothing to count.")
