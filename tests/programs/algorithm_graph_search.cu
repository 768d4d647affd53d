// Breadth-first search with a frontier queue: many small launches that the host steers.
#include "check.h"

#include <utility>
#include <vector>

const int nodes = 20000;

__host__ __device__ int degree(int node) { return node % 97 ? scramble(node) % 4 : 60; }
__host__ __device__ int neighbour(int node, int edge) { return scramble(node * 64 + edge) % nodes; }

__global__ void expand(const int *frontier, int size, int *depths, int *next, int *next_size) {
    if (global_index() >= size) return;
    int node = frontier[global_index()];
    for (int edge = 0; edge < degree(node); edge++) {
        int other = neighbour(node, edge);
        if (atomicCAS(&depths[other], -1, depths[node] + 1) == -1)
            next[atomicAdd(next_size, 1)] = other;
    }
}

int main() {
    std::vector<int> expected(nodes, -1), queue{0};
    expected[0] = 0;
    for (size_t head = 0; head < queue.size(); head++)
        for (int node = queue[head], edge = 0; edge < degree(node); edge++)
            if (int other = neighbour(node, edge); expected[other] < 0) {
                expected[other] = expected[node] + 1;
                queue.push_back(other);
            }
    CHECK(queue.size() > nodes / 2);

    Array<int> depths(nodes, [](int i) { return i ? -1 : 0; }), frontier(nodes), next(nodes);
    Array<int> next_size(1);
    for (int size = 1; size; size = next_size.download()[0]) {
        OK(cudaMemset(next_size.device, 0, sizeof(int)));
        expand<<<size / 128 + 1, 128>>>(frontier.device, size, depths.device, next.device,
                                        next_size.device);
        std::swap(frontier.device, next.device);
    }
    CHECK_EACH(depths, expected[i]);
}
