"""A model as files: a manifest, and JSON and safetensors named by their own digests.

The manifest is written last and in one step, so replacing a model never leaves a mixture.
"""

import hashlib
import re
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from safetensors import numpy as safetensors

from wsd_boot.encoding.encoder import Probe
from wsd_boot.errors import ModelError, OutputError
from wsd_boot.files.atomic import writing_file, writing_new_folder
from wsd_boot.model import format_1
from wsd_boot.model.rules import Rules
from wsd_boot.model.words import Head, Sample, WordModel
from wsd_boot.seeds.patterns import Compiled
from wsd_boot.settings import Settings

FORMAT_VERSION = 2
MANIFEST = "model.json"
DATA_FILE = re.compile(r"words-[0-9a-f]{16}\.json|arrays-[0-9a-f]{16}\.safetensors")
PARTS: dict[str, Any] = {"rules": Rules, "head": Head, "sample": Sample}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _checksum(manifest: dict[str, Any]) -> str:
    rest = {key: value for key, value in manifest.items() if key != "checksum"}
    return _digest(orjson.dumps(rest, option=orjson.OPT_SORT_KEYS))


def pack(
    settings: Settings, words: dict[str, WordModel], problems: list[str], probe: Probe | None
) -> dict[str, bytes]:
    entries, arrays = [], {}
    for number, word in enumerate(words.values()):
        entry = {**word.compiled.to_json(), "training": word.training}
        for name in PARTS:
            if part := getattr(word, name):
                entry[name] = {}
                for field in fields(part):
                    if isinstance(value := getattr(part, field.name), np.ndarray):
                        arrays[f"{number}.{name}.{field.name}"] = np.ascontiguousarray(value)
                    else:
                        entry[name][field.name] = value
        entries.append(entry)
    text, numbers = orjson.dumps(entries), safetensors.save(arrays)
    files = {f"words-{_digest(text)}.json": text, f"arrays-{_digest(numbers)}.safetensors": numbers}
    manifest = {
        "format": "wsd_boot model",
        "format_version": FORMAT_VERSION,
        "settings": asdict(settings),
        "senses": {name: word.senses for name, word in words.items()},
        "problems": problems,
        "probe": probe and list(probe),
        "files": list(files),
    }
    manifest["checksum"] = _checksum(manifest)
    return files | {MANIFEST: orjson.dumps(manifest, option=orjson.OPT_INDENT_2) + b"\n"}


def _damaged(name: str, reason: object) -> ModelError:
    return ModelError(f"{name}: the model is damaged ({reason}). Copy it again, or train it again.")


def _manifest(content: bytes, name: str) -> dict[str, Any]:
    try:
        manifest = orjson.loads(content)
        if (version := manifest["format_version"]) > FORMAT_VERSION:
            raise ModelError(
                f"{name}: the model is in format {version}, which is newer than this release's "
                f"{FORMAT_VERSION}. Upgrade wsd-boot."
            )
        if manifest["checksum"] != _checksum(manifest):
            raise ValueError("its checksum is wrong")
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(name, f"{MANIFEST}: {error}") from error
    return manifest


def unpack(
    files: dict[str, bytes], name: str
) -> tuple[Settings, dict[str, WordModel], list[str], Probe | None]:
    manifest = _manifest(files[MANIFEST], name)
    for file in manifest["files"]:
        if file not in files or _digest(files[file]) not in file:
            raise _damaged(name, f"{file} is missing or has changed")
    text, numbers = (files[file] for file in manifest["files"])
    arrays, words = safetensors.load(numbers), {}
    for number, entry in enumerate(orjson.loads(text)):
        parts: dict[str, Any] = {"head": None}
        for part in PARTS.keys() & entry.keys():
            stored = (field.name for field in fields(PARTS[part]) if field.name not in entry[part])
            parts[part] = PARTS[part](
                **entry[part], **{f: arrays[f"{number}.{part}.{f}"] for f in stored}
            )
        compiled = Compiled.from_json(entry)
        words[compiled.target.word] = WordModel(compiled, training=entry["training"], **parts)
    if manifest["format_version"] == 1:
        manifest["settings"]["layers"] = format_1.LAYERS
        if any(map(format_1.trained_on_unknown_tokens, words.values())):
            raise ModelError(
                f"{name}: the model was trained while its encoder's tokenizer had no vocabulary, "
                "so it never saw the words and its answers are wrong. Train it again."
            )
    probe = manifest.get("probe")
    return Settings(**manifest["settings"]), words, manifest["problems"], probe and Probe(*probe)


def _data_files(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if DATA_FILE.fullmatch(path.name)]


def read_folder(folder: Path) -> dict[str, bytes]:
    try:
        return {path.name: path.read_bytes() for path in (folder / MANIFEST, *_data_files(folder))}
    except OSError as error:
        raise ModelError(
            f"{folder}: not a model ({error.filename}: {error.strerror}). "
            "Give the folder that `wsd-boot train` wrote."
        ) from error


def check_destination(folder: Path, force: bool) -> bool:
    """Whether there is a model to replace. Anything else in the way is an error, even with force."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return False
    if not (folder.is_dir() and _data_files(folder)):
        raise OutputError(
            f"{folder}: exists and is not a model, so even --force leaves it. Name a new folder."
        )
    if not force:
        raise OutputError(
            f"{folder}: a model is there already. Replace it with --force (force=True)."
        )
    return True


def write_folder(folder: Path, files: dict[str, bytes], force: bool) -> None:
    if not check_destination(folder, force):
        with writing_new_folder(folder) as staging:
            for name, content in files.items():
                (staging / name).write_bytes(content)
        return
    for name in sorted(files, key=MANIFEST.__eq__):
        with writing_file(folder / name) as stream:
            stream.write(files[name])
    for path in _data_files(folder):
        if path.name not in files:
            path.unlink()
