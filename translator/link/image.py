"""Links an object into a flat image that runs wherever it is mapped."""

from typing import NamedTuple

from translator.link import elf
from translator.link.machines import MACHINES, Reach
from translator.link.objects import LinkError, Program, flatten, place


class Image(NamedTuple):
    data: bytes  # code first, then constants; aligned for a start on a page boundary
    symbols: dict[str, int]  # the offset of each global symbol
    code_bytes: int


def link_image(obj: bytes) -> Image:
    """No loader will see the image, so it can hold no variable, pointer or import."""
    program = Program([obj])
    machine = MACHINES[program.machine]
    sections = sorted(program.sections, key=lambda each: not each.flags & elf.SHF_EXECINSTR)
    place(sections, 0)
    for section in sections:
        if section.flags & elf.SHF_WRITE and section.data:
            raise LinkError(f"an image cannot hold the writable section {section.name}")
        for relocation in section.relocations:
            target = relocation.symbol.address
            if machine.rule(relocation).reach in (Reach.TABLE, Reach.POINTER):
                raise LinkError(f"an image cannot hold a pointer to {relocation.symbol.name}")
            machine.write_distance(section, relocation, target)
    symbols = {name: each.address for name, each in program.symbols.items() if each.section}
    code = [each for each in sections if each.flags & elf.SHF_EXECINSTR]
    return Image(bytes(flatten(sections)), symbols, code[-1].address + len(code[-1].data))
