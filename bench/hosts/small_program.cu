// A program that does next to nothing on the device, for measuring what is left.
//
//   small_program            launches one kernel, checks it, and prints its peak memory in bytes
//   small_program launches   prints the seconds that one launch holds up the calling thread
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

__global__ void fill(int *out, int value) { out[threadIdx.x] = value; }

static double launch_seconds(int *device) {
    const int burst = 200;
    std::vector<double> times;
    while (times.size() < 501) {
        auto begin = std::chrono::steady_clock::now();
        for (int i = 0; i < burst; i++) fill<<<1, 32>>>(device, 7);
        std::chrono::duration<double> spent = std::chrono::steady_clock::now() - begin;
        times.push_back(spent.count() / burst);
        cudaDeviceSynchronize();
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

static double peak_bytes() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != "VmHWM:";) {}
    double kibibytes = 0;
    status >> kibibytes;
    return kibibytes * 1024;
}

int main(int argc, char **) {
    int *device, value = 0;
    cudaMalloc(&device, 32 * sizeof(int));
    fill<<<1, 32>>>(device, 7);
    cudaMemcpy(&value, device + 31, sizeof value, cudaMemcpyDeviceToHost);
    printf("%.12g\n", argc > 1 ? launch_seconds(device) : peak_bytes());
    return value != 7 || cudaGetLastError() != cudaSuccess;
}
