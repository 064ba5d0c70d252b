// What the screen counts: in a thread's registers, then for a tile in shared memory, then for the
// batch. src/elementwise/screen/layout.rs mirrors `Ledger`.
#pragma once
#include "screen/batch.cuh"

// The first counts are the bins of steps. Bin 0 holds the misrounded results that are in no other.
constexpr int STEP_BINS = 40;
enum Count { UNSTEPPED = 0, FAULT_COUNTS = STEP_BINS, UNDECIDED = FAULT_COUNTS + FAULTS, COUNTS };
// Sums of errors are kept in pieces: three of 21 bits in units of 2^-24, and 32-bit ones in whole ULP.
enum Sum { MEASURED, DIGEST, FRACTIONS, WHOLES = FRACTIONS + 3, SUMS = WHOLES + 12 };

// Every field starts at zero and only grows, so a minimum is kept as the maximum of a complement.
template <class Small, class Size> struct LedgerOf {
    u64 sums[SUMS];
    // The most steps in the high word, and the complement of the index in the low.
    u64 farthest;
    // For each fault and sign of x: the largest magnitude, and the complement of the smallest.
    Size spans[FAULTS][2][2];
    Small counts[COUNTS], firsts[FAULTS], at_nan[FAULTS];
};
typedef LedgerOf<u64, u64> Ledger;

struct TileLedger : LedgerOf<u32, InBits> {
    // The high word of each metric's largest bound that may pass its bar.
    u32 leads[METRICS];
    // An error whose high word is below these is surely below each metric's bar.
    u32 floors[METRICS];
};

// One thread's totals for one row, over at most GROUP results.
struct Totals {
    u64 fractions, digest;
    // Measured results in the low half, and those one step off in the high.
    u32 counts;
    // The most steps, and the first result that is so far off.
    u32 steps, index;

    // Results must come in order. Those one step off are left to `counts`.
    INLINE void note_steps(TileLedger& ledger, u32 off, u32 at) {
        if (off > 1) shared_add(&ledger.counts[off <= 8 ? off : 37 - leading_zeros(off - 1)], 1u);
        if (off > steps) steps = off, index = at;
    }
};

// A smaller error goes to `Totals::fractions`.
constexpr double LARGE_ERROR = 0x1p32;
INLINE u64 fixed_point(double error) { return llrint(error * 0x1p24); }

// Takes whole ULP, of any number, a 32-bit piece at a time, and leaves the fraction.
INLINE void note_large_error(TileLedger& ledger, double& error) {
    const int piece = exponent_of(error) / 32;
    for (int below = 0; below < 3 && below <= piece; below++) {
        const double weight = power_of_two(32 * (piece - below)), digits = floor(error / weight);
        shared_add(&ledger.sums[WHOLES + piece - below], (u64)digits);
        error -= digits * weight;
    }
}

INLINE void note_fault(TileLedger& ledger, Fault fault, InBits x, u32 index) {
    shared_add(&ledger.counts[FAULT_COUNTS + fault], 1u);
    shared_max(&ledger.firsts[fault], ~index);
    if (IN::is_nan(x)) return shared_max(&ledger.at_nan[fault], 1u);
    InBits* span = ledger.spans[fault][x >> (IN::WIDTH - 1)];
    shared_max(&span[0], (InBits)(x & IN::MAGNITUDE));
    shared_max(&span[1], (InBits)(IN::SIGN - (x & IN::MAGNITUDE)));
}

INLINE u32 floor_of(const Bar& bar, int metric) {
    // The margin covers `rough_inverse`; errors under LEAST_ERROR count as that much.
    return bar.error <= (metric == ULP ? LEAST_ERROR : 0x1p-1022) ? 0 : high_word(bar.error) - 8;
}

// Makes the tile a lead in each metric whose bar this result may pass.
INLINE void challenge(const Verdict& v, const Input& input, const Bar* bars, u32* leads) {
    UNROLL
    for (int metric = 0; metric < METRICS; metric++) {
        const double upper = v.bound((Measure)metric, true);
        if (bars[metric].yields_to(upper, input)) shared_max(&leads[metric], high_word(upper) + 1);
    }
}

// The same for a result whose error is at most `upper` ULP, and whose true value is within `slack`
// of `units`.
OUTLINE void challenge(double upper, double units, double slack, int binade, const Input input, const Bar* bars, u32* leads) {
    Verdict v = {};
    v.upper = fmax(slack == 0 ? upper : upper * (1 + ROUNDING), LEAST_ERROR);
    v.binade = binade, v.least_units = fmax(slack == 0 ? units : (units - slack) * (1 - ROUNDING), FIRST_UNIT);
    if (upper != 0) challenge(v, input, bars, leads);
}

// Adds a warp's totals to its tile's ledger.
OUTLINE void gather(const Grid grid, const Totals totals, TileLedger& ledger) {
    const auto sum_of_piece = [](u64 whole, int piece) { return (u64)warp_sum((u32)(whole >> 21 * piece) & (piece < 2 ? 0x1fffff : ~0u)); };
    const u64 fractions[3] = {sum_of_piece(totals.fractions, 0), sum_of_piece(totals.fractions, 1), sum_of_piece(totals.fractions, 2)};
    const u64 digest = sum_of_piece(totals.digest, 0) + (sum_of_piece(totals.digest, 1) << 21) + (sum_of_piece(totals.digest, 2) << 42);
    const u32 steps = warp_max(totals.steps), earliest = warp_max(totals.steps == steps ? ~totals.index : 0);
    const u32 counts = warp_sum(totals.counts);
    if (!leads_warp(grid)) return;
    const auto add = [&](int sum, u64 term) {
        if (term) shared_add(&ledger.sums[sum], term);
    };
    add(MEASURED, counts & 0xffff), add(DIGEST, digest);
    for (int piece = 0; piece < 3; piece++) add(FRACTIONS + piece, fractions[piece]);
    if (steps) shared_max(&ledger.farthest, (u64)steps << 32 | earliest);
    shared_add(&ledger.counts[1], counts >> 16);
}

template <bool SUM, class Item> INLINE void publish_each(const Grid grid, u64* all, const Item* mine, u32 count) {
    for (u32 index = grid.thread; index < count; index += grid.threads) {
        if (SUM && mine[index]) atomic_add(&all[index], (u64)mine[index]);
        if (!SUM && mine[index] && mine[index] > all[index]) atomic_max(&all[index], (u64)mine[index]);
    }
}

// Adds a tile's ledger to the batch's.
INLINE void publish(const Grid grid, const TileLedger& mine, Ledger& all) {
    publish_each<true>(grid, all.sums, mine.sums, SUMS);
    publish_each<true>(grid, all.counts, mine.counts, COUNTS);
    publish_each<false>(grid, all.firsts, mine.firsts, FAULTS);
    publish_each<false>(grid, all.at_nan, mine.at_nan, FAULTS);
    publish_each<false>(grid, all.spans[0][0], mine.spans[0][0], 4 * FAULTS);
    publish_each<false>(grid, &all.farthest, &mine.farthest, 1);
}
