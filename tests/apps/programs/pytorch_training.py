"""Trains a perceptron with PyTorch, or with `transformer` a small one. The results are losses."""

import sys

import steady
import torch
from torch import nn

DEVICE = "cuda" if steady.ON_CUDA else "cpu"
CLASSES, STEPS = 32, 8

torch.manual_seed(1)
if "transformer" in sys.argv:
    inputs = torch.randint(CLASSES, (8, 32))
    labels = inputs.roll(1, 1).flatten()
    layer = nn.TransformerEncoderLayer(64, 4, 128, 0.0, "gelu", batch_first=True)
    model = nn.Sequential(
        nn.Embedding(CLASSES, 64),
        nn.TransformerEncoder(layer, 2),
        nn.Linear(64, CLASSES),
        nn.Flatten(0, 1),
    ).to(DEVICE)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
else:
    inputs = torch.randn(256, 256)
    labels = inputs[:, :CLASSES].argmax(1)
    model = nn.Sequential(
        nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, CLASSES)
    ).to(DEVICE)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2, momentum=0.9)
inputs, labels = inputs.to(DEVICE), labels.to(DEVICE)


def step():
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(inputs), labels)
    loss.backward()
    optimizer.step()
    return loss.item()


for _ in range(STEPS):
    steady.report_result([step()])
steady.report_rate(step, 1, "steps/s")
