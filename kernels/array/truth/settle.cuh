// Turns estimates into what scoring needs, and lists those too rough to settle an output.
// Mirrors src/array/truth/mod.rs. The includer defines FORMAT.
#pragma once
#include "array/block.cuh"
#include "array/truth/ball.cuh"

typedef FORMAT F;

struct Target {
    double want;
    // What is right if every subnormal input and term is flushed, and the range if only some are.
    double flushed_want, flushed_low, flushed_high;
    // The sum of the terms' magnitudes, or what stands for it.
    double scale;
    // The true value is (whole + offset) * 2^unit, where 2^unit is its ULP.
    double whole, offset;
    // An error ratio of 1 is allowance * 2^allowance_exponent.
    double allowance;
    double condition;
    i32 unit, allowance_exponent;
    u64 undecided;
};

struct Settle {
    const Estimate* estimates;
    Target* targets;
    u64 count;
    // How many are in doubt, and then as many of them as there is room for.
    u64* doubts;
    u64 room;
    // Whether the values are exact but for rounding to odd.
    u64 exact;
};

// Whether the bound leaves open the rounding, the size of the ULP, or an error's seventh digit.
INLINE bool in_doubt(Ball value, const InUnits<F> units) {
    if (value.radius == 0) return false;
    if (value.exponent > F::EMAX + 2 && value.radius < 0.25) return false;
    const double whole = fabs(units.whole), offset = fabs(units.offset);
    const bool on_power = whole == power_of_two(F::FRACTION) || whole == power_of_two(F::PRECISION);
    // An offset close to a half has been rounded, so a low part that is safe on its own decides.
    const bool leans = offset == 0.5 && F::PRECISION < 53 && fabs(value.low) > value.radius;
    const bool on_tie = !leans && 0.5 - offset <= units.radius + 0x1p-53;
    return units.radius > 0x1p-26 || on_tie || (on_power && offset <= units.radius);
}

KERNEL(settle, Settle) {
    FOR_THREADS(index, p.count) {
        const Estimate estimate = p.estimates[index];
        const double want = nearest<F>(estimate.value);
        Target target = {want, want, want, want, 0, want, 0, 1, 1, 0, 0, 0};
        if (is_finite(estimate.value.high)) {
            const InUnits<F> units(estimate.value);
            const Ball allowance = doubled(estimate.scale, -F::PRECISION) + Ball{1, 0, 0, F::EMIN - F::PRECISION};
            const double condition = is_zero(estimate.scale) ? 1 : scaled(estimate.scale.high / fabs(estimate.value.high), estimate.scale.exponent - estimate.value.exponent);
            const bool doubt = !p.exact && in_doubt(estimate.value, units);
            target = {want, want, want, want, to_double(estimate.scale), units.whole, units.offset, allowance.high, condition, units.unit, (i32)allowance.exponent, doubt};
            if (doubt) {
                const u64 place = atomic_add(p.doubts, 1ull);
                if (place < p.room) p.doubts[place + 1] = index;
            }
        }
        p.targets[index] = target;
    }
}

KERNEL(settle_flushed, Settle) {
    FOR_THREADS(index, p.count) {
        Target& t = p.targets[index];
        t.flushed_want = nearest<F>(p.estimates[index].value);
        t.flushed_low = fmin(t.want, t.flushed_want), t.flushed_high = fmax(t.want, t.flushed_want);
        // Flushed terms of opposite signs cancel only if both are flushed.
        const double cancelled = (t.scale - to_double(p.estimates[index].scale) - (t.flushed_high - t.flushed_low)) / 2;
        if (p.exact && t.condition > 1 && cancelled > 0 && is_finite(cancelled)) t.flushed_low -= cancelled, t.flushed_high += cancelled;
    }
}
