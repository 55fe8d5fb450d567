"""Load a user's own learner, by the name of its file or module. Doing so runs that code."""

import runpy
import traceback
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from wsd_boot.errors import InputError
from wsd_boot.learners.base import Learner


def resolve_learner(learner: Any, folders: Sequence[Path] = ()) -> "str | Learner":
    """Return a built-in learner's name as it is, and anything else as an unfitted learner.

    Args:
        learner: A name, "file.py:Class", "package.module:Class", a subclass of `Learner`, or an
            instance of one.
        folders: Where to look for the file, before the working directory.

    Example:
        >>> resolve_learner("y0"), type(resolve_learner("wsd_boot.learners.parallel:Y0")).__name__
        ('y0', 'Y0')
    """
    if isinstance(learner, str) and ":" not in learner:
        return learner
    found = _look_up(learner, folders) if isinstance(learner, str) else learner
    if isinstance(found, type) and issubclass(found, Learner):
        found = found()
    if not isinstance(found, Learner):
        raise InputError(
            f"{learner!r} is not a learner. Subclass wsd_boot.learners.loop.Bootstrap, "
            "or another of the learners."
        )
    return found


def _look_up(name: str, folders: Sequence[Path]) -> Any:
    """Run the file or import the module that is named before the colon, and return what follows it."""
    source, _, attribute = name.rpartition(":")
    path = next(
        (folder / source for folder in folders if (folder / source).is_file()), Path(source)
    )
    is_file = path.suffix == ".py"
    if is_file and not path.is_file():
        raise InputError(f"The learner's file {source} does not exist. Check the path.")
    try:
        names = (
            runpy.run_path(str(path), run_name=path.stem)
            if is_file
            else vars(import_module(source))
        )
    except Exception as error:  # The user's code can raise anything.
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise InputError(
            f"Cannot load the learner in {source}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
        ) from error
    if attribute not in names:
        raise InputError(f"{source} defines no {attribute!r}. Check the learner's name.")
    return names[attribute]
