"""Load the bundle, which is all that was learned of WordNet's senses, and run its networks.

The bundle has a vector and a bias for each ambiguous sense, a vector for each synset's gloss (its
lemmas and definition), and three small networks that read the encoder's word vectors:

- the *kind* network says which part of speech a word has, or that it is a name or has no sense;
- the *phrase* network says whether some words are meant as one WordNet entry;
- the *query* network maps an occurrence into the space of the senses' and the glosses' vectors.

BERT, the small encoder and the multilingual one each have their own networks, and share the rest.
`python evaluation/wordnet_bundle`, in a clone of the repository, writes the files.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from safetensors.numpy import load_file

from wsd_boot.encoding.checkpoints import SMALL
from wsd_boot.encoding.encoder import ENGLISH, LAST_FOUR, LAST_LAYER, Encoder, get_encoder
from wsd_boot.encoding.vectors import MULTILINGUAL_MINILM
from wsd_boot.errors import InputError
from wsd_boot.settings import Grain, Settings
from wsd_boot.wordnet.inventory import (
    DATA,
    POS_TAGS,
    Inventory,
    WordNetSense,
    get_inventory,
    numeric_column,
    read_table,
)
from wsd_boot.wordnet.segments import CASES, Segment

Array = NDArray[np.float32]

NETWORK_FILES = {
    ENGLISH: "networks.safetensors",
    SMALL: "small-networks.safetensors",
    MULTILINGUAL_MINILM: "multilingual-networks.safetensors",
}
"""The file of the networks that read each encoder's vectors."""
LAYERS = {ENGLISH: LAST_FOUR, SMALL: LAST_LAYER, MULTILINGUAL_MINILM: LAST_LAYER}
"""The layers of each encoder that its networks read."""
PASSAGE_WORDS = 24
"""The most words that either English encoder reads to tag an occurrence of a user's word."""
KINDS = (*POS_TAGS, "name", "none")
"""The kind network's classes: the parts of speech, a name that WordNet lacks, and no sense at all."""
WORD_FACTS = len(CASES) + len(POS_TAGS) + 1
"""How many numbers `word_facts` returns."""
PHRASE_FACTS = len(CASES) + len(POS_TAGS) + 6
"""How many numbers `phrase_facts` returns."""
COUNT_FACTS = slice(-6, -3)
"""Those of the `phrase_facts` that come from SemCor's counts."""
SPELLING_CLASSES = len(CASES) * 4
"""How many values `spelling_class` may return."""
SPELLING_SCALE = 5
"""Multiplies the spelling biases, so that they learn as fast as the wide layers do."""
PRIOR_WEIGHT = 0.8
"""Multiplies the senses' biases, because other texts do not have SemCor's sense frequencies.

A value below 1 costs little on SemCor, and finds more of the rare senses."""
GLOSS_LEVELS = np.array([-1.51, -0.453, 0.453, 1.51], np.float32)
"""A gloss's vector is stored in two bits a dimension, which choose one of these values.

They are the four that best approximate a standard normal variable."""
GLOSS_SHIFTS = np.array([0, 2, 4, 6], np.uint8)
"""The bit positions of the four dimensions that are packed into each byte of a gloss's vector."""
_LEVELS_OF_BYTE = GLOSS_LEVELS[(np.arange(256)[:, None] >> GLOSS_SHIFTS) & 0b11]
"""The four values that each possible byte stands for, shape (256, 4)."""


class Calibration(NamedTuple):
    """The coefficients that turn the networks' outputs into reliable probabilities.

    They are fitted on SemCor documents that the networks had not seen. The defaults change nothing.
    """

    sharpness: float = 1.0
    """Multiplies the candidates' scores before the softmax."""
    fit: tuple[float, ...] = (0.0, 20.0)
    """The slope and intercept that give the log odds that WordNet has the sense that is meant.

    The input is the cosine between an occurrence's query and its likeliest sense's gloss."""
    phrase: tuple[float, ...] = (1.0, 0.0, 0.0)
    """The weights of `EncodedSegments.phrase_measures` in the log odds that a phrase is meant."""


class Bundle:
    """The inventory, vectors, networks and calibration that are stored in one folder.

    Attributes:
        vectors: The ambiguous senses' vectors as int8, and a last row of zeros for all other senses.
        senses: Columns by name, each with an entry for every sense of the inventory. "row" is the
            sense's row in `vectors`, and "scale" undoes that row's quantisation. "bias" is its prior
            score. "passed" and "taken" are a phrase's counts for `phrase_facts`. "head" is how many
            rows earlier in the inventory the first sense of its coarse group is.
    """

    def __init__(self, folder: Path, encoder: str = ENGLISH) -> None:
        """Open the files in a folder such as `DATA`, for one of the encoders in `NETWORK_FILES`.

        The large arrays are mapped, not read.
        """
        about = orjson.loads((folder / "about.json").read_bytes())
        table = read_table(folder / "scores.arrow")
        self.inventory = get_inventory(folder)
        self.calibration = Calibration(*about["calibration"])
        self.vectors = np.load(folder / "vectors.npy", mmap_mode="r")
        self.senses = {name: numeric_column(table, name) for name in table.column_names}
        self._packed_glosses = np.load(folder / "glosses.npy", mmap_mode="r")
        self.layers = LAYERS[encoder]
        self._networks_path = folder / NETWORK_FILES[encoder]
        self._encoder_id = encoder, about["revisions"].get(encoder)

    @cached_property
    def fingerprint(self) -> str:
        """Return a string for cache keys that changes with the encoder or a rebuilt bundle."""
        return f"{self.encoder.fingerprint} {self.calibration}"

    @property
    def encoder(self) -> Encoder:
        """Return the encoder whose vectors the networks were trained on."""
        return get_encoder(*self._encoder_id)

    @cached_property
    def networks(self) -> "Networks":
        """Return the networks that read the encoder's vectors."""
        return Networks(self._networks_path)

    def with_own_encoder(self, settings: Settings) -> Settings:
        """Return the settings with this bundle's encoder, and its way of encoding an occurrence."""
        encoder, revision = self._encoder_id
        return settings.replace(
            encoder=encoder,
            revision=revision,
            layers=self.layers,
            top_layer_for_target=len(self.layers) > 1,
            passage_words=None if encoder == MULTILINGUAL_MINILM else PASSAGE_WORDS,
        )

    def can_read(self, settings: Settings) -> bool:
        """Return whether these settings give the vectors that the networks were trained on."""
        encoder, revision = self._encoder_id
        return (settings.language, settings.encoder, settings.layers) == (
            "en",
            encoder,
            self.layers,
        ) and revision in (None, settings.revision)

    def scores(self, queries: Any, senses: NDArray[np.intp], spellings: Any = None) -> NDArray[Any]:
        """Score senses for occurrences. A softmax over one word's candidates gives their chances.

        A score is the dot product of the query and the sense's vector, plus the sense's prior.

        Args:
            queries: Vectors from `Networks.query` that broadcast against the senses' own, or 0 to
                get the prior alone.
            senses: The senses' numbers in the inventory.
            spellings: The `spelling_class` of each pair of a query and a sense, if it is known.
        """
        columns = self.senses
        vectors = self.vectors[columns["row"][senses]]
        products = np.vecdot(vectors, queries) * columns["scale"][senses] if np.ndim(queries) else 0
        scores = self.calibration.sharpness * (
            products + PRIOR_WEIGHT * columns["bias"][senses].astype(np.float32)
        )
        return scores + self.spelling_scores(spellings)

    def spelling_scores(self, spellings: Any) -> Any:
        """Return what each `spelling_class` adds to a sense's score, or 0 for None."""
        if spellings is None:
            return 0
        return self.calibration.sharpness * PRIOR_WEIGHT * self.networks.spelling_bias[spellings]

    def sense_vectors(self, senses: Sequence[WordNetSense]) -> Array:
        """Return the vectors whose products with a query score these senses."""
        numbers = [sense.number for sense in senses]
        scales = self.calibration.sharpness * self.senses["scale"][numbers].astype(np.float32)
        return self.vectors[self.senses["row"][numbers]] * scales[:, None]

    def phrase_counts(self, sense: WordNetSense) -> tuple[int, int]:
        """Return how often SemCor's annotators passed over a phrase, and how often they took it."""
        return self.senses["passed"][sense.number], self.senses["taken"][sense.number]

    def glosses(self, synsets: list[int]) -> Array:
        """Return the vectors of some synsets' glosses, shape (synsets, dimensions).

        They have about unit length, so the dot product with a query is about their cosine.
        """
        dimensions = self._packed_glosses.shape[1] * len(GLOSS_SHIFTS)
        values_of_byte = _LEVELS_OF_BYTE / dimensions**0.5
        return values_of_byte.take(self._packed_glosses[synsets], axis=0).reshape(len(synsets), -1)

    def head(self, sense: WordNetSense) -> WordNetSense:
        """Return the first sense of this sense's coarse group, which stands for the whole group.

        A coarse group is a set of one word's senses that are used in similar contexts.
        """
        rows_back = int(self.senses["head"][sense.number])
        return self.inventory.sense(sense.number - rows_back) if rows_back else sense

    def members(self, head: WordNetSense) -> list[WordNetSense]:
        """Return all the senses of the coarse group whose first sense is `head`."""
        return [sense for sense in self.inventory.entries(head.form) if self.head(sense) == head]

    def check_grain(self, grain: Grain) -> None:
        """Raise an `InputError` if coarse senses are asked for in a language that has none."""
        if grain == "coarse" and self.inventory.language != "en":
            raise InputError("Only English has coarse senses. Leave out --grain.")

    def coarse_key(self, key: str) -> str:
        """Return the sense key that stands for this key's coarse group.

        A key that WordNet lacks is returned unchanged, as a group of its own.
        """
        sense = self.inventory.of_key(key)
        return self.head(sense).key if sense else key


def pretrained_encoder(name: str | None) -> str | None:
    """Return the name that a user gave for the encoder of WordNet tagging or of a glossary.

    Raises:
        InputError: No networks were trained for that encoder.
    """
    if name not in (None, SMALL, ENGLISH):
        raise InputError(
            f"WordNet tagging and glossaries cannot use the encoder {name!r}. Give {SMALL!r}, or "
            "leave it out for BERT-base. Any other encoder is for `train`."
        )
    return name


def get_bundle(encoder: str | None = None) -> Bundle:
    """Return the shipped bundle for the small encoder if that is named, and otherwise for BERT."""
    return _open_bundle(SMALL if encoder == SMALL else ENGLISH)


@cache
def _open_bundle(encoder: str) -> Bundle:
    """Open the shipped bundle, once for each encoder."""
    return Bundle(DATA, encoder)


class Networks:
    """The kind, phrase and query networks, run in NumPy so that tagging does not need torch.

    The weights keep the names that they have in evaluation/wordnet_bundle/torch_networks.py.

    Attributes:
        spelling_bias: What each `spelling_class` adds to a sense's prior score.
    """

    def __init__(self, path: Path) -> None:
        """Read the weights from a safetensors file."""
        self.weights = {name: array.astype(np.float32) for name, array in load_file(path).items()}
        self.spelling_bias = SPELLING_SCALE * self.weights["spelling"]

    def standardise(self, vectors: Array) -> Array:
        """Centre and scale the encoder's vectors, by the mean and deviation of the training data."""
        return (vectors - self.weights["centre"]) / self.weights["spread"]

    def query(self, targets: Array, contexts: Array, context_rows: Any = slice(None)) -> Array:
        """Return each occurrence's query: a unit vector whose product with a sense's vector scores it.

        Args:
            targets: The standardised vector of each occurrence, shape (occurrences, encoder width).
            contexts: The mean standardised vector of the words round an occurrence, in each row.
            context_rows: Each occurrence's row of `contexts`, if some of them share one.
        """
        for_target, for_context = np.hsplit(self.weights["refine.0.weight"], 2)
        hidden = targets @ for_target.T
        hidden += (contexts @ for_context.T + self.weights["refine.0.bias"])[context_rows]
        queries = self._linear("refine.3", _gelu(hidden)) + self._linear("project", targets)
        queries += self._linear("topic", contexts)[context_rows]
        return queries / np.linalg.norm(queries, axis=1, keepdims=True)

    def perceptron(self, name: str, inputs: Array) -> Array:
        """Run the two-layer network "kind" or "phrase" on each row, with no softmax."""
        # Torch numbers the layers. 1 and 2 are the activation and dropout, which have no weights.
        return self._linear(f"{name}.3", _gelu(self._linear(f"{name}.0", inputs)))

    def _linear(self, name: str, inputs: Array) -> Array:
        """Apply the named linear layer to each row, with its bias if it has one."""
        return inputs @ self.weights[f"{name}.weight"].T + self.weights.get(f"{name}.bias", 0)


def _gelu(x: Array) -> Array:
    """Apply the GELU activation, by the usual tanh approximation, which is within 0.001."""
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


@lru_cache(2**15)
def word_facts(form: str, case: int, inventory: Inventory) -> tuple[float, ...]:
    """Return the inputs that the kind network takes besides a word's vector.

    They are the word's letter case (one-hot), the log of 1 + its number of senses in each part of
    speech, and whether all its senses are capitalised, as those of a name are.
    """
    senses_by_pos = [inventory.candidates(form, pos) for pos in POS_TAGS]
    log_counts = [math.log1p(len(senses)) for senses in senses_by_pos]
    only_names = all(sense.capitalised for senses in senses_by_pos for sense in senses)
    case = inventory.telling_case(form, case)
    return *_one_hot(case, len(CASES)), *log_counts, float(only_names)


def phrase_facts(
    segment: Segment, first: int, last: int, sense: WordNetSense, counts: Sequence[int]
) -> list[float]:
    """Return the inputs that the phrase network takes besides its first and last word's vectors.

    Args:
        segment: The segment that has the phrase.
        first: The index of the phrase's first word.
        last: The index of its last word.
        sense: The first candidate sense of the phrase.
        counts: How often SemCor's annotators passed over these words as a phrase, and how often they
            took them as one.
    """
    passed, taken = map(int, counts)
    start, end = segment.span(first, last)
    has_no_space = " " not in segment.text[start:end]
    has_over_two_words = last - first > 1
    # The networks were trained with the factor 3, which weights these beside the many dimensions
    # of the vectors.
    return [
        *_one_hot(segment.cases[last], len(CASES)),
        *_one_hot(POS_TAGS.index(sense.pos), len(POS_TAGS)),
        3 * math.log1p(passed),
        3 * math.log1p(taken),
        3 * math.log((taken + 0.5) / (passed + 0.5)),
        3 * has_no_space,
        3 * sense.capitalised,
        3 * has_over_two_words,
    ]


def _one_hot(index: int, size: int) -> list[float]:
    """Return `size` zeros with a one at `index`."""
    return [float(index == position) for position in range(size)]


def spelling_class(form: str, case: int, sense: WordNetSense) -> int:
    """Number the way that a word's spelling compares with a candidate sense's lemma.

    The number combines the word's letter case, whether the lemma is capitalised, and whether the
    word is the lemma itself or an inflection. Each class has a learned bias, so that "Turkey" in
    mid-sentence can favour the country and "turkeys" the bird.
    """
    is_uninflected = form == sense.form
    return case * 4 + 2 * sense.capitalised + is_uninflected
