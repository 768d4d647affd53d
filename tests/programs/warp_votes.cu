// nvcc: -arch=sm_80
// Votes, matches and reductions, in whole warps and in parts of them.
#include "check.h"

const int threads = 80;

template <class Test> uint32_t lanes_where(int t, Test test) {
    uint32_t mask = 0;
    for (int other = t / 32 * 32; other < t / 32 * 32 + 32 && other < threads; other++)
        mask |= (uint32_t)test(other) << other % 32;
    return mask;
}

__global__ void vote(uint32_t *ballots, uint32_t *verdicts, uint32_t *matches, uint32_t *sums) {
    int t = threadIdx.x;
    uint32_t members = __ballot_sync(~0u, t % 3);
    if (t % 3 == 0) return;
    ballots[t] = __ballot_sync(members, scramble(t) & 1);
    verdicts[t] = __all_sync(members, t % 3) + 2 * __any_sync(members, t == 40) +
                  4 * __any_sync(members, t == 3) + 8 * __uni_sync(members, t < 50);
    matches[t] = __match_any_sync(members, (uint64_t)(t % 5) << 40);
    sums[t] = __reduce_add_sync(members, 1) + 100 * __reduce_max_sync(members, -t);
}

// The lanes drop out one by one; those that remain keep voting.
__global__ void dwindle(uint32_t *out) {
    int t = threadIdx.x;
    uint32_t remaining = ~0u, count = 0;
    for (int turn = 0;; turn++) {
        bool stays = turn < t % 4;
        remaining = __ballot_sync(remaining, stays);
        if (!stays) break;
        count += __popc(remaining);
    }
    out[t] = count;
}

// One lane of those that happen to be together takes tickets for them all.
__global__ void aggregated_tickets(uint32_t *counter, uint32_t *taken) {
    if (threadIdx.x % 4 == 1) return;
    uint32_t active = __activemask(), lane = threadIdx.x % 32, leader = __ffs(active) - 1, first;
    if (lane == leader) first = atomicAdd(counter, __popc(active));
    taken[__shfl_sync(active, first, leader) + __popc(active & ((1u << lane) - 1))]++;
}

int main() {
    Array<uint32_t> ballots(threads), verdicts(threads), matches(threads), sums(threads);
    vote<<<1, threads>>>(ballots.device, verdicts.device, matches.device, sums.device);
    CHECK_EACH(ballots, i % 3 ? lanes_where(i, [](int t) { return t % 3 && scramble(t) & 1; }) : 0);
    CHECK_EACH(verdicts, i % 3 ? (i / 32 == 1 ? 3 : 9) : 0);
    CHECK_EACH(matches,
               i % 3 ? lanes_where(i, [&](int t) { return t % 3 && t % 5 == i % 5; }) : 0);
    const int counts[] = {21, 21, 11}, lowest[] = {1, 32, 64};
    CHECK_EACH(sums, i % 3 ? counts[i / 32] - 100 * lowest[i / 32] : 0);

    Array<uint32_t> out(64), counter(1), taken(10 * 60);
    const int totals[] = {0, 24, 24 + 16, 24 + 16 + 8};
    dwindle<<<1, 64>>>(out.device);
    CHECK_EACH(out, totals[i % 4]);
    aggregated_tickets<<<10, threads>>>(counter.device, taken.device);
    CHECK_EACH(taken, 1);
}
