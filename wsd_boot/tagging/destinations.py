"""Send a tagging job's output to a stream, a file, or a folder of shards.

For a file or a folder, each finished batch is first kept in a hidden folder beside it, under a
digest of its input and the tagger. A job that is run again finds those and does only the rest.
"""

import hashlib
import io
import logging
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import orjson

from wsd_boot.corpus.documents import Document
from wsd_boot.errors import OutputError
from wsd_boot.execution.running import run
from wsd_boot.files.atomic import writing_file, writing_new_folder
from wsd_boot.settings import Compute
from wsd_boot.tagging.formats import FORMATS, Rendering, arrow_schema

log = logging.getLogger(__name__)


def _join(rendering: Rendering, parts: Iterable[bytes], stream: IO[bytes]) -> bool:
    """Returns whether any part had anything in it."""
    if rendering.format == "parquet":
        from pyarrow.parquet import ParquetFile, ParquetWriter

        with ParquetWriter(stream, arrow_schema(rendering.tagger)) as writer:
            for part in parts:
                writer.write_table(ParquetFile(io.BytesIO(part)).read())
        return True
    kind = FORMATS[rendering.format]
    header, found = kind.header(rendering.tagger), False
    for part in parts:
        stream.write(header + part)
        stream.flush()
        header, found = b"", found or bool(part)
    stream.write(header + kind.footer)
    stream.flush()
    return found


def to_stream(
    rendering: Rendering, corpus: Iterable[Document], compute: Compute, stream: IO[bytes]
) -> bool:
    return _join(
        rendering, run(rendering, corpus, rendering.tagger.batch_size, compute, "Tagging"), stream
    )


@dataclass(frozen=True)
class _Sharding:
    """The job that keeps a batch's output. It gives the shard, and whether it was there already."""

    rendering: Rendering
    folder: Path

    def __call__(self, documents: list[Document]) -> tuple[Path, bool]:
        digest = hashlib.sha256(
            f"{self.rendering.tagger.fingerprint}{self.rendering.format}".encode()
        )
        for document in documents:
            digest.update(orjson.dumps([document.id, len(document.text), *document[2:5]], list))
            digest.update(document.text.encode(errors="surrogatepass"))
        shard = self.folder / digest.hexdigest()[:32]
        if not (done := shard.exists()):
            content = self.rendering(documents)
            with writing_file(shard) as stream:
                stream.write(content)
        return shard, done


def to_path(
    rendering: Rendering,
    corpus: Iterable[Document],
    compute: Compute,
    path: Path,
    shards: bool = False,
) -> None:
    """Write one file, or with `shards` a new folder of them. Either appears only when whole."""
    if path.is_char_device() or path.is_fifo():
        with writing_file(path) as stream:
            to_stream(rendering, corpus, compute, stream)
        return
    if path.exists() and (path.is_dir() != shards or (shards and any(path.iterdir()))):
        raise OutputError(f"{path}: exists already. Name a {'new folder' if shards else 'file'}.")
    folder = path.absolute().with_name(f".{path.name}.unfinished")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise OutputError(
            f"{path}: cannot write ({error.strerror}). Write somewhere else."
        ) from error
    try:
        done = list(
            run(
                _Sharding(rendering, folder),
                corpus,
                rendering.tagger.batch_size,
                compute,
                "Tagging",
            )
        )
        if reused := sum(before for _, before in done):
            log.info("%d of %d batches were finished already.", reused, len(done))
        if shards:
            with writing_new_folder(path) as staging:
                for number, (shard, _) in enumerate(done):
                    with (staging / f"part-{number:06}.{rendering.format}").open("wb") as stream:
                        _join(rendering, [shard.read_bytes()], stream)
        else:
            with writing_file(path) as stream:
                _join(rendering, (shard.read_bytes() for shard, _ in done), stream)
        shutil.rmtree(folder)
    finally:
        with suppress(OSError):
            folder.rmdir()
