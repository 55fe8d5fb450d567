"""Definitions, a sentence, and no training."""

import pytest
import spacy

import wsd_boot
from wsd_boot.errors import InputError, SeedError

BIRD, MACHINE = "a tall wading bird with a long neck", "a machine that lifts heavy loads"
CRANE = {"crane": {"bird": {"definition": BIRD}, "machine": {"definition": MACHINE}}}
TOML = f'[crane.senses]\nbird = {{ definition = "{BIRD}" }}\nmachine = {{ definition = "{MACHINE}" }}\n'
TEXTS = ["The cranes nest in the marsh.", "A crane hoisted the steel beams."]
BANKS = {
    "de": (
        "Bank",
        "ein Unternehmen, das Geld verwaltet und Kredite vergibt",
        "ein langes Möbelstück zum Sitzen für mehrere Personen",
    ),
    "es": ("banco", "entidad financiera", "asiento largo para sentarse"),
    "nl": (
        "bank",
        "instelling die geld beheert en leent",
        "meubel waarop meerdere mensen kunnen zitten",
    ),
}
"""For each language: a word, its definition as a lender, and its definition as a seat."""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.toml", TOML),
        ("g.csv", f"Word;Sense;Definition\ncrane;bird;{BIRD}\n;machine;{MACHINE}\n"),
    ],
)
def test_a_sentence_and_definitions(cli, write, name, content):
    records = cli("tag", "--glossary", write(name, content), "-t", TEXTS[0], "-t", TEXTS[1]).records
    assert [(r["sense"], r["engine"]) for r in records] == [
        ("bird", "glossary"),
        ("machine", "glossary"),
    ]
    assert f'like the definition "{BIRD}"' in records[0]["evidence"]


def test_an_answer_depends_on_its_own_context_alone():
    alone = [wsd_boot.tag(text, glossary=CRANE)[0] | {"doc": n} for n, text in enumerate(TEXTS)]
    assert wsd_boot.tag(TEXTS, glossary=CRANE) == alone


def test_it_can_say_other_unless_closed():
    text = "Hart Crane wrote his best poems in New York."
    assert wsd_boot.tag(text, glossary=CRANE)[0].sense == "other"
    assert wsd_boot.tag(text, glossary=CRANE, closed=True)[0].sense != "other"


def test_acronyms_among_thousands_of_entries(write):
    filler = "".join(f"Q{n}X,thing number {n}\n" for n in range(3000))
    path = write(
        "g.csv", f"acronym,expansion\nMS,multiple sclerosis\nMS,mass spectrometry\n{filler}"
    )
    texts = ["Ms Lee's MS affects her nerves and her walking.", "The peptides were weighed by MS."]
    records = wsd_boot.tag(texts, glossary=path)
    assert [(r.text, r.sense) for r in records] == [
        ("MS", "multiple sclerosis"),
        ("MS", "mass spectrometry"),
    ]


@pytest.mark.parametrize(
    ("language", "sense", "text"),
    [
        ("de", "seat", "Wir saßen auf einer Bank im Park."),
        ("de", "seat", "Er schlief auf einer Bank am Bahnhof."),
        ("de", "seat", "Die alte Frau setzte sich auf die Bank und fütterte die Tauben."),
        ("de", "lender", "Die Bank erhöht die Zinsen."),
        ("es", "seat", "Nos sentamos en un banco del parque."),
        ("es", "seat", "Durmió en un banco del parque."),
        ("es", "seat", "Pintaron de verde los bancos del jardín."),
        ("es", "lender", "Los bancos suben los tipos de interés."),
        ("nl", "seat", "We zaten op een bank in het park."),
        ("nl", "lender", "De bank verhoogt de rente."),
    ],
)
@pytest.mark.parametrize("wordnets", ["no_wordnets", "nltk_data"])
def test_plain_cases_in_other_languages(language, sense, text, wordnets, request):
    request.getfixturevalue(wordnets)
    if wordnets == "nltk_data" and "jardín" in text:
        request.applymarker(pytest.mark.xfail(reason="the WordNet tagger reads a bank of earth"))
    word, lender, seat = BANKS[language]
    senses = {"lender": {"definition": lender}, "seat": {"definition": seat}}
    (record,) = wsd_boot.tag(text, glossary={word: senses}, language=language)
    assert record.sense == sense
    assert f'like the definition "{senses[sense]["definition"]}"' in record.evidence
    assert any("WordNet" in reason for reason in record.evidence) == (wordnets == "nltk_data")


def test_a_word_with_no_context_in_another_language_is_not_a_sure_answer():
    word, lender, seat = BANKS["de"]
    senses = {"lender": {"definition": lender}, "seat": {"definition": seat}}
    (record,) = wsd_boot.tag("Bank", glossary={word: senses}, language="de")
    assert 1 / 3 < record.confidence < 0.9


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.toml", '[crane.senses]\nbird = ["nest"]'),
        ("g.csv", "term,definition\ncrane,a bird\ncrane,\n"),
    ],
)
def test_an_entry_with_no_definition(write, name, content):
    with pytest.raises(SeedError, match="no definition"):
        wsd_boot.tag("x", glossary=write(name, content))


def test_a_sheet_is_told_the_columns_nearest_to_its_own(write):
    with pytest.raises(InputError, match="the columns word, definition"):
        wsd_boot.tag("x", glossary=write("g.csv", "acronym,meaning\nMS,a disease\n"))


def test_there_are_no_rules():
    with pytest.raises(InputError, match="no engine 'rules'"):
        wsd_boot.tag("x", glossary=CRANE, engine="rules")


def test_training_falls_back_on_definitions_for_a_word_that_the_corpus_lacks(
    texts, seeds, tmp_path
):
    wsd_boot.train(texts, seeds | CRANE).save(tmp_path)
    model, text = wsd_boot.load(tmp_path), "The cranes nest in the marsh.\nWater the plant."
    assert [(r.sense, r.word) for r in model.tag(text)] == [("bird", "crane"), ("living", "plant")]
    assert model.tag(TEXTS) == wsd_boot.tag(TEXTS, glossary=CRANE)
    assert [record.word for record in model.tag(text, engine="rules")] == ["plant"]


def test_a_saved_pipeline_holds_its_glossary(write, tmp_path):
    nlp, path = spacy.blank("en"), write("g.toml", TOML)
    nlp.add_pipe("wsd_boot", config={"glossary": str(path)})
    nlp.to_disk(tmp_path / "pipeline")
    path.unlink()
    doc = spacy.load(tmp_path / "pipeline")(TEXTS[0])
    assert doc[1]._.sense == "bird"
