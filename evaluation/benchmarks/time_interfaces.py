"""Seconds for each feature through each interface. CLI times are whole processes; Python and the
spaCy component have their models loaded already. "Short" is the first 500 Reuters stories, one
document each, and 100 MB is Reuters and the State of the Union repeated. "200 calls" tags one sentence
with a target after another, as a web service would. Training is of "bank", with its vectors cached
unless it says otherwise. Where the encoder reads every occurrence or word, the input is smaller, as
stated; its time grows in proportion. The component's time includes spaCy's tokenising of all the text.
"""

import logging
import os
from functools import partial
from unittest import mock

import spacy
from measuring import CLI, SENTENCE, json_line, run, timed

import wsd_boot
from wsd_boot import component  # noqa: F401
from wsd_boot.corpus.sources import read_documents
from wsd_boot.encoding.encoder import ENGLISH

SEEDS = (
    '[bank.senses]\ncentral = ["central bank", "intervention"]\ncommercial = ["loan", "lender"]\n'
)
GLOSSARY = "word,definition\nbank,a financial institution\nbank,the side of a river\n"


def rows(workload):
    """Yield the table's headings, and then each row as it is measured."""
    logging.getLogger("wsd_boot").setLevel("ERROR")
    model = workload.model
    inputs = write_inputs(workload)
    seeds = workload.folder / "bank.toml"
    seeds.write_text(SEEDS)
    yield "Feature", "Input", "CLI", "Python", "Component"
    glossary = workload.folder / "glossary.csv"
    glossary.write_text(GLOSSARY)
    small = {"encoder": "small"}
    sentences = [s for text in workload.texts for s in text.split(".\n") if " bank " in s][:200]
    for feature, options, sizes in [
        ("rules", {"model": model, "engine": "rules"}, ("short", "10 MB")),
        ("cascade", {"model": model}, ("short", "10 MB")),
        ("cascade, small", {"model": workload.small_model}, ("short", "10 MB")),
        ("encoder", {"model": model, "engine": "encoder"}, ("short",)),
        ("all-words", {}, ("50 stories",)),
        ("all-words, small", small, ("50 stories",)),
        ("glossary", {"glossary": glossary}, ("short",)),
        ("glossary, small", {"glossary": glossary, **small}, ("short",)),
    ]:
        yield from tagging_rows(f"tag, {feature}", options, inputs, sizes, sentences)
    yield from first_training_rows(inputs["2 MB"], seeds, workload.folder)
    for size in ("short", "100 MB"):
        yield from rules_rows(size, inputs[size], model)
        yield from training_rows(size, inputs[size], seeds, workload.folder)
    yield from evaluation_rows(workload.data, model)


def write_inputs(workload):
    """Write the corpora to be timed, and return their paths by the names that the table uses."""
    inputs = {}
    for size, file_name, texts in [
        ("one sentence", "one.jsonl", [SENTENCE]),
        ("short", "short.jsonl", workload.texts[:500]),
        ("50 stories", "few.jsonl", workload.texts[:50]),
    ]:
        inputs[size] = workload.folder / file_name
        inputs[size].write_text("".join(map(json_line, texts)))
    for megabytes in (2, 10, 100):
        inputs[f"{megabytes} MB"] = workload.file("news.jsonl", megabytes)
    return inputs


def timed_row(feature, size, command, python_call, component_call=None):
    """Time one feature through each of its interfaces, and return the row of the table.

    Args:
        feature: The name of the row.
        size: The name of the input.
        command: The arguments of `wsd-boot` that use the feature.
        python_call: A function that does the same through the Python API.
        component_call: One that does it through the spaCy component, if the component can.
    """
    return (
        feature,
        size,
        f"{timed(run, *CLI, *command):.2f}",
        f"{timed(python_call):.3f}",
        f"{timed(component_call):.3f}" if component_call else "",
    )


def tagging_rows(feature, options, inputs, sizes, sentences):
    """Time one kind of tagging through all three interfaces, on one sentence and on larger inputs.

    Args:
        feature: The name of the rows.
        options: The options, which have the same names in every interface.
        inputs: The paths of the corpora, by size.
        sizes: The larger inputs to tag.
        sentences: Short texts, to be tagged one at a time.
    """
    options = {name: str(value) for name, value in options.items()}
    flags = [f"--{name}={value}" for name, value in options.items()]
    nlp = spacy.blank("en")
    nlp.add_pipe("wsd_boot", config=options)
    tagger = wsd_boot.Tagger(**options)
    # The first calls load the models, which is not timed.
    nlp(SENTENCE)
    tagger([SENTENCE])
    for size in ("one sentence", *sizes):
        texts = [document.text for document in read_documents(inputs[size])]
        command = ["tag", inputs[size], *flags]
        yield timed_row(feature, size, command, partial(tagger, texts), partial(pipe, nlp, texts))
    by_tagger = timed(lambda: [tagger([sentence]) for sentence in sentences])
    by_component = timed(lambda: list(map(nlp, sentences)))
    yield feature, f"{len(sentences)} calls", "", f"{by_tagger:.3f}", f"{by_component:.3f}"


def pipe(nlp, texts):
    """Run a spaCy pipeline on all the texts, and discard the results."""
    for _ in nlp.pipe(texts):
        pass


def first_training_rows(path, seeds, folder):
    """Yield the times of training with each encoder when no vector is cached."""
    with mock.patch.dict(os.environ, WSD_BOOT_CACHE_MB="0"):
        for name, encoder in {"BERT": ENGLISH, "small": "small"}.items():
            command = ["train", path, "--seeds", seeds, "--encoder", encoder]
            command += ["--force", "-o", folder / "m"]
            train = partial(wsd_boot.train, path, seeds, encoder=encoder)
            yield timed_row(f"train, {name}, nothing cached", "2 MB", command, train)


def rules_rows(size, path, model):
    """Yield the times of `count`, `audit` and `tag --rows` on one corpus, with no encoder."""
    options = ["--model", model, "--engine", "rules"]
    count = partial(wsd_boot.count, path, model, engine="rules")
    yield timed_row("count, rules", size, ["count", path, *options], count)
    sheet = model.with_name(f"audit {size}.csv")
    audit = partial(wsd_boot.audit, path, model)
    yield timed_row("audit", size, ["audit", path, "--model", model, "--output", sheet], audit)
    tag_rows = partial(wsd_boot.tag, path, model, engine="rules", rows=True)
    yield timed_row("tag --rows, rules", size, ["tag", path, "--rows", *options], tag_rows)


def training_rows(size, path, seeds, folder):
    """Yield the times of training, and of suggesting and checking seeds, on one corpus."""
    # The first calls fill the cache of vectors, which is not timed.
    wsd_boot.train(path, seeds)
    wsd_boot.suggest_seeds("bank", path)
    for learner in ("guided", "cautious", "y1-dl1-vs", "ys-p"):
        command = ["train", path, "--seeds", seeds, "--learner", learner]
        command += ["--force", "-o", folder / "m"]
        train = partial(wsd_boot.train, path, seeds, learner=learner)
        yield timed_row(f"train, {learner}", size, command, train)
    suggest = partial(wsd_boot.suggest_seeds, "bank", path)
    yield timed_row("seeds suggest", size, ["seeds", "suggest", "bank", path], suggest)
    command = ["seeds", "check", path, "--seeds", seeds]
    yield timed_row("seeds check", size, command, lambda: wsd_boot.check_seeds(path, seeds))


def evaluation_rows(data, model):
    """Yield the times of `evaluate`, `score` and `report`."""
    gold = data / "coarsewsd20"
    yield timed_row(
        "evaluate, rules",
        "4,101 instances",
        ["evaluate", gold, "-m", model, "--engine", "rules"],
        lambda: wsd_boot.evaluate(gold, model, engine="rules"),
    )
    key = data / "raganato/ALL/ALL.gold.key.txt"
    yield timed_row("score", "7,253 answers", ["score", key, key], lambda: wsd_boot.score(key, key))
    yield timed_row("report", "ten words", ["report", model], lambda: wsd_boot.report(model))
