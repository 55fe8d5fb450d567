"""The two forward passes, against each other and against plain transformers."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsd_boot.encoding.encoder import ENGLISH, MULTILINGUAL, Encoder, Passage, get_encoder
from wsd_boot.encoding.vectors import MPNET, MULTILINGUAL_MINILM

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
LONG = "Rain fell on the hills for a week, and nobody could cross to the town. " * 12
TEXTS = ["the river bank flooded", "El año banco quebró.", f"{LONG}The bank was closed."]
PASSAGES = [Passage(t, [(t.index("ban"), t.index("ban") + 4), (0, len(t))]) for t in TEXTS]


def cosines(a, b):
    return (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


@pytest.mark.parametrize("name", [ENGLISH, MULTILINGUAL, MPNET, MULTILINGUAL_MINILM, "small"])
def test_the_runtimes_agree(name, torch_extra, monkeypatch):
    monkeypatch.setenv("WSD_BOOT_RUNTIME", "onnx")
    on_onnx = Encoder(name)
    monkeypatch.setenv("WSD_BOOT_RUNTIME", "torch")
    on_torch = Encoder(name)
    assert "int8" in on_onnx.runtime.name and "torch" in on_torch.runtime.name
    assert on_onnx.fingerprint != on_torch.fingerprint
    for layers in [(-3,), (-2, -1), (-99,)]:
        assert (
            cosines(on_onnx.encode(PASSAGES, layers), on_torch.encode(PASSAGES, layers)).min()
            > 0.97
        )
        assert on_onnx.probe(layers).matches(on_torch.probe(layers))


@pytest.mark.parametrize("name", [ENGLISH, "distilbert/distilbert-base-uncased"])
def test_vectors_equal_a_plain_transformers_pass(name, torch_extra):
    from transformers import AutoModel, AutoTokenizer

    encoder = Encoder(name)
    tokens = AutoTokenizer.from_pretrained(name)(TEXTS[0], return_tensors="pt")
    with torch_extra.no_grad():
        states = AutoModel.from_pretrained(name)(**tokens, output_hidden_states=True).hidden_states
    expected = sum(states[-4:])[0].numpy()
    ours = encoder.encode(PASSAGES)[:2]
    assert cosines(ours, np.array([expected[3], expected[1:-1].mean(axis=0)])).min() > 0.99


@given(st.lists(st.text("ab c.é\ud800", max_size=12), min_size=1, max_size=6))
def test_a_vector_does_not_depend_on_its_batch(texts):
    encoder = get_encoder(MINILM)
    passages = [Passage(text, [(0, 1), (0, len(text))]) for text in texts]
    alone = np.vstack([encoder.encode([passage]) for passage in passages])
    assert np.allclose(
        encoder.encode(passages), alone, atol=0 if "int8" in encoder.runtime.name else 0.5
    )


def test_targets_that_share_a_text_share_a_pass(monkeypatch):
    encoder = get_encoder(MINILM)
    shapes = []
    forward = encoder.runtime.forward

    def record_shape(ids, *rest):
        shapes.append(ids.shape)
        return forward(ids, *rest)

    monkeypatch.setattr(encoder.runtime, "forward", record_shape)
    river, bank = encoder.encode([Passage(TEXTS[0], [span]) for span in [(4, 9), (10, 14)]])
    assert shapes == [(1, 6)] and (river != bank).any()


@pytest.mark.parametrize("name", [ENGLISH, MPNET])
def test_the_top_layer_for_the_first_span_alone(name):
    encoder = get_encoder(name)
    vectors = encoder.encode(PASSAGES, (-3, -2, -1), top_for_first=True)
    assert cosines(vectors[::2], encoder.encode(PASSAGES, (-3, -2, -1))[::2]).min() > 0.999
    assert cosines(vectors[1::2], encoder.encode(PASSAGES, (-3, -2))[1::2]).min() > 0.999


def test_a_passage_beyond_the_encoders_limit_is_cropped_round_each_span():
    text = "; " * 700 + "bank"
    vectors = get_encoder(ENGLISH).encode(
        [Passage(text, [(0, 1), (1400, 1404)]), Passage("bank", [(0, 4)])]
    )
    assert vectors[1] @ vectors[2] > vectors[0] @ vectors[2]


# This script encodes in the parent first, and then in the children that datasets and spaCy fork.
FORKING = """
import datasets, spacy, wsd_boot
texts = ["She sat on the bank of the river.", "The bank lent us money."] * 4
def senses(records): return [record["sense"] for record in records]
here = [senses(wsd_boot.tag(text, words=["bank"])) for text in texts]
rows = wsd_boot.tag_dataset(datasets.Dataset.from_dict({"text": texts}), words=["bank"], num_proc=2)
nlp = spacy.blank("en")
nlp.add_pipe("wsd_boot", config={"words": ["bank"]})
docs = nlp.pipe(texts, n_process=2, batch_size=2)
assert here == list(map(senses, rows["senses"])) == [[s.label_ for s in d.spans["senses"]] for d in docs]
assert here[0] != here[1]
"""


@pytest.mark.parametrize("runtime", ["onnx", "torch"])
def test_forked_children_can_encode_after_their_parent(runtime, request, monkeypatch):
    if runtime == "torch":
        request.getfixturevalue("torch_extra")
    monkeypatch.setenv("WSD_BOOT_RUNTIME", runtime)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    subprocess.run([sys.executable, "-c", FORKING], check=True, timeout=240)


def test_onnx_runtime_is_told_to_report_nothing_before_it_is_imported(monkeypatch):
    script = """
import os, sys, wsd_boot
seen = []
def note(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        seen.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
        if seen != ["1"]: os._exit(3)
sys.addaudithook(note)
wsd_boot.tag("a river bank")
assert seen == ["1"] and not {"torch", "transformers", "spacy"} & set(sys.modules)
"""
    monkeypatch.setenv("WSD_BOOT_RUNTIME", "onnx")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    subprocess.run([sys.executable, "-c", script], check=True)
