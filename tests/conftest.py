import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of benchmark corpora, which may not be redistributed with the project."""
    folder = Path(os.environ.get("WSD_BOOT_TEST_DATA", "no benchmark data"))
    if not folder.is_dir():
        pytest.skip("needs the benchmark corpora: set WSD_BOOT_TEST_DATA to their folder")
    return folder.resolve()
