"""Trains a perceptron with tinygrad. The results are its losses."""

import os
import sys

import numpy as np
import steady

os.environ["DEV"] = "CUDA" if steady.ON_CUDA else "CPU"

from tinygrad import Context, Tensor, TinyJit, nn

BATCH, WIDTH = (8, 16) if "small" in sys.argv else (256, 256)
CLASSES, STEPS = 4, 6

random = np.random.default_rng(1)
points = random.standard_normal((BATCH, WIDTH), np.float32)
inputs, labels = Tensor(points), Tensor(points[:, :CLASSES].argmax(1).astype(np.int32))
hidden, output = weights = [
    Tensor(random.standard_normal((WIDTH, width), np.float32) / np.float32(WIDTH**0.5))
    for width in (WIDTH, CLASSES)
]
optimizer = nn.optim.SGD(weights, lr=0.1, momentum=0.9)


@TinyJit  # From the third step on, this is a CUDA graph.
def step():
    with Context(TRAINING=1):
        optimizer.zero_grad()
        loss = ((inputs @ hidden).relu() @ output).sparse_categorical_crossentropy(labels)
        loss.backward()
        return loss.realize(*optimizer.schedule_step())


for _ in range(STEPS):
    steady.report_result([step().item()])
steady.report_rate(lambda: step().item(), 1, "steps/s")
