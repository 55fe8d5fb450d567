"""Cut prose.jsonl from NLTK's state_union and gutenberg corpora."""

import json
import random
import re
from pathlib import Path

from nltk.corpus import gutenberg, state_union

# The targets of seeds/prose.toml, then the words that the pseudowords experiment merges.
WANTED = {
    "plants?": 200,
    "banks?": 200,
    "arms": 220,
    "tax": 200,
    "whale": 200,
    "school": 200,
    "horse": 200,
}

sentences = [
    (f"{name}/{file.removesuffix('.txt')}", " ".join(sentence.split()))
    for name, corpus in (("state_union", state_union), ("gutenberg", gutenberg))
    for file in corpus.fileids()
    if "shakespeare" not in file
    for sentence in re.split(r"(?<=[a-z]{3}[.!?])\s+(?=[A-Z\"\d])|\n\s*\n", corpus.raw(file))
    if 50 < len(sentence) < 700 and sentence.isascii()
]
chosen = set()
for word, most in WANTED.items():
    having = [n for n, (_, text) in enumerate(sentences) if re.search(rf"\b{word}\b", text)]
    chosen.update(random.Random(0).sample(having, min(most, len(having))))
documents: dict[str, list[str]] = {}
for source, text in (sentences[n] for n in sorted(chosen)):
    documents.setdefault(source, []).append(re.sub(r"\b\d+:\d+ ", "", text))
rows = (
    json.dumps({"id": source, "text": "\n\n".join(texts)}) for source, texts in documents.items()
)
Path(__file__).with_name("prose.jsonl").write_text("".join(f"{row}\n" for row in rows))
