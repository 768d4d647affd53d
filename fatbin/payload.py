"""Decodes an entry's payload within bounded memory."""

from fatbin.container import Compression, Entry, FormatError, Kind

_MAX_ENTRY_BYTES = 1 << 30
_FREE_BYTES = 128 << 20
_MAX_RATIO = 100


def allowance(stored: int) -> int:
    """How far this many stored bytes may expand. Real libraries stay under 30 times."""
    return _FREE_BYTES + _MAX_RATIO * stored


def check_size(entry: Entry, budget: int = _MAX_ENTRY_BYTES) -> None:
    """Refuses a decompression bomb by its header."""
    if entry.size > min(budget, _MAX_ENTRY_BYTES, allowance(len(entry.payload))):
        raise FormatError(entry.offset, f"{_claim(entry)}, which is over the limit")


def decode(entry: Entry) -> bytes:
    """The entry's content. PTX comes without the NULs that pad it."""
    data = _decompress(entry)
    if entry.kind is Kind.PTX and (end := data.find(b"\0")) >= 0:
        return data[:end]
    return data


def _decompress(entry: Entry) -> bytes:
    if entry.compression is Compression.NONE:
        return bytes(entry.payload)
    check_size(entry)
    decoder = _lz4 if entry.compression is Compression.LZ4 else _zstd
    data = decoder(entry.payload, entry.size)
    if data is None or len(data) != entry.size:
        raise FormatError(entry.offset, f"{_claim(entry)}, but they do not decode to that")
    return data


def _claim(entry: Entry) -> str:
    return f"{len(entry.payload)} bytes of {entry.compression.value} claim to hold {entry.size}"


def _lz4(packed: memoryview, size: int) -> bytes | None:
    import lz4.block

    try:
        data: bytes = lz4.block.decompress(packed, uncompressed_size=size)
    except lz4.block.LZ4BlockError:
        return None
    return data


def _zstd(packed: memoryview, size: int) -> bytes | None:
    import zstandard

    # A stream reader, because `decompress` would allocate whatever the frame's header claims.
    try:
        return zstandard.ZstdDecompressor().stream_reader(packed).read(size + 1)
    except zstandard.ZstdError:
        return None
