// cuRAND's device generators give the sequences of its device API, in the documented order.
// libraries: curand
// thorough cases: all
#define QUALIFIERS static inline __host__ __device__
#include "check.h"
#include <curand.h>
#include <curand_kernel.h>

const unsigned long long SEED = 0x123456789abcdef;
int mismatches;

void expect(const char *what, int index, double actual, double expected, double tolerance = 0) {
    if (fabs(actual - expected) <= tolerance * fmax(1, fabs(expected)) || mismatches++ > 20) return;
    fprintf(stderr, "%s[%d] is %.17g, not %.17g\n", what, index, actual, expected);
}

curandGenerator_t make(curandRngType_t kind, unsigned long long offset, bool on_host = false) {
    curandGenerator_t generator;
    OK(on_host ? curandCreateGeneratorHost(&generator, kind)
               : curandCreateGenerator(&generator, kind));
    OK(curandSetPseudoRandomGeneratorSeed(generator, SEED));
    OK(curandSetGeneratorOffset(generator, offset));
    return generator;
}

// The sequences take turns, and each turn gives `run` numbers.
template <class State> void bits(const char *name, curandRngType_t kind, int sequences, int run) {
    const int count = 300;
    unsigned long long offset = 7ull * sequences * run - 101;
    curandGenerator_t generator = make(kind, offset);
    Array<unsigned> words(count);
    OK(curandGenerate(generator, words.device, 50));
    OK(curandGenerate(generator, words.device + 50, count - 50));
    words.download();
    for (int i = 0; i < count; i++) {
        unsigned long long turn = (offset + i) / run;
        State state;
        curand_init(SEED, turn % sequences, turn / sequences * run + (offset + i) % run, &state);
        expect(name, i, words[i], curand(&state));
    }
    OK(curandDestroyGenerator(generator));
}

void normal_numbers() {
    const int count = 256;
    curandGenerator_t generator = make(CURAND_RNG_PSEUDO_DEFAULT, 0);
    Array<float> numbers(count);
    CHECK_EQUAL(curandGenerateNormal(generator, numbers.device, 3, 0, 1),
                CURAND_STATUS_LENGTH_NOT_MULTIPLE);
    OK(curandGenerateNormal(generator, numbers.device, count, 10, 0.5));
    numbers.download();
    for (int i = 0; i < count; i += 2) {
        curandState state;
        curand_init(SEED, i / 2, 0, &state);
        float2 pair = curand_normal2(&state);
        expect("normal", i, numbers[i], 10 + 0.5 * pair.x, 1e-5);
        expect("normal", i + 1, numbers[i + 1], 10 + 0.5 * pair.y, 1e-5);
    }
    OK(curandDestroyGenerator(generator));
}

// tests/test_curand.py holds host generators to NVIDIA's, so this holds the device's to them too.
void like_the_host(curandRngType_t kind) {
    const int count = 20002;
    curandGenerator_t device = make(kind, 5), host = make(kind, 5, true);
    Array<float> singles(count), host_singles(count);
    Array<double> doubles(count), host_doubles(count);
    for (int round = 0; round < 2; round++) {
        for (auto each : {device, host}) OK(curandSetPseudoRandomGeneratorSeed(each, SEED + round));
        OK(round ? curandGenerateLogNormal(device, singles.device, count, 1, 2)
                 : curandGenerateUniform(device, singles.device, count - 1));
        OK(round ? curandGenerateLogNormal(host, host_singles.host, count, 1, 2)
                 : curandGenerateUniform(host, host_singles.host, count - 1));
        OK(round ? curandGenerateNormalDouble(device, doubles.device, count, 1, 2)
                 : curandGenerateUniformDouble(device, doubles.device, count));
        OK(round ? curandGenerateNormalDouble(host, host_doubles.host, count, 1, 2)
                 : curandGenerateUniformDouble(host, host_doubles.host, count));
        singles.download(), doubles.download();
        for (int i = 0; i < count; i++) {
            expect(round ? "log-normal" : "uniform", i, singles[i], host_singles[i], round * 1e-4);
            expect(round ? "normal double" : "uniform double", i, doubles[i], host_doubles[i],
                   round * 1e-12);
        }
    }
    OK(curandDestroyGenerator(device));
    OK(curandDestroyGenerator(host));
}

// Through zluda these come from the host generators of the installed cuRAND.
void tabulated() {
    const int count = 64;
    Array<unsigned> words(count), expected(count);
    curandDirectionVectors32_t *directions;
    curandGenerator_t generator, host;
    OK(curandGetDirectionVectors32(&directions, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
    OK(curandCreateGenerator(&generator, CURAND_RNG_QUASI_SOBOL32));
    OK(curandSetQuasiRandomGeneratorDimensions(generator, 2));
    CHECK_EQUAL(curandSetPseudoRandomGeneratorSeed(generator, 1), CURAND_STATUS_TYPE_ERROR);
    OK(curandGenerate(generator, words.device, count));
    words.download();
    for (int i = 0; i < count; i++) {
        curandStateSobol32 state;
        curand_init(directions[i / (count / 2)], i % (count / 2), &state);
        expect("Sobol", i, words[i], curand(&state));
    }
    OK(curandDestroyGenerator(generator));

    for (auto kind : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MTGP32}) {
        OK(curandCreateGenerator(&generator, kind));
        OK(curandCreateGeneratorHost(&host, kind));
        for (auto each : {generator, host}) OK(curandSetPseudoRandomGeneratorSeed(each, SEED));
        OK(curandGeneratePoisson(generator, words.device, count, 30));
        OK(curandGeneratePoisson(host, expected.host, count, 30));
        words.download();
        double sum = 0;
        for (int i = 0; i < count; i++)
            expect("Poisson", i, words[i], expected[i]), sum += words[i];
        expect("Poisson's mean", kind, sum / count, 30, 0.15);
        for (auto each : {generator, host}) OK(curandDestroyGenerator(each));
    }
}

int main(int arguments, char **) {
    bits<curandStatePhilox4_32_10>("Philox", CURAND_RNG_PSEUDO_PHILOX4_32_10, 65536, 4);
    bits<curandStateXORWOW>("XORWOW", CURAND_RNG_PSEUDO_XORWOW, 4096, 1);
    normal_numbers();
    tabulated();
    if (arguments > 1) {
        bits<curandStateMRG32k3a>("MRG32k3a", CURAND_RNG_PSEUDO_MRG32K3A, 81920, 1);
        for (auto kind : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A,
                          CURAND_RNG_PSEUDO_PHILOX4_32_10})
            like_the_host(kind);
    }
    curandGenerator_t generator;
    CHECK_EQUAL(curandCreateGenerator(&generator, curandRngType_t(77)), CURAND_STATUS_TYPE_ERROR);
    CHECK_EQUAL(curandGenerateUniform(nullptr, nullptr, 1), CURAND_STATUS_NOT_INITIALIZED);
    return mismatches != 0;
}
