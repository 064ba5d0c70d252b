// Exact sums of lines, bins and prefixes; mirrors src/array/truth/sums.rs.
#pragma once
#include "array/block.cuh"
#include "array/truth/superaccumulator.cuh"

struct Sums {
    Lines lines;
    Split split;
    // The outputs to compute.
    u64 first, count;
    u64* accumulators;
    // The truth fills `estimates`; the `exact` variant fills `results`.
    Estimate* estimates;
    F::Storage* results;
};

OUTLINE void deliver(Estimate* estimates, F::Storage* results, u64 index, const Superaccumulator& exact) {
    if (estimates) estimates[index] = exact.estimate();
    else results[index] = F::encode(nearest<F>(exact.sum()));
}

KERNEL(whole_lines, Sums) {
    Superaccumulator exact;
    FOR_THREADS(index, p.count) {
        const Line line(p.lines, p.first + index);
        exact.clear();
        for (u64 k = 0; k < p.lines.length; k++) exact.take(line.x(k), line.y(k), p.lines.flush);
        deliver(p.estimates, p.results, index, exact);
    }
}

BOUNDED_KERNEL(parts_of_lines, Sums, 256, 1) {
    Superaccumulator exact;
    FOR_BLOCKS(job, p.count * p.split.parts) {
        const u64 index = job / p.split.parts, part = job % p.split.parts;
        exact.clear();
        for_terms(Line(p.lines, p.first + index), p.split.begin(part), p.split.end(part, p.lines.length), grid,
                  [&](int, Value x, Second y) { exact.take(x, y, p.lines.flush); });
        exact.carry();
        for (int word = 0; word < WORDS; word++) {
            const u64 amount = warp_sum(exact.words[word]);
            if (leads_warp(grid)) AddAtomically{p.accumulators + index * WORDS}(word, amount);
        }
    }
}

KERNEL(finish, Sums) {
    Superaccumulator exact;
    FOR_THREADS(index, p.count) {
        exact.load(p.accumulators + index * WORDS);
        deliver(p.estimates, p.results, index, exact);
    }
}

#ifdef Y_IS_INDEX

KERNEL(into_bins, Sums) {
    const Line line(p.lines, 0);
    FOR_THREADS(k, p.lines.length) {
        const u64 index = line.y(k) - p.first;
        if (index < p.count) deposit_term(line.x(k), 0, p.lines.flush, AddAtomically{p.accumulators + index * WORDS});
    }
}

#elif FACTORS == 1

// Floats whose exponents lie within 16 of each other add exactly in a double, 2^14 at a time. So
// each thread keeps 16 doubles, and its speed does not depend on the data.
BOUNDED_KERNEL(binned_parts, Sums, 256, 4) {
    constexpr u32 BINS = 16, THREADS = ON_GPU ? 256 : 1, LANES = ON_GPU ? 32 : 1;
    SHARED double bins[BINS][THREADS];
    FOR_BLOCKS(job, p.count * p.split.parts) {
        const u64 index = job / p.split.parts, part = job % p.split.parts;
        const AddAtomically add{p.accumulators + index * WORDS};
        sync_block();
        for (u32 bin = 0; bin < BINS; bin++) bins[bin][grid.thread] = 0;
        for_terms(Line(p.lines, p.first + index), p.split.begin(part), p.split.end(part, p.lines.length), grid, [&](int, Value x, Second) {
            const float term = widen(x);
            bins[bits_of(term) >> 27 & 15][grid.thread] += term;
        });
        sync_block();
        for (u32 bin = grid.thread / LANES; bin < BINS; bin += grid.threads / LANES) {
            const u32 position = larger(16 * bin, 1u) - 1;
            i64 units = 0;
            for (u32 thread = grid.thread % LANES; thread < grid.threads; thread += LANES) {
                const double sum = bins[bin][thread];
                if (is_finite(sum)) units += (i64)(sum * power_of_two(149 - (int)position));
                else deposit_special(sum, add);
            }
            units = warp_sum(units);
            if (leads_warp(grid)) deposit<64>(units < 0, units < 0 ? -units : units, position, add);
        }
    }
}

// Prefix sums. Accumulator 0 holds all that came before `first`, and accumulator i + 1 part i.
KERNEL(sum_parts, Sums) {
    const Line line(p.lines, 0);
    Superaccumulator exact;
    FOR_THREADS(part, p.split.parts) {
        exact.clear();
        for (u64 i = p.split.begin(part); i < p.split.end(part, p.count); i++) exact.take(line.x(p.first + i), Second(), p.lines.flush);
        exact.carry();
        for (int word = 0; word < WORDS; word++) p.accumulators[(part + 1) * WORDS + word] = exact.words[word];
    }
}

// Leaves in accumulator i + 1 all that comes before part i, and in accumulator 0 the whole.
KERNEL(scan_sums, Sums) {
    FOR_THREADS(word, WORDS) {
        u64 total = p.accumulators[word];
        for (u64 part = 1; part <= p.split.parts; part++) {
            const u64 own = p.accumulators[part * WORDS + word];
            p.accumulators[part * WORDS + word] = total;
            total += own;
        }
        p.accumulators[word] = total;
    }
}

KERNEL(scan_parts, Sums) {
    const Line line(p.lines, 0);
    Superaccumulator exact;
    FOR_THREADS(part, p.split.parts) {
        exact.load(p.accumulators + (part + 1) * WORDS);
        for (u64 i = p.split.begin(part); i < p.split.end(part, p.count); i++) {
            exact.take(line.x(p.first + i), Second(), p.lines.flush);
            deliver(p.estimates, p.results, i, exact);
        }
    }
}

#endif
