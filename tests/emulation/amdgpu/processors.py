"""The emulated processors."""

from typing import NamedTuple

CDNA3, RDNA3, RDNA4 = 9, 11, 12


class Processor(NamedTuple):
    name: str
    generation: int


PROCESSORS = {
    processor.name: processor
    for processor in (
        Processor("gfx942", CDNA3),
        Processor("gfx1100", RDNA3),
        Processor("gfx1201", RDNA4),
    )
}
