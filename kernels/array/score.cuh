// Scores outputs against their targets; mirrors src/array/score.rs.
#pragma once
#include "array/truth/settle.cuh"

// One output. Of two, the larger `size` is kept, and then the lower index; -1 marks none.
struct Mark {
    double size;
    u64 index;
    double got, want, condition;
    INLINE void merge(const Mark& other) {
        if (other.size > size || (other.size == size && other.index < index)) *this = other;
    }
};

struct Class {
    u64 count;
    Mark first;
    INLINE void merge(const Class& other) { count += other.count, first.merge(other.first); }
};

struct Errors {
    Mark ulp, absolute, relative;
    double ratio;
    // The most steps, how many results are any, and their saturating sum.
    u64 steps, misrounded, total_steps;
    INLINE void merge(const Errors& other) {
        ulp.merge(other.ulp), absolute.merge(other.absolute), relative.merge(other.relative);
        ratio = larger(ratio, other.ratio), steps = larger(steps, other.steps);
        misrounded += other.misrounded;
        total_steps = other.total_steps > ~total_steps ? ~0ull : total_steps + other.total_steps;
    }
};

struct Tally {
    // Outside a row that flushes, `flushed` has the results that would count in one.
    Class flushed, wrong_nan, wrong_inf, early_inf;
    Errors measured;
    // The largest error ratio of a result that looks flushed, and not rounded.
    double sign_of_flushing;
    u64 undecided;
    u32 result_bits, wanted_bits;
};

struct Score {
    const Target* targets;
    // Null stands for the correctly rounded results.
    const F::Storage* results;
    u64 first, count;
    // One for each block.
    Tally* tallies;
    // Whether to score as in a row that flushes.
    u64 flushes;
    // How far flushed partial sums may move a result whose terms cancel.
    double partial_sums;
};

INLINE i64 ordinal(double value) {
    const i64 steps = F::encode(fabs(value));
    return is_negative(value) ? -steps : steps;
}

INLINE u32 significant_bits(double value) {
    if (value == 0 || !is_finite(value)) return 0;
    const u64 mantissa = bits_of(value) | 1ull << 52;
    return 53 - exponent_of((double)(mantissa & -mantissa));
}

// `got` is the result, or what stands for it, in units of 2^shift ULP.
INLINE Errors errors(const Target& t, double got, int shift, u64 steps, Mark mark) {
    const double error = fabs((got - scaled(t.whole, -shift)) - scaled(t.offset, -shift));
    Mark ulp = mark, absolute = mark, relative = mark;
    ulp.size = scaled(error, shift);
    absolute.size = scaled(error, shift + t.unit);
    relative.size = scaled(error / larger(fabs(t.whole + t.offset), power_of_two(F::FRACTION)), shift);
    return {ulp, absolute, relative, scaled(error / t.allowance, shift + t.unit - t.allowance_exponent), steps, (u64)(steps != 0), steps};
}

INLINE Errors measure(const Target& t, double got, Mark mark) {
    const int shift = larger(exponent_of(got) - 60 - t.unit, 0);
    const i64 from = ordinal(t.want), to = ordinal(got);
    return errors(t, scaled(got, -t.unit - shift), shift, from < to ? (u64)to - from : (u64)from - to, mark);
}

// The target of a flushed result: the nearest to `got` of all that flushing may give.
INLINE Target nearest_reading(Target t, double got, double partial_sums) {
    const double slack = t.condition > 1 ? partial_sums : 0;
    t.want = F::decode(F::encode(fmin(fmax(got, t.flushed_low - slack), t.flushed_high + slack)));
    t.unit = larger<int>(exponent_of(t.want), F::EMIN) - F::FRACTION;
    t.whole = scaled(t.want, -t.unit), t.offset = 0;
    return t;
}

// Counts a wrong result as flushed if flushing explains some of its error, and says whether it did.
INLINE bool score_as_flushed(Tally& tally, const Score& p, const Target& t, double got, const Errors& plain, Mark mark) {
    if (!is_finite(got) || !is_finite(t.want)) {
        if (got != t.flushed_want && (got == got || t.flushed_want == t.flushed_want)) return false;
        return tally.flushed.merge({1, mark}), tally.sign_of_flushing = INFINITE, true;
    }
    if (got != 0 && plain.ratio <= 1) return false;
    const double normal = power_of_two(F::EMIN);
    const Target reading = nearest_reading(t, got, p.partial_sums);
    // An approximation can land just under the smallest normal number, and be flushed.
    const bool zeroed = got == 0 && fabs(reading.want) < 2 * normal;
    const Errors rest = measure(reading, zeroed ? copysign(smaller(fabs(reading.want), normal), reading.want) : got, mark);
    if (!(got == 0 && fabs(t.want) < 2 * normal) && !(rest.ratio + 1 < plain.ratio)) return false;
    tally.flushed.merge({1, mark});
    if (p.flushes) tally.measured.merge(rest);
    // Where large terms cancel, ordinary rounding can land on a zero or on the flushed answer.
    const bool within_rounding = plain.steps == 1 || (plain.ratio <= 8 && t.allowance_exponent > F::EMIN - F::PRECISION);
    const bool looks_flushed = (got == 0 && fabs(t.want) < 2 * normal) || 4 * fabs(got - t.flushed_want) < fabs(got - t.want);
    if (looks_flushed && !within_rounding) tally.sign_of_flushing = larger(tally.sign_of_flushing, plain.ratio);
    return true;
}

INLINE void score_one(Tally& tally, const Score& p, const Target& t, double got, u64 index) {
    if (t.undecided) return (void)tally.undecided++;
    const Mark mark = {0, index, got, t.want, t.condition};
    const Class one = {1, mark};
    const double size = fabs(t.whole), top = power_of_two(F::PRECISION);
    const bool right = got == t.want || (got != got && t.want != t.want), finite = is_finite(got) && is_finite(t.want);
    if (right && !finite) return;
    const Errors plain = finite ? measure(t, got, mark) : Errors{};
    if (!right && score_as_flushed(tally, p, t, got, plain, mark) && p.flushes) return;
    if ((got != got) != (t.want != t.want)) tally.wrong_nan.merge(one);
    else if (!finite) {
        const bool at_edge = t.unit == F::EMAX - F::FRACTION && size < 2 * top && is_negative(got) == is_negative(t.want);
        if (!at_edge) return tally.wrong_inf.merge(one);
        if (is_finite(t.want)) tally.early_inf.merge(one);
        const double units = is_finite(got) ? scaled(got, -t.unit) : copysign(top, got);
        const i64 to_truth = F::PAST_FINITE + (i64)(size - top), to_result = ordinal(fabs(got));
        tally.measured.merge(errors(t, units, 0, larger(to_truth - to_result, to_result - to_truth), mark));
    } else {
        tally.measured.merge(plain);
        tally.result_bits = larger(tally.result_bits, significant_bits(got));
        tally.wanted_bits = larger(tally.wanted_bits, significant_bits(t.want));
    }
}

OUTLINE Tally merged(Tally a, const Tally& b) {
    a.flushed.merge(b.flushed), a.wrong_nan.merge(b.wrong_nan);
    a.wrong_inf.merge(b.wrong_inf), a.early_inf.merge(b.early_inf);
    a.measured.merge(b.measured);
    a.sign_of_flushing = larger(a.sign_of_flushing, b.sign_of_flushing);
    a.undecided += b.undecided;
    a.result_bits = larger(a.result_bits, b.result_bits), a.wanted_bits = larger(a.wanted_bits, b.wanted_bits);
    return a;
}

INLINE Tally empty_tally() {
    const Class none = {0, {-1}};
    return {none, none, none, none, {{-1}, {-1}, {-1}}};
}

BOUNDED_KERNEL(score, Score, 256, 1) {
    Tally tally = empty_tally();
    FOR_THREADS(index, p.count) {
        const double got = p.results ? F::decode(p.results[p.first + index]) : p.targets[index].want;
        score_one(tally, p, p.targets[index], got, p.first + index);
    }
    tally = across_block(tally, grid, [](Tally a, Tally b) { return merged(a, b); });
    if (grid.thread == 0) p.tallies[grid.block] = tally;
}

// Merges `count` tallies into the first.
BOUNDED_KERNEL(merge_tallies, Score, 256, 1) {
    Tally tally = empty_tally();
    FOR_THREADS(index, p.count) tally = merged(tally, p.tallies[index]);
    tally = across_block(tally, grid, [](Tally a, Tally b) { return merged(a, b); });
    if (grid.thread == 0) p.tallies[0] = tally;
}
