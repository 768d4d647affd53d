// Threads that spin until another moves: in the same warp, in another warp and in another block.
#include "check.h"

__global__ void rally(volatile int *ball, int first, int second, int strokes) {
    if (global_index() == first)
        for (int stroke = 0; stroke < strokes; stroke += 2) {
            while (*ball != stroke) {}
            *ball = stroke + 1;
        }
    else if (global_index() == second)
        for (int stroke = 1; stroke < strokes; stroke += 2) {
            while (atomicAdd((int *)ball, 0) != stroke) __nanosleep(20);
            atomicExch((int *)ball, stroke + 1);
        }
}

// The token goes from the last thread to the first, against any natural order of running them.
__global__ void relay_backwards(int *order) {
    __shared__ volatile int turn;
    if (threadIdx.x == 0) turn = blockDim.x - 1;
    __syncthreads();
    while (turn != threadIdx.x) {}
    order[threadIdx.x] = atomicAdd(&order[blockDim.x], 1);
    __threadfence_block();
    turn = (int)threadIdx.x - 1;
}

int main() {
    for (int2 players : {int2{0, 1}, int2{9, 3}, int2{40, 2}, int2{70, 5}}) {
        Array<int> ball(1);
        rally<<<2, 64>>>(ball.device, players.x, players.y, 100);
        CHECK_EACH(ball, 100);
    }
    Array<int> order(101);
    relay_backwards<<<1, 100>>>(order.device);
    CHECK_EACH(order, i < 100 ? 99 - i : 100);
}
