"""Tag the rows of a Hugging Face data set, through `Dataset.map`."""

import hashlib
from typing import Any

from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.tagging.formats import arrow_schema
from wsd_boot.tagging.tagger import Tagger


def with_senses(dataset: Any, tagger: Tagger, text_column: str, num_proc: int | None) -> Any:
    from datasets import Features

    if text_column not in (columns := dataset.column_names):
        raise InputError(f"No column {text_column!r}. {did_you_mean(text_column, columns)}")
    record = dict(Features.from_arrow_schema(arrow_schema(tagger).remove(0)))
    name = f"{dataset._fingerprint}{text_column}{tagger.fingerprint}"
    return dataset.map(
        _senses_column,
        fn_kwargs={"tagger": tagger, "names": list(record)},
        input_columns=text_column,
        batched=True,
        num_proc=num_proc,
        features=Features({**dataset.features, "senses": [record]}),
        new_fingerprint=hashlib.sha256(name.encode()).hexdigest()[:16],
    )


def _senses_column(texts: list[str], tagger: Tagger, names: list[str]) -> dict[str, Any]:
    rows = tagger(texts)
    return {"senses": [[{name: r.get(name) for name in names} for r in row] for row in rows]}
