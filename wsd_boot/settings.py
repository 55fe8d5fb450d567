"""Every setting, in groups, with its type, default and limits.

A field that has a `description` becomes an option of the command line, with that text as its help.
To add an option, add a field here and a parameter of the same name to the public signatures.
"""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from wsd_boot.errors import InputError, did_you_mean, unknown_option

Engine = Literal["cascade", "rules", "encoder"]
InputFormat = Literal[
    "text", "lines", "html", "xml", "conllu", "eml", "mbox", "srt", "vtt",
    "jsonl", "csv", "tsv", "xlsx", "parquet", "docbin",
]  # fmt: skip
Grain = Literal["fine", "coarse"]
Combine = Literal["sum", "product"]
Discourse = Literal["round", "end"]
CHOICES = {
    "engine": get_args(Engine),
    "input_format": get_args(InputFormat),
    "grain": get_args(Grain),
    "combine": get_args(Combine),
    "discourse": get_args(Discourse),
}
"""The valid values of each setting that has a fixed list of them."""


def split_commas(words: str | Iterable[str] | None) -> Iterable[str]:
    """Split a string at its commas, which is how the command line gives a list.

    A list is returned as it is, and None gives no items.

    Example:
        >>> split_commas("plant, bank,")
        ['plant', 'bank']
    """
    if isinstance(words, str):
        return [word.strip() for word in words.split(",") if word.strip()]
    return () if words is None else words


def _path_as_string(value: Any) -> Any:
    """Return a path object as a string, and any other value as it is."""
    return os.fspath(value) if isinstance(value, os.PathLike) else value


NameOrPath = Annotated[str, BeforeValidator(_path_as_string)]
"""The name of an encoder or a spaCy pipeline, or its folder. A `Path` is kept as a string."""


class Options(BaseModel):
    """A group of settings that cannot be changed. A bad value is an `InputError` that names it."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        """Check the values, and report the first mistake as an `InputError`."""
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise self._input_error(error.errors()[0]) from None

    @classmethod
    def _input_error(cls, mistake: Any) -> InputError:
        """Turn one entry of pydantic's `ValidationError.errors()` into an error with a remedy."""
        name = str(mistake["loc"][0])
        value = mistake["input"]
        cause = mistake.get("ctx", {}).get("error")
        if isinstance(cause, InputError):  # A nested group has explained the mistake already.
            return cause
        if mistake["type"] == "extra_forbidden":
            return unknown_option(name, cls.model_fields)
        if mistake["type"] == "missing":
            return InputError(f"{name} is missing. Add it.")
        remedy = (
            did_you_mean(str(value), CHOICES[name]) if name in CHOICES else f"{mistake['msg']}."
        )
        return InputError(f"{name} cannot be {value!r}. {remedy}")

    @classmethod
    def given(cls, **values: Any) -> Self:
        """Build the group from these values, where None means "use the default"."""
        return cls(**{name: value for name, value in values.items() if value is not None})

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any], /, **overrides: Any) -> Self:
        """Build the group from those of a function's arguments that are named like its fields.

        Fields are matched by name alone. `Settings` and `TaggingOptions` both have `language`,
        `encoder`, `pipeline` and `closed`, with different meanings, so never build both from one
        function's arguments.

        Args:
            arguments: The arguments by name. Take `dict(locals())` in the function's first
                statement, before a local variable can be mistaken for a field. None means "use
                the default", and names that are not fields are ignored.
            overrides: Values to use in place of the arguments of the same name.

        Example:
            >>> ComputeOptions.from_arguments({"text": "A plant.", "workers": 4, "ray": None})
            ComputeOptions(workers=4, ray=None)
        """
        values = {name: value for name, value in arguments.items() if name in cls.model_fields}
        return cls.given(**values | overrides)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed. The new values are checked."""
        return type(self)(**dict(self) | changes)


class ReadingOptions(Options):
    """The options that say how to read a corpus. Users give those up to `split`."""

    encoding: str | None = Field(
        default=None,
        description="The input's character encoding. FILE=NAME sets it for the files that match.  "
        "[default: utf-8]",
    )
    text_column: str | None = Field(
        default=None, description="The column or key that holds the text.  [default: text]"
    )
    id_column: str | None = Field(default=None, description="The column of ids.  [default: id]")
    input_format: InputFormat | None = Field(
        default=None, description=f"{', '.join(CHOICES['input_format'])}.  [default: by suffix]"
    )
    split: str | None = Field(
        default=None, description="A data set's split, or a workbook's sheet."
    )
    carry: tuple[str, ...] = ()
    """The columns of the input to copy into each `Document.row`."""
    whole_rows: bool = False
    """Whether each document keeps all its columns, and is never cut into pieces."""
    several: bool = False
    """Whether several sources were named, so that NLTK's file ids need their corpus's name."""
    with_gold: bool = False
    """Whether labelled data is read too, so that `split` may be meant for that."""

    @property
    def text_key(self) -> str:
        """Return the name of the column that holds the text, which is "text" by default."""
        return self.text_column or "text"


class RecordOptions(Options):
    """The options that say what records hold besides the answer, and how they are grouped."""

    keep: Annotated[tuple[str, ...], BeforeValidator(split_commas)] = Field(
        default=(), description="Copy these columns into each record: A,B."
    )
    context: int = Field(
        default=0, ge=0, le=100, description="Add this many words of context, as left and right."
    )
    rows: bool = Field(
        default=False, description="Write each input row, with its records in a list senses."
    )


class AuditOptions(Options):
    """How to draw a sample of occurrences for a person to label."""

    size: int = Field(default=50, ge=1, le=100_000, description="Draw this many for each word.")
    draw: int = Field(default=0, ge=0, description="Another number gives another random sample.")
    show_answers: bool = Field(
        default=False, description="Show the model's answers, which may sway the person labelling."
    )


class ComputeOptions(Options):
    """The options that say where the work runs: in this process, in several, or on Ray."""

    workers: int = Field(
        default=1, ge=1, le=1024, description="The number of processes to work in."
    )
    ray: str | None = Field(
        default=None, description="Run on Ray Data: 'local', or a cluster's address."
    )


class LearnerSettings(Options):
    """The settings of the learners' formulas. A learner ignores those that it does not use."""

    epsilon: float = Field(default=0.1, ge=0, le=1e9, description="ε, the smoothing count.")
    zeta: float | None = Field(
        default=None, ge=0, le=1, description="ζ, the labelling threshold.  [default: 1/senses]"
    )
    eta: float = Field(
        default=0.95, ge=0, le=1, description="η, the threshold of a decision list's rules."
    )
    combine: Combine = Field(
        default="sum", description="How to combine an example's rules: sum or product."
    )
    max_rounds: int | None = Field(
        default=None, ge=0, description="Stop training after this many rounds."
    )
    discourse: Discourse | None = Field(
        default=None,
        description="Apply one sense per discourse: round (in each round) or end (once).",
    )
    retrain: bool | None = None
    """Whether a decision list ends by keeping all its rules, so that it answers on unseen text."""


class Settings(Options):
    """The settings of training. A model keeps them, so that tagging reads text in the same way."""

    learner: str = "guided"
    """The name of the learning algorithm."""
    options: LearnerSettings = Field(default_factory=LearnerSettings)
    language: str = Field(
        default="en", description="Any language that spaCy tokenises, such as es."
    )
    pipeline: NameOrPath | None = Field(
        default=None, description="A trained spaCy pipeline: en_core_web_sm."
    )
    window: int = Field(
        default=10, ge=1, le=40, description="A seed counts within this many tokens of the word."
    )
    width: int = Field(default=24, ge=1, le=400)
    """Features come from this many tokens on each side of the target."""
    encoder: NameOrPath | None = Field(
        default=None,
        description="small (faster), or a Hugging Face encoder or its folder.  [default: BERT-base]",
    )
    revision: str | None = None
    """The encoder's commit on the Hugging Face hub."""
    layers: tuple[int, ...] = ()
    """The encoder's layers whose states are summed, counted back from the last, which is -1."""
    top_layer_for_target: bool = False
    """Whether the top one of those layers is run for the target alone, and not for its window."""
    passage_words: int | None = Field(default=None, ge=4)
    """The most words that tagging encodes for an occurrence. None means its whole window."""
    max_encoded: int = Field(
        default=2000,
        ge=10,
        le=50_000,
        description="Encode at most this many occurrences of a word.",
    )
    closed: bool = Field(
        default=False, description="Every use is a listed sense: never answer 'other'."
    )
    keep_text: bool = Field(
        default=False, description="Keep lines and rare words of the corpus in the model."
    )
    held_out: bool = False
    """Whether each word gets scorer weights that were fitted without it, as in experiments."""

    @property
    def reach(self) -> int:
        """Return how many tokens to read on each side: enough for both features and seeds."""
        return max(self.width, self.window)


class TaggingOptions(Options):
    """The options that say which words to tag, and how to choose their senses."""

    engine: Engine = Field(
        default="cascade",
        description="cascade (the encoder where the rules are unsure), rules or encoder.",
    )
    min_confidence: float = Field(
        default=0.0, ge=0, le=1, description="Give no sense when the confidence is below this."
    )
    closed: bool = Field(default=False, description="Give a listed sense, and never 'other'.")
    wordnet: bool = Field(
        default=False, description="Add WordNet's senses for words that the model lacks."
    )
    words: Annotated[tuple[str, ...], BeforeValidator(split_commas)] = Field(
        default=(), description="Only these words, with commas between them."
    )
    language: str | None = Field(
        default=None,
        description="The language for WordNet's senses or a glossary, such as es.  [default: en]",
    )
    lexicon: NameOrPath | None = Field(
        default=None, description="A WN-LMF or tab file, whose senses are added to WordNet's."
    )
    encoder: NameOrPath | None = Field(
        default=None,
        description="small, to tag faster with WordNet or a glossary.  "
        "[default: the model's, or BERT-base]",
    )
    grain: Grain = Field(
        default="fine", description="fine, or coarse to merge similar WordNet senses."
    )
    alternatives: int = Field(
        default=0, ge=0, description="Also give this many of the next likeliest WordNet senses."
    )
    pipeline: NameOrPath | None = Field(
        default=None, description="A spaCy pipeline that gives WordNet tagging its parts of speech."
    )
