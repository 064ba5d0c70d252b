// An exact sum of floats or of their products, as two long integers: the positive terms and the
// negative ones. Their difference is the sum, and their total is the sum of magnitudes.
//
// The includer defines FACTORS (1 or 2) and DIGITS.
#pragma once
#include "array/lines.cuh"
#include "array/truth/ball.cuh"

// Narrow formats are summed as the floats that they are.
typedef decltype(widen(Value())) Term;
template <class T> struct LayoutOf { typedef f32 Type; };
template <> struct LayoutOf<double> { typedef f64 Type; };
typedef LayoutOf<Term>::Type T;

// The exponent of the integers' unit.
constexpr int LOWEST = FACTORS * (T::EMIN - T::FRACTION);
static_assert(32 * (DIGITS - 1) >= FACTORS * (T::EMAX + 1) - LOWEST + 64, "2^64 terms must fit");
// A word holds a 32-bit digit, and carries above it. Counts of the terms that are not finite
// follow the digits, so two accumulators merge by adding their words.
constexpr int NANS = 2 * DIGITS, INFINITIES = NANS + 1, WORDS = INFINITIES + 2;
constexpr u64 DIGIT = 0xffffffff;

// Adds mantissa * 2^position, through add(word, amount).
template <int BITS, class Add> INLINE void deposit(bool negative, u64 mantissa, u32 position, Add add) {
    const u32 word = negative * DIGITS + position / 32, shift = position % 32;
    add(word, mantissa << shift & DIGIT);
    add(word + 1, mantissa << shift >> 32);
    if (BITS > 33) add(word + 2, mantissa >> 1 >> (63 - shift));
}

template <class Add> INLINE void deposit_special(double term, Add add) {
    add(term != term ? NANS : INFINITIES + (term < 0), 1);
}

struct Parts {
    u64 mantissa;
    u32 position;
    bool negative, finite;
    INLINE Parts(Term term) {
        const T::Bits bits = bits_of(term), magnitude = bits & T::MAGNITUDE;
        position = larger<u32>(magnitude >> T::FRACTION, 1) - 1;
        mantissa = magnitude - ((T::Bits)position << T::FRACTION);
        negative = bits & T::SIGN, finite = T::is_finite(bits);
    }
};

INLINE Term term_of(Value value, bool flush) {
    const Term term = widen(value);
    return flush && fabs(term) < (Term)power_of_two(F::EMIN) ? 0 : term;
}

template <class Add> INLINE void deposit_term(Value first, Second second, u64 flush, Add add) {
    const Term x = term_of(first, flush);
    const Parts a(x);
#if FACTORS == 1
    if (!a.finite) return deposit_special(x, add);
    deposit<T::PRECISION>(a.negative, a.mantissa, a.position, add);
#else
    const Term y = term_of(second, flush);
    const Parts b(y);
    if (!a.finite || !b.finite) return deposit_special(x * y, add);
    if (flush == 2 && fabs((double)x * y) < power_of_two(F::EMIN)) return;
    const bool negative = a.negative != b.negative;
    deposit<64>(negative, a.mantissa * b.mantissa, a.position + b.position, add);
    if (T::PRECISION > 32) deposit<64>(negative, multiply_high(a.mantissa, b.mantissa), a.position + b.position + 64, add);
#endif
}

// Adds to an accumulator that other threads share. A word that wraps carries two digits up.
struct AddAtomically {
    u64* words;
    INLINE void operator()(u32 word, u64 amount) const {
        if (amount && atomic_add(words + word, amount) > ~amount) atomic_add(words + word + 2, 1ull);
    }
};

// One thread's accumulator. It takes 2^28 terms between calls of `carry`.
struct Superaccumulator {
    u64 words[WORDS];

    INLINE void clear() {
        for (u64& word : words) word = 0;
    }
    INLINE void load(const u64* from) {
        for (int word = 0; word < WORDS; word++) words[word] = from[word];
        carry();
    }
    INLINE void take(Value x, Second y, u64 flush) {
        deposit_term(x, y, flush, [&](u32 word, u64 amount) { words[word] += amount; });
    }
    // Leaves one digit in each word. Nothing is ever carried out of either integer.
    INLINE void carry() {
        u64 carried = 0;
        _Pragma("unroll 4")
        for (int word = 0; word < NANS; word++) {
            const u64 low = (words[word] & DIGIT) + carried;
            carried = (words[word] >> 32) + (low >> 32);
            words[word] = low & DIGIT;
        }
    }

    // The digits of positive * P + negative * N, and whether that is negative.
    INLINE bool combine(i64 positive, i64 negative, u32* digits) const {
        i64 carried = 0;
        _Pragma("unroll 4")
        for (int i = 0; i < DIGITS; i++) {
            carried += positive * (i64)words[i] + negative * (i64)words[DIGITS + i];
            digits[i] = carried;
            carried >>= 32;
        }
        return carried < 0;
    }

    // Rounds to odd at 106 bits, so that rounding again to any format is correct.
    static INLINE Ball leading_bits(const u32* digits) {
        int top = DIGITS - 1;
        while (top >= 0 && !digits[top]) top--;
        if (top < 0) return ball(0);
        const int zeros = leading_zeros(digits[top]);
        const auto digit = [&](int below) -> u64 { return top >= below ? digits[top - below] : 0; };
        const auto aligned = [&](int below) { return (digit(below) << 32 | digit(below + 1)) << zeros >> 32; };
        const u64 upper = aligned(0) << 32 | aligned(1), lower = aligned(2) << 32 | aligned(3);
        bool inexact = lower << 42 || (u32)(digit(4) << zeros);
        for (int i = top - 5; i >= 0; i--) inexact |= digits[i] != 0;
        const u64 second = (upper & 0x7ff) << 42 | lower >> 22 | inexact;
        return normalised((upper >> 11) * 0x1p-52, second * 0x1p-105, inexact * 0x1p-105, LOWEST + 32 * top + 31 - zeros);
    }

    INLINE Ball sum() const {
        if (words[NANS] || (words[INFINITIES] && words[INFINITIES + 1])) return ball(NOT_A_NUMBER);
        if (words[INFINITIES] || words[INFINITIES + 1]) return ball(words[INFINITIES] ? INFINITE : -INFINITE);
        u32 digits[DIGITS];
        const bool negative = combine(1, -1, digits);
        if (negative) combine(-1, 1, digits);
        const Ball value = leading_bits(digits);
        return negative ? -value : value;
    }

    INLINE Estimate estimate() const {
        u32 digits[DIGITS];
        combine(1, 1, digits);
        return {sum(), leading_bits(digits)};
    }
};
