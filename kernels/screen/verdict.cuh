// The scoring rules of src/elementwise/score.rs, applied to a ball instead of an exact value. Whatever
// the ball leaves in doubt is not `settled`.
//
// The includer defines ROUNDING_MODE and SATURATES, and all that truth.cuh needs.
#pragma once
#include "screen/truth.cuh"

enum RoundingMode { TO_NEAREST = 0, TOWARD_ZERO = 1, UPWARD = 2, DOWNWARD = 3 };
enum Fault { FLUSHED, WRONG_NAN, WRONG_INF, WRONG_ZERO_SIGN, EARLY_INF, BREACH, FAULTS, NO_FAULT };
enum Measure { ULP, ABSOLUTE, RELATIVE, METRICS, STEPS = METRICS, UNBOUNDED };

// An error that is not zero counts as at least this many ULP.
constexpr double LEAST_ERROR = 0x1p-64;
// Wider balls would blur the mean.
constexpr double WIDEST_SLACK = 0x1p-9;
constexpr double FIRST_UNIT = OUT::MIN_NORMAL;

// A documented bound at one input.
struct Limit {
    Measure measure;
    double value;
};

INLINE bool rounds_away(const Ball& t) { return ROUNDING_MODE == (is_negative(t.hi) ? DOWNWARD : UPWARD); }

// What a true value that is NaN, infinite or past the largest float rounds to.
INLINE OutBits wanted_past_range(const Ball& t) {
    const bool stops = SATURATES || (ROUNDING_MODE != TO_NEAREST && !rounds_away(t) && finite_number(t.hi));
    return OUT::canonical(t.hi != t.hi ? +OUT::QUIET_NAN : (is_negative(t.hi) ? +OUT::SIGN : 0) | (OUT::PAST_FINITE - stops));
}

// Where the true value lies among the floats.
struct Place {
    bool rounding_known, binade_known;
    // Whether it rounds past the largest finite number.
    bool overflows;
    bool is_exact;
    // That of a zero is the least.
    int exponent;
    OutBits sign, want;
    // Its size is within `slack` of `units + tail` ULP.
    double units, tail, slack;
    // The steps from zero to its rounding, going on past the largest float at the last spacing.
    u64 ordinal;
};

INLINE Place locate(const Ball& t) {
    Place at = {};
    const OutBits sign = at.sign = is_negative(t.hi) ? +OUT::SIGN : 0;
    at.is_exact = is_exact(t);
    if (!at.is_exact && !has_sign(t)) return at;
    const double size = fabs(t.hi), tail = sign ? -t.lo : t.lo;
    at.exponent = exponent_of(size);
    at.rounding_known = at.binade_known = true;
    if (at.exponent > OUT::EMAX + 3 || at.exponent == 1024) {
        at.overflows = true;
        at.want = wanted_past_range(t);
        return at;
    }
    if (size == 0) {
        at.want = sign;
        return at;
    }
    if (at.exponent >= OUT::EMIN - 1) {
        if (size == power_of_two(at.exponent) && tail < 0) at.exponent--;
        const double floor = power_of_two(at.exponent);
        at.binade_known = t.err == 0 || fmin((size - floor) + tail, (2 * floor - size) - tail) > t.err * (1 + ROUNDING);
    }
    const int binade = OUT::clamp_exponent(at.exponent);
    const double scale = power_of_two(OUT::FRACTION - binade);
    at.units = size * scale, at.tail = tail * scale, at.slack = t.err * scale * (1 + ROUNDING);
    double under = floor(at.units), rest = at.units - under;
    if (rest == 0 && at.tail < 0) under--, rest++;
    bool up;
    if (ROUNDING_MODE == TO_NEAREST) {
        const double past_half = (rest - 0.5) + at.tail;
        up = past_half > 0 || (past_half == 0 && (u64)under & 1);
        at.rounding_known = at.slack == 0 || fabs(past_half) > at.slack;
    } else {
        up = rounds_away(t) && rest + at.tail > 0;
        at.rounding_known = at.slack == 0 || fmin(rest + at.tail, (1 - rest) - at.tail) > at.slack;
    }
    at.rounding_known &= at.slack <= WIDEST_SLACK;
    at.ordinal = ((u64)(binade - OUT::EMIN) << OUT::FRACTION) + (u64)under + up;
    at.overflows = at.ordinal >= OUT::PAST_FINITE;
    at.want = at.overflows ? wanted_past_range(t) : sign | (OutBits)at.ordinal;
    return at;
}

// The ways to flush an input have a digit for each argument: 0 takes a subnormal as a zero of its
// own sign, 1 as one of the other sign, and 2 keeps it.
constexpr int FLUSHINGS = ARITY == 1 ? 3 : ARITY == 2 ? 9 : 27;

// Flushes `input` in one way, and says whether that way applies to it.
INLINE bool flush(Input& input, int way) {
    bool changed = false;
    UNROLL
    for (int argument = 0; argument < ARITY; argument++, way /= 3) {
        InBits& bits = input.bits[argument];
        if (!IN::is_subnormal(bits) && way % 3) return false;
        if (!IN::is_subnormal(bits) || way % 3 == 2) continue;
        bits = (way % 3 ? ~bits : bits) & IN::SIGN, changed = true;
    }
    return changed;
}

OUTLINE Place locate_apart(const Input input) { return locate(truth_apart(input)); }

// What is right at one input. All rows are judged against the same one.
struct Target {
    Input input;
    // The true value, and that of the first way to flush the input, if it has a subnormal.
    Place at, flushed;
};

INLINE Target target_of(const Ball& t, Input input) {
    Target target = {input, locate(t)};
    if (flush(input, 0)) target.flushed = locate_apart(input);
    return target;
}

struct Verdict {
    bool settled, misrounded, measured, breach;
    Fault fault;
    u32 steps;
    int binade;
    // The error in ULP: an estimate and its bounds.
    double error, lower, upper;
    // Bounds on the true value's size in ULP, or on the smallest normal number's if that is larger.
    double least_units, most_units;

    // A bound on the error in one metric, rounded as the host rounds the error itself.
    INLINE double bound(Measure metric, bool from_above) const {
        const double ulps = from_above ? upper : lower;
        if (metric == ULP || ulps == 0) return ulps;
        if (ulps == LEAST_ERROR) return 0x1p-1022;
        const double value = metric == ABSOLUTE ? ulps * power_of_two(binade - OUT::FRACTION) : ulps / (from_above ? least_units : most_units);
        return double_from((bits_of(value) + (1 << 19)) >> 20 << 20);
    }
};

INLINE i64 ordinal(OutBits bits) { return bits & OUT::SIGN ? -(i64)(bits & OUT::MAGNITUDE) : (i64)bits; }
INLINE u64 distance(i64 a, i64 b) { return a > b ? (u64)a - b : (u64)b - a; }
INLINE u64 steps_between(OutBits a, OutBits b) { return distance(ordinal(a), ordinal(b)); }

// The same, in fewer instructions, for formats of at most 32 bits.
INLINE u32 narrow_steps(u32 a, u32 b) {
    const u32 first = a & OUT::MAGNITUDE, second = b & OUT::MAGNITUDE;
    return (a ^ b) & OUT::SIGN ? first + second : larger(first, second) - smaller(first, second);
}

// Sizes the error of a result that is `got_units` ULP from zero, on the true value's side.
INLINE void measure(Verdict& v, const Place& at, double got_units) {
    const double head = got_units - at.units, residual = sum_residual(got_units, -at.units, head), tail = residual - at.tail;
    const double slack = at.slack + (at.slack != 0 || (residual != 0 && at.tail != 0) ? fabs(tail) * ROUNDING : 0);
    // Rounding is monotone, so these bound the rounded error, and meet where the ball is tight.
    const double from = head + (tail - slack), to = head + (tail + slack);
    v.error = fabs(head + tail);
    v.upper = fmax(fabs(from), fabs(to)) * (at.binade_known ? 1 : 2);
    v.lower = at.binade_known && (from > 0 || to < 0) ? fmin(fabs(from), fabs(to)) : 0;
    if (v.upper != 0) v.upper = fmax(v.upper, LEAST_ERROR);
    if (v.lower != 0) v.lower = fmax(v.lower, LEAST_ERROR);
    const double reach = at.slack == 0 && at.tail == 0 ? 0 : at.slack + at.units * ROUNDING;
    v.least_units = fmax(at.units - reach, FIRST_UNIT), v.most_units = fmax(at.units + reach, FIRST_UNIT);
    v.measured = true;
}

INLINE bool accepts(const Target& target, OutBits got) {
    const bool both_zero = OUT::is_zero(got) && OUT::is_zero(target.at.want);
    const InBits* bits = target.input.bits;
    if (got == target.at.want) return true;
    if (MEANING == STANDARD_WITH_TIED_ZEROS) return both_zero && IN::is_zero(bits[0]) && IN::is_zero(bits[1]);
    bool at_infinity = false;
    for (int argument = 0; argument < ARITY; argument++) at_infinity |= !IN::is_finite(bits[argument]) && !IN::is_nan(bits[argument]);
    return MEANING == REAL && (both_zero || (OUT::is_nan(got) && at_infinity));
}

// The class of a result that is not the wanted one, leaving flushes aside.
INLINE Fault classify(const Place& at, OutBits got) {
    if (OUT::is_nan(got) || OUT::is_nan(at.want)) return WRONG_NAN;
    if (OUT::is_finite(got) && !at.overflows) return OUT::is_zero(got) && OUT::is_zero(at.want) ? WRONG_ZERO_SIGN : NO_FAULT;
    const bool on_edge = (got & OUT::SIGN) == at.sign && (u32)(at.exponent - OUT::EMAX) < 2 && at.exponent < 1024 &&
                         (!SATURATES || OUT::is_finite(got));
    return !on_edge ? WRONG_INF : OUT::is_finite(got) ? NO_FAULT : EARLY_INF;
}

INLINE OutBits before_flushing(const Place& at, OutBits got) {
    if (!OUT::is_zero(got) || at.exponent > OUT::EMIN) return got;
    return at.exponent == OUT::EMIN ? at.sign | OUT::MIN_NORMAL : at.want;
}

INLINE u64 steps_to(const Place& at, OutBits got) {
    return got == at.want ? 0 : OUT::is_finite(got) && !at.overflows ? steps_between(got, at.want) : ~0ull;
}

// Beside a power of two, the side matters for a class only near the ends of the format.
INLINE bool has_class(const Place& at) {
    return at.rounding_known && (at.binade_known || (at.exponent > OUT::EMIN + 1 && at.exponent < OUT::EMAX - 1));
}

enum Flush { NO_FLUSH, A_FLUSH, UNKNOWN_FLUSH };

// `Target::flush_behind` in src/elementwise/score.rs. If there is a flush, `nearest` becomes its answer.
INLINE Flush flush_behind(const Target& target, OutBits got, bool flushes, Place& nearest) {
    const u64 unflushed = steps_to(target.at, got);
    const bool has_subnormal = target.input.has_subnormal();
    if (unflushed == 0) return flushes && (target.at.units != 0 || has_subnormal) ? A_FLUSH : NO_FLUSH;
    if (unflushed == 1 && !flushes) return NO_FLUSH;
    u64 fewest = steps_to(target.at, before_flushing(target.at, got));
    _Pragma("unroll 1")
    for (int way = 0; has_subnormal && way < (flushes ? FLUSHINGS : 1) && fewest > (way > 0); way++) {
        Input input = target.input;
        if (way && !flush(input, way)) continue;
        const Place other = way ? locate_apart(input) : target.flushed;
        if (!has_class(other)) return UNKNOWN_FLUSH;
        const u64 steps = steps_to(other, before_flushing(other, got));
        if (steps < fewest && (flushes || steps == 0)) fewest = steps, nearest = other;
    }
    return fewest < unflushed ? A_FLUSH : NO_FLUSH;
}

INLINE Verdict judge(const Target& target, OutBits got, const Limit limit, bool flushes) {
    Verdict v = {};
    v.fault = NO_FAULT;
    Place at = target.at;
    v.misrounded = !accepts(target, got);
    if (!(v.misrounded ? has_class(at) : at.rounding_known)) return v;
    bool sized = !at.overflows && OUT::is_finite(got);
    if (v.misrounded) {
        const Flush flush = flush_behind(target, got, flushes, at);
        if (flush == UNKNOWN_FLUSH) return v;
        if (flush == A_FLUSH) got = before_flushing(at, got);
        v.fault = flush == A_FLUSH ? FLUSHED : classify(at, got);
        sized = flush == A_FLUSH ? got != at.want : v.fault == NO_FAULT || v.fault == EARLY_INF;
    }
    if (sized) {
        if (v.misrounded && !at.binade_known) return v;
        v.binade = OUT::clamp_exponent(at.exponent);
        // Only exact results in f64 are sized here: the scale of the others may not fit in one.
        if (OUT::WIDTH == 64 && (v.misrounded || !at.is_exact)) return v;
        const double got_units = OUT::WIDTH == 64      ? at.units
                                 : OUT::is_finite(got) ? OUT::decode(got ^ at.sign) * power_of_two(OUT::FRACTION - v.binade)
                                                       : 2 * FIRST_UNIT;
        v.steps = distance(ordinal(got ^ at.sign), at.ordinal);
        measure(v, at, got_units);
        if (limit.measure == STEPS) v.breach = v.steps > limit.value;
        else if (limit.measure != UNBOUNDED) {
            v.breach = v.bound(limit.measure, true) > limit.value;
            if (v.breach && v.bound(limit.measure, false) <= limit.value) return v;
        }
    }
    v.settled = true;
    return v;
}
