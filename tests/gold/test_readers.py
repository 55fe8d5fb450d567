"""The gold readers agree with the published data sets, and refuse malformed files clearly."""

import hashlib
import json
import threading
from collections import Counter
from contextlib import suppress
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsd_boot
from wsd_boot import read_gold
from wsd_boot.corpus.sources import read_documents
from wsd_boot.errors import InputError, WsdError
from wsd_boot.gold import downloads
from wsd_boot.seeds.reader import read_seeds

SENSEVAL = '''<lexelt item = "bank.n">
<instance id = 'bank.1'><answer instance="bank.1" senseid="a"/><answer senseid="P"/>
<context>AT&T &frac12; &odd; \x02 <wf pos=""">"</wf> the <head>bank</head>s, <head>bank</head></context></instance>
<instance id="bank.1"><answer senseid="b"/><context><head>Bank</head></context></instance>'''
RAGANATO = """<corpus><text id="d"><sentence id="s"><wf lemma="a" pos="DET">An</wf>
<instance id="t" lemma="interest_rate" pos="NOUN">interest rate</instance><wf>.</wf></sentence></text></corpus>"""


@pytest.mark.parametrize(
    ("path", "instances", "words"),
    [
        ("senseval2_ls_en/test/eng-lex-samp.evaluation.xml", 4328, 73),
        ("senseval2_ls_en/derived/eng-lex-sample.training.rebuilt.xml", 8611, 73),
        ("senseval3_ls_en/EnglishLS.train", 7860, 57),
        ("senseval3_ls_en/EnglishLS.test", 3944, 57),
        ("senseval2_ls_es/train/training.xml", 4480, 39),
        ("senseval2_ls_es/test/test.xml", 2225, 39),
        ("raganato/ALL/ALL.data.xml", 7253, 2659),
        ("sciad/dev.json", 6189, 611),
        ("coarsewsd20", 4101, 10),
    ],
)
def test_published_counts(data, path, instances, words):
    gold = read_gold(data / path)
    assert (len(gold), len({i.word for i in gold})) == (instances, words)
    assert all(
        i.senses and "\b" not in i.senses[0] and i.text[i.start : i.end].strip() for i in gold
    )


def test_nltks_corpora_agree_with_nltks_readers(nltk_data):
    from nltk.corpus import senseval

    gold = read_gold("nltk:senseval")
    assert Counter(i.word for i in gold) == {
        "line": 4146,
        "hard": 4333,
        "serve": 4378,
        "interest": 2368,
    }
    theirs = [(i.senses, i.context[i.position][0]) for i in senseval.instances("interest.pos")]
    assert [(i.senses, i.text[i.start : i.end]) for i in gold if i.word == "interest"] == theirs
    first = read_gold("nltk:semcor").instances[1]
    assert (first.senses, first.row()["text"][:34]) == (
        ("say%2:32:00::",),
        "The Fulton County Grand Jury said ",
    )


def test_the_downloadable_senseval_2_training_set_is_the_rebuilt_one(data):
    folder = data / "senseval2_ls_en"
    ours = read_gold(
        folder / "grouped/train/corpus.xml.gz", folder / "train/eng-lex-sample.training.key"
    )
    theirs = read_gold(folder / "derived/eng-lex-sample.training.rebuilt.xml")
    assert [(i.text, set(i.senses)) for i in ours] == [(i.text, set(i.senses)) for i in theirs]


def test_senseval_in_the_wild(write, caplog):
    first, second = read_gold(write("a.xml", SENSEVAL))
    assert (first.word, first.pos, first.senses) == ("bank", "n", ("a", "P"))
    assert first.text[: first.end] == 'AT&T ½ [odd] " the bank'
    assert second.id == "bank.1#2" and "repeat an id" in caplog.text


def test_raganato_finds_its_key_and_converts_to_a_dataset(write):
    write("x.gold.key.txt", "t\tk%1 k%2\r\n")
    (row,) = read_gold(write("x.data.xml", RAGANATO)).to_dataset()
    assert row == {
        "id": "t",
        "doc": "d",
        "word": "interest rate",
        "pos": "n",
        "text": "An interest rate.",
        "start": 3,
        "end": 16,
        "senses": ["k%1", "k%2"],
    }


def test_external_entities_are_never_read(write):
    secret = write("secret", "hidden")
    text = f'<!DOCTYPE corpus [<!ENTITY e SYSTEM "{secret.as_uri()}">]>' + RAGANATO.replace(
        "An", "&e;"
    )
    with pytest.raises(InputError, match="line 1: entities such as &e; are not expanded"):
        read_gold(write("x.data.xml", text), labels=False)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", SENSEVAL.replace("<head>Bank</head>", ""), "line 4: <context> has no <head>"),
        ("a.xml", SENSEVAL[:-30], "line 4: <instance> has no complete"),
        ("a.xml", RAGANATO.replace("</sentence>", ""), "line 2"),
        ("a.xml", RAGANATO, "has no senses.*--key"),
        ("a.csv", "text,start,end,sense\nbank,0,9,a\n", "line 2: give `text`"),
        ("a.jsonl", '{"text": "bank", "start": 0, "sense": "a"}', "line 1: give `text`"),
        ("a.csv", "text,start,end,sense\nthe bank,3,7,a\n", "line 2: the offsets give ' ban'"),
        ("a.txt", "bank", "not a gold format"),
    ],
)
def test_malformed_gold(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_gold(write(name, content))


def test_labels_are_hidden_unless_asked_for(write):
    path = write("a.xml", SENSEVAL)
    documents = repr(list(read_documents(path)))
    assert "senseid" not in documents and "'b'" not in documents
    assert wsd_boot.train(labelled=path, learner="cautious").words["bank"].senses == ("a", "b")


def test_a_few_labels_a_sense_alongside_collocations(data):
    folder = data / "coarsewsd20/crane"
    seeds = {"crane": {"crane_crane_(machine)": ["lift"], "crane_crane_(bird)": ["bird"]}}
    alone = wsd_boot.train(folder, seeds, learner="y0").summary()
    both = wsd_boot.train(folder, seeds, labelled=folder, per_sense=3, learner="y0").summary()
    assert all(0 < b.seeded - a.seeded <= 3 for a, b in zip(alone, both, strict=True))
    assert sum(row.occurrences for row in both) <= sum(row.occurrences for row in alone) - 6


@pytest.mark.parametrize(("per_sense", "seeded", "raw"), [(None, [3, 2], 0), (1, [1, 1], 1)])
def test_an_instance_with_several_tags_teaches_each_real_one(write, per_sense, seeded, raw):
    rows = (
        json.dumps({"text": f"bank {word}", "start": 0, "end": 4, "senses": senses})
        for word, senses in [("of", ["U", "a"]), ("in", ["a", "b"]), ("at", ["b", "a"])]
    )
    gold = write("gold.jsonl", "\n".join(rows))
    summary = wsd_boot.train(labelled=gold, per_sense=per_sense, learner="y0").summary()
    assert [(row.sense, row.seeded) for row in summary] == list(zip("ab", seeded, strict=True))
    assert sum(row.occurrences for row in summary) == raw


SAMPLES = {
    "a.xml": SENSEVAL,
    "b.xml": RAGANATO,
    "c.csv": "text,start,end,sense,word,seed\nbank,0,4,a,bank,x\n",
    "d.jsonl": '{"text": "bank", "start": 0, "end": 4, "senses": ["a"], "id": 1, "pos": "n"}\n',
    "e.json": '[{"acronym": 0, "expansion": "x", "id": "1", "tokens": ["A"]}]',
    "f.key": "bank bank.1 a/0.5 b/1 !! note\n",
    "g.toml": '[bank]\npos = "n"\n[bank.senses]\na = ["x"]\nb = { definition = "y" }\n',
}


@pytest.mark.parametrize("name", SAMPLES)
@given(
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 9),
            st.sampled_from([*"<>\"',;\t\r\n\0/&[]{}=-9é", "", "null", "1e999", "[]"]),
        ),
        max_size=4,
    )
)
def test_fuzzed_files_are_read_or_refused_with_our_own_error(tmp_path_factory, name, edits):
    """Each edit replaces a few characters, at some fraction of the way through a valid file."""
    text = SAMPLES[name]
    for fraction, length, replacement in edits:
        start = int(fraction * len(text))
        text = text[:start] + replacement + text[start + length :]
    path = tmp_path_factory.mktemp("fuzz") / name
    path.write_bytes(text.encode())
    with suppress(WsdError):
        assert all(0 <= i.start < i.end <= len(i.text) for i in read_gold(path))
    with suppress(WsdError):
        assert all(isinstance(document.text, str) for document in read_documents(path))
    with suppress(WsdError):
        assert all(target.senses for target in read_seeds(path).targets.values())
    with suppress(WsdError):
        assert 0 <= wsd_boot.score(path, path)["f1"] <= 1


def test_download_checks_the_digest(write, tmp_path, monkeypatch, cli):
    served = write("server/repo/commit/dev.json", "[]")
    manifest = f"file\tsha256\tsource\nsciad/dev.json\t{hashlib.sha256(b'[]').hexdigest()}\trepo/commit/dev.json\n"
    monkeypatch.setattr(downloads, "MANIFEST", write("m.tsv", manifest))
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "server")
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("WSD_BOOT_MIRROR", f"http://127.0.0.1:{server.server_port}")
        good = cli("download", "sciad", "--data", tmp_path / "good")
        served.write_text("changed")
        bad = cli("download", "sciad", "--data", tmp_path / "bad")
        server.shutdown()
    assert "CC BY-NC-SA" in good.out and (tmp_path / "good/sciad/dev.json").read_text() == "[]"
    assert bad.code == 2 and "SHA256" in bad.err and not (tmp_path / "bad/sciad/dev.json").exists()


def test_the_pinned_digests_are_those_of_the_real_files(data):
    _header, *lines = downloads.MANIFEST.read_text().splitlines()
    for line in lines:
        name, digest, _ = line.split("\t")
        if not name.startswith("nltk_data/"):  # The tests' wordnets may have fewer languages.
            assert hashlib.sha256((data / name).read_bytes()).hexdigest() == digest
