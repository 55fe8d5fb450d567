"""Build the bundle from NLTK's WordNet 3.0 and SemCor. It takes about half an hour on two cores."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import torch
from nltk.corpus import wordnet
from safetensors.torch import save

from wsd_boot.encoding.encoder import ENGLISH, get_encoder
from wsd_boot.errors import InputError
from wsd_boot.files.locations import nltk_corpus
from wsd_boot.gold.sources import members
from wsd_boot.wordnet.build import material, profiles, senses, tables, words
from wsd_boot.wordnet.build.networks import Networks
from wsd_boot.wordnet.inventory import DATA, Inventory

RANK_PRIOR = 1.0
"""WordNet's order of senses comes from SemCor, so training on it would cheat. It is added after,
and fades for a word that SemCor has often."""


def write_scores(
    folder: Path,
    inventory: Inventory,
    known: profiles.Profiles,
    vectors: Any,
    biases: Any,
    uses: Any,
    seen: Any,
) -> None:
    """Vectors as int8. A sense that has no rival points at a last row of zeros."""
    totals: dict[tuple[str, str], float] = {}
    for sense, count in zip(known.senses, uses, strict=True):
        totals[sense.form, sense.pos] = totals.get((sense.form, sense.pos), 0) + count
    order = [np.log(s.rank) / np.sqrt(1 + totals[s.form, s.pos]) for s in known.senses]
    scale = np.abs(vectors).max(axis=1) / 127
    quantised = np.rint(vectors / scale[:, None]).astype(np.int8)
    np.save(folder / "vectors.npy", np.vstack([quantised, np.zeros_like(quantised[:1])]))
    rows = np.array(
        [known.row.get(number, len(scale)) for number in range(len(inventory.keys))], np.int32
    )
    columns = {"scale": scale, "bias": biases - RANK_PRIOR * np.array(order)}
    spread = {name: np.r_[values, 0][rows].astype(np.float16) for name, values in columns.items()}
    tables.write_table(
        folder / "scores.arrow", {"row": rows, **spread, "passed": seen[:, 0], "taken": seen[:, 1]}
    )


def build(folder: Path) -> None:
    sources = {name: nltk_corpus(name) for name in ("wordnet", "semcor")}
    if wordnet.get_version() != "3.0":
        raise InputError("NLTK's `wordnet` must be version 3.0, which SemCor's keys refer to.")
    torch.manual_seed(0)
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in sources.items():
        (folder / f"LICENSE-{name}").write_bytes(next(members(path, "/LICENSE$"))[1])
    synsets = tables.write_inventory(wordnet, folder)
    inventory, encoder, networks = Inventory(folder), get_encoder(ENGLISH), Networks()

    items = [
        *material.semcor_material(sources["semcor"], inventory),
        *material.example_material(synsets, inventory),
    ]
    for item, row in zip(
        items, np.cumsum([0, *(len(item.segment.words) for item in items)]).tolist(), strict=False
    ):
        item.row = row
    raw = torch.from_numpy(material.encode_once(encoder, [item.segment.passage for item in items]))
    networks.spread, networks.centre = torch.std_mean(raw[::10].float(), dim=0)
    vectors = torch.cat([networks.standardise(part).bfloat16() for part in raw.split(20_000)])
    del raw
    words.train_kinds(networks, items, vectors, inventory)
    seen = words.train_phrases(networks, items, vectors, inventory)

    uses = profiles.collect_uses(items, vectors)
    known = profiles.Profiles(material.ambiguous_senses(inventory), synsets, encoder, networks)
    folds = [known.centroids(uses, uses.folds != fold) for fold in range(profiles.FOLDS)]
    network = senses.train_senses(networks, known, senses.Lessons(uses, known, inventory), folds)
    whole = known.centroids(uses, uses.folds >= 0)
    with torch.no_grad():
        parts = [
            network.eval()(rows, whole) for rows in torch.arange(len(known.senses)).split(4096)
        ]
    table, biases, _ = (torch.cat(column).numpy() for column in zip(*parts, strict=True))
    write_scores(
        folder, inventory, known, table, biases[:, 0], whole.counts[:, 0].expm1().tolist(), seen
    )
    weights = {name: value.half() for name, value in networks.state_dict().items()}
    (folder / "networks.safetensors").write_bytes(save(weights))
    (folder / "about.json").write_bytes(
        orjson.dumps({"encoder": encoder.name, "revision": encoder.revision})
    )


if __name__ == "__main__":
    build(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA)
