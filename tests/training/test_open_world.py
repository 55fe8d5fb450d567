"""Test occurrences that fit no listed sense, and what training says of its seeds."""

import json
import logging

import pytest
import spacy

import wsd_boot
from wsd_boot.corpus.sources import read_documents
from wsd_boot.errors import SeedError
from wsd_boot.seeds.reader import read_seeds
from wsd_boot.seeds.writer import add_example

WEAPONS = {"arms": {"weapons": ["nuclear", "arms control"]}}
BOTH = {"arms": {"weapons": ["nuclear", "arms control"], "limbs": ["neck", "child"]}}
TREATY, BABY = "Both nations agreed to reduce their arms.", "She held the baby in her arms."
KISS = "She planted a kiss on his cheek."


def senses(model, texts, **options):
    """Return the sense of each occurrence in the texts."""
    return [record.sense for record in model.tag(texts, **options)]


@pytest.fixture(scope="module")
def weapons():
    """Return a model of "arms" that lists only one sense."""
    return wsd_boot.train("sample:prose", WEAPONS)


@pytest.fixture(scope="module")
def news(nltk_data):
    return [document.text for document in read_documents("nltk:reuters")]


@pytest.mark.parametrize("engine", ["cascade", "rules", "encoder"])
def test_one_sense_is_enough(weapons, engine):
    assert senses(weapons, [TREATY, BABY], engine=engine) == ["weapons", "other"]
    assert senses(weapons, [TREATY, BABY], engine=engine, closed=True) == ["weapons", "weapons"]


def test_a_sense_that_the_training_text_lacks_is_other():
    speeches = [d.text for d in read_documents("sample:prose") if d.id.startswith("state_union")]
    model = wsd_boot.train(speeches, WEAPONS)
    (record,) = model.tag(BABY)
    assert (record.sense, record.engine) == ("other", "encoder")
    assert record.evidence[0].startswith("unlike the training contexts")


def test_the_rules_give_evidence_though_the_corpus_had_one_sense():
    texts = [
        "The new plant makes steel in Ohio.",
        "Ohio has an old plant, which makes steel.",
        "Steel is what our Ohio plant makes best.",
        "One small plant near Ohio makes rolled steel.",
    ]
    model = wsd_boot.train(texts, {"plant": {"factory": ["steel"]}})
    (record,) = model.tag("A plant in Ohio makes cars.", engine="rules")
    assert (
        record.sense == "factory" and record.confidence > 0.5 and "'ohio' nearby" in record.evidence
    )
    assert model.tag("A plant in Ohio makes cars.")[0].engine == "encoder"


def test_closed_in_the_seeds_or_in_training():
    closed = {"arms": {"closed": True, "senses": BOTH["arms"]}}
    for model in (
        wsd_boot.train("sample:prose", closed),
        wsd_boot.train("sample:prose", BOTH, closed=True),
    ):
        assert model.words["arms"].senses == ("weapons", "limbs")
        assert "other" not in senses(model, "A shield bore the family's coat of arms.")


@pytest.mark.parametrize("options", [{"closed": True}, {"learner": "cautious"}])
def test_one_sense_cannot_be_closed(options):
    with pytest.raises(SeedError, match="only one sense"):
        wsd_boot.train("sample:prose", WEAPONS, **options)


def test_other_alone_is_no_sense():
    assert "lists no sense" in read_seeds({"arms": {"Other": ["neck"]}}).problems[0]


def test_a_named_other_is_not_limited_to_its_seeds():
    model = wsd_boot.train("sample:prose", {"arms": {**WEAPONS["arms"], "Other": ["heraldic"]}})
    assert senses(model, [TREATY, BABY, "The heraldic arms of both nations."]) == [
        "weapons",
        "other",
        "other",
    ]


def test_a_seed_that_never_fired_still_counts(texts, seeds):
    text = "They stood by the zorblat plant."
    for sense in ("living", "factory"):
        mine = {"plant": {**seeds["plant"], sense: [*seeds["plant"][sense], "zorblat"]}}
        (record,) = wsd_boot.train(texts, mine).tag(text)
        assert (record.sense, record.evidence[0]) == (sense, "'zorblat' next to it")


@pytest.mark.parametrize("learner", ["cautious", "y0", "y1-dl1-vs", "ys-p", "guided"])
def test_an_answer_with_no_evidence_has_low_confidence(learner):
    texts = [f"The oil shell {n}a sold crude." for n in range(60)] + ["An egg shell broke."]
    model = wsd_boot.train(texts, {"shell": {"company": ["oil"], "case": ["egg"]}}, learner=learner)
    (record,) = model.tag("zzz shell qqq", engine="rules")
    assert record.confidence < 0.6


def test_training_says_what_went_to_other(caplog):
    with caplog.at_level(logging.WARNING):
        model = wsd_boot.train("sample:prose", WEAPONS)
    other = model.summary()[-1]
    assert f"{other.occurrences} of 227 occurrences" in caplog.text and other.occurrences > 100
    assert "*arms*" in caplog.text and "try the seeds" in caplog.text


def test_training_names_a_sense_that_ended_empty():
    seeds = {"arms": {**BOTH["arms"], "software": {"definition": "a brand of microprocessor chip"}}}
    model = wsd_boot.train("sample:prose", seeds)
    assert any("'software' got none" in problem for problem in model.problems)


@pytest.mark.parametrize("learner", ["guided", "cautious"])
def test_a_seed_that_says_nothing_is_named_and_does_no_harm(learner):
    noisy = {"arms": {**BOTH["arms"], "limbs": ["neck", "child", "the"]}}
    model, clean = (wsd_boot.train("sample:prose", s, learner=learner) for s in (noisy, BOTH))
    assert "'the' fires on" in model.problems[0] and model.summary() == clean.summary()


@pytest.mark.parametrize("learner", ["guided", "cautious", "y1-em-lu"])
def test_repeated_lines_count_once(learner, texts, seeds):
    once, often = (wsd_boot.train(texts + [texts[1]] * n, seeds, learner=learner) for n in (0, 300))
    assert often.tag(texts) == once.tag(texts)
    assert sum(row.occurrences for row in often.summary()) == len(texts) + 300


def test_other_flows_through_every_interface(guided, cli, tmp_path, write):
    guided.save(folder := tmp_path / "model")
    for kind in ("table", "jsonl", "csv", "html"):
        assert "other" in cli("tag", "-m", folder, "-t", KISS, "-f", kind).out
    assert cli("tag", "-m", folder, "-t", KISS, "--closed").records[0]["sense"] != "other"
    for closed in (False, True):
        nlp = spacy.blank("en")
        nlp.add_pipe("wsd_boot", config={"model": str(folder), "closed": closed})
        doc = nlp(KISS)
        assert (doc.spans["senses"][0].label_ == "other") != closed
    assert '"name": "other"' in wsd_boot.report(guided)
    gold = write(
        "g.csv",
        f"text,start,end,word,sense\n{KISS},4,11,plant,kiss\nWater the plants.,10,16,plant,living\n",
    )
    scores = [
        json.loads(cli("evaluate", gold, "-m", folder, "--json", *more).out)
        for more in ([], ["--closed"])
    ]
    assert [score["f1"] for score in scores] == [1, 0.5]


def test_review_can_save_an_example_of_other(write):
    path = write("s.toml", '[arms.senses]\nweapons = ["nuclear"]\n')
    add_example(path, "arms", "other", "in her *arms*")
    assert read_seeds(path).targets["arms"].senses[1].examples == ("in her *arms*",)


def test_check_finds_misfits_in_new_text(guided):
    result = wsd_boot.check_seeds([KISS, "Water the plants."], model=guided)
    misfits = result["words"]["plant"]["misfits"]
    assert [(group["share"], len(group["lines"])) for group in misfits] == [(0.5, 1)]
    assert "kiss" in misfits[0]["lines"][0]


def test_the_rules_know_words_that_training_never_saw(guided):
    assert "orchid" not in {feature.first for feature in guided.words["plant"].rules.features}
    (record,) = guided.tag("an orchid plant", engine="rules")
    assert record.sense == "living" and "'orchid' nearby" in record.evidence


def test_a_company_in_the_news_and_shells_elsewhere(news):
    model = wsd_boot.train(
        news, {"shell": {"company": ["oil", "Royal Dutch"], "other": ["artillery", "egg"]}}
    )
    elsewhere = senses(model, wsd_boot.open_corpus("nltk:brown", "nltk:gutenberg"))
    assert len(elsewhere) > 90 and elsewhere.count("company") <= 4
    names = [record.sense for record in model.tag(news) if record.text == "Shell"]
    assert names.count("company") > 0.95 * len(names)
    strays = [
        "The turtle hid in its shell.",
        "The egg shell cracked.",
        "Warships shelled the port.",
    ]
    assert senses(model, strays) == ["other"] * 3
    assert "written in lower case" in model.tag(strays[0])[0].evidence


@pytest.fixture(scope="module", params=[{}, {"other": ["artillery", "egg"]}])
def shell(news, request):
    return wsd_boot.train(news, {"shell": {"company": ["oil", "Royal Dutch"], **request.param}})


def test_a_name_in_a_short_text_is_not_other(shell):
    texts = ["Shell profits fall", "Shell is expanding in Asia.", "A sea shell"]
    assert senses(shell, texts) == ["company", "company", "other"]


def test_a_name_in_a_text_of_two_words_is_not_surely_other(shell):
    (record,) = shell.tag("Shell said")
    assert record.sense == "company" or record.confidence < 0.9


@pytest.mark.xfail(reason="the scorer finds two words unlike the training contexts")
def test_a_name_in_a_text_of_two_words_is_not_other(shell):
    assert senses(shell, ["Shell said"]) == ["company"]


def test_one_sentence_can_have_two_senses():
    model = wsd_boot.train("sample:prose", BOTH)
    text = "He folded his arms and said that the arms race must end."
    assert senses(model, text) == ["limbs", "weapons"]


def test_a_sense_known_only_by_its_description_can_win(nltk_data):
    listed = {
        "money": ["rates", "debt"],
        "stake": ["national interest", "special interests"],
        "attention": ["keen", "curiosity"],
    }
    corpus = wsd_boot.open_corpus("nltk:inaugural", "nltk:state_union")
    model = wsd_boot.train(corpus, {"interest": {"pos": "noun", "senses": listed}})
    assert senses(model, "The children listened with great interest.") == ["attention"]


def test_a_sense_that_took_in_a_seedless_group_is_not_sure_of_it(data):
    seeds = {"animal": ["animal", "shrew"], "unit": ["gram", "molecule"], "spy": ["spy", "agent"]}
    model = wsd_boot.train(data / "coarsewsd20/mole", {"mole": seeds})
    unlisted = ["The chicken came in a rich mole.", "Ships lay behind the harbour's stone mole."]
    records = model.tag(unlisted)
    assert len(records) == 2 and all(r.sense == "other" or r.confidence < 0.9 for r in records)
