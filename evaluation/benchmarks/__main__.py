"""Time wsd_boot beside its peers: python evaluation/benchmarks DATA [SECTION...]

DATA has coarsewsd20, raganato, multilingual and nltk_data, as `wsd-boot download` leaves them. Each
section's table replaces evaluation/results/speed/SECTION.md. Linux only.
"""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

SECTIONS = ("learners", "rules", "encoder", "processes", "interfaces")
"""Each section is a module `time_SECTION`, whose docstring is published above its table."""


def main():
    """Run the sections that the command line names, or all of them, and save their tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    arguments = parser.parse_args()
    os.environ["NLTK_DATA"] = str(arguments.data.resolve() / "nltk_data")
    from measuring import Workload, describe_machine  # NLTK reads NLTK_DATA when it is imported.

    results = Path(__file__).parents[1] / "results" / "speed"
    results.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        workload = Workload(arguments.data.resolve(), Path(folder))
        for name in arguments.sections or SECTIONS:
            section = importlib.import_module(f"time_{name}")
            about = section.__doc__.strip()
            heading = f"# Speed: {name}\n\n{about}\n\nMeasured on {describe_machine()}.\n"
            lines = [heading, *markdown_lines(section.rows(workload))]
            (results / f"{name}.md").write_text("\n".join(lines) + "\n")


def markdown_lines(rows):
    """Yield the lines of a Markdown table, and print each row as soon as it has been measured."""
    for number, row in enumerate(rows):
        line = "| " + " | ".join(row) + " |"
        print(line, flush=True)
        yield line
        if number == 0:
            yield "| --- |" + " ---: |" * (len(row) - 1)


if __name__ == "__main__":
    main()
