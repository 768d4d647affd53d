"""What NVIDIA's hardware gave for each form: its first results in full, and a digest of them all.

To record again, on a card of compute capability 9.0 or later: python -m tests.conformance.recording
"""

import zlib
from functools import cache
from pathlib import Path

import numpy as np

from tests.conformance.bounds import is_approximate, strays
from tests.conformance.driver import Driver
from tests.conformance.forms import FORMS
from tests.conformance.operands import FLOATS, ROWS, decode, operands
from tests.conformance.sweep import constant_rows, sweep

PATH = Path(__file__).with_suffix(".npz")
KEPT_ROWS = 384


def _comparable(form, results):
    """The hardware's f64 NaNs keep an operand's payload, by rules that we do not follow."""
    if form.result in FLOATS and "f64" in (form.result, *form.operands):
        return np.where(np.isnan(decode(results, form.result)), ~results.dtype.type(0), results)
    return results


def save(device, results):
    rows = [_comparable(form, results[form.name]) for form in FORMS]
    np.savez_compressed(
        PATH,
        device=device,
        names=[form.name.encode() for form in FORMS],
        first=np.array([row[:KEPT_ROWS] for row in rows], "u8"),
        digests=[zlib.crc32(row) for row in rows],
    )


@cache
def _load():
    with np.load(PATH) as file:
        entries = zip(file["names"], file["first"], file["digests"], strict=True)
        return {name.decode(): (first, digest) for name, first, digest in entries}


def judge(form, results, mode):
    """What is wrong with these results, or None."""
    first, digest = _load()[form.name]
    inputs, results = operands(form.operands), _comparable(form, results)
    wrong = np.zeros(ROWS, bool)
    wrong[:KEPT_ROWS] = results[:KEPT_ROWS] != first
    if is_approximate(form):
        # Only zeros, infinities and NaNs have one right answer.
        values = decode(inputs, form.result.removesuffix("x2"))
        wrong &= np.any(~np.isfinite(values) | (values == 0), axis=0) & ("x2" not in form.result)
        wrong |= strays(form, inputs, results)
    rows = (
        [r for r in constant_rows(form) if wrong[r]]
        if mode == "constant"
        else np.flatnonzero(wrong)
    )
    if len(rows):
        row = rows[0]
        given = ", ".join(map(hex, inputs[:, row]))
        recorded = f", not {first[row]:#x}" if row < KEPT_ROWS else ""
        return f"{form.name}: {given} gave {results[row]:#x}{recorded} ({len(rows)} such rows)"
    if mode != "constant" and not is_approximate(form) and zlib.crc32(results) != digest:
        return f"{form.name}: a result after row {KEPT_ROWS} differs"
    return None


if __name__ == "__main__":
    driver = Driver()
    save(driver.device_name(), sweep(driver, FORMS, "varying"))
