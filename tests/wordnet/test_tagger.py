import pytest
import spacy

import wsd_boot
from wsd_boot import component  # noqa: F401
from wsd_boot.wordnet.inventory import DATA, get_inventory

FIRST = "She sat on the bank and watched the cranes take off."


def synsets(text, **options):
    return {record.text: record.synset for record in wsd_boot.tag(text, **options)}


def test_every_interface_tags_the_content_words(cli):
    records = wsd_boot.tag(FIRST)
    assert [r.text for r in records] == ["sat", "bank", "watched", "cranes", "take off"]
    assert (records[1].sense, records[1].offset, records[1].supersense) == (
        "bank%1:17:01::",
        9213565,
        "noun.object",
    )
    assert cli("tag", "--text", FIRST).records == records
    nlp = spacy.blank("en")
    nlp.add_pipe("wsd_boot")
    doc = nlp(FIRST)
    assert [(s.label_, s.kb_id_) for s in doc.spans["senses"]] == [
        (r.sense, r.synset) for r in records
    ]


def test_function_words_auxiliaries_and_unknown_names_get_no_sense():
    assert list(
        synsets("I was in it, and he will not have eaten, as Mr. Brown and Zxqv don't in 1987.")
    ) == ["eaten"]
    assert synsets("") == synsets("?! 😀 \x00") == {}


def test_a_phrase_only_where_it_is_meant():
    assert synsets("Interest rates rose after the plane took off.").keys() >= {
        "Interest rates",
        "took off",
    }
    assert "look up" in [r.word for r in wsd_boot.tag("They look up the word in a dictionary.")]
    assert "run up" in [r.word for r in wsd_boot.tag("They ran up huge debts.")]
    assert "run up" not in [r.word for r in wsd_boot.tag("They ran up the hill.")]
    assert "far-off" in synsets("They sailed to far-off lands.")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("She turned the lights off.", {"turned": "turn off", "lights": "light"}),
        (
            "He picked it up and put his coat on.",
            {"picked": "pick up", "put": "put on", "coat": "coat"},
        ),
        ("She put the cup on a shelf.", {"put": "put", "cup": "cup", "shelf": "shelf"}),
        ("He turned his back on us.", {"turned": "turn", "back": "back"}),
    ],
)
def test_a_verb_with_its_object_before_its_particle(text, words):
    records = wsd_boot.tag(text)
    assert {record.text: record.word for record in records} == words
    assert wsd_boot.tag(text, words=[records[0].word]) == records[:1]


def test_names_that_wordnet_has():
    assert synsets("Prices fell in Tokyo.")["Tokyo"] == "tokyo.n.01"


def test_offsets_index_the_text_as_given():
    text = "\ufeff😀 The cafe\u0301\r\n\r\nsold BREAD in the U.S. today."
    records = wsd_boot.tag(text)
    assert all(text[r.start : r.end] == r.text for r in records)
    assert {"cafe", "bread"} <= {r.word for r in records}


def test_words_and_alternatives():
    (record,) = wsd_boot.tag(FIRST, words=["bank"], alternatives=2)
    assert record.synset == "bank.n.01"
    assert (
        record.confidence
        > record.alternatives[0]["confidence"]
        >= record.alternatives[1]["confidence"]
    )


def test_a_users_senses_for_their_words_and_wordnets_for_the_rest(model):
    found = {
        r.text: r.sense
        for r in model.tag("Workers at the power plant assemble cars.", wordnet=True)
    }
    assert (found["plant"], found["cars"]) == (
        "factory",
        "car%1:06:00::",
    ) and "power plant" not in found


def test_a_text_beyond_the_encoders_limit():
    assert len(wsd_boot.tag("the dog and " * 250 + "- " * 900 + "a cat")) == 251


def test_a_pipelines_tags_are_used_and_others_tried_when_they_have_no_sense():
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("wsd_boot")
    doc = spacy.tokens.Doc(
        nlp.vocab, ["The", "bank", "quickly", "closed"], pos=["DET", "VERB", "NOUN", "AUX"]
    )
    assert [span.kb_id_.split(".")[1] for span in tagger(doc).spans["senses"]] == ["v", "r"]


def test_a_named_pipeline(trained_pipeline):
    assert synsets(FIRST, pipeline=trained_pipeline)["bank"] == "bank.n.01"


def test_the_inventory_agrees_with_nltk(nltk_data):
    from nltk.corpus import wordnet

    inventory = get_inventory()
    for sense in map(inventory.sense, range(0, len(inventory.keys), 997)):
        theirs = wordnet.synset_from_sense_key(sense.key)
        assert inventory.synset(sense.synset) == (
            theirs.name(),
            theirs.offset(),
            theirs.lexname(),
            theirs.definition(),
        )
    for word, pos in [
        ("geese", "n"),
        ("axes", "n"),
        ("better", "a"),
        ("ground", "v"),
        ("hoping", "v"),
    ]:
        ours = {inventory.synset(sense.synset).name for sense in inventory.candidates(word, pos)}
        assert ours == {synset.name() for synset in wordnet.synsets(word, pos)}


def test_the_drop_in_for_lesk(nltk_data):
    from nltk.corpus import wordnet

    tokens = ["I", "went", "to", "the", "bank", "to", "deposit", "money", "."]
    assert wsd_boot.lesk(tokens, "deposit", "v") == wordnet.synset("deposit.v.02")
    assert wsd_boot.lesk(["The", "river", "banks", "flooded"], "bank") == wordnet.synset(
        "bank.n.01"
    )
    assert (
        wsd_boot.lesk(tokens, "bank", synsets=[wordnet.synset("bank.n.01")]).name() == "bank.n.01"
    )
    assert wsd_boot.lesk(["She", "felt", "blue"], "blue", "a").pos() == "s"
    assert wsd_boot.lesk(tokens, "the") is wsd_boot.lesk(tokens, "money", "v") is None


def test_the_bundle_is_small_and_licensed():
    assert sum(path.stat().st_size for path in DATA.iterdir()) < 45_000_000
    assert all(
        "Princeton" in (DATA / f"LICENSE-{name}").read_text() for name in ("wordnet", "semcor")
    )


def test_evaluate_without_a_model(data):
    assert wsd_boot.evaluate(data / "raganato/semeval2007/semeval2007.data.xml")[
        "f1"
    ] == pytest.approx(0.72, abs=0.02)
