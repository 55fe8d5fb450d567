"""Read a lexicon from a WN-LMF file, or from a tab file of the Open Multilingual Wordnet.

A lexicon says which lemmas each synset has. A synset is known here by an id: "wn:08420278n" for one
of WordNet 3.0's by its offset, "i81234" for one by the Interlingual Index, or else the file's own.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wsd_boot.errors import InputError
from wsd_boot.files.text import read_text

MAX_CHARACTERS = 2**28
"""The longest lexicon file. Open English WordNet has about 100 million characters."""
OFFSET = re.compile(r"(?:^|-)(\d{8})-([nvasr])$", re.IGNORECASE)
"""Captures the offset and the part of speech at the end of a synset's id: "08420278-n"."""
OWN_ID = re.compile(r"\S+-([nvasr])", re.IGNORECASE)
"""The id of a new synset in a tab file, which ends with its part of speech: "news-feed-n"."""
NOT_LEMMAS = {"GAP!", "PSEUDOGAP!"}
"""What some wordnets write for a synset that their language has no word for."""
XML_PROLOGUE = re.compile(r"<\?xml[^>]*>|<!DOCTYPE[^>]*>")
LMF_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<!DOCTYPE LexicalResource SYSTEM "https://globalwordnet.github.io/schemas/WN-LMF-1.1.dtd">\n'
)
"""The only way of starting a file that the wn library accepts, but for the version."""
HYPERNYMS = ("hypernym", "instance_hypernym")


@dataclass
class Gloss:
    """What a lexicon says of a synset, besides its lemmas."""

    pos: str = "n"
    definition: str = ""
    examples: list[str] = field(default_factory=list)
    relatives: list[str] = field(default_factory=list)
    """The ids of related synsets."""
    hypernym: str | None = None
    supersense: str | None = None


@dataclass
class LexiconFile:
    """The contents of one lexicon's file."""

    name: str
    """The lexicon's title, or else its path."""
    language: str | None = None
    """The code that the file gives for its language, if any."""
    licence: str = ""
    entries: list[tuple[str, str]] = field(default_factory=list)
    """Each lemma, with the id of a synset that it has."""
    glosses: dict[str, Gloss] = field(default_factory=lambda: defaultdict(Gloss))
    """The synsets that the file describes, by id."""
    is_users: bool = False
    """Whether a user named the file, and so can mend it."""


def read_lexicon(path: Path) -> LexiconFile:
    """Read a user's lexicon, which may be compressed. Its first character tells its format."""
    text = read_text(path, "utf-8-sig", MAX_CHARACTERS)
    lexicon = (
        parse_lmf(text, str(path)) if text.lstrip().startswith("<") else parse_tab(text, str(path))
    )
    if not lexicon.entries:
        raise InputError(f"{path}: the lexicon gives no lemma a synset. Add one.")
    return replace(lexicon, name=str(path), is_users=True)


def parse_tab(text: str, name: str, strict: bool = True) -> LexiconFile:
    r"""Parse a tab file, whose rows have a synset's id, a kind (lemma, def or exe), and a value.

    Args:
        text: The file's text. A first line "# title, language, address, licence" may describe it.
        name: What to call the file in messages.
        strict: Refuse a row that is not understood, instead of passing over it.

    Example:
        >>> parse_tab("09213565-n\tspa:lemma\torilla", "mine.tab").entries
        [('orilla', 'wn:09213565n')]
    """
    lexicon = LexiconFile(name)
    for number, line in enumerate(text.splitlines(), 1):
        cells = [_unquoted(cell) for cell in map(str.strip, line.split("\t")) if cell]
        if not cells or cells[0].startswith("#"):
            if len(cells) >= 4 and not lexicon.entries:
                lexicon.name, lexicon.language = cells[0].lstrip("# "), cells[1]
                lexicon.licence = cells[3]
            continue
        own_id = OWN_ID.fullmatch(cells[0])
        if len(cells) < 3 or not own_id:
            if strict:
                raise InputError(
                    f"{name}, line {number}: a row needs a synset such as 08420278-n or my-sense-n, "
                    "then lemma, def or exe, then the text, with a tab between them. Mend it."
                )
            continue
        synset = _id_by_offset(cells[0]) or cells[0]
        language, _, kind = cells[1].lower().rpartition(":")
        lexicon.language = lexicon.language or language or None
        if kind == "lemma" and cells[2] not in NOT_LEMMAS:
            lexicon.entries.append((cells[2], synset))
        elif kind in ("def", "exe"):
            is_numbered = len(cells) > 3 and cells[2].isdecimal()
            sentence = cells[3] if is_numbered else cells[2]
            gloss = lexicon.glosses[synset]
            gloss.pos = _pos_letter(own_id[1])
            if kind == "def":
                gloss.definition = gloss.definition or sentence
            else:
                gloss.examples.append(sentence)
    return lexicon


def _unquoted(cell: str) -> str:
    """Remove the quotation marks that a spreadsheet puts round a cell."""
    is_quoted = len(cell) > 2 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def parse_lmf(text: str, name: str) -> LexiconFile:
    """Parse the text of a WN-LMF file. If it has several lexicons, they must share a language."""
    from wn import lmf

    with TemporaryDirectory() as folder:
        copy = Path(folder, "lexicon.xml")
        copy.write_text(LMF_PROLOGUE + XML_PROLOGUE.sub("", text, count=2).lstrip(), "utf-8")
        try:
            lexicons: list[Any] = lmf.load(copy, progress_handler=None)["lexicons"]
        except (lmf.LMFError, AssertionError, KeyError, ValueError) as error:
            reason = str(error.__cause__ or error) or "an element lacks an attribute that it needs"
            raise InputError(f"{name}: not valid WN-LMF ({reason}). Mend it.") from error
    languages = {lexicon["language"] for lexicon in lexicons}
    if len(languages) != 1:
        raise InputError(f"{name}: it must have lexicons of exactly one language. Split it.")

    synsets = [synset for lexicon in lexicons for synset in lexicon.get("synsets", ())]
    ids = {synset["id"]: _lmf_id(synset) for synset in synsets}
    result = LexiconFile(name, languages.pop(), lexicons[0]["license"])
    for lexicon in lexicons:
        for entry in lexicon.get("entries", ()):
            lemma = (entry.get("lemma") or {}).get("writtenForm")
            for sense in entry.get("senses", ()):
                if lemma and (synset_id := sense.get("synset")):
                    synset_id = ids.get(synset_id) or _lmf_id({"id": synset_id})
                    result.entries.append((lemma, synset_id))
                    gloss = result.glosses[synset_id]
                    gloss.pos = _pos_letter(entry["lemma"]["partOfSpeech"])
                    gloss.examples += [example["text"] for example in sense.get("examples", ())]
    for synset in synsets:
        gloss = result.glosses[ids[synset["id"]]]
        gloss.definition = next((each["text"] for each in synset.get("definitions", ())), "")
        gloss.examples += [example["text"] for example in synset.get("examples", ())]
        gloss.supersense = synset.get("lexfile")
        for relation in synset.get("relations", ()):
            relative = ids.get(relation["target"]) or _lmf_id({"id": relation["target"]})
            gloss.relatives.append(relative)
            if relation["relType"] in HYPERNYMS:
                gloss.hypernym = gloss.hypernym or relative
    return result


def _lmf_id(synset: Any) -> str:
    """Return our id for a synset of a WN-LMF file.

    An offset in its id is trusted only if it has no definition of its own, and is not one of Open
    English WordNet's, whose offsets are not those of WordNet 3.0.
    """
    if re.fullmatch(r"i\d+", synset.get("ili", "")):
        return synset["ili"]
    if synset.get("definitions") or synset["id"].startswith(("oewn-", "ewn-")):
        return synset["id"]
    return _id_by_offset(synset["id"]) or synset["id"]


def _id_by_offset(synset: str) -> str | None:
    """Return the id, such as "wn:08420278n", of a synset whose name ends like "08420278-n"."""
    match = OFFSET.search(synset)
    return match and f"wn:{match[1]}{_pos_letter(match[2])}"


def _pos_letter(letter: str) -> str:
    """Return a part of speech's letter in lower case. A satellite ("s") is an adjective."""
    return letter.lower().replace("s", "a")
