// Dynamic programming along diagonals, where the set of busy threads grows and then shrinks.
#include "check.h"

#include <algorithm>

const int n = 90;

__global__ void edit_distances(const char *words, int *distances) {
    __shared__ short table[n + 1][n + 1];
    const char *a = words + blockIdx.x * n, *b = a + n;
    int row = threadIdx.x;
    table[row][0] = table[0][row] = row;
    for (int diagonal = 2; diagonal <= 2 * n; diagonal++) {
        __syncthreads();
        int column = diagonal - row;
        if (row >= 1 && column >= 1 && column <= n)
            table[row][column] = min(table[row - 1][column - 1] + (a[row - 1] != b[column - 1]),
                                     min(table[row - 1][column], table[row][column - 1]) + 1);
    }
    if (row == n) distances[blockIdx.x] = table[n][n];
}

int edit_distance(const char *a, const char *b) {
    int table[n + 1][n + 1];
    for (int y = 0; y <= n; y++)
        for (int x = 0; x <= n; x++)
            table[y][x] = !x || !y ? x + y
                                   : std::min({table[y - 1][x - 1] + (a[y - 1] != b[x - 1]),
                                               table[y - 1][x] + 1, table[y][x - 1] + 1});
    return table[n][n];
}

int main() {
    Array<char> words(13 * n, [](int i) { return "ACGT"[scramble(i) % 4]; });
    Array<int> distances(12);
    edit_distances<<<12, n + 1>>>(words.device, distances.device);
    CHECK_EACH(distances, edit_distance(&words[i * n], &words[i * n + n]));
}
