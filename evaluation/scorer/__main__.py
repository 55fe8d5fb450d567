"""Fit the package's scorer and linker: python evaluation/scorer DATA

It writes `wsd_boot/model/weights`, or with `--encoder small` that encoder's own weights. With
`--ablate` it also fits again without each kind of measure, and writes `evaluation/results/scorer.md`.
It needs the torch extra.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

# Each process has one core, and the libraries read this when they are imported.
os.environ["OMP_NUM_THREADS"] = "1"

from ablation import ablation_page, results_without_each_kind
from fitting import fit_on_all, fit_without, save

from wsd_boot.model.scorer import FOLDS


def main() -> None:
    """Fit each fold in a process of its own and then all words together, and save the weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of data sets.")
    parser.add_argument("--encoder", choices=["small"])
    parser.add_argument("--processes", type=int, default=min(FOLDS, os.cpu_count() or 1))
    parser.add_argument("--ablate", action="store_true")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.processes, get_context("spawn")) as pool:
        folds = list(
            pool.map(
                partial(fit_without, data=arguments.data, encoder=arguments.encoder), range(FOLDS)
            )
        )
        for number, fold in enumerate(folds):
            save(fold.weights, number, arguments.encoder)
        save(fit_on_all(folds), None, arguments.encoder)
        print("Saved the weights.", flush=True)
        if arguments.ablate:
            page = ablation_page(list(pool.map(results_without_each_kind, folds)))
            (Path(__file__).parents[1] / "results/scorer.md").write_text(page, "utf-8")


if __name__ == "__main__":
    main()
