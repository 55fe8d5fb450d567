"""Where the bundled files and the user's caches are."""

import os
from pathlib import Path

import platformdirs


def bundled(relative: str) -> Path:
    """A path under corpora/, seeds/ or evaluation/experiments/, in a checkout or in the wheel."""
    package = Path(__file__).parent
    checkout = package.parent
    return (
        checkout if (checkout / "seeds" / "coarsewsd.toml").exists() else package / "bundled"
    ) / relative


def cache_folder(name: str) -> Path:
    """One of our caches, under WSD_BOOT_CACHE or the platform's cache folder. It may not exist."""
    return Path(os.environ.get("WSD_BOOT_CACHE") or platformdirs.user_cache_dir("wsd_boot")) / name
