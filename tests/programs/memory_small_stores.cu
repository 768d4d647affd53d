// A store touches its own bytes and no others, even while other blocks write next to them.
#include "check.h"

// Block b owns every element whose index is b modulo the grid size.
template <class T> __global__ void interleaved(T *out, int n) {
    for (int start = 0; start < n; start += blockDim.x) {
        int i = start + threadIdx.x;
        if (i % gridDim.x == blockIdx.x) out[i] = scramble(i);
    }
}

__global__ void extend(const int8_t *bytes, const uint16_t *halves, int64_t *out) {
    int t = threadIdx.x;
    out[t] = bytes[scramble(t) % 64] * 100000ll + halves[t] + (int16_t)halves[63 - t];
}

__global__ void one_winner(int *out) {
    if (threadIdx.x % 10 == 3) *out = threadIdx.x;
}

__global__ void copy_bytes(char *out, const char *in) {
    memcpy(out + threadIdx.x * 11, in + threadIdx.x, threadIdx.x % 11);
    memset(out + threadIdx.x * 11 + 10, 'x', 1);
}

template <class T> void check_interleaved() {
    Array<T> out(1 << 17);
    interleaved<<<4, 64>>>(out.device, out.size);
    CHECK_EACH(out, scramble(i));
}

int main() {
    check_interleaved<uint8_t>();
    check_interleaved<uint16_t>();
    check_interleaved<uint32_t>();

    Array<int8_t> bytes(80, scramble);
    Array<uint16_t> halves(64, scramble);
    Array<int64_t> sums(64);
    extend<<<1, 64>>>(bytes.device, halves.device, sums.device);
    CHECK_EACH(sums, bytes[scramble(i) % 64] * 100000ll + halves[i] + (int16_t)halves[63 - i]);

    Array<int> winner(1);
    one_winner<<<1, 64>>>(winner.device);
    CHECK_EQUAL(winner.download()[0] % 10, 3);

    Array<char> text(64 * 11);
    copy_bytes<<<1, 64>>>(text.device, (char *)bytes.device);
    CHECK_EACH(text, i % 11 == 10 ? 'x' : i % 11 < i / 11 % 11 ? bytes[i / 11 + i % 11] : 0);
}
