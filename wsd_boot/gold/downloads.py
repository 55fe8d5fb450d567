"""Fetch public data sets from pinned commits, and check each file's SHA-256."""

import os
from pathlib import Path
from typing import NamedTuple

from wsd_boot import progress
from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.files.locations import cache_folder
from wsd_boot.files.tables import ExpectedColumns, read_tables

ORIGIN = "https://raw.githubusercontent.com"
"""The server of the files in `MANIFEST`."""
MANIFEST = Path(__file__).with_name("downloads.tsv")
"""A table of each file's local path, its SHA-256, and its path on the server at a fixed commit."""
WORDNET_PACKAGES = ("omw-1.4", "extended_omw")
"""The packages of NLTK's data that have the open wordnets. They make up the set "wordnets"."""
NO_LICENCE = "None is stated. It was released for research; do not redistribute it."
"""What to tell the user about a data set that has no licence."""


class DataSet(NamedTuple):
    """The terms and the origin of a data set that can be downloaded."""

    licence: str
    citation: str
    nltk: bool = False
    """Whether NLTK's downloader fetches it. Otherwise its files are listed in `MANIFEST`."""


DATA_SETS = {
    "coarsewsd20": DataSet(
        "CC BY-NC 4.0",
        "Loureiro, Rezaee, Pilehvar and Camacho-Collados (2021). Analysis and Evaluation of "
        "Language Models for Word Sense Disambiguation.",
    ),
    "raganato": DataSet(
        NO_LICENCE,
        "Raganato, Camacho-Collados and Navigli (2017). Word Sense Disambiguation: A Unified "
        "Evaluation Framework and Empirical Comparison.",
    ),
    "senseval2_ls_en": DataSet(
        NO_LICENCE, "Kilgarriff (2001); Palmer and others (2001). The Senseval-2 English tasks."
    ),
    "senseval2_ls_es": DataSet(NO_LICENCE, "Rigau and others (2001). The Senseval-2 Spanish task."),
    "senseval3_ls_en": DataSet(
        NO_LICENCE,
        "Mihalcea, Chklovski and Kilgarriff (2004). The Senseval-3 English Lexical Sample Task.",
    ),
    "system_outputs": DataSet(
        NO_LICENCE,
        "The answers of Senseval-2's English lexical-sample systems, and of the all-words systems in "
        "Raganato, Camacho-Collados and Navigli (2017). They are their authors' work.",
    ),
    "sciad": DataSet("CC BY-NC-SA 4.0", "Veyseh and others (2020). What Does This Acronym Mean?"),
    "ab3p": DataSet(
        "Public domain",
        "Sohn, Comeau, Kim and Wilbur (2008). Abbreviation Definition Identification Based on "
        "Automatic Precision Estimates.",
    ),
    "multilingual": DataSet(
        "CC BY-NC-SA 4.0",
        "Navigli, Jurgens and Vannella (2013); Moro and Navigli (2015). The multilingual tasks of "
        "SemEval-2013 and SemEval-2015, as revised by SapienzaNLP.",
    ),
    "wordnets": DataSet(
        "Each wordnet has its own. `wsd-boot download es` shows those of a language.",
        "Bond and Foster (2013). Linking and Extending an Open Multilingual Wordnet.",
    ),
    "senseval": DataSet(
        NO_LICENCE, "line, hard, serve: Leacock and others. interest: Bruce and Wiebe.", nltk=True
    ),
    "semcor": DataSet(
        "Princeton's SemCor licence", "Miller and others (1993). A Semantic Concordance.", nltk=True
    ),
    "wordnet": DataSet("Princeton's WordNet 3.0 licence", "Fellbaum (1998). WordNet.", nltk=True),
    "reuters": DataSet("For research only", "Reuters-21578, prepared by David Lewis.", nltk=True),
    "inaugural": DataSet("Public domain", "The US presidents' inaugural addresses.", nltk=True),
    "state_union": DataSet("Public domain", "The State of the Union addresses.", nltk=True),
}
"""The data sets that `wsd-boot download` offers, by name."""


def download(name: str, folder: Path | None = None) -> Path:
    """Download the files of a data set that are missing or changed, and return the set's path.

    Args:
        name: A key of `DATA_SETS`.
        folder: Where data sets are kept. By default it is in our cache.
    """
    if name not in DATA_SETS:
        raise InputError(f"Unknown data set {name!r}. {did_you_mean(name, DATA_SETS)}")
    folder = folder or cache_folder("data")
    try:
        if DATA_SETS[name].nltk:
            return _download_with_nltk(name, folder / "nltk_data")
        return _download_from_manifest("nltk_data" if name == "wordnets" else name, folder)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot download {name}: {error}\nCheck the network, or give --data a local copy."
        ) from error


def _download_with_nltk(name: str, folder: Path) -> Path:
    """Fetch one of NLTK's corpora into `folder`, and return the path of its zip."""
    import nltk

    nltk.download(name, str(folder), quiet=True, raise_on_error=True)
    return folder / "corpora" / f"{name}.zip"


def _download_from_manifest(name: str, folder: Path) -> Path:
    """Fetch the files that `MANIFEST` lists for a data set, and return the set's own folder.

    Each file's SHA-256 is checked, and a file that is already correct is not fetched again. The
    variable WSD_BOOT_MIRROR may name another server that has the same paths as `ORIGIN`.
    """
    import pooch

    pooch.get_logger().setLevel("WARNING")
    origin = os.environ.get("WSD_BOOT_MIRROR", ORIGIN).rstrip("/")
    _, all_rows = next(read_tables(MANIFEST, ExpectedColumns([["file"]])))
    rows = [row for _, row in all_rows if row["file"].startswith(f"{name}/")]
    with progress.task(f"Downloading {name}", len(rows)) as advance:
        for row in rows:
            path = folder / row["file"]
            pooch.retrieve(
                f"{origin}/{row['source']}", f"sha256:{row['sha256']}", path.name, path.parent
            )
            advance(1)
    return folder / name
