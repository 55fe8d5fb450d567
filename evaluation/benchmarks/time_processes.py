"""Whole `wsd-boot` processes. The model has the ten CoarseWSD words and the text is Reuters and the
State of the Union, repeated to size. For new vocabulary, every fifth word is one never seen before.
The bare `spacy.blank` process is kept from importing torch.
"""

import sys
from itertools import count

from measuring import CLI, SENTENCE, json_line, peak_megabytes, run, timed

NEW_WORD_NUMBERS = count()
"""A counter that makes every invented word different, across all the files."""
BARE_SPACY = "import sys; sys.modules['torch'] = None; import spacy; spacy.blank('en')"
"""A program that only starts spaCy, which start-up times are compared with."""


def rows(workload):
    """Yield the table's headings, and then each row as it is measured."""
    yield "Measure", "First", "Second", "Ratio"
    yield from start_up_rows(workload)
    yield workers_row(workload)
    yield from tagging_memory_rows(workload)
    yield training_memory_row(workload)


def ratio_row(name, first, second):
    """Return a row of the table: its name, two measurements, and their ratio."""
    return name, f"{first:.2f}", f"{second:.2f}", f"{first / second:.2f}"


def tag_command(workload, engine="rules"):
    """Return the start of a command that tags with the workload's model."""
    return (*CLI, "tag", "--model", workload.model, "--engine", engine)


def start_up_rows(workload):
    """Yield the times of `--help` and of tagging one sentence, beside that of starting spaCy."""
    commands = {
        "rules": tag_command(workload),
        "the encoder": tag_command(workload, "encoder"),
        "the small encoder": (*CLI, "tag", "--model", workload.small_model, "--engine", "encoder"),
        "WordNet": (*CLI, "tag"),
    }
    spacy_seconds = timed(run, sys.executable, "-c", BARE_SPACY, repeats=5)
    help_seconds = timed(run, *CLI, "--help", repeats=5)
    yield ratio_row("Seconds: `--help`, and a bare `spacy.blank`", help_seconds, spacy_seconds)
    for name, command in commands.items():
        seconds = timed(run, *command, "--text", SENTENCE, repeats=5)
        title = f"Seconds: one sentence by {name}, and a bare `spacy.blank`"
        yield ratio_row(title, seconds, spacy_seconds)


def workers_row(workload):
    """Return the times of tagging 1 GB with one worker process and with two."""
    corpus = workload.file("news.jsonl", 1000)
    seconds = [timed(run, *tag_command(workload), corpus, "--workers", number) for number in (1, 2)]
    corpus.unlink()
    return ratio_row("Seconds for 1 GB: one worker, and two", *seconds)


def tagging_memory_rows(workload):
    """Yield the peak memory of tagging a large and a small input of each kind.

    A ratio near 1 shows that memory does not grow with the input.
    """
    tag = tag_command(workload)
    for name, file_name, render in [
        ("JSON Lines", "news.jsonl", json_line),
        ("ever-new vocabulary", "new.txt", with_new_words),
        ("one line", "line.txt", lambda text: " ".join(text.split()) + " "),
    ]:
        peaks = peaks_by_size(workload, tag, file_name, (100, 10), render)
        yield ratio_row(f"Peak MB, {name}: 100 MB, and 10 MB", *peaks)
    peaks = peaks_by_size(workload, tag, "dense.txt", (4, 1), lambda text: "bank " * 1000)
    yield ratio_row("Peak MB, one target repeated: 4 MB, and 1 MB", *peaks)
    peaks = peaks_by_size(workload, (*CLI, "tag"), "book.txt", (0.4, 0.04), str)
    yield ratio_row("Peak MB, all-words: 400 kB, and 40 kB", *peaks)


def training_memory_row(workload):
    """Return the peak memory of training on the same occurrences, among more and less other text."""
    train = [*CLI, "train", workload.data / "coarsewsd20/crane", "--seeds", "sample:coarsewsd"]
    train += ["--learner", "y0", "--force", "-o", workload.folder / "m"]
    peaks = peaks_by_size(workload, train, "filler.txt", (100, 10), without_targets)
    return ratio_row("Peak MB, training on the same occurrences: in 100 MB, and in 10 MB", *peaks)


def peaks_by_size(workload, command, file_name, sizes, render):
    """Run the command on a file of each size in megabytes, and return each run's peak memory.

    `render` turns one of the workload's texts into what the files hold.
    """
    return [peak_megabytes(*command, workload.file(file_name, size, render)) for size in sizes]


def with_new_words(text):
    """Return the text as one line, with every fifth word replaced by one never seen before."""
    words = text.split()
    words[::5] = (f"w{next(NEW_WORD_NUMBERS):x}z" for _ in words[::5])
    return " ".join(words) + "\n"


def without_targets(text):
    """Double each vowel, which leaves text of the same kind with no target in it."""
    return text.lower().translate({ord(vowel): vowel * 2 for vowel in "aeiou"})
