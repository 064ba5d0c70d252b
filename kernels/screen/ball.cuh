// Arithmetic in f64 with a running error bound. A ball always holds the true value, or says that
// it does not know; MPFR then decides. It must be built without FMA contraction.
#pragma once
#include "format.cuh"

// The numbers are shared with src/elementwise/screen/layout.rs.
enum Kind : int {
    // Within `err` of `hi + lo`, where `lo` is below the last place of `hi`. With `err` 0 it is
    // exact, which zeros, infinities and NaN always are.
    NEAR = 0,
    // Not zero, of the sign of `hi`, and no larger.
    BELOW = 1,
    // Finite, of the sign of `hi`, and no smaller.
    BEYOND = 2,
    // Strictly between `hi` and `hi + lo`, as tanh of a large number is beside 1.
    BESIDE = 3,
};

struct Ball {
    double hi, lo, err;
    Kind kind;
};

// Values outside these become BELOW and BEYOND, so that f64 itself never under- or overflows.
constexpr double SMALLEST = 0x1p-900, LARGEST = 0x1p900;
// Covers anything lost to underflow in a tail.
constexpr double DUST = 0x1p-1010;
// Covers a few roundings of one term.
constexpr double ROUNDING = 0x1p-50;

INLINE Ball exact(double value) { return {value, 0, 0, NEAR}; }
INLINE Ball unknown() { return {1, 0, INFINITE, NEAR}; }
INLINE Ball below(double sign, double bound) { return {copysign(fmax(bound, SMALLEST), sign), 0, 0, BELOW}; }
INLINE Ball beyond(double sign, double bound) { return {copysign(fmin(bound, LARGEST), sign), 0, 0, BEYOND}; }
INLINE Ball beside(double limit, double gap) { return {limit, gap, 0, BESIDE}; }

INLINE bool finite_number(double value) { return exponent_of(value) < 1024; }
INLINE bool is_exact(const Ball& a) { return a.kind == NEAR && a.lo == 0 && a.err == 0; }
INLINE bool is_known(const Ball& a) { return a.err < INFINITE; }
INLINE double radius(const Ball& a) { return fabs(a.lo) + a.err; }
INLINE bool has_sign(const Ball& a) { return a.kind == BELOW || a.kind == BEYOND || 2 * radius(a) < fabs(a.hi); }
INLINE double largest_size(const Ball& a) { return a.kind == BEYOND ? INFINITE : (fabs(a.hi) + radius(a)) * (1 + ROUNDING); }
INLINE double smallest_size(const Ball& a) { return a.kind == BELOW ? 0 : (fabs(a.hi) - radius(a)) * (1 - ROUNDING); }
INLINE bool within_range(double value) { return (u32)(exponent_of(value) + 900) < 1800; }

// What `a + b` lost in rounding to `sum` (Knuth's two-sum).
INLINE double sum_residual(double a, double b, double sum) {
    const double b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}

INLINE Ball renormalised(double head, double tail, double err) {
    const double sum = head + tail;
    return {sum, sum_residual(head, tail, sum), err, NEAR};
}

// The same value as a NEAR ball, giving up what only the other kinds can say.
INLINE Ball loosened(const Ball& a) {
    if (a.kind == NEAR) return a;
    if (a.kind == BESIDE) return {a.hi, 0, fabs(a.lo), NEAR};
    return a.kind == BELOW ? Ball{0, 0, fabs(a.hi), NEAR} : unknown();
}

INLINE Ball ball_neg(const Ball& a) { return {-a.hi, -a.lo, a.err, a.kind}; }

INLINE Ball ball_abs(const Ball& a) {
    if (!is_exact(a) && !has_sign(a)) return {0, 0, largest_size(a), NEAR};
    return is_negative(a.hi) ? ball_neg(a) : a;
}

INLINE Ball add_near(const Ball& a, const Ball& b) {
    const double sum = a.hi + b.hi, err = (a.err + b.err) * (1 + ROUNDING);
    if (!finite_number(sum)) return err < INFINITE && !(finite_number(a.hi) && finite_number(b.hi)) ? exact(sum) : unknown();
    const double residual = sum_residual(a.hi, b.hi, sum);
    if (a.lo == 0 && b.lo == 0) return {sum, residual, err, NEAR};
    const double tails = a.lo + b.lo, tail = residual + tails;
    const double lost = fabs(sum_residual(a.lo, b.lo, tails)) + fabs(sum_residual(residual, tails, tail));
    return renormalised(sum, tail, err + 2 * lost);
}

// `a` is not NEAR.
INLINE Ball add_unusual(const Ball& a, const Ball& b) {
    if (is_exact(b) && !finite_number(b.hi)) return b;
    const bool same_sign = is_negative(a.hi) == is_negative(b.hi);
    if (a.kind == BEYOND) {
        if (same_sign && has_sign(b)) return a;
        return largest_size(b) <= fabs(a.hi) / 2 ? beyond(a.hi, fabs(a.hi) / 2) : unknown();
    }
    if (a.kind == BELOW && b.kind == BELOW && same_sign) return below(a.hi, 2 * fmax(fabs(a.hi), fabs(b.hi)));
    if (is_exact(b)) {
        const double head = a.kind == BELOW ? 0 : a.hi, gap = a.kind == BELOW ? a.hi : a.lo, sum = head + b.hi;
        if (sum_residual(head, b.hi, sum) == 0) return sum == 0 ? below(gap, fabs(gap)) : beside(sum, gap);
    }
    return add_near(loosened(a), loosened(b));
}

INLINE Ball ball_add(const Ball& a, const Ball& b) {
    if (a.kind == NEAR && b.kind == NEAR) return add_near(a, b);
    const bool swap = a.kind == NEAR || b.kind == BEYOND;
    return add_unusual(swap ? b : a, swap ? a : b);
}

INLINE Ball ball_sub(const Ball& a, const Ball& b) { return ball_add(a, ball_neg(b)); }

// A product or quotient with the sign of `sign`, whose size lies in [least, most], and which f64
// cannot hold or knows only that much about.
INLINE Ball out_of_range(double sign, double least, double most) {
    if (most < 1) return below(sign, 2 * most);
    return least > 1 ? beyond(sign, least / 2) : unknown();
}

INLINE bool is_special(const Ball& a) { return is_exact(a) && (a.hi == 0 || !finite_number(a.hi)); }

// Zeros, infinities and NaN decide a product or quotient, if the other side's sign is known.
INLINE Ball special_result(const Ball& a, const Ball& b, double result) {
    if (a.hi != a.hi || b.hi != b.hi) return exact(result);
    return (is_special(a) || has_sign(a)) && (is_special(b) || has_sign(b)) ? exact(result) : unknown();
}

INLINE Ball ball_mul(Ball a, Ball b) {
    const double product = a.hi * b.hi, residual = fma(a.hi, b.hi, -product);
    if (!within_range(product) || a.kind != NEAR || b.kind != NEAR) {
        if (is_special(a) || is_special(b)) return special_result(a, b, product);
        if (!within_range(product) || a.kind == BELOW || a.kind == BEYOND || b.kind == BELOW || b.kind == BEYOND) {
            const double most = largest_size(a) * largest_size(b);
            if (has_sign(a) && has_sign(b)) return out_of_range(product, smallest_size(a) * smallest_size(b), most);
            return {0, 0, most < INFINITE ? 2 * most + DUST : INFINITE, NEAR};
        }
        if (residual == 0 && (is_exact(a) || is_exact(b))) {
            const double gap = is_exact(a) ? a.hi * b.lo : a.lo * b.hi;
            return beside(product, copysign(2 * fabs(gap) + DUST, gap));
        }
        a = loosened(a), b = loosened(b);
    }
    if (is_exact(a) && is_exact(b)) return {product, residual, 0, NEAR};
    const double left = a.hi * b.lo, right = a.lo * b.hi;
    const double spread = fabs(a.hi) * b.err + fabs(b.hi) * a.err + radius(a) * radius(b);
    const double lost = (fabs(left) + fabs(right) + fabs(residual)) * ROUNDING + DUST;
    return spread < INFINITE ? renormalised(product, residual + (left + right), spread * (1 + ROUNDING) + lost) : unknown();
}

INLINE Ball ball_div(Ball a, Ball b) {
    const double quotient = a.hi / b.hi, remainder = fma(-quotient, b.hi, a.hi);
    const bool ordinary = within_range(quotient) && within_range(a.hi);
    if (!ordinary || a.kind != NEAR || b.kind != NEAR) {
        if (is_special(a) || is_special(b)) return special_result(a, b, quotient);
        if (!has_sign(b)) return unknown();
        if (!ordinary || a.kind == BELOW || a.kind == BEYOND || b.kind == BELOW || b.kind == BEYOND) {
            const double most = largest_size(a) / smallest_size(b);
            if (has_sign(a)) return out_of_range(quotient, smallest_size(a) / largest_size(b), most);
            return {0, 0, most < INFINITE ? 2 * most + DUST : INFINITE, NEAR};
        }
        if (remainder == 0 && (is_exact(a) || is_exact(b))) {
            const double gap = (is_exact(a) ? -quotient * b.lo : a.lo) / b.hi;
            return beside(quotient, copysign(4 * fabs(gap) + DUST, gap));
        }
        a = loosened(a), b = loosened(b);
    }
    const double inverse = 1 / b.hi;
    if (is_exact(a) && is_exact(b)) return {quotient, remainder * inverse, fabs(remainder * inverse) * ROUNDING, NEAR};
    if (!has_sign(b) || !is_known(a)) return unknown();
    const double shift = quotient * b.lo, tail = (remainder + (a.lo - shift)) * inverse;
    const double lost = (fabs(remainder) + fabs(a.lo) + fabs(shift)) * ROUNDING + fabs(tail) * radius(b) + DUST;
    // The divisor is at least half of `b.hi`.
    return renormalised(quotient, tail, 2 * fabs(inverse) * (a.err + fabs(quotient) * b.err + lost) + DUST);
}

INLINE Ball ball_fma(const Ball& a, const Ball& b, const Ball& c) { return ball_add(ball_mul(a, b), c); }

// As MPFR's: a NaN loses to a number, and +0 is above -0.
INLINE Ball ball_max(const Ball& a, const Ball& b) {
    if (a.hi != a.hi) return b;
    if (b.hi != b.hi) return a;
    if (is_exact(a) && is_exact(b)) return a.hi > b.hi || (a.hi == b.hi && !is_negative(a.hi)) ? a : b;
    const Ball lead = ball_sub(a, b);
    return has_sign(lead) ? (is_negative(lead.hi) ? b : a) : unknown();
}

INLINE Ball ball_min(const Ball& a, const Ball& b) { return ball_neg(ball_max(ball_neg(a), ball_neg(b))); }

// As `ball_max` and `ball_min`, but these pass NaN on.
INLINE Ball ball_maximum(const Ball& a, const Ball& b) { return a.hi != a.hi ? a : b.hi != b.hi ? b : ball_max(a, b); }
INLINE Ball ball_minimum(const Ball& a, const Ball& b) { return ball_neg(ball_maximum(ball_neg(a), ball_neg(b))); }
