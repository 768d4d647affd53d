"""Lets particles attract each other, with Warp. The results are the places of a few."""

import numpy as np
import steady
import warp as wp

COUNT, STEP = 2048, 0.01

wp.config.log_level = wp.LOG_WARNING
wp.set_device("cuda" if steady.ON_CUDA else "cpu")


@wp.kernel
def accelerate(places: wp.array[wp.vec3], speeds: wp.array[wp.vec3]):
    own, pull = wp.tid(), wp.vec3()
    for other in range(places.shape[0]):
        gap = places[other] - places[own]
        square = wp.length_sq(gap) + 0.1
        pull += gap / (square * wp.sqrt(square))
    speeds[own] += pull * (STEP / 100.0)


@wp.kernel
def move(places: wp.array[wp.vec3], speeds: wp.array[wp.vec3]):
    places[wp.tid()] += speeds[wp.tid()] * STEP


places = wp.array(np.random.default_rng(1).standard_normal((COUNT, 3)), dtype=wp.vec3)
speeds = wp.zeros_like(places)


def step():
    for kernel in accelerate, move:
        wp.launch(kernel, COUNT, [places, speeds])
    wp.synchronize_device()


for _ in range(10):
    step()
steady.report_result(places.numpy()[::256].flat)
steady.report_rate(step, 1, "steps/s")
