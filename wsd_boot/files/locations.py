"""Find the bundled files, the user's caches and NLTK's corpora."""

import os
import warnings
import zipfile
from pathlib import Path

import platformdirs

from wsd_boot.errors import InputError


class MissingCorpus(InputError):
    """An error that says that one of NLTK's corpora is not on disk."""


def bundled_path(relative: str) -> Path:
    """Return where a file that comes with the project is, in a checkout or in the installed wheel.

    Args:
        relative: A path under corpora/, seeds/ or evaluation/experiments/ in the repository. The
            wheel has copies of those folders in wsd_boot/bundled/.
    """
    package = Path(__file__).parents[1]
    is_checkout = (package.parent / "seeds" / "coarsewsd.toml").exists()
    root = package.parent if is_checkout else package / "bundled"
    return root / relative


def cache_folder(name: str) -> Path:
    """Return the folder of one of our caches, which may not exist yet.

    It is under WSD_BOOT_CACHE if that is set, and otherwise under the platform's cache folder.
    """
    return Path(os.environ.get("WSD_BOOT_CACHE") or platformdirs.user_cache_dir("wsd_boot")) / name


def find_nltk_corpus(name: str) -> Path:
    """Return the folder or zip of one of NLTK's corpora. Nothing is downloaded.

    This also adds the folder that `wsd-boot download` fills to NLTK's search path, so that NLTK's
    own readers find the same corpora.

    Raises:
        InputError: If the corpus is not on disk, or its copy cannot be used.
    """
    import nltk.data

    download_folder = str(cache_folder("data") / "nltk_data")
    if download_folder not in nltk.data.path:
        nltk.data.path.append(download_folder)
    for folder in nltk.data.path:
        for path in (Path(folder, "corpora", name), Path(folder, "corpora", f"{name}.zip")):
            if path.exists():
                _check_nltk_copy(name, path)
                return path
    raise MissingCorpus(
        f"NLTK's corpus {name!r} is not on disk. Run `python -m nltk.downloader {name}`, "
        "or set NLTK_DATA to the folder that holds it."
    )


def _check_nltk_copy(name: str, path: Path) -> None:
    """Raise an `InputError` if a corpus's folder or zip is unreadable, empty, damaged or unsafe.

    NLTK would hide the cause: it reports such a corpus as missing, or reads it as having no text.
    """
    import nltk.data

    is_folder = path.is_dir()
    permissions = os.R_OK | os.X_OK if is_folder else os.R_OK
    if not os.access(path, permissions):
        raise InputError(f"{path}: you may not read NLTK's {name!r}. Run `chmod -R a+rX {path}`.")
    has_content = any(path.iterdir()) if is_folder else zipfile.is_zipfile(path)
    if not has_content:
        state = "empty" if is_folder or not path.stat().st_size else "damaged"
        raise InputError(
            f"{path}: this copy of NLTK's {name!r} is {state}. "
            f"Delete it, and run `python -m nltk.downloader {name}`."
        )
    data_folder = path.parents[1]
    with warnings.catch_warnings(action="ignore"):
        try:
            nltk.data.find(f"corpora/{path.name}", [str(data_folder)])
        except (LookupError, PermissionError) as error:
            raise InputError(
                f"{path}: NLTK refuses this copy, as it does any that other users could change. "
                f"Make it yours, and run `chmod -R go-w {data_folder}`."
            ) from error
