"""Tagging every word of another language, and the help that its wordnet gives to a user's senses."""

import hashlib
import zipfile

import pytest
import spacy

import wsd_boot
from wsd_boot.gold import downloads
from wsd_boot.wordnet import open_wordnets

SPANISH = "El banco subió los impuestos de las casas."
CHINESE = "# Tiny\tcmn\tnowhere\tCC0\n02084071-n\tcmn:lemma\t狗\n08420278-n\tcmn:lemma\t银行\n14652104-n\tcmn:lemma\t银\n"


def words(text, **options):
    return {record.text: (record.word, record.synset) for record in wsd_boot.tag(text, **options)}


def test_every_interface_gives_synsets_with_the_languages_own_lemmas(nltk_data, cli):
    records = wsd_boot.tag(SPANISH, language="es")
    assert [record.word for record in records] == ["banco", "subir", "impuesto", "casa"]
    bank = records[0]
    assert (bank.sense, bank.offset, bank.pos) == ("wn:08420278n", 8420278, "n")
    assert "banco" in bank.lemmas and bank.keys() == wsd_boot.tag("A goose.")[0].keys()
    assert cli("tag", "--language", "spa", "--text", SPANISH).records == records
    nlp = spacy.blank("es")
    nlp.add_pipe("wsd_boot")
    doc = nlp(SPANISH)
    assert [span.label_ for span in doc.spans["senses"]] == [r.sense for r in records]
    (row,) = wsd_boot.count([SPANISH], language="es", words=["bancos"])
    assert (row.word, row.sense, row["count"]) == ("banco", "wn:08420278n", 1)
    assert wsd_boot.lesk(SPANISH.split(), "banco", "n", lang="spa").offset() == 8420278


def test_the_context_chooses_the_sense(nltk_data):
    texts = "La planta necesita agua y sol.", "Los obreros de la planta fabrican coches."
    assert [words(text, language="es")["planta"][1] for text in texts] == [
        "plant.n.02",
        "plant.n.01",
    ]


def test_phrases_elisions_and_other_scripts(nltk_data):
    french = words("L'enfant a mangé des pommes de terre.", language="fr")
    assert french["enfant"][0] == "enfant" and french["pommes de terre"][1] == "potato.n.01"
    assert words("Он открыл дверь старым ключом.", language="ru")["ключом"] == ("ключ", "key.n.01")


@pytest.mark.parametrize(
    ("language", "text", "content_words"),
    [
        ("fr", "Le juge a lu les journaux avec ma mère.", {"juge", "journaux", "mère"}),
        ("nl", "De rechter leest de krant met een vriend.", {"rechter", "krant", "vriend"}),
    ],
)
def test_function_words_get_no_sense_though_the_wordnet_lists_them(
    nltk_data, language, text, content_words
):
    assert set(words(text, language=language)) - {"lu", "leest"} == content_words


def test_an_unlisted_compound_falls_back_on_its_head(nltk_data):
    (record,) = wsd_boot.tag("Wir lasen die Dorfzeitung.", language="de", words=["Zeitung"])
    assert (record.text, record.word) == ("Dorfzeitung", "Zeitung")
    assert record.evidence[0] == "read as a compound of 'Zeitung'"


def test_a_pipelines_tags_are_used(nltk_data):
    nlp = spacy.blank("es")
    component = nlp.add_pipe("wsd_boot")
    for tag, word in {"NOUN": "cuenta", "VERB": "contar"}.items():
        doc = spacy.tokens.Doc(nlp.vocab, ["la", "cuenta"], pos=["DET", tag], lemmas=["el", word])
        assert [span.id_ for span in component(doc).spans["senses"]] == [word]


def test_a_language_needs_only_a_lexicon_even_if_it_has_no_spaces(no_wordnets, write):
    found = words("我的狗在银行。", lexicon=write("mine.tab", CHINESE))
    assert found == {
        "狗": ("狗", "dog.n.01"),
        "银行": ("银行", "depository_financial_institution.n.01"),
    }


def test_evaluate_beats_the_commonest_synset(data, nltk_data):
    gold = data / "multilingual/semeval2013-es/semeval2013-es.data.xml"
    assert wsd_boot.evaluate(gold, language="es")["recall"] > 0.68
    with pytest.raises(wsd_boot.WsdError, match="Give --language"):
        wsd_boot.evaluate(gold)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "yo"}, "no open wordnet for the language 'yo'"),
        ({"language": "Spanish"}, "not the code of a language"),
        ({"language": "es", "grain": "coarse"}, "Only English has coarse"),
        ({"language": "es", "encoder": "small"}, "only English"),
    ],
)
def test_what_cannot_be_done_is_explained(nltk_data, options, message):
    with pytest.raises(wsd_boot.WsdError, match=message):
        wsd_boot.tag("Hola.", **options)


def test_first_use_says_how_to_download_and_that_shows_the_licence(
    no_wordnets, cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("WSD_BOOT_CACHE", str(tmp_path))
    assert "Run `wsd-boot download zh`" in cli("tag", "--language", "zh", "-t", "狗").err
    # Files that are there already, with the right digests, are not fetched again.
    (corpora := tmp_path / "data/nltk_data/corpora").mkdir(parents=True)
    rows = ["file\tsha256\tsource"]
    for name in downloads.WORDNET_PACKAGES:
        with zipfile.ZipFile(path := corpora / f"{name}.zip", "w") as archive:
            archive.writestr(f"{name}/tiny/wn-data-cmn.tab", CHINESE)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        rows.append(f"nltk_data/corpora/{name}.zip\t{digest}\tunused")
    (tmp_path / "downloads.tsv").write_text("\n".join(rows))
    monkeypatch.setattr(downloads, "MANIFEST", tmp_path / "downloads.tsv")
    assert "Tiny\n  Licence: CC0" in cli("download", "zh", "--data", tmp_path / "data").out
    assert open_wordnets.open_wordnets("zh")[0].entries[0] == ("狗", "wn:02084071n")


PLANTS = [
    "La planta necesita agua y luz del sol.", "Regamos la planta del jardín cada mañana.",
    "Esa planta tiene hojas verdes y flores.", "Las raíces de la planta crecen en la tierra.",
    "Los obreros de la planta están en huelga.", "La empresa cerró su planta de coches.",
    "La planta produce acero para la industria.", "Abrirán una planta química con mil empleados.",
]  # fmt: skip


def test_a_model_is_linked_to_the_wordnet_and_tags_without_it(nltk_data, tmp_path, request):
    seeds = {"planta": {"vegetal": ["jardín", "hoja"], "fábrica": ["obrero", "empresa"]}}
    model = wsd_boot.train(PLANTS, seeds, language="es")
    living, factory, _ = model.summary()
    assert "plant.n.02" in living.wordnet[0] and "plant.n.01" in factory.wordnet[0]
    texts = ["Compré una planta con flores rojas.", "La planta despidió a sus trabajadores."]
    records = model.tag(texts, engine="encoder")
    assert [record.sense for record in records] == ["vegetal", "fábrica"]
    model.save(tmp_path / "model")
    request.getfixturevalue("no_wordnets")
    assert wsd_boot.tag(texts, tmp_path / "model", engine="encoder") == records
    assert wsd_boot.train(PLANTS, seeds, language="es").words["planta"].link is None


def test_senses_are_suggested_from_the_wordnet(nltk_data):
    suggestion = wsd_boot.suggest_seeds("planta", PLANTS, wordnet=True, language="es", senses=2)
    assert set(suggestion.seeds.targets["planta"].sense_names) == {"wn:00017222n", "wn:03956922n"}
