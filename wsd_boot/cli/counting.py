"""The commands `count` and `audit`."""

import io
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from wsd_boot.cli import options as o
from wsd_boot.cli.console import print_table, progress_bars, say
from wsd_boot.cli.questions import ask_sense
from wsd_boot.errors import InputError
from wsd_boot.records import Record
from wsd_boot.settings import (
    AuditOptions,
    ComputeOptions,
    ReadingOptions,
    TaggingOptions,
)

if TYPE_CHECKING:
    from wsd_boot.tagging.tagger import Tagger

Pattern = Annotated[
    str | None, Option(metavar="REGEX", help="Group by the part of --by's value that matches.")
]


@o.with_settings
def count(
    *,
    sources: o.Sources = None,
    models: o.ModelFolders = None,
    glossary: o.Glossary = None,
    by: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Group by this column; or by doc, year or decade, from each document's name.",
        ),
    ] = None,
    pattern: Pattern = None,
    audit: Annotated[
        Path | None, Option(metavar="SHEET", help="Correct the shares with these labels.")
    ] = None,
    format: Annotated[
        str | None,
        Option("--format", "-f", metavar="NAME", help="table, jsonl, json, csv, tsv or xlsx."),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="[default: standard output]")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the shares, as PNG, SVG or PDF.")
    ] = None,
    options: Annotated[
        TaggingOptions,
        "encoder",
        "engine",
        "min_confidence",
        "closed",
        "wordnet",
        "grain",
        "words",
        "language",
        "lexicon",
    ],
    reading: ReadingOptions,
    compute: ComputeOptions,
    force: o.Force = False,
) -> None:
    """Count each word's senses, with their shares and 95% intervals.

    \b
    Examples:
      wsd-boot count news.csv --model plant-model --by section
      wsd-boot count nltk:state_union --model union-model --by decade --plot union.png
      wsd-boot count news.csv --model plant-model --audit audit.xlsx
    """
    from wsd_boot.corpus.inputs import describe_inputs
    from wsd_boot.counting.counts import AUDIT_COLUMNS, COLUMNS, count_senses
    from wsd_boot.counting.plot import plot_counts, plot_output
    from wsd_boot.files.atomic import refuse_overlap
    from wsd_boot.files.outputs import OutputFile, output_format
    from wsd_boot.gold.reader import read_gold
    from wsd_boot.tagging.formats import ROW_FORMATS, encode_rows, join_rows

    on_screen = not output and sys.stdout.isatty()
    format = output_format(
        output, format, ("table", *ROW_FORMATS), "table" if on_screen else "jsonl"
    )
    corpus = o.corpus_from(sources, reading)
    inputs = o.input_paths(corpus, *(models or ()), glossary, audit)
    for path in filter(None, (output, plot)):
        refuse_overlap(path, inputs)
    description = describe_inputs(corpus)
    output_file = OutputFile(output, "count", force, description) if output else None
    plot_file = plot_output(plot, force, description) if plot else None
    sheet = read_gold(audit, encoding=reading.encoding) if audit else None
    tagger = o.tagger_from(models, glossary, options, reading)
    with progress_bars():
        rows = count_senses(corpus, reading, tagger, by, pattern, compute, sheet)
    columns = [by, *COLUMNS] if by else list(COLUMNS)
    if audit:
        columns += AUDIT_COLUMNS
    with output_file.writing() if output_file else nullcontext(sys.stdout.buffer) as stream:
        if format == "table":
            stream.write(_counts_table(rows, columns, by).encode())
        else:
            join_rows(format, [encode_rows(format, columns, rows)], stream)
        stream.flush()
    if plot_file:
        plot_counts(rows, by, plot_file)
    if not rows:
        say("Found nothing to count.")


def _counts_table(rows: list[Record], columns: list[str], by: str | None) -> str:
    """Return rows of counts as a table for people to read.

    The column `by` is shown as text, so that the year 1987 is not printed as the count 1,987.
    """
    table_rows = []
    for row in rows:
        cells = dict(row)
        if by:
            cells[by] = "" if row[by] is None else str(row[by])
        table_rows.append([cells[name] for name in columns])
    text = io.StringIO()
    print_table(columns, table_rows, text)
    return text.getvalue()


@o.with_settings
def audit(
    *,
    output: Annotated[
        Path, Option("--output", "-o", metavar="SHEET", help="CSV, TSV, Excel or JSON Lines.")
    ],
    sources: o.Sources = None,
    models: o.ModelFolders = None,
    glossary: o.Glossary = None,
    sample: AuditOptions,
    by: Annotated[
        str | None, Option(metavar="NAME", help="Spread the sample evenly over count's groups.")
    ] = None,
    pattern: Pattern = None,
    ask: Annotated[
        bool, Option("--ask", help="Ask for the labels here. Run it again to go on.")
    ] = False,
    options: Annotated[TaggingOptions, "words", "language", "encoder"],
    reading: ReadingOptions,
    compute: ComputeOptions,
    force: o.Force = False,
) -> None:
    """Draw a random sample of occurrences to label, for `count --audit` and `evaluate`.

    \b
    Examples:
      wsd-boot audit news/ --model plant-model --output audit.xlsx
      wsd-boot audit news/ --model plant-model --output audit.csv --size 100 --ask
    """
    from wsd_boot.counting.audit import draw_sample
    from wsd_boot.counting.sheets import sheet_format, write_sheet
    from wsd_boot.files.atomic import refuse_overlap
    from wsd_boot.files.outputs import OutputFile

    sheet_format(output)
    tagger = o.tagger_from(models, glossary, options, reading)
    if ask and output.is_file() and not force:
        say(f"Going on with the sample in {output}. To draw a new one, add --force.")
    else:
        if ask and (not sources or "-" in sources):
            raise InputError(
                "Name the corpus's files or folders: standard input is for your labels."
            )
        corpus = o.corpus_from(sources, reading)
        refuse_overlap(output, o.input_paths(corpus, *(models or ()), glossary))
        output_file = OutputFile(output, "audit", force)
        with progress_bars():
            rows = draw_sample(corpus, reading, tagger, by, pattern, sample, compute)
        write_sheet(output_file, rows, tagger.targets)
        say(f"Wrote {len(rows):,} rows to {output}.")
        for word in dict.fromkeys(row["word"] for row in rows):
            say(f"  Labels for {word}: {', '.join(tagger.targets[word].opened().sense_names)}")
    if ask:
        _ask_for_labels(output, tagger, reading.encoding, sample.show_answers)
    else:
        say("Fill in the column `label` from the top, and give the sheet to `count --audit`.")


def _ask_for_labels(path: Path, tagger: "Tagger", encoding: str | None, show_answers: bool) -> None:
    """Ask for the label of each row that has none, and save each one in the sheet at once."""
    from wsd_boot.counting.sheets import save_label
    from wsd_boot.evaluation.predictions import model_answers
    from wsd_boot.gold.instances import Gold
    from wsd_boot.gold.tables import read_gold_table
    from wsd_boot.seeds.labels import with_listed_labels

    sheet = Gold(path.name, list(read_gold_table(path, encoding, None)))
    if not sheet.is_sheet:
        raise InputError(f"{path}: exists, and is not an audit sheet. Name another file.")
    words = {word for finder in tagger.finders for word in finder.targets}
    rows = [row for row in with_listed_labels(sheet, tagger.targets) if row.word in words]
    labelled = sum(bool(row.senses) for row in rows)
    try:
        for number, row in enumerate(rows, 1):
            if row.senses or not row.sheet:
                continue
            senses, guess = tagger.targets[row.word].opened().sense_names, None
            if show_answers and (answer := model_answers(tagger.model_of(row.word), [row])[0]):
                guess = senses.index(answer.sense) if answer.sense in senses else None
            line = row.text[: row.start], row.text[row.start : row.end], row.text[row.end :]
            sense = ask_sense(f"[{number}/{len(rows)}]", line, senses, guess)
            if sense is not None:
                save_label(path, row.sheet.number, senses[sense], encoding)
                labelled += 1
    except EOFError:  # The user has quit.
        pass
    finally:
        say(f"\n{labelled:,} of {len(rows):,} rows in {path} have a label.")
