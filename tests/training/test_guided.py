"""Test the default learner, with its real encoder."""

import numpy as np
import pytest

import wsd_boot
from wsd_boot.encoding.encoder import ENGLISH, Encoder
from wsd_boot.training.sample import choose_sample

TEXTS = ["The company shut its plant in Ohio.", "Water the plants until they flower."]


def test_the_evidence_says_which_engine_decided(guided):
    for record in guided.tag(TEXTS, engine="encoder"):
        assert record.engine == "encoder"
        assert f"like the training contexts of '{record.sense}'" in record.evidence
    assert [record.sense for record in guided.tag(TEXTS)] == ["factory", "living"]
    (sure,) = guided.tag("The treaty on nuclear arms control limits Soviet missiles.")[:1]
    assert (sure.engine, sure.sense) == ("rules", "weapons") and "'arms control'" in sure.evidence


def test_each_occurrence_is_decided_by_itself(guided):
    text = "He folded his arms and said that the arms race must end."
    assert [r.sense for r in guided.tag(text)] == ["limbs", "weapons"]


def test_an_answer_does_not_depend_on_its_batch(guided):
    together = guided.tag([*TEXTS, "plant " + "long words " * 40], engine="encoder")
    for text, record in zip(TEXTS, together, strict=False):
        (alone,) = guided.tag(text, engine="encoder")
        assert (alone.sense, alone.confidence) == (
            record.sense,
            pytest.approx(record.confidence, abs=0.005),
        )


def test_retraining_after_a_seed_edit_encodes_only_the_new_descriptions(guided, monkeypatch):
    def only_descriptions(self, passages, *options, encode=Encoder.encode):
        assert all(passage.text.endswith(("soviet", "neck")) for passage in passages)
        return encode(self, passages, *options)

    monkeypatch.setattr(Encoder, "encode", only_descriptions)
    model = wsd_boot.train("sample:prose", {"arms": {"weapons": ["soviet"], "limbs": ["neck"]}})
    assert model.settings.revision == guided.settings.revision
    assert all(row.labelled > 40 for row in model.summary()[:2])


def test_the_sample_keeps_a_rare_senses_seeds():
    labels = np.array([0] * 5000 + [1] * 3)
    sample = choose_sample(np.arange(5003), labels, np.zeros(5003, bool), 100)
    assert len(sample) == 100 and (labels[sample] == 1).sum() == 3


def test_a_local_encoder_with_kept_text_quotes_a_similar_line(texts, seeds, encoder_folder):
    model = wsd_boot.train(
        texts, seeds, encoder=str(encoder_folder), keep_text=True, max_encoded=20
    )
    assert any(
        r.startswith('like "') for r in model.tag("Water the plant.", engine="encoder")[0].evidence
    )


@pytest.mark.parametrize(
    "weapons",
    [
        {"definition": "military weapons"},
        {"examples": ["The treaty limits nuclear *arms*."]},
        ["howitzers"],
    ],
    ids=["definition", "example", "silent seed"],
)
def test_a_sense_is_learned_without_a_seed_that_fires(weapons):
    model = wsd_boot.train(
        "sample:prose", {"arms": {"weapons": weapons, "limbs": ["neck", "child"]}}
    )
    records = model.tag(
        ["Both nations agreed to reduce their arms.", "She held the baby in her arms."]
    )
    assert [record.sense for record in records] == ["weapons", "limbs"]


@pytest.mark.parametrize("code", ["eng", "en"])
def test_any_code_for_english_means_english(code):
    seeds = {"plant": {"living": ["grow"], "factory": ["worker"]}}
    texts = ["The plants grew.", "Workers left the plant."]
    model = wsd_boot.train(texts, seeds, language=code)
    assert (model.settings.language, model.settings.encoder) == ("en", ENGLISH)
    assert wsd_boot.check_seeds(texts, seeds, language=code)["words"]["plant"]["occurrences"] == 2


def test_spanish_is_learned_with_the_multilingual_encoder():
    money = [
        "El banco concedió un préstamo",
        "Los bancos subieron los intereses",
        "Abrió una cuenta en el banco",
        "El banco guarda su dinero",
    ]
    seat = [
        "Se sentó en el banco",
        "Hay bancos de madera en el parque",
        "Dormía en un banco del jardín",
        "Pintaron el banco de la plaza",
    ]
    seeds = {"banco": {"dinero": ["préstamos", "dinero"], "asiento": ["sentar", "madera"]}}
    model = wsd_boot.train(
        [text + end for text in money + seat for end in (".", " ayer.")], seeds, language="es"
    )
    assert "multilingual" in model.settings.encoder
    records = model.tag(["Los bancos cobran comisiones.", "Descansamos en un banco del parque."])
    assert [record.sense for record in records] == ["dinero", "asiento"]


def test_real_words_at_the_size_and_skew_of_a_small_corpus(data):
    train, test = (
        wsd_boot.read_gold(data / "coarsewsd20/crane", split=s) for s in ("train", "test")
    )
    model = wsd_boot.train([instance.text for instance in train][:100], "sample:coarsewsd")
    assert wsd_boot.evaluate(test, model)["f1"] > 0.9


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("corpus", [["plant life"], ["plant life", "manufacturing plant"] * 20])
def test_a_tiny_corpus_follows_its_seeds_and_is_unsure_of_the_rest(corpus):
    model = wsd_boot.train(corpus, {"plant": {"living": ["life"], "factory": ["manufacturing"]}})
    seeded, other = model.tag(["A manufacturing plant closed.", "He saw a plant."])
    assert seeded.sense == "factory" and other.confidence < 0.95
