// Bounded references for operations that are not sums; mirrors src/array/truth/screen.rs.
// The includer defines one of the SCREEN_ macros.
#pragma once
#include "array/block.cuh"
#include "array/lines.cuh"
#include "array/truth/ball.cuh"

struct Screen {
    Lines lines;
    // The outputs to compute.
    u64 first, count;
    Estimate* estimates;
    // What several outputs have in common.
    Estimate* common;
    double power;
};

INLINE double input(const Screen& p, Value value) {
    const double wide = widen(value);
    return p.lines.flush && fabs(wide) < power_of_two(F::EMIN) ? 0 : wide;
}

// The largest of sign * x, or NaN if there is one.
INLINE double extreme(const Screen& p, const Line line, double sign, const Grid grid) {
    const auto larger_or_nan = [](double a, double b) { return b != b || b > a ? b : a; };
    double best = -INFINITE;
    for (u64 k = grid.thread; k < p.lines.length; k += grid.threads) best = larger_or_nan(best, sign * input(p, line.x(k)));
    return across_block(best, grid, larger_or_nan);
}

#if defined(SCREEN_EXTREMES)

// `power` is 1 for maxima and -1 for minima.
BOUNDED_KERNEL(estimate, Screen, 1024, 1) {
    FOR_BLOCKS(index, p.count) {
        const Ball best = ball(p.power * extreme(p, Line(p.lines, p.first + index), p.power, grid));
        if (grid.thread == 0) p.estimates[index] = {best, magnitude(best)};
    }
}

#elif defined(SCREEN_NORM)

// The estimates start as exact sums of squares.
KERNEL(estimate, Screen) {
    FOR_THREADS(index, p.count) {
        const Ball root = square_root(p.estimates[index].value);
        p.estimates[index] = {root, root};
    }
}

#elif defined(SCREEN_MINKOWSKI)

INLINE Ball raised(Ball base, double power) {
    if (power == 1 || is_zero(base) || !is_finite(base.high)) return base;
    if (power != rint(power)) return exponential(logarithm(base) * ball(power));
    Ball result = base;
    for (int bit = 30 - leading_zeros((u32)power); bit >= 0; bit--) {
        result = result * result;
        if ((u32)power >> bit & 1) result = result * base;
    }
    return result;
}

KERNEL(estimate, Screen) {
    FOR_THREADS(index, p.count) {
        const Line line(p.lines, p.first + index);
        Ball total = ball(0);
        for (u64 k = 0; k < p.lines.length; k++) {
            const double x = input(p, line.x(k)), y = input(p, line.y(k));
            const bool vanishes = x - y == 0 || (p.lines.flush && fabs(x - y) < power_of_two(F::EMIN));
            if (!vanishes) total = leaning(total, raised(magnitude(leaning(ball(x), ball(-y))), p.power));
        }
        if (p.power == 2) total = square_root(total);
        else if (p.power != 1 && !is_zero(total) && is_finite(total.high)) total = exponential(logarithm(total) / ball(p.power));
        p.estimates[index] = {total, total};
    }
}

#elif defined(SCREEN_SOFTMAX)

// Anything below exp(-1500) is far under every format's range, so it counts as that.
struct BoundedExponential {
    Ball least = ball(0);
    INLINE Ball operator()(Ball x) {
        if (!is_finite(x.high)) return ball(0);
        if (to_double(x) >= -1500) return exponential(x);
        if (is_zero(least)) least = exponential(ball(-1500));
        return least;
    }
};

// What a line's outputs have in common.
struct Normaliser {
    // The sum of exp(x - most), or for log_softmax (`power` 1) its logarithm.
    Ball total;
    double most;
    // Differences too small to show beside 1 are all magnified by 2^lift. That moves no output by
    // 2^-190, and keeps each on its side of 1/n.
    i64 lift;
    INLINE Ball below(double x) const { return doubled(leaning(ball(x), ball(-most)), lift); }
};
static_assert(sizeof(Normaliser) <= sizeof(Estimate), "the host makes room for an Estimate");

INLINE i64 lift_of(const Screen& p, const Line line, double most, const Grid grid) {
    double spread = 0;
    for (u64 k = grid.thread; k < p.lines.length; k += grid.threads) {
        const double x = input(p, line.x(k));
        if (is_finite(x)) spread = larger(spread, most - x);
    }
    spread = across_block(spread, grid, [](double a, double b) { return larger(a, b); });
    return spread > 0 ? larger<i64>(-200 - ball(spread).exponent, 0) : 0;
}

BOUNDED_KERNEL(prepare, Screen, 256, 1) {
    BoundedExponential bounded_exponential;
    FOR_BLOCKS(output, p.lines.outputs) {
        const Line line(p.lines, output);
        const double most = extreme(p, line, 1, grid);
        Normaliser all = {ball(NOT_A_NUMBER), most, lift_of(p, line, most, grid)};
        // The terms that are exactly 1 are counted apart, so that the others keep their precision.
        u64 ones = 0;
        Ball rest = ball(0);
        for (u64 k = grid.thread; k < p.lines.length && is_finite(most); k += grid.threads) {
            const double x = input(p, line.x(k));
            if (x == most) ones++;
            else rest = leaning(rest, bounded_exponential(all.below(x)));
        }
        ones = across_block(ones, grid, [](u64 a, u64 b) { return a + b; });
        rest = across_block(rest, grid, [](Ball a, Ball b) { return leaning(a, b); });
        if (grid.thread) continue;
        if (is_finite(most)) all.total = p.power ? logarithm_of_one_plus(leaning(ball(ones - 1), rest)) : leaning(ball(ones), rest);
        ((Normaliser*)p.common)[output] = all;
    }
}

KERNEL(estimate, Screen) {
    const u64 columns = p.lines.columns, length = p.lines.length;
    BoundedExponential bounded_exponential;
    FOR_THREADS(index, p.count) {
        const u64 at = p.first + index, output = at / columns / length * columns + at % columns;
        const Normaliser all = ((const Normaliser*)p.common)[output];
        const Ball below = all.below(input(p, Line(p.lines, output).x(at / columns % length)));
        if (p.power) {
            const Ball value = leaning(below, -all.total);
            p.estimates[index] = {value, ball(1) - value};
        } else {
            const Ball value = bounded_exponential(below) / all.total;
            p.estimates[index] = {value, to_double(below) < -1500 ? value : value * (ball(1) - below)};
        }
    }
}

#elif defined(SCREEN_BFGS)

// `lines` has the rows of H, each with y. `common` holds the exact Hy and s'y, and this turns
// s'y into 1/s'y and appends (1 + y'Hy/s'y)/s'y. The scales are those of the same formulas on
// magnitudes, times the condition number of s'y.
KERNEL(prepare, Screen) {
    if (grid.thread) return;
    const u64 n = p.lines.length;
    Estimate yHy = {ball(0), ball(0)};
    for (u64 k = 0; k < n; k++) {
        const Ball y = ball(input(p, Line(p.lines, 0).y(k)));
        yHy = {yHy.value + y * p.common[k].value, yHy.scale + magnitude(y) * p.common[k].scale};
    }
    const Ball inverse = ball(1) / p.common[n].value, size = inverse * inverse * p.common[n].scale;
    p.common[n] = {inverse, size};
    p.common[n + 1] = {(ball(1) + yHy.value * inverse) * inverse, (ball(1) + yHy.scale * magnitude(inverse)) * size};
}

// `lines` has the rows of H, each with s.
KERNEL(estimate, Screen) {
    const u64 n = p.lines.length;
    const Estimate inverse = p.common[n], weight = p.common[n + 1];
    FOR_THREADS(index, p.count) {
        const u64 i = (p.first + index) / n, j = (p.first + index) % n;
        const Line row(p.lines, i);
        const Ball h = ball(input(p, row.x(j))), si = ball(input(p, row.y(i))), sj = ball(input(p, row.y(j)));
        const Estimate hi = p.common[i], hj = p.common[j];
        p.estimates[index] = {
            h + weight.value * (si * sj) - (si * hj.value + hi.value * sj) * inverse.value,
            magnitude(h) + weight.scale * magnitude(si * sj) + (magnitude(si) * hj.scale + hi.scale * magnitude(sj)) * inverse.scale};
    }
}

#endif
