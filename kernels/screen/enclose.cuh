// Balls around library functions: the words in which a catalog entry writes its screen, and the
// ways to carry a screen over to arguments that are themselves inexact.
#pragma once
#include "screen/ball.cuh"

// 32 to 64 ULP of f64. The worst of CUDA's and glibc's functions used here are known to reach 11.
constexpr double LIBRARY_ERROR = 0x1p-47;

// A library's result whose zeros and infinities are true ones.
INLINE Ball rounded(double value) {
    return {value, 0, finite_number(value) ? fabs(value) * LIBRARY_ERROR : 0, NEAR};
}

// A library's result that may have under- or overflowed, unless `special` says that the arguments
// call for a true zero or infinity.
INLINE Ball ranged(double value, bool special) {
    if (within_range(value)) return {value, 0, fabs(value) * LIBRARY_ERROR, NEAR};
    if (special || value != value) return exact(value);
    return fabs(value) < 1 ? below(value, 0x1p20 * SMALLEST) : beyond(value, 0x1p-20 * LARGEST);
}

// For a function that is zero or infinite only where `x` is.
INLINE Ball ranged(double value, double x) { return ranged(value, x == 0 || !finite_number(x)); }

// A value that falls short of `limit`, toward zero, by `gap`, and reaches it only at infinite `x`.
INLINE Ball approach(double limit, double gap, double x) {
    if (gap >= SMALLEST) return renormalised(limit, -copysign(gap, limit), 2 * LIBRARY_ERROR * gap);
    return finite_number(x) ? beside(limit, -copysign(0x1p20 * SMALLEST, limit)) : exact(limit);
}

INLINE Ball marked(const Ball& part, u32& mark) {
    mark = high_word(part.hi);
    return part;
}

constexpr u32 UNSTEADY_MARK = 0x7fffffff;

// The argument of a function that oscillates, marked so that a change of 1 counts as a swing.
// Samples a whole number of periods apart would otherwise look steady.
INLINE Ball marked_as_phase(const Ball& part, u32& mark) {
    mark = fabs(part.hi) < 1024 ? (u32)(i32)(part.hi * (1 << 20)) : UNSTEADY_MARK;
    return part;
}

INLINE double gap_to(double limit, const Ball& a) { return fabs((limit - a.hi) - a.lo); }

INLINE bool is_near_zero(const Ball& a) { return a.kind != BEYOND && fabs(a.hi) + radius(a) < 0x1p-17; }

// c0 + c1 a + c2 a^2 + c3 a^3, for `a` near zero and a function whose next coefficients are
// under 5. It keeps the tail that a library rounds away, which tells sin(x) from x. `c0` is exact.
INLINE Ball series(Ball a, double c0, double c1, double c2, double c3) {
    if (a.kind == BELOW) {
        const double side = c1 != 0 ? c1 * a.hi : c2, size = 4 * fabs(a.hi);
        return c0 == 0 ? below(side, size) : beside(c0, copysign(size, side));
    }
    a = loosened(a);
    if (is_exact(a) && a.hi == 0) return exact(c0 == 0 ? c1 * a.hi : c0);
    const double x = a.hi, square = x * x, size = fabs(x) + radius(a);
    const double linear = c1 * x, curve = square * fma(c3, x, c2), tail = fma(c1, a.lo, curve);
    const double next_term = 8 * (size * size) * (size * size) * (c0 == 0 && c2 == 0 ? size : 1);
    double err = fabs(curve) * ROUNDING + next_term + DUST;
    if (!is_exact(a)) err += fabs(c1) * (a.err + fabs(a.lo) * ROUNDING) * (1 + ROUNDING) + 32 * radius(a) * size * (c2 == 0 ? size : 1);
    if (c0 == 0) return renormalised(linear, tail, c1 == 1 || c1 == 0.5 ? err : err + fabs(linear) * ROUNDING);
    return renormalised(c0, linear + tail, err + fabs(linear) * ROUNDING);
}

// Below this range, `series` is as tight.
INLINE bool is_small(const Ball& a) { return a.kind == NEAR && fabs(a.hi) > 0x1p-30 && fabs(a.hi) + radius(a) < 0x1p-4; }

// a + terms[0] a^2 + ... + terms[14] a^16, for a small `a` and a function with no coefficient over
// 1. Its error is relative to what follows `a`, so that a difference such as a - tanh(a) is known.
INLINE Ball long_series(const Ball& a, const double (&terms)[15]) {
    double sum = 0;
    UNROLL
    for (int term = 14; term >= 0; term--) sum = fma(sum, a.hi, terms[term]);
    const double size = fabs(a.hi) + radius(a), slope = 4 * size * (terms[0] == 0 ? size : 1);
    const double err = slope * (size * ROUNDING + radius(a)) + a.err + fabs(a.lo) * ROUNDING;
    return renormalised(a.hi, fma(a.hi * a.hi, sum, a.lo), err * (1 + ROUNDING));
}

// Whether `a` is so narrow that a function's slope at its middle stands for the whole of it.
INLINE bool is_narrow(const Ball& a) { return a.kind == NEAR && radius(a) <= 0x1p-30 * fabs(a.hi); }

// Widens `middle`, the result at the middle of `a`, by a bound on the slope there. The other
// kinds of result have room to spare.
INLINE Ball sloped(Ball middle, const Ball& a, double slope) {
    if (middle.kind != NEAR) return middle;
    middle.err += 2 * radius(a) * slope + DUST;
    return finite_number(middle.hi) && is_known(middle) ? middle : unknown();
}

// The numbers are those of `Shape` in src/truth.
enum Shape : int { MONOTONE = 0, SIDED = 1, POWER = 2, SMOOTH = 3, ROUGH = 4 };

// One end of `a`, rounded outward. BELOW and BEYOND have one end that is not reached.
INLINE double end_of(const Ball& a, bool upper) {
    if (is_exact(a)) return a.hi;
    if (a.kind == BELOW) return upper ? a.hi : copysign(0.0, a.hi);
    if (a.kind == BEYOND) return upper ? copysign(INFINITE, a.hi) : a.hi;
    const double reach = radius(a) * (1 + ROUNDING) + fabs(a.hi) * 0x1p-51;
    return upper ? a.hi + reach : a.hi - reach;
}

// A ball that holds both, and all between them.
INLINE Ball hull(const Ball& a, const Ball& b) {
    if (a.kind == b.kind && bits_of(a.hi) == bits_of(b.hi) && a.lo == b.lo && a.err == b.err) return a;
    if (a.hi != a.hi && b.hi != b.hi) return a;
    const Ball from = loosened(a), to = loosened(b);
    const double half = ((to.hi - from.hi) + (to.lo - from.lo)) / 2;
    if (!finite_number(half)) return unknown();
    const double lost = (fabs(half) + fabs(from.lo) + fabs(to.lo)) * ROUNDING;
    return renormalised(from.hi, from.lo + half, fabs(half) + fmax(from.err, to.err) + 2 * lost + DUST);
}

// Encloses `point` over inexact arguments by its values at their corners.
template <int COUNT, Shape SHAPE, Ball (*point)(double, double)> OUTLINE Ball corners(const Ball a, const Ball b) {
    const auto fits = [](const Ball& argument) {
        if (is_exact(argument)) return true;
        if (SHAPE == SMOOTH) return is_narrow(argument) && radius(argument) <= 0x1p-30;
        return SHAPE != ROUGH && is_known(argument) && (SHAPE == MONOTONE || has_sign(argument));
    };
    // A base that is not positive behaves otherwise at whole exponents.
    const bool between_integers = SHAPE == POWER && ceil(end_of(b, false)) > end_of(b, true) && b.kind == NEAR;
    if (!fits(a) || !fits(b) || (SHAPE == POWER && !is_exact(b) && !(a.hi > 0) && !between_integers)) return unknown();
    Ball all = {};
    _Pragma("unroll 1")
    for (int corner = 0; corner < (1 << COUNT) + (SHAPE == SMOOTH); corner++) {
        const bool middle = corner >> COUNT;
        const Ball value = point(middle ? a.hi : end_of(a, corner & 1), middle ? b.hi : end_of(b, corner & 2));
        all = corner ? hull(all, value) : value;
    }
    // Both ends can lie outside a domain that the middle lies within.
    if (all.hi != all.hi) return (is_exact(b) || between_integers) && (is_exact(a) || has_sign(a)) ? all : unknown();
    if (SHAPE != SMOOTH) return all;
    // Between the points lies at most an extremum, if they agree well, or else perhaps a pole.
    if (all.kind != NEAR || !(all.err <= 0x1p-20 * fabs(all.hi))) return unknown();
    return {all.hi, all.lo, 2 * all.err + fabs(all.hi) * ROUNDING, NEAR};
}
