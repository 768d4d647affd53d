"""Runs the forms on whichever driver `libcuda.so.1` is, and saves what they give.

python -m tests.conformance.sweep OUTPUT.npz MODE < NAMES_OF_FORMS
"""

import argparse
import itertools
import sys

import numpy as np

from tests.conformance.driver import HEADER, Driver
from tests.conformance.forms import FORMS, OPERAND_NAMES, width
from tests.conformance.operands import ROWS, operands

MODES = {
    "varying": "each lane has its own operands",
    "uniform": "a warp shares its operands, so the code is scalar",
    "constant": "operands are literals, so the translator does the arithmetic",
}
FORMS_PER_KERNEL = 24
CONSTANT_ROWS = 3


def constant_rows(form):
    """The rows that `constant` mode computes: edge cases, and others for each form."""
    return [(len(form.name) * 7 + 41 * index) % 128 for index in range(CONSTANT_ROWS)]


def _register(kind, name):
    return f".reg .{'pred' if kind == 'pred' else f'b{width(kind)}'} {name};"


def _evaluate(form, sources, offset):
    lines = [_register(form.result, "d")]
    for name, kind, source in zip(OPERAND_NAMES, form.operands, sources, strict=False):
        lines.append(_register(kind, name))
        if kind == "pred":
            lines.append(f"setp.ne.b16 {name}, {source}, 0;")
        else:
            lines.append(f"mov.b{width(kind)} {name}, {source};")
    lines.append(f"{form.text};")
    if form.result == "pred":
        lines.append(f"selp.b16 h, 1, 0, d; st.global.b16 [%output+{offset}], h;")
    else:
        lines.append(f"st.global.b{width(form.result)} [%output+{offset}], d;")
    return "{ " + " ".join(lines) + " }"


def kernel_text(name, forms, mode):
    """The forms share operand kinds and result width. Each table holds one array a row."""
    kinds, size = forms[0].operands, width(forms[0].result) // 8
    lines = [
        f".visible .entry {name}(.param .u64 input, .param .u64 output) {{",
        ".reg .pred p, q; .reg .b8 t; .reg .b16 h;",
        ".reg .b32 r, s, %row; .reg .b64 x, %input, %output;",
        "ld.param.u64 %input, [input]; ld.param.u64 %output, [output]; mov.u32 %row, %ctaid.x;",
        "mov.u32 r, %tid.x; mad.lo.u32 %row, %row, 32, r;" * (mode == "varying"),
        f"mad.wide.u32 %input, %row, 8, %input; mad.wide.u32 %output, %row, {size}, %output;",
    ]
    sources = [f"%operand{index}" for index in range(len(kinds))]
    for index, (source, bits) in enumerate(zip(sources, map(width, kinds), strict=True)):
        lines.append(f".reg .b{bits} {source};")
        lines.append(f"ld.global.b{bits} {source}, [%input+{index * ROWS * 8}];")
    for index, form in enumerate(forms):
        if mode == "constant":
            for row in constant_rows(form):
                literals = map(hex, operands(kinds)[:, row])
                lines.append(_evaluate(form, literals, (index * ROWS + row) * size))
        else:
            lines.append(_evaluate(form, sources, index * ROWS * size))
    return "\n".join([*lines, "ret; }", ""])


def batches(forms):
    def shape(form):
        return form.operands, width(form.result)

    for _, group in itertools.groupby(sorted(forms, key=shape), shape):
        while batch := list(itertools.islice(group, FORMS_PER_KERNEL)):
            yield batch


def sweep(driver, forms, mode):
    """Each form's results by its name."""
    results = {}
    blocks = {"uniform": ROWS, "constant": 1}.get(mode, ROWS // 32)
    for batch in batches(forms):
        output = np.zeros((len(batch), ROWS), f"u{width(batch[0].result) // 8}")
        text = HEADER + kernel_text("sweep", batch, mode)
        driver.run(text, "sweep", blocks, (32, 1, 1), operands(batch[0].operands).copy(), output)
        results.update(zip((form.name for form in batch), output, strict=True))
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("mode", choices=MODES)
    options = parser.parse_args()
    names = set(sys.stdin.read().splitlines())
    forms = [form for form in FORMS if form.name in names]
    np.savez(options.output, **sweep(Driver(), forms, options.mode))


if __name__ == "__main__":
    main()
