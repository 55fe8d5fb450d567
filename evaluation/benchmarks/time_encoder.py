"""BERT-base on all cores, with no cached vectors. The plain loop is float32 transformers on the same
texts in their own order, one at a time or in padded batches of 32, whichever is faster. Contexts are
every tenth of CoarseWSD's test set, and the engines tag all of it. All-words tagging is end to end
on the start of Raganato's ALL as raw text, against a loop that only encodes its sentences.
"""

import subprocess
import sys

import torch
from measuring import timed
from transformers import AutoModel, AutoTokenizer

import wsd_boot
from wsd_boot.encoding import vectors
from wsd_boot.encoding.encoder import ENGLISH, get_encoder
from wsd_boot.evaluation.predicting import located

START_UP = """
import time
from wsd_boot.encoding.encoder import ENGLISH, get_encoder
from wsd_boot.encoding.passages import Passage
encoder = get_encoder(ENGLISH)
encoder.encode([Passage("a", [(0, 1)])])
start = time.perf_counter()
import wsd_boot.wordnet.analysis as analysis
analysis.get_encoder = lambda *arguments: encoder
import wsd_boot
wsd_boot.tag("She sat on the bank.")
print(time.perf_counter() - start)
"""


def plain_loop(texts):
    tokenizer, model = AutoTokenizer.from_pretrained(ENGLISH), AutoModel.from_pretrained(ENGLISH)

    def loop(size):
        with torch.no_grad():
            for first in range(0, len(texts), size):
                model(
                    **tokenizer(texts[first : first + size], padding=True, return_tensors="pt"),
                    output_hidden_states=True,
                )

    return min(timed(loop, 1), timed(loop, 32))


def rows(workload):
    model = wsd_boot.load(workload.model)
    found = list(
        located(wsd_boot.read_gold(workload.data / "coarsewsd20").instances, model.finder).values()
    )
    contexts = [vectors.passage(item) for item in found[::10]]
    encoder = get_encoder(ENGLISH, model.settings.revision)
    vectors.encode(encoder, contexts)
    yield "Measure", "Ours", "Against", "Ratio"
    ours, plain = (
        timed(vectors.encode, encoder, contexts, repeats=2),
        plain_loop([c.text for c in contexts]),
    )
    yield (
        "Contexts/s, against the plain loop",
        f"{len(contexts) / ours:.0f}",
        f"{len(contexts) / plain:.0f}",
        f"{plain / ours:.1f}",
    )
    cascade, whole = (timed(model.decide, found, engine) for engine in ("cascade", "encoder"))
    yield (
        "Occurrences/s, cascade against encoder",
        f"{len(found) / cascade:.0f}",
        f"{len(found) / whole:.0f}",
        f"{whole / cascade:.1f}",
    )
    instances = wsd_boot.read_gold(workload.data / "raganato/ALL/ALL.data.xml").instances
    sentences = list(dict.fromkeys(instance.row()["text"] for instance in instances))[:400]
    text = " ".join(sentences)
    wsd_boot.tag("A first call.")
    ours, plain, size = timed(wsd_boot.tag, text), plain_loop(sentences), len(text.split())
    yield (
        "All-words, words/s, against the plain loop",
        f"{size / ours:,.0f}",
        f"{size / plain:,.0f}",
        f"{plain / ours:.1f}",
    )
    yield (
        "All-words start-up beyond the encoder, s",
        f"{float(subprocess.check_output([sys.executable, '-c', START_UP])):.2f}",
        "",
        "",
    )
