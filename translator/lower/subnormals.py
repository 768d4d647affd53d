"""Tells which instructions a processor could not run while it flushes every subnormal."""

from functools import lru_cache

from translator.lower.forms import Form

_WITH_SUBNORMALS = {"f32", "f32x2", "f64", "tf32", "bf16", "bf16x2"}
"""f16 is absent: its subnormals are normal in the f32 that computes it."""
_ONLY_MOVE = {"ld", "ldu", "st", "mov", "selp", "copysign", "tanh"}
"""`tanh` gives a subnormal back as it is."""


@lru_cache(maxsize=1 << 14)
def needs_subnormals(opcode: str) -> bool:
    form = Form(opcode)
    types = [type.name for type in form.types]
    if _WITH_SUBNORMALS.isdisjoint(types) or form.name in _ONLY_MOVE:
        return False
    if form.name in ("atom", "red"):
        return types != ["f32"] or "global" not in form
    if form.name != "cvt":  # Only the approximate forms of f64 heed `.ftz`.
        return "ftz" not in form or ("f64" in types and "approx" not in form)
    result, source = types[:2]
    if source not in _WITH_SUBNORMALS or form.modifiers in (("rni",), ("rzi",)):
        return False
    if (result, source) == ("f32", "bf16"):  # A shift.
        return "sat" in form
    if source == "f32" and "f16" in result:  # To f16 a subnormal gives 0; to bf16 it is a shift.
        return not {"rn", "ftz"}.issuperset(form.modifiers)
    return "ftz" not in form
