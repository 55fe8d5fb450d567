"""`count`."""

import io
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

from wsd_boot.cli import options as o
from wsd_boot.cli.console import print_table, progress_bars, say
from wsd_boot.settings import Compute, Reading, Tagging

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
        Option("--format", "-f", metavar="NAME", help="table, jsonl, json, csv, tsv or xlsx."),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE")] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the shares, as PNG, SVG or PDF.")
    ] = None,
    options: Annotated[
        Tagging, "engine", "min_confidence", "closed", "wordnet", "grain", "words", "language"
    ],
    reading: Reading,
    compute: Compute,
    force: o.Force = False,
) -> None:
    """Count each word's senses, with their shares and 95% intervals.

    \b
    Examples:
      wsd-boot count news.csv --model plant-model --by section
      wsd-boot count nltk:state_union --model union-model --by decade --plot union.png
    """
    from wsd_boot.files.atomic import refuse_overlap
    from wsd_boot.files.outputs import Output, output_format
    from wsd_boot.tagging.count_plot import plot_counts, plot_output
    from wsd_boot.tagging.counting import COLUMNS, count_senses
    from wsd_boot.tagging.rows import ROW_FORMATS, encoded_rows, join_rows

    on_screen = not output and sys.stdout.isatty()
    format = output_format(
        output, format, ("table", *ROW_FORMATS), "table" if on_screen else "jsonl"
    )
    corpus = o.corpus_from(sources, reading)
    inputs = [*corpus.paths(), *map(Path, filter(None, [*(models or ()), glossary]))]
    for path in filter(None, (output, plot)):
        refuse_overlap(path, inputs)
    file, picture = output and Output(output, "count", force), plot and plot_output(plot, force)
    tagger = o.tagger_from(models, glossary, options, reading)
    with progress_bars():
        rows = count_senses(corpus, reading, tagger, by, pattern, compute)
    names = [*filter(None, [by]), *COLUMNS]
    with file.writing() if file else nullcontext(sys.stdout.buffer) as stream:
        if format == "table":
            groups = (["" if row[by] is None else str(row[by])] if by else [] for row in rows)
            cells = (
                [*group, *map(row.get, COLUMNS)] for group, row in zip(groups, rows, strict=True)
            )
            print_table(names, cells, text := io.StringIO())
            stream.write(text.getvalue().encode())
        else:
            join_rows(format, [encoded_rows(format, names, rows)], stream)
        stream.flush()
    if picture:
        plot_counts(rows, by, picture)
    if not rows:
        say("Found nothing to count.")
