// Thrust's radix sort, merge sort, selection and reduction, against the standard library.
#include "check.h"

#include <algorithm>
#include <numeric>
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <thrust/unique.h>
#include <vector>

struct ByLastDigits {
    __host__ __device__ bool operator()(int a, int b) const { return a % 1000 < b % 1000; }
};

std::vector<int> to_host(const thrust::device_vector<int> &values) {
    std::vector<int> copy(values.size());
    thrust::copy(values.begin(), values.end(), copy.begin());
    return copy;
}

int main() {
    for (int n : {1000, 200003}) {
        std::vector<int> host(n);
        for (int i = 0; i < n; i++) host[i] = (int)scramble(i) >> 12;
        thrust::device_vector<int> device(host.begin(), host.end());

        thrust::sort(device.begin(), device.end());
        std::sort(host.begin(), host.end());
        CHECK(to_host(device) == host);

        device.erase(thrust::unique(device.begin(), device.end()), device.end());
        host.erase(std::unique(host.begin(), host.end()), host.end());
        thrust::stable_sort(device.begin(), device.end(), ByLastDigits());
        std::stable_sort(host.begin(), host.end(), ByLastDigits());
        CHECK(to_host(device) == host);

        CHECK_EQUAL(thrust::reduce(device.begin(), device.end(), 0ll),
                    std::accumulate(host.begin(), host.end(), 0ll));
    }
}
