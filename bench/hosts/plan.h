// The half of a benchmark's host program that CUDA and OpenCL share, so that both are timed by the
// same code. bench/sides.py writes the plan that it reads:
//
//   buffer FILE ROLE        ROLE is in, out (saved as FILE.out) or inout (also restored each time)
//   launch GX GY GZ BX BY BZ ARGUMENT...      an argument is `buffer INDEX` or `word BITS`
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

struct Argument {
    unsigned long long value; // A device pointer, or 32 bits of scalar.
    size_t size;
};

struct Launch {
    unsigned grid[3], block[3];
    std::vector<Argument> arguments;
};

// What each side provides. Copies are finished when they return.
void start();
void *allocate(size_t size);
void upload(void *device, const std::vector<char> &data);
void download(void *device, std::vector<char> &data);
void enqueue(Launch &launch);
void finish();

inline void require(int status, const char *call) {
    if (status == 0) return;
    fprintf(stderr, "%s failed with error %d\n", call, status);
    exit(1);
}
#define REQUIRE(call) require(call, #call)

inline std::vector<char> read_file(const std::string &path) {
    std::vector<char> data(std::filesystem::file_size(path));
    std::ifstream(path, std::ios::binary).read(data.data(), data.size());
    return data;
}

struct Plan {
    struct Buffer {
        std::string path, role;
        std::vector<char> data;
        void *device;
    };
    std::vector<Buffer> buffers;
    std::vector<Launch> launches;

    explicit Plan(const char *path) {
        std::ifstream file(path);
        for (std::string line, word; getline(file, line);) {
            std::istringstream words(line);
            words >> word;
            word == "buffer" ? add_buffer(words) : add_launch(words);
        }
    }

    void add_buffer(std::istream &words) {
        Buffer &buffer = buffers.emplace_back();
        words >> buffer.path >> buffer.role;
        buffer.data = read_file(buffer.path);
        buffer.device = allocate(buffer.data.size());
        upload(buffer.device, buffer.data);
    }

    void add_launch(std::istream &words) {
        Launch &launch = launches.emplace_back();
        for (unsigned &size : launch.grid) words >> size;
        for (unsigned &size : launch.block) words >> size;
        std::string kind;
        for (unsigned value; words >> kind >> value;)
            launch.arguments.push_back(kind == "word" ? Argument{value, 4}
                                                      : Argument{(size_t)buffers[value].device, 8});
    }

    // Seconds from the first launch to the end of the last kernel.
    double run() {
        for (Buffer &buffer : buffers)
            if (buffer.role == "inout") upload(buffer.device, buffer.data);
        auto begin = std::chrono::steady_clock::now();
        for (Launch &launch : launches) enqueue(launch);
        finish();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
    }

    void save() {
        for (Buffer &buffer : buffers) {
            if (buffer.role == "in") continue;
            download(buffer.device, buffer.data);
            std::ofstream(buffer.path + ".out", std::ios::binary)
                .write(buffer.data.data(), buffer.data.size());
        }
    }
};

// usage: HOST PLAN SECONDS. Repeats the plan for that long and prints the median time of one pass.
int main(int, char **argv) {
    start();
    Plan plan(argv[1]);
    plan.run(); // Compiles the kernel and touches the memory.
    std::vector<double> times;
    for (double spent = 0; spent < atof(argv[2]) || times.size() < 3; spent += times.back())
        times.push_back(plan.run());
    std::sort(times.begin(), times.end());
    printf("%.9f\n", times[times.size() / 2]);
    plan.save();
}
