"""The `Document` type, and the pieces and batches that let a corpus be read in constant memory.

A long document is cut into pieces that overlap by a margin. Each occurrence then belongs to exactly
one piece, and has its whole context in that piece.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from wsd_boot.corpus.entities import unescape_entities

PIECE_LENGTH = 200_000
"""The most characters in a piece of a long document, not counting its margins."""
MARGIN = 2_000
"""The characters that a piece repeats from each neighbour, which is more than any context needs."""
BOUNDARIES = ("\n\n", ".\n", ". ", "\n", " ")
"""The places at which to cut a document, best first: paragraphs, sentences, lines and words."""
DOCUMENT_OVERHEAD = 50
"""Characters added to each document's size, so that a run of empty documents fills a batch too."""
HIDDEN = "\0"
"""What a mask has in place of each character of markup. Files that contain it are refused."""

DocId = Any
"""A document's id: a string, a number, or a label of a DataFrame's index."""


class Mark(NamedTuple):
    """The span of an instance in a document from gold data, and the word that it is an instance of."""

    start: int
    end: int
    word: str


class DefiningOccurrence(NamedTuple):
    """An occurrence of an abbreviation at which its document says what it stands for."""

    start: int
    """Where the abbreviation starts in the whole document."""
    short: str
    """The abbreviation as it is written, but in the singular."""
    expansion: str
    context: tuple[str, str, str]
    """The cleaned text before the abbreviation, the abbreviation itself, and the text after it."""


class Document(NamedTuple):
    """A document of a corpus, or one piece of a long document."""

    id: DocId
    """The document's id, which all its pieces share."""
    text: str
    offset: int = 0
    """Where `text` starts in the whole document."""
    margins: tuple[int, int] = (0, 0)
    """How many characters at the start and at the end are only context. Other pieces own them."""
    marks: tuple[Mark, ...] = ()
    """Where the instances are, if the document is from gold data."""
    marked_words: frozenset[str] = frozenset()
    """The words of that gold data. They count as occurrences only where `marks` says."""
    row: Mapping[str, Any] | None = None
    """The values of the columns that the user asked to keep, if any."""
    mask: str = ""
    """For a file with markup, a copy of `text` of the same length with the markup hidden."""
    definitions: tuple[DefiningOccurrence, ...] | None = None
    """For a piece, the definitions in the whole document that may hold in it. None until read."""

    @property
    def own(self) -> tuple[int, int]:
        """Return the span of `text` between the margins, whose occurrences belong to this piece."""
        left_margin, right_margin = self.margins
        return left_margin, len(self.text) - right_margin

    def shown(self, start: int, end: int) -> str:
        """Return `text[start:end]` as a reader would see it, without markup or entities."""
        if not self.mask:
            return self.text[start:end]
        return unescape_entities(self.mask[start:end].replace(HIDDEN, ""))

    def around(self, start: int, end: int) -> tuple[str, str]:
        """Return up to `MARGIN` characters before a span and after it, without the file's markup.

        The offsets count from the start of the whole document, as a record's do.

        Example:
            >>> Document("d", "The bank shut.", offset=100).around(104, 108)
            ('The ', ' shut.')
        """
        start -= self.offset
        end -= self.offset
        return self.shown(max(start - MARGIN, 0), start), self.shown(end, end + MARGIN)


Carry = Callable[[Iterable[Document]], Iterable[Document]]
"""A picklable function that reads documents in order, and tells each piece about the other pieces."""


@dataclass(frozen=True)
class CarryingCorpus:
    """A corpus whose pieces must go through `carry` before they are divided into batches."""

    corpus: Iterable[Document]
    carry: Carry

    def __iter__(self) -> Iterator[Document]:
        """Read the corpus through `carry`."""
        return iter(self.carry(self.corpus))


def split_text(name: DocId, text: str) -> Iterable[Document]:
    """Make one document with the id `name` from a short text, or overlapping pieces from a long one."""
    if len(text) <= PIECE_LENGTH:
        return (Document(name, text),)
    blocks = (text[start : start + PIECE_LENGTH] for start in range(0, len(text), PIECE_LENGTH))
    return cut_into_pieces(name, blocks)


def cut_into_pieces(name: DocId, blocks: Iterable[str]) -> Iterator[Document]:
    """Cut a text that arrives in blocks into overlapping pieces, each with the id `name`.

    The pieces are the same however the text is divided into blocks.
    """
    pending = ""  # The text from the start of the next piece onwards.
    offset = 0
    left_margin = 0
    for block in blocks:
        pending += block
        while len(pending) > left_margin + PIECE_LENGTH + MARGIN:
            limit = left_margin + PIECE_LENGTH
            cut = _best_cut(pending, limit - MARGIN, limit)
            yield Document(name, pending[: cut + MARGIN], offset, (left_margin, MARGIN))
            pending = pending[cut - MARGIN :]
            offset += cut - MARGIN
            left_margin = MARGIN
    yield Document(name, pending, offset, (left_margin, 0))


def _best_cut(text: str, start: int, end: int) -> int:
    """Return the offset at which to cut a text between `start` and `end`.

    That is at the last boundary of the best kind in `BOUNDARIES`, or at `end` if there is none.

    Example:
        >>> _best_cut("One two. Three four", 0, 19)
        8
    """
    for boundary in BOUNDARIES:
        position = text.rfind(boundary, start, end)
        if position >= 0:
            return position + 1
    return end


def masked_pieces(name: DocId, blocks: Iterable[tuple[str, str]]) -> Iterator[Document]:
    """Cut a text that has markup into overlapping pieces, each with its part of the mask.

    The cuts are chosen in the mask, so that they fall at boundaries of the prose.

    Args:
        name: The document's id.
        blocks: Pairs of a stretch of the text and its mask, which has the same length but has
            `HIDDEN` in place of the markup.
    """
    pending = ""  # The text from `offset` onwards, as far as its mask has been read.
    offset = 0

    def mask_blocks() -> Iterator[str]:
        """Yield the mask in short blocks, and add the text that matches each to `pending`."""
        nonlocal pending
        for text, mask in blocks:
            for start in range(0, len(text), PIECE_LENGTH):
                pending += text[start : start + PIECE_LENGTH]
                yield mask[start : start + PIECE_LENGTH]

    for mask_piece in cut_into_pieces(name, mask_blocks()):
        pending = pending[mask_piece.offset - offset :]
        offset = mask_piece.offset
        yield mask_piece._replace(text=pending[: len(mask_piece.text)], mask=mask_piece.text)


def join_pieces(documents: Iterable[Document]) -> Iterator[Document]:
    """Join the consecutive pieces of each document, and yield whole documents."""
    texts, masks = [], []
    for piece in documents:
        start, end = piece.own
        texts.append(piece.text[start:end])
        masks.append(piece.mask[start:end])
        _, right_margin = piece.margins
        if not right_margin:  # Only a document's last piece has none.
            yield piece._replace(text="".join(texts), mask="".join(masks), offset=0, margins=(0, 0))
            texts, masks = [], []


def batch_documents(documents: Iterable[Document], size: int) -> Iterator[list[Document]]:
    """Group the documents, in order, into lists of about `size` characters."""
    batch = []
    batch_size = 0
    for document in documents:
        batch.append(document)
        batch_size += len(document.text) + DOCUMENT_OVERHEAD
        if batch_size >= size:
            yield batch
            batch = []
            batch_size = 0
    if batch:
        yield batch
