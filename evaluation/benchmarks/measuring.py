"""Measure time and memory, and make the inputs that several benchmarks share."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path

import psutil

import wsd_boot
from wsd_boot.corpus.sources import read_documents

CLI = [sys.executable, "-m", "wsd_boot"]
"""The start of a command that runs `wsd-boot` with this interpreter."""
SENTENCE = "The bank raised its rates in the spring."
"""The input for timing a single short text."""


def describe_machine():
    """Describe the CPU: its cores, its name, and whether it has fast bfloat16 instructions."""
    cpu_info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", cpu_info)
    bfloat16 = ", with AVX512-BF16" if "avx512_bf16" in cpu_info else ""
    return f"{os.cpu_count()} cores of {name[1] if name else 'an unnamed CPU'}{bfloat16}"


def timed(function, *arguments, repeats=1, **options):
    """Call the function `repeats` times, and return the wall-clock seconds of the fastest call."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments, **options)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def run(*command):
    """Run a command with its output discarded, and raise an error if it fails."""
    subprocess.run(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
    )


def peak_megabytes(*command):
    """Run a command, and return the most memory that its process had in RAM, in megabytes.

    Linux keeps that figure as VmHWM. It disappears with the process, so it is read repeatedly.
    """
    peak_kilobytes = 0
    with psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            if match := re.search(r"VmHWM:\s*(\d+)", status):
                peak_kilobytes = int(match[1])
            time.sleep(0.02)
    assert process.returncode == 0, command
    return peak_kilobytes / 1024


def json_line(text):
    """Return the text as one line of a JSON Lines corpus."""
    return json.dumps({"text": text}) + "\n"


@dataclass
class Workload:
    """The texts, model and files that the benchmarks run on. Each is made when it is first used."""

    data: Path
    """The folder of downloaded data sets."""
    folder: Path
    """A temporary folder for the files that are made."""

    @cached_property
    def texts(self):
        """The text of each Reuters story and each State of the Union address."""
        corpora = ("nltk:reuters", "nltk:state_union")
        return [document.text for name in corpora for document in read_documents(name)]

    @cached_property
    def model(self):
        """The folder of a guided model of the ten CoarseWSD words."""
        wsd_boot.train(self.data / "coarsewsd20", "sample:coarsewsd").save(self.folder / "model")
        return self.folder / "model"

    @cached_property
    def small_model(self):
        """The folder of the same model, trained with the small encoder."""
        model = wsd_boot.train(self.data / "coarsewsd20", "sample:coarsewsd", encoder="small")
        model.save(self.folder / "small-model")
        return self.folder / "small-model"

    def file(self, name, megabytes, render=json_line):
        """Return the path of a file that repeats the texts until it has this size.

        `render` turns a text into what is written. A file of the same name and size is reused.
        """
        path = self.folder / f"{megabytes}-{name}"
        if not path.exists():
            texts = cycle(self.texts)
            size = 0
            with path.open("w") as stream:
                while size < megabytes * 10**6:
                    size += stream.write(render(next(texts)))
        return path
