"""Links the PTX of objects and libraries that a program hands to a linker at run time."""

from collections.abc import Sequence

from fatbin import container
from runtime.core.modules import Module
from runtime.translation import Image, Source, TranslationFailure
from runtime.worker_protocol import Refusal


def images_in(data: bytes, origin: str) -> list[Image]:
    """Of a cubin or a fatbin, or of each fatbin in a host object or a static library."""
    parts = [data] if container.is_cubin(data) else container.fatbins_in(data)
    return [Image.of(part, origin) for part in parts]


def complete(program: Image, spares: Sequence[Image], capability: int) -> bytes:
    """The PTX of a cubin or a text, with that of the spare units which define what it lacks."""
    best = [source for image in (program, *spares) for source in image.sources(capability)[:1]]
    answer = Module.translator.consult("link", Source(*(source.entries[0] for source in best)))
    if isinstance(answer, Refusal):
        raise TranslationFailure(f"cannot link {program.origin}", answer)
    return bytes(answer)
