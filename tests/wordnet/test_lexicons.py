"""A user's own lexicon, in either format."""

import gzip
import os

import pytest
import spacy

import wsd_boot
from wsd_boot.wordnet import lexicon_files
from wsd_boot.wordnet.inventory import get_inventory

TAB = """# Mine\teng\tnowhere\tCC0
stream-n\tlemma\tfeed
stream-n\tdef\t0\ta stream of posts that a website shows to a user
stream-n\texe\t0\tI scrolled through my news feed
popular-a\tlemma\tviral
popular-a\tdef\t0\tspreading quickly on the internet
02084071-n\tlemma\tdoggo
"""
LMF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.3.dtd">
<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">
<Lexicon id="mine" label="Mine" language="en" email="" license="CC0" version="1">
<LexicalEntry id="e1"><Lemma writtenForm="feed" partOfSpeech="n"/><Sense id="s1" synset="stream-n"/></LexicalEntry>
<LexicalEntry id="e2"><Lemma writtenForm="viral" partOfSpeech="s"/><Sense id="s2" synset="popular-a"/></LexicalEntry>
<LexicalEntry id="e3"><Lemma writtenForm="doggo" partOfSpeech="n"/><Sense id="s3" synset="dog"/></LexicalEntry>
<Synset id="stream-n" ili="in" partOfSpeech="n"><Definition>a stream of posts that a website shows to a user</Definition>
<Example>I scrolled through my news feed</Example></Synset>
<Synset id="popular-a" ili="" partOfSpeech="s"><Definition>spreading quickly on the internet</Definition></Synset>
<Synset id="dog" ili="i46360" partOfSpeech="n"/>
</Lexicon></LexicalResource>
"""
TEXTS = [
    "I saw it in my feed this morning.", "The cattle need more feed.", "The clip has gone viral.",
    "A viral infection spread.", "Two doggos barked.",
]  # fmt: skip
WORDS = ["feed", "viral", "doggo"]


def tagged(path, **options):
    return wsd_boot.tag(TEXTS, lexicon=path, words=WORDS, **options)


@pytest.mark.parametrize("encoder", [None, "small"])
def test_added_senses_compete_with_wordnets(write, encoder):
    records = tagged(write("mine.tab", TAB), encoder=encoder)
    expected = ["stream-n", "feed%1:13:00::", "popular-a", "viral%3:01:00::", "wn:02084071n"]
    assert [record.sense for record in records] == expected
    assert records[0].definition.startswith("a stream") and records[0].offset is None
    assert (records[-1].word, records[-1].synset) == ("doggo", "dog.n.01")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.xml", LMF),
        ("mine.xml.gz", gzip.compress(LMF.encode())),
        ("bom.xml", "\ufeff" + LMF.replace("\n", "\r\n").replace("UTF-8", "utf-8")),
        ("bare.xml", LMF.split("\n", 2)[2]),
        ("windows.tsv", "\ufeff" + TAB.replace("\n", "\t\r\n\r\n").replace("lemma", "eng:Lemma")),
    ],
)
def test_every_way_of_saving_it_gives_the_same_answers(write, name, content):
    assert tagged(write(name, content)) == tagged(write("mine.tab", TAB))


def test_other_words_are_tagged_as_without_it(write):
    text = "She sat on the bank and watched the cranes take off."
    with_it, without = wsd_boot.tag(text, lexicon=write("mine.tab", TAB)), wsd_boot.tag(text)
    assert [record.sense for record in with_it] == [record.sense for record in without]
    assert [r.confidence for r in with_it] == pytest.approx(
        [r.confidence for r in without], abs=2e-3
    )


def test_the_command_line_and_the_component_take_it(write, cli, tmp_path):
    path = write("mine.tab", TAB)
    for format in ("jsonl", "table", "html", "csv", "label-studio"):
        assert "stream" in cli("tag", "--lexicon", path, "-t", TEXTS[0], "-f", format).out
    assert cli("tag", "--lexicon", path, "-t", TEXTS[0], "-o", path, "--force").code == 2
    nlp = spacy.blank("en")
    nlp.add_pipe("wsd_boot", config={"lexicon": str(path)})
    doc = nlp(TEXTS[0])
    assert "stream-n" in [span.label_ for span in doc.spans["senses"]]


def test_an_edited_file_is_read_again(write):
    path = write("mine.tab", TAB)
    before = wsd_boot.Tagger(lexicon=path).fingerprint
    write("mine.tab", TAB.replace("stream-n", "timeline-n"))
    os.utime(path, (0, 0))
    assert tagged(path)[0].sense == "timeline-n"
    assert wsd_boot.Tagger(lexicon=path).fingerprint != before


def test_a_later_editions_copy_of_a_synset_is_not_added_again(write):
    copy = LMF.replace(
        "a stream of posts that a website shows to a user", "food for domestic livestock"
    )
    assert tagged(write("mine.xml", copy))[0].sense == "feed%1:13:00::"


@pytest.mark.parametrize(
    ("index", "name"), [("i1", "able.a.01"), ("i35545", "entity.n.01"), ("i46360", "dog.n.01")]
)
def test_the_interlingual_index(index, name):
    inventory = get_inventory()
    assert inventory.synset(inventory.synset_rows[index]).name == name


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "gives no lemma a synset"),
        ("feed,lemma,stream-n", "line 1: a row needs a synset"),
        ("stream-n\tlemma\tfeed", "stream-n, have no definition"),
        (LMF[:-30], r"not valid WN-LMF \(.*line \d+"),
        (LMF.replace(' synset="dog"', ""), "lacks an attribute"),
        ("<html><p>A page</p></html>", "unexpected element"),
        (
            '<!DOCTYPE a [<!ENTITY b "c">]><LexicalResource>&b;</LexicalResource>',
            "not valid WN-LMF",
        ),
        (b"\xff\xfe\x00a", "not valid utf-8"),
    ],
)
def test_a_broken_file_is_explained(write, content, message):
    with pytest.raises(wsd_boot.WsdError, match=message):
        wsd_boot.Tagger(lexicon=write("mine.tab", content))


def test_a_huge_missing_or_misplaced_file_is_refused(write, monkeypatch, model):
    path = write("mine.tab", TAB)
    with pytest.raises(wsd_boot.WsdError, match="its language is 'en', not 'de'"):
        wsd_boot.Tagger(lexicon=path, language="de")
    with pytest.raises(wsd_boot.WsdError, match="Add --wordnet"):
        model.tag("A plant.", lexicon=path)
    with pytest.raises(wsd_boot.WsdError, match="Check the path"):
        wsd_boot.Tagger(lexicon=path.with_name("absent.tab"))
    monkeypatch.setattr(lexicon_files, "MAX_CHARACTERS", 100)
    with pytest.raises(wsd_boot.WsdError, match="longer than 100 characters"):
        wsd_boot.Tagger(lexicon=path)


@pytest.mark.parametrize(
    "row",
    [
        'feed-n\tdef\t0\ta "live" stream',
        'feed-n\tdef\ta "live" stream\tchecked in May',
        'feed-n\tdef\t0\ta "live" stream\tchecked in May',
        '"feed-n"\t"def"\t"a ""live"" stream"',
    ],
)
def test_a_number_a_note_or_a_spreadsheets_quotes_leave_the_definition_alone(row):
    lexicon = lexicon_files.parse_tab(row, "mine.tab")
    assert lexicon.glosses["feed-n"].definition == 'a "live" stream'
