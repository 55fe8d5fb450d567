"""Find a language's open wordnets, which are tab files in two of NLTK's data packages."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from wsd_boot.errors import InputError
from wsd_boot.files.locations import MissingCorpus, find_nltk_corpus
from wsd_boot.gold.downloads import WORDNET_PACKAGES
from wsd_boot.gold.sources import data_files
from wsd_boot.wordnet.lexicon_files import LexiconFile, parse_tab

STANDARD_VARIETIES = {"ar": "arb", "ms": "zsm", "sq": "als", "zh": "cmn"}
"""The wordnets of these languages are filed under the code of their standard variety."""


class NoWordNet(InputError):
    """An error that says that a language has no wordnet on this machine."""


@cache
def language_code(name: str) -> str:
    """Return the usual short code of a language, given any of its codes.

    Example:
        >>> [language_code(name) for name in ("spa", "pt-BR", "cmn", "EN")]
        ['es', 'pt', 'zh', 'en']
    """
    if name == "en":
        return name
    import langcodes

    if not langcodes.tag_is_valid(name):
        raise InputError(f"{name!r} is not the code of a language. Give one such as es or de.")
    return langcodes.Language.get(name).prefer_macrolanguage().language or name


def installed_packages() -> list[Path]:
    """Return those of the packages that are on NLTK's path, or that `wsd-boot download` fetched."""
    packages = []
    for name in WORDNET_PACKAGES:
        with suppress(MissingCorpus):
            packages.append(find_nltk_corpus(name))
    return packages


def open_wordnets(language: str) -> list[LexiconFile]:
    """Read every open wordnet of a language, given its short code.

    Raises:
        NoWordNet: The packages are not on disk, or have nothing for the language.
    """
    packages = installed_packages()
    if not packages:
        raise NoWordNet(
            f"The wordnet of the language {language!r} is not on disk. "
            f"Run `wsd-boot download {language}`, which also shows its licence."
        )
    return wordnets_in(packages, language)


def wordnets_in(packages: list[Path], language: str) -> list[LexiconFile]:
    """Read a language's wordnets from these packages, or raise `NoWordNet` if they have none."""
    import langcodes

    codes = [langcodes.Language.get(language).to_alpha3(), STANDARD_VARIETIES.get(language)]
    pattern = rf"/wn-\w+-({'|'.join(map(re.escape, filter(None, codes)))})\.tab$"
    wordnets = [
        parse_tab(content.decode(errors="replace"), name, strict=False)
        for package in packages
        for name, content in data_files(package, pattern)
    ]
    if not wordnets:
        names = " or ".join(package.name for package in packages)
        raise NoWordNet(
            f"There is no open wordnet for the language {language!r} in {names}. "
            "Give one with --lexicon, or use seeds or a glossary."
        )
    return wordnets
