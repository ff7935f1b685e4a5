"""A file's bytes, from a path or a pipe, and out of any compression or zip archive."""

import io
import lzma
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import pyarrow as pa

from gnb.errors import BadTable, listing
from gnb.tables.arrow_csv import native_buffer
from gnb.tables.limits import Allowance, check_unpacked
from gnb.tables.text import Opener

ZIP_MARK = b"PK\x03\x04"
_XZ_MARK = b"\xfd7zXZ\0"
_ARROW_CODECS = {
    b"\x1f\x8b": "gzip",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
}
_SUFFIXES = {".gz", ".gzip", ".bz2", ".zst", ".lz4", ".xz", ".zip"}
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}


class Piped(NamedTuple):
    """What came through a pipe, which can be read only once."""

    name: str
    content: bytes
    max_bytes: int | None = None  # once unpacked, if it is a request's body


class Unpacked(NamedTuple):
    name: str  # in an archive, the member's
    opener: Opener
    allowance: Allowance


def stem(name: str) -> str:
    """Return `sales` for sales.csv, and for sales.CSV.GZ."""
    path = Path(name)
    return Path(path.stem).stem if path.suffix.lower() in _SUFFIXES else path.stem


def unpack(file: Path | Piped) -> Unpacked:
    """Go by the first bytes, since a pipe has no name and a name may be wrong."""
    if isinstance(file, Path) and not file.is_file():
        file = Piped(file.name, file.read_bytes())
    stored = file if isinstance(file, Path) else native_buffer(file.content)
    max_bytes = None if isinstance(file, Path) else file.max_bytes
    with file.open("rb") if isinstance(file, Path) else io.BytesIO(file.content) as stream:
        mark, size = stream.read(8), stream.seek(0, io.SEEK_END)
        allowance = Allowance(0, max_bytes) if max_bytes else Allowance(size)
        stream.seek(0)
        try:
            if mark.startswith(_XZ_MARK):
                with lzma.open(stream) as content:
                    return Unpacked(file.name, _repacked(file.name, content, allowance), allowance)
            if mark.startswith(ZIP_MARK) and (member := _zip_member(file.name, stream, allowance)):
                return member
        except (lzma.LZMAError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as cause:
            raise BadTable(
                f"{file.name} cannot be unpacked ({cause}). Unpack it yourself, or get it again."
            ) from cause
    codec = next((name for start, name in _ARROW_CODECS.items() if mark.startswith(start)), None)
    if codec and max_bytes:
        with pa.input_stream(stored, compression=codec) as content:
            return Unpacked(file.name, _repacked(file.name, content, allowance), allowance)
    return Unpacked(file.name, lambda: pa.input_stream(stored, compression=codec), allowance)


def _zip_member(source: str, stream: IO[bytes], allowance: Allowance) -> Unpacked | None:
    """Return the archive's one file, or None for a workbook, whole or damaged."""
    if not zipfile.is_zipfile(stream) and not source.lower().endswith(".zip"):
        return None
    with zipfile.ZipFile(stream) as archive:
        if _WORKBOOK_PARTS & set(archive.namelist()):
            return None
        files = (each.filename for each in archive.infolist() if not each.is_dir())
        names = [name for name in files if not PurePosixPath(name).name.startswith(".")]
        if len(names) != 1:
            raise BadTable(
                f"{source} is a zip archive of {len(names)} files: {listing(names)}. "
                "Unpack it, and name the table."
            )
        with archive.open(names[0]) as content:
            return Unpacked(names[0], _repacked(source, content, allowance), allowance)


def _repacked(source: str, content: IO[bytes] | lzma.LZMAFile, allowance: Allowance) -> Opener:
    """Change to a codec of Arrow's, whose threads then have no need of Python."""
    sink, size = pa.BufferOutputStream(), 0
    with pa.CompressedOutputStream(sink, "zstd") as out:
        while block := content.read(1 << 20):
            size += len(block)
            check_unpacked(source, size, allowance)
            out.write(block)
    packed = sink.getvalue()
    return lambda: pa.input_stream(packed, compression="zstd")
