"""A softmax and a matrix product, by Triton's kernels or by PyTorch on the CPU."""

import sys

import steady
import torch
import triton
import triton.language as tl

ROWS, DEPTH, COLUMNS, TILE = 250, 200, 190, 32


@triton.jit
def softmax_kernel(source, target, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    places, inside = tl.program_id(0) * width + columns, columns < width
    row = tl.load(source + places, inside, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(target + places, weights / tl.sum(weights), inside)


@triton.jit
def product_kernel(a, b, c, height, depth, width, TILE: tl.constexpr):
    steps = tl.arange(0, TILE)
    rows = tl.program_id(0) * TILE + steps[:, None]
    columns = tl.program_id(1) * TILE + steps[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, depth, TILE):
        across, down = start + steps[None, :], start + steps[:, None]
        left = tl.load(a + rows * depth + across, (rows < height) & (across < depth), other=0)
        right = tl.load(b + down * width + columns, (down < depth) & (columns < width), other=0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * width + columns, total, (rows < height) & (columns < width))


def softmax(x):
    if not steady.ON_CUDA:
        return x.softmax(1)
    result = torch.empty_like(x)
    softmax_kernel[(ROWS,)](x, result, DEPTH, triton.next_power_of_2(DEPTH))
    return result.cpu()


def product(a, b):
    if not steady.ON_CUDA:
        return a.float() @ b.float()
    result = torch.empty(ROWS, COLUMNS, device="cuda")
    grid = triton.cdiv(ROWS, TILE), triton.cdiv(COLUMNS, TILE)
    product_kernel[grid](a, b, result, ROWS, DEPTH, COLUMNS, TILE)
    return result.cpu()


torch.manual_seed(1)
device = "cuda" if steady.ON_CUDA else "cpu"
a, b = torch.randn(ROWS, DEPTH).half(), torch.randn(DEPTH, COLUMNS).half()
x, *halves = (each.to(device) for each in (a.float(), a, b))
if "product" in sys.argv:
    # 10 bits of mantissa hold these exactly, so tf32 loses nothing either.
    for operands in (halves, [each.float().to(device) for each in (a, b)]):
        steady.report_result(product(*operands).flatten())
    steady.report_rate(lambda: product(*halves), 2e-9 * ROWS * DEPTH * COLUMNS, "GFLOP/s")
else:
    steady.report_result(softmax(x).flatten())
    steady.report_rate(lambda: softmax(x), ROWS * DEPTH / 1e6, "Melements/s")
