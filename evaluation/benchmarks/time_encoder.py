"""On all cores, with no cached vectors. The plain loop is BERT-base in float32 transformers, on texts in
their own order, one at a time or in padded batches of 32, whichever is faster. Its contexts are every tenth
of CoarseWSD's test set, with up to 24 words on each side, and the default engine tags all of that set.
All-words tagging is end to end on the start of Raganato's ALL as raw text, and on SemEval-2013's Spanish,
against a loop that only encodes the English sentences. Each text is timed once, so its words are new.
The long texts are 50,000 words of the State of the Union addresses and of Senseval-2's Spanish sample.
"""

import torch
from measuring import timed
from transformers import AutoModel, AutoTokenizer

import wsd_boot
from wsd_boot.encoding.encoder import ENGLISH
from wsd_boot.encoding.vectors import encode_occurrences, passage_of
from wsd_boot.evaluation.predictions import locate_instances
from wsd_boot.text.occurrences import OccurrenceBatch

LONG_WORDS = 50_000
SPANISH = "senseval2_ls_es/train/training.xml"


def rows(workload):
    """Yield the table's headings, and then each row as it is measured."""
    yield "Measure", "Ours", "Against", "Ratio"
    yield from occurrence_rows(workload)
    yield from all_words_rows(workload)


def speed_row(measure, rate, plain_rate):
    """Return a row of the table, for our rate and the plain loop's."""
    return measure, f"{rate:,.0f}", f"{plain_rate:,.0f}", f"{rate / plain_rate:.1f}"


def occurrence_rows(workload):
    """Yield the speed of each encoder, and of the default engine with it, beside the plain loop's."""
    models = {"BERT": wsd_boot.load(workload.model), "small": wsd_boot.load(workload.small_model)}
    instances = wsd_boot.read_gold(workload.data / "coarsewsd20").instances
    occurrences = list(locate_instances(instances, models["BERT"].finder).values())
    sample = occurrences[::10]
    plain_rate = len(sample) / time_plain_loop([passage_of(each).text for each in sample])
    for name, model in models.items():
        list(model.decide(OccurrenceBatch.of(sample), "encoder"))  # Loading is not timed.
        seconds = timed(encode_occurrences, sample, model.settings, cached=False, repeats=2)
        yield speed_row(f"Contexts/s, {name}", len(sample) / seconds, plain_rate)
        answers = []
        seconds = timed(decide_into, answers, model, occurrences)
        share = sum(answer.engine == "encoder" for answer in answers) / len(answers)
        measure = f"Occurrences/s by the default engine, {name}, which encodes {share:.0%}"
        yield speed_row(measure, len(occurrences) / seconds, plain_rate)


def decide_into(answers, model, occurrences):
    """Answer the occurrences with the default engine, and add the answers to a list."""
    answers.extend(model.decide(OccurrenceBatch.of(occurrences)))


def all_words_rows(workload):
    """Yield the speed of tagging every word with WordNet, beside that of only encoding the text."""
    english = sentences_of(workload.data / "raganato/ALL/ALL.data.xml")[:400]
    spanish = sentences_of(workload.data / "multilingual/semeval2013-es/semeval2013-es.data.xml")
    plain_rate = len(" ".join(english).split()) / time_plain_loop(english)
    long_english = " ".join(" ".join(workload.texts[-10:]).split()[:LONG_WORDS])
    long_spanish = " ".join(" ".join(sentences_of(workload.data / SPANISH)).split()[:LONG_WORDS])
    # The small encoder goes first, so that it does not gain from the words that BERT looked up.
    for name, sentences, long_text, options in [
        ("small", english, long_english, {"encoder": "small"}),
        ("BERT", english, long_english, {}),
        ("Spanish", spanish, long_spanish, {"language": "es"}),
    ]:
        wsd_boot.tag(sentences[-1], **options)  # Loading is not timed.
        for text in " ".join(sentences), long_text:
            word_count = len(text.split())
            rate = word_count / timed(wsd_boot.tag, text, **options)
            yield speed_row(f"All-words, words/s, {name}, {word_count:,} words", rate, plain_rate)


def sentences_of(path):
    """Return the distinct sentences of some gold data."""
    return list(dict.fromkeys(instance.row()["text"] for instance in wsd_boot.read_gold(path)))


def time_plain_loop(texts):
    """Return the seconds that transformers takes to encode the texts, with no tuning.

    It tries one text at a time and batches of 32, and reports the faster.
    """
    tokenizer = AutoTokenizer.from_pretrained(ENGLISH)
    model = AutoModel.from_pretrained(ENGLISH)

    def encode(batch_size):
        """Run the model on all the texts, and discard its output."""
        with torch.no_grad():
            for first in range(0, len(texts), batch_size):
                batch = texts[first : first + batch_size]
                inputs = tokenizer(batch, padding=True, return_tensors="pt")
                model(**inputs, output_hidden_states=True)

    return min(timed(encode, 1), timed(encode, 32))
