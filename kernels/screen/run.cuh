// The polynomial screen for sweeps. A warp evaluates the reference at 32 of a run's consecutive
// inputs, fits a cubic to four of them and checks it at the rest. Where it holds, the cubic stands
// in for the reference; wherever it leaves a doubt, the reference itself is evaluated.
//
// The includer also defines FITS_RUNS, IS_COMPOUND and `Limit limit_at(int row, Input)`.
#pragma once
#include "screen/ledger.cuh"

// Both ends are sampled, and every remainder modulo 32, so that no period of inputs hides.
INLINE u32 sampled_offset(u32 lane) { return 65 * lane + (lane < 16 ? 0 : 32); }
constexpr double RUN_SLACK = 0x1p-17;
// A cubic that misses a sample by more ULP than this would blur the mean.
constexpr double LARGEST_MISS = 0x1p-21;

struct Fit {
    bool holds;
    // Whether every true value is infinite, NaN or far past the largest float.
    bool unsized;
    // Whether the run touches a power of two or zero, where only a correct result is plain.
    bool at_edge;
    // If `unsized`, the wanted bits; if not, what to add to a whole number of ULP to get them.
    u32 base;
    int binade;
    // The size of the true value, in ULP, is within `slack` of this cubic in the offset.
    double terms[4], slack;
    double least_units;

    INLINE double units(double offset) const { return fma(fma(fma(terms[3], offset, terms[2]), offset, terms[1]), offset, terms[0]); }
};

// What the lanes of a warp tell each other.
struct Samples {
    double units[32];
    u32 first_kind, first_marks[MARKS];
};

// The cubic through the samples nearest to Chebyshev's nodes, by Newton's divided differences.
INLINE void interpolate(const double* units, double* terms) {
    const double a = sampled_offset(8), b = sampled_offset(23), c = sampled_offset(31);
    const double at_0 = units[0], at_a = units[8], at_b = units[23], at_c = units[31];
    // Exact data on a line gives that line exactly, which takes true divisions.
    const double left = (at_a - at_0) / a, middle = (at_b - at_a) / (b - a), right = (at_c - at_b) / (c - b);
    const double bend = (middle - left) * (1 / b), twist = ((right - middle) * (1 / (c - a)) - bend) * (1 / c);
    terms[0] = at_0, terms[1] = left - a * bend + a * b * twist, terms[2] = bend - (a + b) * twist, terms[3] = twist;
}

// Fits the run whose first input has the bits `first`. The whole warp must call it.
INLINE Fit fit_run(const Grid grid, InBits first, Samples& samples) {
    Fit fit = {};
    const InBits last = first + RUN - 1;
    if ((first ^ last) >> IN::FRACTION || !IN::is_finite(first) || (first & IN::MAGNITUDE) < IN::MIN_NORMAL) return fit;
    u32 unsteady = 0, widest = 0, lowest = 0, highest = 0;
    FOR_LANES(lane) {
        Marks marks;
        const Ball t = truth_apart(Input{{first + sampled_offset(lane)}}, marks);
        // Just under a power of two, a value is in the binade below.
        const int exponent = exponent_of(t.hi) - (t.lo * t.hi < 0 && bits_of(t.hi) << 12 == 0);
        const u32 sign = is_negative(t.hi) ? +OUT::SIGN : 0;
        fit.unsized = exponent > OUT::EMAX + 1;
        fit.binade = OUT::clamp_exponent(exponent);
        fit.base = fit.unsized ? wanted_past_range(t) : sign + ((u32)(fit.binade - OUT::EMIN) << smaller(+OUT::FRACTION, 23));
        const double scale = fit.unsized ? 0 : power_of_two(OUT::FRACTION - fit.binade);
        const double units = samples.units[lane] = fit.unsized ? 0 : fabs(t.hi) * scale;
        widest = larger(widest, fit.unsized ? 0 : high_word(radius(t) * scale));
        lowest = larger(lowest, ~(u32)units), highest = larger(highest, (u32)units);
        const u32 kind = fit.base ^ fit.unsized;
        if (lane == 0) samples.first_kind = kind;
        for (int mark = 0; mark < MARKS && lane == 0; mark++) samples.first_marks[mark] = marks.of[mark];
        sync_warp();
        unsteady |= kind != samples.first_kind || !(is_exact(t) || has_sign(t));
        // A formula can dip into its domain between samples that all lie outside it.
        unsteady |= IS_COMPOUND && t.hi != t.hi;
        // A part of a formula that nears zero or swings can do anything between the samples.
        for (int mark = 0; mark < MARKS; mark++)
            unsteady |= marks.of[mark] == UNSTEADY_MARK || marks.of[mark] - samples.first_marks[mark] + (1 << 20) > 2 << 20;
    }
    interpolate(samples.units, fit.terms);
    u32 miss = 0;
    FOR_LANES(lane) miss = larger(miss, high_word(fabs(fit.units(sampled_offset(lane)) - samples.units[lane])));
    widest = warp_max(larger(widest, miss)), lowest = ~warp_max(lowest), highest = warp_max(highest);
    fit.slack = widest ? 4 * from_high_word(widest + 1) : 0;
    fit.least_units = larger(lowest - 1.0, FIRST_UNIT);
    fit.at_edge = highest + 2 >= 2 * OUT::MIN_NORMAL || lowest < (fit.binade == OUT::EMIN ? 0 : +OUT::MIN_NORMAL) + 2;
    const bool may_overflow = !fit.unsized && (fit.base & OUT::MAGNITUDE) + highest + 2 >= OUT::PAST_FINITE;
    // How far it can bulge between two samples, which must not take it out of its binade.
    const double bulge = (fabs(fit.terms[2]) + 3 * RUN * fabs(fit.terms[3])) * (49 * 49);
    fit.holds = !warp_max(unsteady | (miss > high_word(LARGEST_MISS))) && fit.slack <= RUN_SLACK / 2 && !may_overflow &&
                bulge < (fit.at_edge ? 0x1p-10 : 0.5);
    sync_warp();
    return fit;
}

// How far off a result of a run may be and still be plain: not a possible flush, and not near its
// documented bound.
struct Allowance {
    // Negative if not even a correct result is plain.
    i32 steps;
    // The high word of an error in ULP, as a float. It is over 3 if `steps` is over 0.
    float error;
};

INLINE Allowance allowance(const Grid grid, const Fit& fit, InBits first, int row) {
    if (fit.unsized) return {0, 0};
    u32 steps_short = 0, error_short = 0;
    FOR_LANES(lane) {
        const Limit limit = limit_at(row, Input{{first + sampled_offset(lane)}});
        const double ulps = limit.measure == ABSOLUTE   ? limit.value * power_of_two(OUT::FRACTION - fit.binade)
                            : limit.measure == RELATIVE ? limit.value * fit.least_units
                            : limit.measure == ULP      ? limit.value
                                                        : INFINITE;
        // Rounding costs up to one ULP, and a step two more where the result is in the next binade.
        const double by_size = ulps > 3.01 ? INFINITE : ulps > (ROUNDING_MODE == TO_NEAREST ? 0.51 : 1.01) ? 0 : -1;
        steps_short = larger(steps_short, 0x7fffffffu - (i32)fmin(limit.measure == STEPS ? limit.value : by_size, 0x1p31 - 1));
        error_short = larger(error_short, ~high_word(fmin(ulps * 0.999, LARGE_ERROR / PACK)));
    }
    const i32 steps = 0x7fffffffu - warp_max(steps_short);
    return {fit.at_edge ? smaller(steps, 0) : steps, float_from(~warp_max(error_short))};
}
