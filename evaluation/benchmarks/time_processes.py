"""Whole `wsd-boot` processes. The model has the ten CoarseWSD words and the text is Reuters and the
State of the Union, repeated to size. For new vocabulary, every fifth word is one never seen before.
The bare `spacy.blank` process is kept from importing torch.
"""

import sys
from itertools import count

from measuring import CLI, SENTENCE, peak_megabytes, run, timed

NUMBERS = count()
BARE_SPACY = "import sys; sys.modules['torch'] = None; import spacy; spacy.blank('en')"


def new_words(text):
    words = text.split()
    words[::5] = (f"w{next(NUMBERS):x}z" for _ in words[::5])
    return " ".join(words) + "\n"


def rows(workload):
    tag = *CLI, "tag", "--model", workload.model, "--engine", "rules"
    yield "Measure", "First", "Second", "Ratio"

    def row(name, first, second):
        return name, f"{first:.2f}", f"{second:.2f}", f"{first / second:.2f}"

    bare = timed(run, sys.executable, "-c", BARE_SPACY, repeats=5)
    yield row(
        "Seconds: `--help`, and a bare `spacy.blank`", timed(run, *CLI, "--help", repeats=5), bare
    )
    ways = {"rules": tag, "the encoder": (*tag[:-1], "encoder"), "WordNet": (*CLI, "tag")}
    for name, command in ways.items():
        seconds = timed(run, *command, "--text", SENTENCE, repeats=5)
        yield row(f"Seconds: one sentence by {name}, and a bare `spacy.blank`", seconds, bare)
    large = workload.file("news.jsonl", 1000)
    yield row(
        "Seconds for 1 GB: one worker, and two",
        *(timed(run, *tag, large, "--workers", n) for n in (1, 2)),
    )
    large.unlink()
    for name, file, *render in [
        ("JSON Lines", "news.jsonl"),
        ("ever-new vocabulary", "new.txt", new_words),
        ("one line", "line.txt", lambda text: " ".join(text.split()) + " "),
    ]:
        peaks = (peak_megabytes(*tag, workload.file(file, size, *render)) for size in (100, 10))
        yield row(f"Peak MB, {name}: 100 MB, and 10 MB", *peaks)
    dense = (workload.file("dense.txt", size, lambda text: "bank " * 1000) for size in (4, 1))
    yield row(
        "Peak MB, one target repeated: 4 MB, and 1 MB",
        *(peak_megabytes(*tag, path) for path in dense),
    )
    books = (workload.file("book.txt", size, str) for size in (0.4, 0.04))
    yield row(
        "Peak MB, all-words: 400 kB, and 40 kB",
        *(peak_megabytes(*CLI, "tag", path) for path in books),
    )
    train = (
        *CLI,
        "train",
        workload.data / "coarsewsd20/crane",
        "--seeds",
        "sample:coarsewsd",
        "--learner",
        "y0",
        "--force",
        "-o",
        workload.folder / "m",
    )
    # Doubling each vowel leaves text of the same kind with no target in it.
    filler = (
        workload.file(
            "filler.txt",
            size,
            lambda text: text.lower().translate({ord(v): v * 2 for v in "aeiou"}),
        )
        for size in (100, 10)
    )
    yield row(
        "Peak MB, training on the same occurrences: in 100 MB, and in 10 MB",
        *(peak_megabytes(*train, path) for path in filler),
    )
