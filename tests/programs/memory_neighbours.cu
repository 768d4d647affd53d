// A thread's accesses to neighbouring bytes keep their order and their bounds when made as one.
#include "check.h"

template <class T, int n> struct Record {
    T fields[n];
};

// Every third thread sits out. Without `order`, threads take records in a row.
template <class T, int n, bool ordered>
__global__ void reverse(const Record<T, n> *in, Record<T, n> *out, const int *order) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i % 3 == 0) return;
    int at = ordered ? order[i] : i;
    Record<T, n> own = in[at];
    for (int k = 0; k < n; k++) out[at].fields[k] = own.fields[n - 1 - k] + 1;
}

template <class T, int n, bool ordered> void check_reverse() {
    const int count = 128;
    Array<int> order(count, [](int i) { return count - 1 - i; });
    Array<T> in(count * n, [](int i) { return T(scramble(i) % 100); }), out(count * n);
    using R = Record<T, n>;
    reverse<T, n, ordered><<<2, 64>>>((R *)in.device, (R *)out.device, order.device);
    auto sits_out = [&](int at) { return (ordered ? order[at] : at) % 3 == 0; };
    CHECK_EACH(out, sits_out(i / n) ? 0 : in[i / n * n + n - 1 - i % n] + 1);
}

template <class T, int n> void check_both() {
    check_reverse<T, n, false>();
    check_reverse<T, n, true>();
}

// `twin` is `data` again, so each access must see the ones before it.
__global__ void aliased(int *data, int *twin) {
    int at = 3 * threadIdx.x, first = data[at];
    twin[at + 1] = first + 1;
    data[at] = data[at + 1] + 10;
    data[at + 1] = twin[at] + 100;
    data[at + 2] = twin[at + 1] + 1000;
}

// The stride is in bytes, as array libraries pass it.
__global__ void strided(const char *in, size_t stride, int *out) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = *(const int *)(in + i * stride);
}

int main() {
    check_both<uint8_t, 3>(), check_both<uint16_t, 6>(), check_both<int, 7>();
    check_both<double, 3>();

    Array<int> data(3 * 64, [](int i) { return i; });
    aliased<<<1, 64>>>(data.device, data.device);
    CHECK_EACH(data, i / 3 * 3 + (i % 3 == 0 ? 11 : i % 3 == 1 ? 111 : 1111));

    Array<int> source(3 * 128, [](int i) { return i + 5; }), taken(128);
    for (int step : {1, 0, 3}) {
        strided<<<1, 128>>>((char *)source.device, 4 * step, taken.device);
        CHECK_EACH(taken, 5 + i * step);
    }
}
