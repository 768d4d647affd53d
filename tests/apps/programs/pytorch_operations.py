"""Runs PyTorch's operations on the device and on the CPU, and says of each whether they agree.

Arguments choose among them by name. Gradients are compared too, where there are any.
"""

import sys
import traceback

import torch
from torch.nn import functional

torch.backends.cudnn.enabled = False
torch.manual_seed(1)

MATRIX, OTHER = torch.randn(2, 96, 72)
IMAGES, FILTERS = torch.randn(2, 4, 12, 12), torch.randn(8, 4, 3, 3)
HEADS = tuple(torch.randn(3, 2, 2, 48, 32))
LONG = torch.randn(50_000)
ROWS = torch.randint(96, (200,))
TOLERANCES = {torch.float16: 1e-2, torch.bfloat16: 8e-2}


def attention(query, key, value):
    return functional.scaled_dot_product_attention(query, key, value, is_causal=True)


def batch_norm(images):
    return functional.batch_norm(images, None, None, training=True)


def replayed(matrix):
    if not matrix.is_cuda:
        return (matrix + 1) * 2
    source, graph = matrix.detach().clone(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = source * 2
    source += 1
    graph.replay()
    return result


def moments(matrix):
    noise = torch.randn(1 << 20, device=matrix.device)
    kept = functional.dropout(torch.ones_like(noise), 0.3) > 0
    return torch.stack([noise.mean(), noise.std(), kept.float().mean()]).round(decimals=1).abs()


OPERATIONS = {
    "arithmetic": (lambda a, b: (a.exp() + b.sin() * a.tanh()) / (b.abs() + 1), MATRIX, OTHER),
    "special": (lambda a: a.erfinv().nan_to_num() + a.abs().lgamma(), MATRIX.tanh() * 0.9),
    "integers": (lambda a: (a * 7919 % 13) ^ (a // 5) << 2, ROWS),
    "complex": (lambda a, b: (torch.complex(a, b) * torch.complex(b, a)).abs(), MATRIX, OTHER),
    "double": (lambda a: a.logsumexp(1), MATRIX.double()),
    "reductions": (lambda a: a.sum(0) + a.amax(0) + a.std(0) + a.norm(), MATRIX),
    "long_reduction": (lambda a: a.mean() + a.argmax(), LONG),
    "cumulative_sum": (lambda a: a.cumsum(0), LONG.double()),
    "short_sort": (lambda a: a.sort(1).indices, MATRIX),
    "long_sort": (lambda a: a.sort(stable=True).indices, LONG),
    "top_k": (lambda a: a.topk(5).values, MATRIX),
    "unique": (lambda a: torch.cat(a.unique(return_counts=True)), ROWS),
    "histogram": (lambda a: a.bincount(), ROWS),
    "indexing": (lambda a, rows: a[rows], MATRIX, ROWS),
    "masking": (lambda a: a[a > 0], MATRIX),
    "index_add": (lambda a, rows: a.index_add(0, rows[:96], a), MATRIX, ROWS),
    "embedding": (functional.embedding, ROWS, MATRIX),
    "rearranging": (lambda a, b: torch.cat([a.T, b.flip(0).T]).tril(), MATRIX, OTHER),
    "softmax": (lambda a: a.softmax(1) + a.log_softmax(0), MATRIX),
    "layer_norm": (lambda a, b: functional.layer_norm(a, [72], b[0], b[1]), MATRIX, OTHER),
    "batch_norm": (batch_norm, IMAGES),
    "pooling": (lambda a: functional.max_pool2d(a, 2) + functional.avg_pool2d(a, 2), IMAGES),
    "resizing": (lambda a: functional.interpolate(a, (20, 20), mode="bilinear"), IMAGES),
    "convolution": (functional.conv2d, IMAGES, FILTERS),
    "depthwise": (lambda a, b: functional.conv2d(a, b[:, :1], groups=4), IMAGES, FILTERS),
    "product": (lambda a, b: a @ b.T, MATRIX, OTHER),
    "half_product": (lambda a, b: functional.linear(a, b, b[:, 0]), MATRIX.half(), OTHER.half()),
    "bfloat_product": (lambda a, b: functional.gelu(a) @ b.T, MATRIX.bfloat16(), OTHER.bfloat16()),
    "attention": (attention, *HEADS),
    "half_attention": (attention, *(each.half() for each in HEADS)),
    "random": (moments, MATRIX),
    "graph": (lambda a: replayed(a).detach(), MATRIX),
}


def evaluate(device, operation, *inputs):
    inputs = [
        each.to(device, copy=True).requires_grad_(each.is_floating_point()) for each in inputs
    ]
    result = operation(*inputs)
    if result.requires_grad:
        # Unequal weights, since the gradient of a plain sum is often zero.
        result.backward(torch.arange(result.numel()).sin().view(result.shape).to(result))
    return [result, *(each.grad for each in inputs if each.grad is not None)]


def compare(case):
    for found, expected in zip(evaluate("cuda", *case), evaluate("cpu", *case), strict=True):
        tolerance = TOLERANCES.get(found.dtype, 1e-4) if found.is_floating_point() else 0
        torch.testing.assert_close(found.cpu(), expected, rtol=tolerance, atol=tolerance)


failed = False
for name in sys.argv[1:] or OPERATIONS:
    try:
        compare(OPERATIONS[name])
        print(name, "agrees", flush=True)
    except (AssertionError, RuntimeError):
        print(name, "fails:", traceback.format_exc(limit=0), flush=True)
        failed = True
sys.exit(failed)
