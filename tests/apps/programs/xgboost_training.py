"""Trains boosted trees with XGBoost. The result is their accuracy on unseen rows."""

import numpy as np
import steady
import xgboost

ROWS, HELD_BACK, ROUNDS = 50_000, 10_000, 30

table = np.random.default_rng(1).standard_normal((ROWS + HELD_BACK, 20), np.float32)
labels = table[:, 0] * table[:, 1] + np.sin(table[:, 2]) > table[:, 3]
training = xgboost.DMatrix(table[:ROWS], labels[:ROWS])
settings = {"device": "cuda" if steady.ON_CUDA else "cpu", "objective": "binary:logistic"}

model = xgboost.train(settings, training, ROUNDS)
# Without a device, XGBoost warns and falls back.
assert ('"device":"cuda' in model.save_config()) == steady.ON_CUDA
guesses = model.predict(xgboost.DMatrix(table[ROWS:])) > 0.5
steady.report_result([np.mean(guesses == labels[ROWS:])])
steady.report_rate(lambda: xgboost.train(settings, training, 5), 5, "trees/s")
