// What an audit does to tensors; mirrors src/audit/tools.rs. The includer defines FORMAT.
#pragma once
#include "array/block.cuh"
#include "format.cuh"

#if !ON_GPU
extern "C" int usleep(unsigned);
#endif

// Stands in for a format, so that integer results are compared by the same kernels.
struct integer : f64 {
    static INLINE bool is_finite(u64) { return true; }
    static INLINE bool is_nan(u64) { return false; }
    static INLINE u64 canonical(u64 bits) { return bits; }
    static INLINE double decode(u64 bits) { return (i64)bits; }
};

typedef FORMAT F;
typedef F::Storage Stored;

// Follows numeric order, with -0 just below +0 and NaN above everything.
INLINE i64 rank_of(F::Bits bits) { return IS_INTEGER || !(bits & F::SIGN) ? (i64)bits : ~(i64)(bits & F::MAGNITUDE); }

INLINE u64 block_sum(u64 value, const Grid grid) { return across_block(value, grid, [](u64 a, u64 b) { return a + b; }); }

struct Fold {
    const Stored* results;
    Stored *low, *high;
    u64 count, salt;
    u64* digest;
};

// Adds a result to a digest, and widens each element's range, if there are any, to hold it.
KERNEL(fold, Fold) {
    u64 digest = 0;
    FOR_THREADS(index, p.count) {
        const F::Bits bits = F::canonical(p.results[index]);
        digest += scatter(bits + (p.salt + index + 1) * 0x9e3779b97f4a7c15ull);
        if (!p.low) continue;
        if (rank_of(bits) < rank_of(F::canonical(p.low[index]))) p.low[index] = bits;
        if (rank_of(bits) > rank_of(F::canonical(p.high[index]))) p.high[index] = bits;
    }
    digest = block_sum(digest, grid);
    if (grid.thread == 0) atomic_add(p.digest, digest);
}

// Places are kept as their complements, so that the largest is the first.
struct Extent {
    u64 differing, unwritten, finite, nans;
    u64 first, steps, widest;
    // The bits of doubles that are not negative.
    u64 distance, magnitude;
};

struct Measure {
    const Stored *low, *high;
    u64 count, low_poison, high_poison;
    Extent* extent;
};

INLINE u64 steps_between(F::Bits low, F::Bits high) {
    if (low == high) return 0;
    if (!F::is_finite(low) || !F::is_finite(high)) return ~0ull;
    const bool spans_zero = !IS_INTEGER && (low ^ high) & F::SIGN;
    return (u64)rank_of(high) - (u64)rank_of(low) - spans_zero;
}

KERNEL(measure, Measure) {
    Extent own = {};
    FOR_THREADS(index, p.count) {
        const F::Bits low = F::canonical(p.low[index]), high = F::canonical(p.high[index]);
        if (F::is_finite(high)) own.finite++, own.magnitude = larger(own.magnitude, bits_of(fabs(F::decode(high))));
        own.nans += F::is_nan(high);
        if (low == high) continue;
        own.differing++;
        own.unwritten += low == (Stored)p.low_poison && high == (Stored)p.high_poison;
        own.first = larger(own.first, ~index);
        own.steps = larger(own.steps, steps_between(low, high));
        own.distance = larger(own.distance, bits_of(fabs(F::decode(high) - F::decode(low))));
    }
    own = across_block(own, grid, [](Extent a, Extent b) {
        return Extent{a.differing + b.differing, a.unwritten + b.unwritten, a.finite + b.finite, a.nans + b.nans,
                      larger(a.first, b.first), larger(a.steps, b.steps), 0, larger(a.distance, b.distance), larger(a.magnitude, b.magnitude)};
    });
    if (grid.thread) return;
    Extent& all = *p.extent;
    atomic_add(&all.differing, own.differing), atomic_add(&all.unwritten, own.unwritten), atomic_add(&all.finite, own.finite);
    atomic_add(&all.nans, own.nans), atomic_max(&all.first, own.first), atomic_max(&all.steps, own.steps);
    atomic_max(&all.distance, own.distance), atomic_max(&all.magnitude, own.magnitude);
}

// After `measure`: the first place at which its most steps lie.
KERNEL(locate, Measure) {
    FOR_THREADS(index, p.count) {
        if (steps_between(F::canonical(p.low[index]), F::canonical(p.high[index])) != p.extent->steps) continue;
        atomic_max(&p.extent->widest, ~index);
        return;
    }
}

enum Change { none, absolute, spread_out };

struct Place {
    const Stored* from;
    Stored* to;
    // The source starts again after `period` elements.
    u64 count, period;
    u64 columns, row_step, column_step;
    u64 change;
};

// Copies dense values to other strides.
KERNEL(place, Place) {
    FOR_THREADS(index, p.count) {
        F::Bits bits = p.from[index % p.period];
        if (!IS_INTEGER && p.change == absolute) bits &= F::MAGNITUDE;
        // The factor follows from the magnitude, so values that cancelled still do.
        if (!IS_INTEGER && p.change == spread_out)
            bits = F::encode(F::decode(bits) * power_of_two(-(int)(scatter(bits & F::MAGNITUDE) % 16)));
        p.to[index / p.columns * p.row_step + index % p.columns * p.column_step] = bits;
    }
}

struct Control {
    const Stored* terms;
    u64 count;
    ACCUMULATOR* total;
};

// A sum whose order is the order in which its blocks, of one warp each, happen to finish.
KERNEL(control, Control) {
    ACCUMULATOR share = 0;
    FOR_TILE(index, (p.count + grid.blocks - 1) / grid.blocks, p.count) share += (ACCUMULATOR)F::decode(p.terms[index]);
    share = warp_sum(share);
#if !ON_GPU
    // On a busy machine one thread would otherwise finish the sum before a second has woken.
    usleep(1);
#endif
    if (leads_warp(grid)) atomic_add(p.total, share);
}
