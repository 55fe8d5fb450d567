"""A drop-in for `nltk.wsd.lesk`."""

from collections.abc import Iterable
from typing import Any

from wsd_boot.errors import InputError
from wsd_boot.files.locations import nltk_corpus
from wsd_boot.gold.instances import pos_letter
from wsd_boot.wordnet.inventory import PARTS, WordNetSense, form_of, get_inventory
from wsd_boot.wordnet.ranking import Question, answer
from wsd_boot.wordnet.segments import phrases, segments


def lesk(
    context_sentence: Iterable[str] | str,
    ambiguous_word: str,
    pos: str | None = None,
    synsets: Iterable[Any] | None = None,
    lang: str = "eng",
) -> Any:
    """NLTK's Synset for the word's first occurrence in the sentence, or None if it has no sense.

    It needs NLTK's `wordnet` corpus on disk.

    Args:
        context_sentence: A list of tokens, or a string.
        ambiguous_word: The word's lemma, or its form in the sentence.
        pos: Its part of speech, if that is known: WordNet's letter, or a Penn or universal tag.
        synsets: Choose only among these.
        lang: Only "eng".

    Example:
        >>> lesk("She sat on the bank of the river", "bank").name()  # doctest: +SKIP
        'bank.n.01'
    """
    from nltk.corpus import wordnet

    nltk_corpus("wordnet")
    if lang != "eng":
        raise InputError(f"WordNet tagging is for English, not {lang!r}.")
    text = context_sentence if isinstance(context_sentence, str) else " ".join(context_sentence)
    parts = (pos_letter(pos) or "") if pos else PARTS
    allowed = None if synsets is None else list(synsets)
    for sense, _ in answer([_question(text, ambiguous_word, parts)])[0]:
        synset = wordnet.synset(get_inventory().synset(sense.synset).name)
        if allowed is None or synset in allowed:
            return synset
    return next((s for s in allowed or () if s.pos().replace("s", "a") in parts), None)


def _senses(written: str, parts: str) -> list[WordNetSense]:
    return [sense for pos in parts for sense in get_inventory().candidates(written, pos)]


def _question(text: str, word: str, parts: str) -> Question:
    """Written as given, the word may be any lemma that has that form: "saw" may be "see"."""
    form = form_of(word) or word
    for part in segments(text):
        single = ((word, word) for word in range(len(part.words)))
        for first, last in sorted(
            {*single, *(found[:2] for found in phrases(part, get_inventory()))}
        ):
            written = part.form(first, last)
            if senses := [s for s in _senses(written, parts) if form in (written, s.form)]:
                start, end = part.words[first][0], part.words[last][1]
                return Question(text, part.offset + start, part.offset + end, senses)
    return Question(f"{word}: {text}", 0, len(word), _senses(form, parts))
