"""Write TOML seed files, and add examples to one without disturbing its comments or layout."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from wsd_boot.errors import SeedError
from wsd_boot.files.atomic import write_text
from wsd_boot.files.text import compression_of, escape_controls
from wsd_boot.seeds.reader import is_spreadsheet, read_seed_text
from wsd_boot.seeds.targets import OTHER, Sense, Target, parse_seeds, tidy

BYTE_ORDER_MARK = "\ufeff"


def target_toml(target: Target, notes: Sequence[Sequence[str]]) -> str:
    """Return the text that declares one target in a TOML seed file.

    Args:
        target: The target. Options that have their default values are not written.
        notes: For each sense, the lines to write as comments above it.

    Example:
        >>> target = Target("bass", (Sense("fish", ("trout",)),))
        >>> print(target_toml(target, [["40% of the occurrences"]]).strip())
        [bass.senses]
        # 40% of the occurrences
        fish = ["trout"]
    """
    key = tomlkit.key(target.word).as_string()
    options = {
        "forms": list(target.forms),
        "pos": target.pos,
        "case_sensitive": target.case_sensitive,
        "closed": target.closed,
    }
    options_text = tomlkit.dumps({name: value for name, value in options.items() if value})
    lines = []
    if options_text:
        lines.append(f"[{key}]\n{options_text}")
    lines.append(f"[{key}.senses]")
    for sense, sense_notes in zip(target.senses, notes, strict=True):
        lines += [f"# {escape_controls(tidy(note))}" for note in sense_notes]
        lines.append(sense_toml(sense))
    return "\n".join(lines)


def sense_toml(sense: Sense) -> str:
    """Return a sense's line of a seed file: a list if it has only seeds, and otherwise a table."""
    if not (sense.definition or sense.examples):
        return tomlkit.dumps({sense.name: list(sense.seeds)})
    fields = {
        "seeds": list(sense.seeds),
        "definition": sense.definition,
        "examples": list(sense.examples),
    }
    table = tomlkit.inline_table()
    table.update({name: value for name, value in fields.items() if value})
    return tomlkit.dumps({sense.name: table})


def check_editable(path: Path) -> None:
    """Raise a `SeedError` unless the seed file is uncompressed TOML, which `add_example` can edit."""
    if is_spreadsheet(path) or compression_of(path):
        raise SeedError(
            f"{path}: answers can be saved only in a TOML seed file. Copy the seeds into one."
        )


def add_example(path: Path, word: str, sense: str, example: str) -> None:
    """Add an example sentence to one sense of a target in a TOML seed file.

    The file is read afresh, so that any edits that the user has made meanwhile are kept. It is
    replaced in one step, with the same comments, line ends and byte order mark.

    Raises:
        SeedError: If the example cannot be added. The file is then unchanged.
    """
    text = read_seed_text(path)
    mark = BYTE_ORDER_MARK if text.startswith(BYTE_ORDER_MARK) else ""
    line_end = "\r\n" if "\r\n" in text else "\n"
    try:
        edited = _with_example(text.removeprefix(mark).replace("\r\n", "\n"), word, sense, example)
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        tomlkit.exceptions.TOMLKitError,
    ) as error:
        raise SeedError(
            f"{path}: cannot add to {word!r}, sense {sense!r}, so the file is unchanged. "
            f"Add this to that sense's examples yourself: {example!r}"
        ) from error
    write_text(path, mark + edited.replace("\n", line_end))


def _with_example(text: str, word: str, sense: str, example: str) -> str:
    """Return the text of a TOML seed file with an example added to one sense of a target.

    The sense `OTHER` is created if the file does not list it. Any other missing sense or target, or
    a layout that cannot be edited, raises one of the errors that `add_example` catches.
    """
    document = tomlkit.parse(text)
    target: Any = document[_find_key(document, word)]
    # In the short form there is no key "senses", and the target's own table holds them.
    senses = target.get(_find_key(target, "senses", str.lower) or "", target)
    key = _find_key(senses, sense) or _find_key(senses, sense, lambda name: tidy(name).lower())
    if key is None and sense == OTHER:
        key = OTHER
        senses[key] = tomlkit.inline_table()
    _examples_array(senses, key).append(example)
    edited = document.as_string()

    # Parse the result again, to be sure that the edit left a valid target that has the example.
    saved_target = parse_seeds(tomlkit.parse(edited).unwrap()).targets[word]
    saved_sense = next(saved for saved in saved_target.senses if saved.name == tidy(key))
    if tidy(example) not in saved_sense.examples:
        raise KeyError(example)
    return edited


def _examples_array(senses: Any, key: str) -> Any:
    """Return the TOML array of examples of the sense `senses[key]`, creating it if there is none.

    A sense that is only a list of seeds becomes an inline table, and a lone example becomes a list.
    """
    if not isinstance(senses[key], dict):
        table = tomlkit.inline_table()
        # The list moves with the comments inside it; the one after it stays on the line.
        table["seeds"] = tomlkit.value(senses[key].as_string())
        senses[key] = table
    examples_key = _find_key(senses[key], "examples", str.lower) or "examples"
    examples = senses[key].get(examples_key)
    if not isinstance(examples, list):
        array = tomlkit.item([str(examples)] if examples else [])
        senses[key][examples_key] = array.multiline(True)
    return senses[key][examples_key]


def _find_key(table: Any, name: str, normalise: Callable[[str], str] = tidy) -> Any:
    """Return the first key of a TOML table that equals `name` once it is normalised, or else None."""
    return next((key for key in table if normalise(key) == name), None)
