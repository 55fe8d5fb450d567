"""What a file's name says of it: its format, its compression, or that we cannot read it."""

import sys
import zlib
from importlib import import_module
from pathlib import Path
from typing import Any

from wsd_boot.errors import InputError

ZSTANDARD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": ZSTANDARD}
"""For each suffix, the module that opens it."""
WORKBOOKS = (".xlsx", ".xlsm")
_FOREIGN = {
    ".pdf": ("a PDF", "Convert it to text first: pdftotext FILE"),
    ".docx .odt .rtf .epub .pptx": (
        "a word processor's or a reader's document",
        "Convert it to text first: pandoc FILE --to plain --output NAME.txt",
    ),
    ".doc .ppt .pages": (
        "a word processor's document",
        "Save it as plain text, or run: soffice --convert-to txt FILE",
    ),
    ".xls .xlsb .ods .numbers": ("a spreadsheet", "Save it as .xlsx or as CSV."),
    ".zip": ("a zip archive", "Unzip it, or write nltk:NAME if it is NLTK's."),
    ".tar .tgz .7z .rar .lz4": ("an archive", "Unpack it, and give the folder."),
    ".png .jpg .jpeg .gif .webp .tif .tiff .bmp": ("an image", "Leave it out."),
    ".sqlite .pkl .pickle .feather .arrow": ("a data store", "Export it as CSV or Parquet."),
}
FOREIGN = {suffix: about for suffixes, about in _FOREIGN.items() for suffix in suffixes.split()}
"""What each kind of file is, and how to make it readable."""


def compression_of(path: Path) -> Any:
    """The module whose `open` reads and writes this file, or None."""
    module = COMPRESSIONS.get(path.suffix.lower())
    return import_module(module) if module else None


def decompression_errors(codec: Any) -> tuple[type[Exception], ...]:
    """Each codec has its own class of error."""
    own = [getattr(codec, name) for name in ("LZMAError", "ZstdError") if hasattr(codec, name)]
    return (OSError, EOFError, zlib.error, *own) if codec else ()


def suffix_of(path: Path) -> str:
    """The lower-cased suffix that says the format: ".csv" for "a.CSV.gz"."""
    return (Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def refuse_foreign(path: Path) -> None:
    if suffix_of(path) in FOREIGN:
        kind, remedy = FOREIGN[suffix_of(path)]
        raise InputError(f"{path}: this is {kind} ({suffix_of(path)}), which is not read. {remedy}")
