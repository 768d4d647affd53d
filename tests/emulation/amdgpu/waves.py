"""The registers of a batch of waves."""

import numpy as np

# Places in `Waves.scalars`. All but SCC are the hardware's own numbers on RDNA3.
VCC, TTMP, M0, EXEC, SCC = 106, 108, 125, 126, 128
SCALAR_COUNT = 130

JUNK = 0xDEADBEEF
"""What registers and on-chip memory hold before they are written."""


class Waves:
    """Waves of one dispatch that stand at the same address, with the same MODE register.

    A vector value has the shape (waves, lanes) and a scalar one (waves, 1), so the two broadcast.
    """

    def __init__(self, residents, pc, mode, slots, scalars, vectors):
        self.residents = residents
        self.pc = pc
        self.mode = mode
        self.slots = slots
        """Each wave's index among the `residents`."""
        self.scalars = scalars
        """By wave and register."""
        self.vectors = vectors
        """By register, wave and lane. Accumulation registers follow the ordinary ones."""
        self.lanes = vectors.shape[2]
        self.files = {
            "v": vectors[: residents.kernel.ordinary_registers],
            "a": vectors[residents.kernel.ordinary_registers :],
        }
        self.active = self.mask(EXEC)

    def mask(self, register):
        """A scalar register, or a pair of them, as one truth value for each lane."""
        packed = self.scalars[:, register : register + self.lanes // 32].view(np.uint8)
        return np.unpackbits(packed, axis=1, bitorder="little").view(bool)

    def spread(self, value):
        return (
            value if value.shape == self.active.shape else np.broadcast_to(value, self.active.shape)
        )

    def select(self, chosen, pc):
        """Some of these waves, as a batch at `pc`."""
        registers = self.scalars[chosen], self.vectors.compress(chosen, axis=1)
        return Waves(self.residents, pc, self.mode, self.slots[chosen], *registers)


def join(batches):
    first, *others = batches
    if not others:
        return first
    return Waves(
        first.residents,
        first.pc,
        first.mode,
        np.concatenate([waves.slots for waves in batches]),
        np.concatenate([waves.scalars for waves in batches]),
        np.concatenate([waves.vectors for waves in batches], axis=1),
    )


def pack_lanes(truths):
    """The inverse of `Waves.mask`."""
    return np.packbits(truths, axis=1, bitorder="little").view(np.uint32)
