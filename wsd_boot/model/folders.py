"""A model's folder. Its manifest is written last and in one step, so it is never a mixture."""

import re
from contextlib import suppress
from pathlib import Path

from wsd_boot.errors import ModelError, OutputError
from wsd_boot.files.atomic import writing_file, writing_new_folder
from wsd_boot.files.locks import sole_writer

MANIFEST = "model.json"
DATA_FILE = re.compile(r"words-[0-9a-f]{16}\.json|arrays-[0-9a-f]{16}\.safetensors")


def _data_files(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if DATA_FILE.fullmatch(path.name)]


def read_folder(folder: Path) -> dict[str, bytes]:
    """A manifest that changes meanwhile means that the model was replaced, so it is read again."""
    try:
        files: dict[str, bytes] = {}
        while (manifest := (folder / MANIFEST).read_bytes()) != files.get(MANIFEST):
            files = {MANIFEST: manifest}
            for path in _data_files(folder):
                with suppress(FileNotFoundError):
                    files[path.name] = path.read_bytes()
        return files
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
    with sole_writer(folder):
        _write(folder, files, force)


def _write(folder: Path, files: dict[str, bytes], force: bool) -> None:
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
