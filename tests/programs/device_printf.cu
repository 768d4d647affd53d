// What kernels print reaches stdout by the next synchronisation, one whole call at a time.
#include "check.h"

#include <string>
#include <unistd.h>

__global__ void formats(long long wide, double real) {
    char word[] = "stack";
    word[0] += threadIdx.x + 1;
    printf("plain\n");
    printf("%d %5u %-4x| %c %lld %s %s\n", -7, 42u, 255, 'z', wide, "constant", word);
    printf("%.2f %e %g %*d 100%%\n", 1.5f, real, 0.0001, 4, 9);
}

__global__ void some_threads() {
    if (threadIdx.x % 9 == 0) printf("<%d.%d>", blockIdx.x, threadIdx.x);
}

template <class Launch> std::string printed_by(Launch launch) {
    FILE *file = tmpfile();
    dup2(fileno(file), STDOUT_FILENO);
    launch();
    FINISH();
    fflush(stdout);
    char text[4096];
    return std::string(text, pread(fileno(file), text, sizeof text, 0));
}

int main() {
    std::string text = printed_by([] { formats<<<1, 1>>>(-(1ll << 40), 12345.678); });
    if (text != "plain\n-7    42 ff  | z -1099511627776 constant ttack\n"
                "1.50 1.234568e+04 0.0001    9 100%\n")
        FAIL("printed %s", text.c_str());

    text = printed_by([] { some_threads<<<5, 70>>>(); });
    for (int block = 0; block < 5; block++)
        for (int thread = 0; thread < 70; thread += 9) {
            std::string entry = "<" + std::to_string(block) + "." + std::to_string(thread) + ">";
            CHECK(text.find(entry) != text.npos);
            text.erase(text.find(entry), entry.size());
        }
    CHECK(text.empty());
}
