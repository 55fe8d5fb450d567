"""A drop-in for `nltk.wsd.lesk`."""

from collections.abc import Iterable
from typing import Any

from wsd_boot.errors import InputError
from wsd_boot.files.locations import nltk_corpus
from wsd_boot.gold.instances import Instance
from wsd_boot.wordnet.inventory import form_of, get_inventory
from wsd_boot.wordnet.segments import phrases, segments
from wsd_boot.wordnet.tagger import rank_senses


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
        ambiguous_word: The word, in any inflection.
        pos: WordNet's letter for its part of speech, if that is known.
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
    pos = pos and pos.replace("s", "a")
    if not (span := _locate(text, ambiguous_word)):
        text, span = f"{ambiguous_word}: {text}", (0, len(ambiguous_word))
    inventory = get_inventory()
    allowed = None if synsets is None else list(synsets)
    if allowed == []:
        return None
    for sense, _ in rank_senses([Instance("", ambiguous_word, text, *span, pos=pos)])[0]:
        synset = wordnet.synset(inventory.synset(sense.synset).name)
        if pos in (None, sense.pos) and (allowed is None or synset in allowed):
            return synset
    return next((s for s in allowed or () if pos in (None, s.pos().replace("s", "a"))), None)


def _locate(text: str, word: str) -> tuple[int, int] | None:
    inventory, form = get_inventory(), form_of(word)
    spans = [
        (
            part.offset + part.words[first][0],
            part.offset + part.words[last][1],
            part.form(first, last),
        )
        for part in segments(text)
        for first, last, _ in (
            *((w, w, "") for w in range(len(part.words))),
            *phrases(part, inventory),
        )
    ]
    exact = (span for span in spans if span[2] == form)
    inflected = (
        span for span in spans if any(s.form == form for s in inventory.of_lemma(span[2], None))
    )
    found = next(exact, None) or next(inflected, None)
    return found and found[:2]
