"""Load an encoder's tokenizer, and refuse one that is not the one that its network expects."""

import orjson
from tokenizers import Tokenizer

from wsd_boot.encoding.checkpoints import Checkpoint
from wsd_boot.encoding.extra import quiet_transformers

LEAST_VOCABULARY = 0.9
"""A tokenizer must have this share of the tokens that the network has embeddings for."""
CASED_SHARE = 0.05
"""A vocabulary in which more than this share of tokens are capitalised was made for cased text."""


def load_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    """Raises ValueError. With files missing, transformers makes up a tokenizer and says nothing."""
    if checkpoint.has(["tokenizer.json"]):
        tokenizer = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
    else:
        tokenizer = _from_older_files(checkpoint)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    size, expected = tokenizer.get_vocab_size(), checkpoint.config.get("vocab_size")
    if expected and not LEAST_VOCABULARY * expected <= size <= expected:
        raise ValueError(f"its tokenizer has {size:,} tokens, but its network has {expected:,}")
    return tokenizer


def _from_older_files(checkpoint: Checkpoint) -> Tokenizer:
    if not checkpoint.has(["vocab*", "*.model", "tokenizer_config.json"]):
        raise ValueError("it has no tokenizer files, such as tokenizer.json")
    with quiet_transformers("it has no tokenizer.json") as transformers:
        loaded = transformers.AutoTokenizer.from_pretrained(
            checkpoint.folder, trust_remote_code=False
        )
    if not loaded.is_fast:
        raise ValueError("it has only a slow tokenizer, which cannot say where its tokens are")
    tokenizer = loaded.backend_tokenizer
    lowers = tokenizer.encode("A").ids == tokenizer.encode("a").ids
    capitalised = sum(token.istitle() for token in tokenizer.get_vocab())
    settings = checkpoint.folder / "tokenizer_config.json"
    intended = settings.is_file() and orjson.loads(settings.read_bytes()).get("do_lower_case")
    if lowers and not intended and capitalised > CASED_SHARE * tokenizer.get_vocab_size():
        raise ValueError(
            "its vocabulary has capitals, but its tokenizer would drop them; "
            "tokenizer_config.json must set do_lower_case"
        )
    return tokenizer
