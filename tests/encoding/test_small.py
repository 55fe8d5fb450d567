"""The small encoder, through training, tagging, glossaries and WordNet."""

import pickle

import pytest
import spacy

import wsd_boot
from wsd_boot.encoding import encoder
from wsd_boot.encoding.checkpoints import SMALL_LAYERS
from wsd_boot.encoding.vectors import MINILM
from wsd_boot.model.scorer import WEIGHTS_FOLDER, weights_for
from wsd_boot.settings import Settings
from wsd_boot.wordnet.inventory import DATA

TEXTS = ["The plant will lay off 300 workers.", "Water the plants in the garden."]
GLOSSARY = {
    "crane": {"bird": {"definition": "a tall wading bird"}, "machine": {"definition": "a machine that lifts loads"}},
    "MS": {"disease": {"definition": "multiple sclerosis"}, "firm": {"definition": "Microsoft, a software company"}},
}  # fmt: skip


@pytest.fixture(scope="module")
def small():
    return wsd_boot.train("sample:prose", "sample:prose", encoder="small")


@pytest.fixture
def loaded(monkeypatch):
    """The encoders that are loaded during a test."""
    monkeypatch.setattr(encoder, "_encoders", {})
    return lambda: {name for name, _ in encoder._encoders}


def test_what_ships_is_at_most_15_megabytes():
    files = [SMALL_LAYERS, DATA / "small-networks.safetensors", *WEIGHTS_FOLDER.glob("small/*")]
    assert len(files) == 7 and sum(path.stat().st_size for path in files) < 15_000_000


def test_a_model_has_its_own_scorer_and_wordnets_help(small, tmp_path):
    word = small.words["plant"]
    assert word.scorer is weights_for("plant", small.settings).scorer
    assert (word.scorer.outputs != weights_for("plant", Settings()).scorer.outputs).any()
    assert any("plant.n.02" in synset for synset in small.summary()[0].wordnet)
    records = small.tag(TEXTS, engine="encoder")
    assert [record.sense for record in records] == ["factory", "living"]
    small.save(tmp_path / "model")
    assert wsd_boot.tag(TEXTS, tmp_path / "model", engine="encoder", encoder="small") == records


def test_a_model_brings_its_encoder_to_wordnet_and_to_a_glossary(small, loaded):
    tagger = wsd_boot.Tagger(small, glossary=GLOSSARY, wordnet=True)
    texts = ["A crane lifted steel beams at the plant.", "Doctors treated her MS with a new drug."]
    first, second = tagger(texts)
    senses = {record.text: record.sense for record in first + second}
    assert senses.items() >= {"crane": "machine", "plant": "factory", "MS": "disease"}.items()
    assert senses["Doctors"] == "doctor%1:18:00::"
    assert pickle.loads(pickle.dumps(tagger))(texts) == [first, second]
    assert loaded() == {"small", MINILM}


def test_every_interface_finds_parts_of_speech_phrases_and_senses(cli, loaded):
    text = "Interest rates rose, so she turned the light off and they watch the geese from the river bank."
    records = wsd_boot.tag(text, encoder="small")
    synsets = {record.word: record.synset for record in records}
    assert synsets.keys() >= {"interest rate", "rise", "turn off", "light", "watch", "goose"}
    assert synsets["watch"].startswith("watch.v.") and synsets["goose"] == "goose.n.01"
    assert cli("tag", "--encoder", "small", "--text", text).records == records
    nlp = spacy.blank("en")
    nlp.add_pipe("wsd_boot", config={"encoder": "small"})
    doc = nlp(text)
    assert [span.label_ for span in doc.spans["senses"]] == [r.sense for r in records]
    counted = wsd_boot.count([text], encoder="small", words=["goose"])
    assert [(row.sense, row["count"]) for row in counted] == [("goose%1:05:00::", 1)]
    assert loaded() == {"small"}


def test_it_is_near_bert_on_semeval_2007(data):
    result = wsd_boot.evaluate(data / "raganato/semeval2007/semeval2007.data.xml", encoder="small")
    assert result["f1"] > 0.69 and "encoder:small" in result["signature"]


def test_a_folder_of_the_same_name_is_not_taken_for_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small").mkdir()
    assert encoder.Encoder("small").runtime.width == 384


def test_it_is_refused_where_it_cannot_serve(guided):
    for call, message in [
        (lambda: guided.tag("A plant.", encoder="small"), "train it again with --encoder small"),
        (lambda: wsd_boot.tag("A plant.", encoder="tiny"), "cannot use the encoder 'tiny'"),
        (lambda: wsd_boot.tag("Eine Bank.", glossary=GLOSSARY, language="de", encoder="small"), "only English"),
        (lambda: wsd_boot.train(["Un banco."], {"banco": {"a": ["un"]}}, language="es", encoder="small"), "only English"),
    ]:  # fmt: skip
        with pytest.raises(wsd_boot.WsdError, match=message):
            call()
