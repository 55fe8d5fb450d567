"""Arguments that several commands share, so that they mean the same in each."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from wsd_boot.errors import InputError

if TYPE_CHECKING:
    from wsd_boot.corpus.sources import Corpus

Sources = Annotated[
    list[str] | None,
    Argument(
        metavar="[CORPUS]...",
        help="Files, folders, nltk:NAME, hf:NAME or sample:prose. '-' or none is standard input.",
        show_default=False,
    ),
]
Encoding = Annotated[str, Option(metavar="NAME", help="Of the input files.")]
TextColumn = Annotated[str, Option(metavar="NAME", help="The column or key that holds the text.")]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The column of ids.  [default: id]")]
InputFormat = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="text, lines (a document on each), jsonl, csv, tsv, parquet or docbin.  [default: by suffix]",
    ),
]
Split = Annotated[str | None, Option(metavar="NAME", help="Of a data set that has several.")]
Language = Annotated[str, Option(metavar="CODE", help="Any language that spaCy tokenises.")]
Pipeline = Annotated[
    str | None, Option(metavar="NAME", help="A trained spaCy pipeline, such as en_core_web_sm.")
]
EncoderName = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="A Hugging Face encoder, or its folder.  [default: BERT-base, English or multilingual]",
    ),
]
Window = Annotated[int, Option(metavar="N", help="A seed fires within this many tokens.")]
Engine = Annotated[
    str,
    Option(
        metavar="NAME", help="cascade (the encoder where the rules are unsure), rules or encoder."
    ),
]
ModelFolder = Annotated[
    str | None, Option("--model", "-m", metavar="FOLDER", help="A trained model.")
]
MinConfidence = Annotated[float, Option(metavar="P", help="Give no sense below this confidence.")]
Words = Annotated[str | None, Option(metavar="A,B", help="Only these words.")]
Workers = Annotated[int, Option(metavar="N", help="Processes to work in.")]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on Ray Data: 'local', or a cluster's address.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]
SEEDS = Option("--seeds", "-s", metavar="FILE", help="Seeds, as TOML, CSV or TSV.")


def corpus_from(sources: list[str] | None, given: dict[str, Any]) -> "Corpus":
    """`given` is a command's arguments, of which those about reading are taken."""
    from wsd_boot.corpus.formats import Reading
    from wsd_boot.corpus.sources import Corpus

    if not sources and sys.stdin.isatty():
        raise InputError("No input. Name files or folders, or pipe text in; see --help.")
    reading = Reading(**{name: given[name] for name in Reading.__dataclass_fields__})
    return Corpus(tuple(sources or ["-"]), reading)


def listed(words: str | None) -> list[str]:
    return [word.strip() for word in (words or "").split(",") if word.strip()]


def start(pipeline: str | None = None) -> None:
    """Prepare this process. A trained pipeline may need torch; a blank one never does."""
    from wsd_boot.execution.running import collect_less_often, keep_torch_out

    collect_less_often()
    if not pipeline:
        keep_torch_out()
