// What only the screens of users' formulas need.
#pragma once
#include "screen/functions.cuh"

// 0/0, inf - inf and their like may stand for a limit, which the host finds. A NaN that was given,
// or that comes of leaving a domain, is certain.
INLINE Ball unless_indeterminate(const Ball& value, const Ball& a, const Ball& b = exact(1), const Ball& c = exact(1)) {
    if (value.hi == value.hi || a.hi != a.hi || b.hi != b.hi || c.hi != c.hi) return value;
    return is_special(a) || is_special(b) || is_special(c) ? unknown() : value;
}

// 0^0, inf^0 and 1^inf are such forms too, though C gives them a value.
INLINE Ball unless_indeterminate_power(const Ball& value, const Ball& a, const Ball& b) {
    if (is_special(b) && b.hi == b.hi && (b.hi == 0 ? is_special(a) : a.hi == 1)) return unknown();
    return unless_indeterminate(value, a, b);
}

// At an infinite input, the sign of a divisor that is zero need not be the side that it came from.
INLINE Ball unless_zero(bool applies, const Ball& a) { return applies && a.hi == 0 ? unknown() : a; }

constexpr double NUDGE = 0x1p-560;

// Where just one argument is zero, and it has a bit in WHICH, the value beside it stands for the
// limit. That is on whichever side the formula has one.
template <int COUNT, u32 WHICH, Ball (*formula)(double, double, double, u32*)> INLINE Ball nudged(double x, double y, double z, u32* marks) {
    if constexpr (WHICH == 0) return formula(x, y, z, marks);
    const u32 zeros = (x == 0) | (y == 0) << 1 | (COUNT > 2 && z == 0) << 2;
    const u32 moved = count_ones(zeros) == 1 && finite_number(x + y + z) ? zeros & WHICH : 0;
    Ball t;
    _Pragma("unroll 1")
    for (double aside = NUDGE;; aside = -aside) {
        t = formula(moved & 1 ? aside : x, moved & 2 ? aside : y, moved & 4 ? aside : z, marks);
        if (!moved || (aside < 0 && t.hi != t.hi)) return t;
        if (t.hi == t.hi) break;
    }
    t = loosened(t);
    if (largest_size(t) < 0x1p-300) return {0, 0, 0x1p-301, NEAR};
    return fabs(t.hi) < 0x1p200 ? Ball{t.hi, t.lo, t.err + fabs(t.hi) * 0x1p-100 + 0x1p-260, NEAR} : unknown();
}

// size^POWER (first + terms[0] t + ... + terms[9] t^10), for a series whose coefficients grow by
// at most `growth` each, where that times `t` is small.
template <int POWER> OUTLINE Ball end_series(double size, double t, const Ball first, const double (&terms)[10], double growth) {
    double sum = 0, sizes = 0, rest = 8 * fabs(first.hi) * growth * t;
    UNROLL
    for (int term = 9; term >= 0; term--) sum = (sum + terms[term]) * t, sizes = (sizes + fabs(terms[term])) * t, rest *= growth * t;
    Ball value = ball_add(first, Ball{sum, 0, sizes * LIBRARY_ERROR + rest + DUST, NEAR});
    _Pragma("unroll 1")
    for (int step = 0; step < abs(POWER); step++) value = POWER > 0 ? ball_mul(value, exact(size)) : ball_div(value, exact(size));
    return value;
}

// fmod, or remainder if NEAREST, by a positive constant whose inverse is the sum of `pieces`.
// Their products with `a` are exact in two parts each, from which whole turns drop out.
template <bool NEAREST> INLINE Ball reduced(const Ball& a, const Ball& divisor, const double (&pieces)[6]) {
    if (is_exact(a) && !finite_number(a.hi)) return a.hi != a.hi ? a : unknown();
    if (largest_size(a) < (NEAREST ? 0.49 : 0.99) * divisor.hi) return a;
    if (a.kind != NEAR || !has_sign(a) || !(fabs(a.hi) * pieces[0] < 0x1p200)) return unknown();
    double head = 0, tail = 0;
    const auto add_fraction = [&](double term) {
        const double fraction = term - rint(term), sum = head + fraction;
        tail += sum_residual(head, fraction, sum), head = sum - rint(sum);
    };
    _Pragma("unroll 1")
    for (int part = 0; part < 1 + (a.lo != 0); part++) {
        UNROLL
        for (int piece = 0; piece < 6; piece++) {
            const double factor = part ? a.lo : a.hi, product = factor * pieces[piece];
            add_fraction(product), add_fraction(fma(factor, pieces[piece], -product));
        }
    }
    Ball turns = renormalised(head, tail, 2 * a.err * pieces[0] + 0x1p-94);
    if (NEAREST ? !(largest_size(turns) < 0.5) : !has_sign(turns)) return unknown();
    if (!NEAREST && is_negative(turns.hi) != is_negative(a.hi)) turns = ball_add(turns, exact(copysign(1.0, a.hi)));
    return ball_mul(turns, divisor);
}

INLINE Ball ball_unsigned(const Ball& a) {
    if (is_exact(a)) return exact(a.hi < 0 ? NOT_A_NUMBER : fabs(a.hi));
    return !has_sign(a) ? unknown() : a.hi < 0 ? exact(NOT_A_NUMBER) : a;
}

INLINE Ball power_less_one(double x, double y) {
    const double exponent = y * log(x);
    if (!(fabs(exponent) < 0.5) || !within_range(exponent)) return ball_sub(power(x, y), exact(1));
    const double value = expm1(exponent);
    return {value, 0, 4 * LIBRARY_ERROR * fabs(value), NEAR};
}

INLINE bool is_gamma_pole(double x) { return x <= 0 && x == floor(x); }

INLINE Ball inverse_gamma(double x) {
    return x < 0 && finite_number(x) && is_gamma_pole(x) ? exact(0) : ball_div(exact(1), gamma_function(x));
}

// What Stirling's series adds to its leading terms (DLMF 5.11.1), for x over 24.
INLINE double stirling_tail(double x) {
    const double inverse = 1 / x, square = inverse * inverse;
    return inverse * (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260 - square * (1.0 / 1680 - square / 1188))));
}

// lgamma(a + b) - lgamma(a), for `a` over 32 and |b| under an eighth of that.
INLINE Ball log_gamma_step(double a, double b) {
    const double first = (a - 0.5) * log1p(b / a), second = b * (log(a + b) - 1);
    return {first + second + (stirling_tail(a + b) - stirling_tail(a)), 0, 2 * LIBRARY_ERROR * (fabs(first) + fabs(second)) + 0x1p-54, NEAR};
}

// lgamma(x) + lgamma(y) - lgamma(x + y).
OUTLINE Ball log_beta(double x, double y) {
    if (!finite_number(x) || !finite_number(y)) return exact(NOT_A_NUMBER);
    const double a = fabs(x) > fabs(y) ? x : y, b = fabs(x) > fabs(y) ? y : x, sum = a + b, lost = sum_residual(a, b, sum);
    const bool sum_is_pole = is_gamma_pole(sum) && lost == floor(lost);
    if (is_gamma_pole(a) || is_gamma_pole(b)) return exact(sum_is_pole ? NOT_A_NUMBER : INFINITE);
    if (sum_is_pole) return exact(-INFINITE);
    if (b == 1 || a == 1) return ball_neg(rounded(log(fabs(b == 1 ? a : b))));
    // How far the rounding of the sum can move a logarithm, beside a pole or anywhere.
    const double blur = lost == 0 ? 0 : fabs(lost) * (100 + 4 / fabs(sum < 0 ? sum - rint(sum) : sum));
    Ball step;
    if (fabs(a) > 32 && fabs(b) < fabs(a) / 8) {
        step = log_gamma_step(a > 0 ? a : 1 - a, a > 0 ? b : -b);
        if (a < 0) {
            // By reflection (DLMF 5.5.3). Without its whole part, `a` leaves room for more of `b`.
            const double part = a - rint(a), other = b - rint(b), moved = part + other, aside = fabs(moved - rint(moved));
            const double turn = log(fabs(half_turns(part, 0).hi / half_turns(moved, 0).hi));
            step = ball_sub(Ball{turn, 0, LIBRARY_ERROR * (1 + fabs(turn)) + 4 * fabs(sum_residual(part, other, moved)) / aside, NEAR}, step);
        }
    } else {
        step = ball_sub(log_gamma(sum), log_gamma(a));
        step.err += blur;
    }
    return finite_number(step.hi) && is_known(step) ? ball_sub(log_gamma(b), step) : unknown();
}
