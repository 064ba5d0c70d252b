// Scores one lane's share of a fitted run, a pack at a time.
#pragma once
#include "screen/run.cuh"

// With more rows, results fetched ahead would crowd each other out of the cache and the registers.
constexpr bool FETCHES_AHEAD = ROWS <= 3;

// Adding this to a size in ULP leaves its whole part and 26 bits of fraction in the mantissa. The
// fraction is under DOUBT where the size is within RUN_SLACK of changing its rounding.
constexpr double SPLITTER = 0x1p26 + RUN_SLACK;
constexpr u32 DOUBT = 2 * RUN_SLACK * 0x1p32;

struct RunTotals {
    double error;
    u64 digest;
    u32 one_step;
    // High words, which order as floats do: of the largest error, and `floor_in`.
    float top, floor;
};

// The high word of an error in this run, as a float, below which no bar is passed.
INLINE float floor_in(const Fit& fit, const u32* floors) {
    const double absolute = from_high_word(floors[ABSOLUTE]) * power_of_two(OUT::FRACTION - fit.binade);
    const double lowest = fmin(fmin(from_high_word(floors[ULP]), absolute), from_high_word(floors[RELATIVE]) * fit.least_units);
    // At an edge a ULP may be half as large, but only for the smallest errors.
    return float_from(high_word(fmin(fmax((lowest < 0x1p-6 ? lowest / 2 : lowest) - fit.slack, 0.0), 0x1p100)));
}

// Counts the inputs in `left`, up to the first that is otherwise, where no row's result is finite
// though the true value is well within range. Naive code can be so over much of its domain.
INLINE u64 without_non_finite(const Batch& batch, u32 run, u32 lane, u64 left, TileLedger* ledgers, Totals* totals) {
    _Pragma("unroll 1")
    for (; left; left &= left - 1) {
        const u32 index = index_in(run, lane, trailing_zeros(left));
        for (int row = 0; row < ROWS; row++)
            if (OUT::is_finite(batch.results[row][index])) return left;
        const InBits x = batch.first + index;
        UNROLL
        for (int row = 0; row < ROWS; row++) {
            const OutBits got = OUT::canonical(batch.results[row][index]);
            totals[row].digest += digest_term(got, digest_key((u32)x));
            note_fault(ledgers[row], OUT::is_nan(got) ? WRONG_NAN : WRONG_INF, x, index);
            shared_add(&ledgers[row].counts[UNSTEPPED], 1u);
        }
    }
    return 0;
}

// Gives a bit for each of the lane's inputs that is left for the reference itself, and in `largest`
// the high word of each row's largest error.
INLINE u64 fitted_visit(const Batch& batch, const Fit& fit, const Allowance* allowed, u32 run, u32 lane, TileLedger* ledgers, Totals* totals, u32* largest) {
    const u32 sign = fit.base & OUT::SIGN;
    const bool away = ROUNDING_MODE == (sign ? DOWNWARD : UPWARD);
    const double splitter = SPLITTER + (ROUNDING_MODE == TO_NEAREST ? 0.5 : away);
    const double scale = copysign(power_of_two(OUT::FRACTION - fit.binade), sign ? -1.0 : 1.0);
    RunTotals sums[ROWS] = {};
    UNROLL
    for (int row = 0; row < ROWS; row++) sums[row].floor = fit.unsized ? 1 : floor_in(fit, ledgers[row].floors);
    u64 left = 0;
    double offset = lane * PACK;
    const auto fetch = [&](int row, u32 bit) { return *(const Results*)(batch.results[row] + index_in(run, lane, bit)); };
    Results next[ROWS];
    UNROLL
    for (int row = 0; row < ROWS && FETCHES_AHEAD; row++) next[row] = fetch(row, 0);
    _Pragma("unroll 1")
    for (u32 bit = 0; bit < GROUP; bit += PACK, offset += 32 * PACK) {
        const u32 index = index_in(run, lane, bit);
        u32 got[ROWS][PACK], want[PACK], clearance = ~0u;
        UNROLL
        for (int row = 0; row < ROWS; row++) {
            const Results results = FETCHES_AHEAD ? next[row] : fetch(row, bit);
            if (FETCHES_AHEAD && bit + PACK < GROUP) next[row] = fetch(row, bit + PACK);
            UNROLL
            for (int i = 0; i < PACK; i++) got[row][i] = results.item[i];
        }
        bool plain = true;
        double errors[ROWS] = {};
        float tops[ROWS] = {};
        u32 any_steps[ROWS] = {}, all_steps[ROWS] = {};
        if (fit.unsized) {
            UNROLL
            for (int item = 0; item < ROWS * PACK; item++) {
                u32& result = got[item / PACK][item % PACK];
                plain &= (result = OUT::canonical(result)) == fit.base;
            }
        } else {
            UNROLL
            for (int i = 0; i < PACK; i++) {
                const double units = fit.units(offset + i);
                const u64 split = bits_of(units + splitter);
                want[i] = fit.base + ((u32)(split >> 26) & 0x3ffffff);
                clearance = smaller(clearance, (u32)split << 6);
                UNROLL
                for (int row = 0; row < ROWS; row++) {
                    const double error = fma(OUT::decode(got[row][i]), scale, -units);
                    // Too many if the signs differ, which is put right below.
                    const u32 steps = larger(got[row][i], want[i]) - smaller(got[row][i], want[i]);
                    errors[row] += fabs(error);
                    tops[row] = fmaxf(tops[row], fabsf(float_from(high_word(error))));
                    any_steps[row] |= steps, all_steps[row] += steps;
                }
            }
            plain = clearance >= DOUBT;
            // Once a row has had a result that is off, those one step off need only be counted.
            bool any_off = false;
            UNROLL
            for (int row = 0; row < ROWS; row++) any_off |= any_steps[row] > (totals[row].steps && allowed[row].steps);
            if (any_off) {
                UNROLL
                for (int item = 0; item < ROWS * PACK; item++) {
                    const u32 row = item / PACK, result = got[row][item % PACK];
                    plain &= narrow_steps(result, want[item % PACK]) <= (u32)allowed[row].steps;
                    // A NaN shows in the sum, though not in the largest.
                    plain &= tops[row] < allowed[row].error && errors[row] < LARGE_ERROR;
                    plain &= fit.binade > OUT::EMIN || !OUT::is_zero(result) || result == want[item % PACK];
                }
                UNROLL
                for (int row = 0; row < ROWS; row++) {
                    if (!plain || !any_steps[row]) continue;
                    all_steps[row] = 0;
                    UNROLL
                    for (int i = 0; i < PACK; i++) {
                        const u32 steps = narrow_steps(got[row][i], want[i]);
                        totals[row].note_steps(ledgers[row], steps, index + i);
                        all_steps[row] += steps == 1;
                    }
                }
            }
        }
        if (!plain) {
            left |= (u64)((1 << PACK) - 1) << bit;
            continue;
        }
        UNROLL
        for (int row = 0; row < ROWS; row++) {
            UNROLL
            for (int i = 0; i < PACK; i++) sums[row].digest += digest_term(got[row][i], digest_key((u32)batch.first + index + i));
            sums[row].error += errors[row];
            sums[row].one_step += all_steps[row];
            sums[row].top = fmaxf(sums[row].top, tops[row]);
            if (tops[row] < sums[row].floor || (errors[row] == 0 && fit.slack == 0)) continue;
            UNROLL
            for (int i = 0; i < PACK; i++) {
                const double units = fit.units(offset + i), error = fabs(fma(OUT::decode(got[row][i]), scale, -units));
                const double upper = (error + fit.slack) * (fit.at_edge && error < 0x1p-8 && fit.slack != 0 ? 2 : 1);
                challenge(upper, units, fit.slack, fit.binade, Input{{(InBits)batch.first + index + i}}, &batch.bars[row * METRICS], ledgers[row].leads);
            }
        }
    }
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        totals[row].fractions = fixed_point(sums[row].error), totals[row].digest = sums[row].digest;
        totals[row].counts = fit.unsized ? 0 : GROUP - count_ones(left) + (sums[row].one_step << 16);
        largest[row] = bits_of(sums[row].top);
    }
    return !fit.unsized && fit.binade < OUT::EMAX - 1 ? without_non_finite(batch, run, lane, left, ledgers, totals) : left;
}
