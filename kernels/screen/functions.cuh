// The screens that are too long to stand in their catalog entries.
#pragma once
#include "screen/enclose.cuh"

constexpr double PI = 0x1.921fb54442d18p+1;

struct Turn {
    double sine, cosine;
};

// The angle `quadrant` quarter turns past `radians`.
INLINE Turn turned(double radians, int quadrant) {
    double sine, cosine;
    sincos(radians, &sine, &cosine);
    const Turn turn = quadrant & 1 ? Turn{cosine, -sine} : Turn{sine, cosine};
    return quadrant & 2 ? Turn{-turn.sine, -turn.cosine} : turn;
}

// 2 / pi in pieces of 29 bits, whose products with a float are exact.
CONSTANT double QUARTER_TURNS_PER_RADIAN[] = {
    0x145f306dp-29, 0x19391054p-58, 0x14fe13abp-87, 0x1d1f534dp-116,
    0x1b81b6c5p-145, 0x5664f10p-174, 0x1c820ff2p-203, 0x1163abdep-232,
};

// Libraries reduce a huge double slowly. A float needs only the pieces that do not give whole
// turns, and none is nearer than 2^-30 to a multiple of pi / 2.
INLINE Turn turn_of(double x) {
    const int exponent = exponent_of(x);
    if (exponent < 25 || exponent > 127 || (u32)bits_of(x) << 3) return turned(x, 0);
    const double* piece = &QUARTER_TURNS_PER_RADIAN[(exponent - 25) / 29];
    const auto within_a_turn = [](double quarters) { return quarters - ((quarters + 0x3p53) - 0x3p53); };
    const double head = x * piece[0], next = within_a_turn(x * piece[1]);
    const double first = fabs(head) < 0x1p52 ? within_a_turn(head) : fma(-4, rint(head / 4), head), quadrant = (first + next) + 0x3p51;
    const double rest = fma(x, piece[4], fma(x, piece[3], fma(x, piece[2], (first - (quadrant - 0x3p51)) + next)));
    return turned(rest * (PI / 2), (u32)bits_of(quadrant));
}

INLINE double tangent(double x) {
    const Turn turn = turn_of(x);
    return turn.sine / turn.cosine;
}

// sin(pi (x + quarter_turns / 2)), with the exact zeros and ones of IEEE 754.
INLINE Ball half_turns(double x, int quarter_turns) {
    if (!finite_number(x)) return exact(NOT_A_NUMBER);
    const double halves = fabs(x) < 0x1p60 ? rint(2 * x) : 0, rest = fabs(x) < 0x1p60 ? x - halves / 2 : 0;
    const int quadrant = ((i64)halves + quarter_turns) & 3;
    if (rest == 0) return exact(quadrant & 1 ? 2.0 - quadrant : quarter_turns ? 0.0 : copysign(0.0, x));
    return rounded(turned(PI * rest, quadrant).sine);
}

// The root is rounded correctly, so its remainder is exact and gives the tail.
INLINE Ball square_root(double x, double = 0) {
    const double root = sqrt(x);
    if (!within_range(x) || x < 0) return rounded(root);
    const double tail = fma(-root, root, x) / (2 * root);
    return {root, tail, fabs(tail) * ROUNDING, NEAR};
}

// The argument's tail is carried over, so that sqrt(1 + x) - 1 is known.
INLINE Ball ball_sqrt(const Ball& a) {
    if (is_exact(a)) return square_root(a.hi);
    if (!is_narrow(a) || !within_range(a.hi) || a.hi < 0) return corners<1, MONOTONE, square_root>(a, exact(0));
    const double root = sqrt(a.hi), rest = fma(-root, root, a.hi), inverse = 1 / root, reach = (fabs(rest) + radius(a)) * inverse;
    return renormalised(root, (rest + a.lo) * inverse / 2, (a.err + reach * reach) * inverse + reach * ROUNDING + DUST);
}

INLINE Ball logarithm_of(double x, double = 0) { return rounded(log(x)); }

// Beside 1, only the argument's tail tells the logarithm.
INLINE Ball ball_log(const Ball& a) {
    if (is_exact(a)) return logarithm_of(a.hi);
    if (const Ball rest = ball_sub(a, exact(1)); is_near_zero(rest)) return series(rest, 0, 1, -0.5, 1.0 / 3);
    if (!is_narrow(a) || a.hi < 0) return corners<1, MONOTONE, logarithm_of>(a, exact(0));
    return ball_add(logarithm_of(a.hi), Ball{a.lo / a.hi, 0, (2 * a.err + fabs(a.lo) * 0x1p-29) / a.hi + DUST, NEAR});
}

INLINE Ball hypotenuse(double x, double y) {
    const double longer = fmax(fabs(x), fabs(y)), shorter = fmin(fabs(x), fabs(y));
    if (!(shorter < 0x1p-30 * longer) || !within_range(longer)) return rounded(hypot(x, y));
    if (shorter == 0) return exact(longer);
    const double tail = shorter / longer * shorter / 2;
    return tail > SMALLEST ? Ball{longer, tail, tail * ROUNDING, NEAR} : beside(longer, 2 * SMALLEST);
}

// glibc can give a zero remainder the wrong sign.
INLINE Ball nearest_remainder(double x, double y) {
    const double rest = remainder(x, y);
    return exact(rest == 0 ? copysign(0.0, x) : rest);
}

// erfc(|x|), without the work where it underflows.
INLINE double erfc_tail(double x) { return fabs(x) > 26 ? 0 : erfc(fabs(x)); }

INLINE Ball complementary_error(double x) {
    const double tail = erfc_tail(x);
    return x < 0 ? approach(2, tail, x) : ranged(tail, x);
}

INLINE Ball power(double x, double y) {
    const double value = pow(x, y);
    if (y == 0 || x == 1) return exact(1);
    if (y == 1 || fabs(x) == 1) return exact(y == 1 ? x : value);
    if (y == -1) return ball_div(exact(1), exact(x));
    if (y == 2 && within_range(value)) return ball_mul(exact(x), exact(x));
    // Only the tail tells on which side of 1 the power lies.
    if (fabs(value - 1) < 0x1p-40 && x > 0) return series(rounded(y * log(x)), 1, 1, 0.5, 1.0 / 6);
    return ranged(value, x == 0 || !finite_number(x) || !finite_number(y));
}

INLINE Ball positive_power(double x, double y) {
    const bool indeterminate = y == 0 ? x == 0 || x == INFINITE : x == 1 && !finite_number(y);
    return !(x >= 0) || y != y || indeterminate ? exact(NOT_A_NUMBER) : power(fabs(x), y);
}

INLINE Ball whole_root(double x, double n) {
    const bool odd = fabs(n) < 0x1p53 && (i64)n & 1;
    if (n == 0 || n != n || x != x || (x < 0 && !odd)) return exact(NOT_A_NUMBER);
    if (n == -1) return ball_div(exact(1), exact(x));
    Ball root = power(fabs(x), 1 / n);
    // The rounding of 1/n is magnified by the logarithm of the root.
    if (root.err != 0) root.err *= 1 + abs(exponent_of(root.hi)) / 64.0;
    return odd && is_negative(x) ? ball_neg(root) : root;
}

INLINE Ball scaled(double x, double n) {
    if (n != n) return exact(n);
    // Past 4096, all exponents give the same result.
    const double value = ldexp(x, (i32)fmax(-4096.0, fmin(n, 4096.0)));
    return within_range(value) ? exact(value) : ranged(value, x);
}

INLINE Ball angle(double y, double x) {
    if (x > 0 && fabs(y) < 0x1p-18 * x) return series(ball_div(exact(y), exact(x)), 0, 1, 0, -1.0 / 3);
    return rounded(atan2(y, x));
}

INLINE Ball gamma_function(double x) {
    if (x < 0 && x == floor(x)) return exact(NOT_A_NUMBER);
    // Libraries disagree on the sign of an underflowed result.
    const double value = x < -160 ? ((i64)floor(x) & 1 ? -0.0 : 0.0) : x > 180 ? INFINITE : tgamma(x);
    if (x == 1 || x == 2 || x == 3) return exact(x == 3 ? 2 : 1);
    // Just under 1/x, which matters where that is a power of two or overflows.
    if (fabs(x) < 0x1p-30 && within_range(x)) return ball_add(ball_div(exact(1), exact(x)), Ball{-0x1.2788cfc6fb619p-1, 0, 0x1p-29, NEAR});
    return ranged(value, x);
}

INLINE Ball log_gamma(double x) {
    if (x == 1 || x == 2) return exact(0);
    Ball value = rounded(lgamma(x));
    // Among its negative zeros the result is a difference of larger terms.
    if (x > -24 && x < -2 && finite_number(value.hi)) value.err += 0x1p-47 * -x;
    return value;
}

#if !ON_GPU

INLINE double erfcx(double x) {
    if (x < -27) return INFINITE;
    if (x < 25) return exp(x * x) * (1 + fma(x, x, -(x * x))) * erfc(x);
    double sum = 1;
    for (int k = 8; k; k--) sum = 1 - (k - 0.5) / x / x * sum;
    return sum / sqrt(PI) / x;
}

// Newton's method, for y up to 1/2. On the logarithm it converges from any start.
INLINE double erfc_root(double y) {
    double x = sqrt(-log(y));
    for (int step = 0; step < 7 && finite_number(x); step++) x += (log(erfcx(x)) - x * x - log(y)) * erfcx(x) * sqrt(PI) / 2;
    return x;
}

INLINE double erfinv(double y) {
    if (!(fabs(y) < 0.5)) return copysign(erfc_root(1 - fabs(y)), y);
    double x = y * sqrt(PI) / 2;
    for (int step = 0; step < 5; step++) x += (y - erf(x)) * exp(x * x) * sqrt(PI) / 2;
    return copysign(x, y);
}

INLINE double erfcinv(double y) { return y < 0.5 ? erfc_root(y) : erfinv(1 - y); }

#endif
