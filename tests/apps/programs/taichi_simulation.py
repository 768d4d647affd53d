"""Lets an elastic block fall by the material point method. The results describe its particles."""

import numpy as np
import steady
import taichi as ti

ti.init(arch=ti.cuda if steady.ON_CUDA else ti.cpu, enable_fallback=False)

PARTICLES, CELLS, WALL = 8192, 64, 3
STEP_SECONDS, GRAVITY, STIFFNESS = 2e-4, 9.8, 400

position = ti.Vector.field(2, float, PARTICLES)
velocity = ti.Vector.field(2, float, PARTICLES)
shear = ti.Matrix.field(2, 2, float, PARTICLES)
volume = ti.field(float, PARTICLES)
momentum = ti.Vector.field(2, float, (CELLS, CELLS))
mass = ti.field(float, (CELLS, CELLS))


@ti.func
def neighbour(place, i, j):
    """A cell near a particle, the way to it, and its weight by a quadratic spline."""
    cell = int(place * CELLS - 0.5) + ti.Vector([i, j])
    distance = abs(cell - place * CELLS)
    spline = ti.select(distance < 0.5, 0.75 - distance**2, 0.5 * (1.5 - distance) ** 2)
    return cell, cell / CELLS - place, spline.x * spline.y


@ti.kernel
def advance():
    for cell in ti.grouped(mass):
        momentum[cell], mass[cell] = [0, 0], 0
    for p in position:
        pressure = 4 * STEP_SECONDS * STIFFNESS * CELLS**2 * (1 - volume[p])
        push = shear[p] + pressure * ti.Matrix.identity(float, 2)
        for i, j in ti.static(ti.ndrange(3, 3)):
            cell, way, weight = neighbour(position[p], i, j)
            momentum[cell] += weight * (velocity[p] + push @ way)
            mass[cell] += weight
    for cell in ti.grouped(mass):
        speed = momentum[cell] / max(mass[cell], 1e-12) - ti.Vector([0, STEP_SECONDS * GRAVITY])
        blocked = ((cell < WALL) & (speed < 0)) | ((cell > CELLS - WALL) & (speed > 0))
        momentum[cell] = ti.select(blocked, 0, speed)
    for p in position:
        velocity[p], shear[p] = [0, 0], ti.Matrix.zero(float, 2, 2)
        for i, j in ti.static(ti.ndrange(3, 3)):
            cell, way, weight = neighbour(position[p], i, j)
            velocity[p] += weight * momentum[cell]
            shear[p] += 4 * weight * CELLS**2 * momentum[cell].outer_product(way)
        position[p] += STEP_SECONDS * velocity[p]
        volume[p] *= 1 + STEP_SECONDS * shear[p].trace()


def run(steps):
    for _ in range(steps):
        advance()
    ti.sync()


position.from_numpy(np.random.default_rng(1).uniform(0.06, 0.4, (PARTICLES, 2)).astype(np.float32))
velocity.fill([0.5, -2])
volume.fill(1)
for steps in (1, 100, 100):
    run(steps)
    fields = position.to_numpy(), velocity.to_numpy()
    steady.report_result(np.concatenate([f(x, 0) for x in fields for f in (np.mean, np.std)]))
steady.report_rate(lambda: run(10), 10, "steps/s")
