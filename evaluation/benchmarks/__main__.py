"""Time wsd_boot beside its peers: python evaluation/benchmarks DATA [SECTION...]

DATA has coarsewsd20, raganato and nltk_data, as `wsd-boot download` leaves them. Each section's
table replaces evaluation/results/speed/SECTION.md. Linux only.
"""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

SECTIONS = ("learners", "rules", "encoder", "processes", "interfaces")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    arguments = parser.parse_args()
    os.environ["NLTK_DATA"] = str(arguments.data.resolve() / "nltk_data")
    from measuring import Workload, machine

    results = Path(__file__).parents[1] / "results" / "speed"
    results.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        workload = Workload(arguments.data.resolve(), Path(folder))
        for name in arguments.sections or SECTIONS:
            section = importlib.import_module(f"time_{name}")
            lines = [f"# Speed: {name}\n\n{section.__doc__.strip()}\n\nMeasured on {machine()}.\n"]
            for row in section.rows(workload):
                lines.append("| " + " | ".join(row) + " |")
                print(lines[-1], flush=True)
                if len(lines) == 2:
                    lines.append("| --- |" + " ---: |" * (len(row) - 1))
            (results / f"{name}.md").write_text("\n".join(lines) + "\n")
