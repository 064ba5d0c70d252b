// The true value at an input, as a ball that the scoring rules can use.
//
// The includer defines the formats IN and OUT, ARITY, MEANING, MARKS and
// `Ball reference(double x, double y, double z, u32* marks)`.
#pragma once
#include "screen/ball.cuh"

typedef IN::Bits InBits;
typedef OUT::Bits OutBits;

// The numbers are those of `Meaning` in src/catalog/entry.rs.
enum Meaning { STANDARD = 0, STANDARD_WITH_TIED_ZEROS = 1, REAL = 2 };

struct Input {
    InBits bits[3];

    INLINE double value(int argument) const { return argument < ARITY ? IN::decode(bits[argument]) : 0; }
    INLINE bool has_subnormal() const {
        return IN::is_subnormal(bits[0]) || (ARITY > 1 && IN::is_subnormal(bits[1])) || (ARITY > 2 && IN::is_subnormal(bits[2]));
    }
};

// The sign and size of each inner part of a formula, as `marked` leaves them.
struct Marks {
    u32 of[MARKS] = {};
};

// The reference as a NEAR ball. Values that are too small, too large or too close to a float for
// any score to tell them apart are given a stand-in.
INLINE Ball truth_at(const Input& input, Marks& marks) {
    const Ball t = reference(input.value(0), input.value(1), input.value(2), marks.of);
    // Real numbers have one zero, so such a value needs no sign.
    if (MEANING == REAL && fabs(t.hi) < 0x1p-300 && t.err != 0 && t.err < 0x1p-300 && !has_sign(t)) return {0x1p-301, 0, 0x1p-303, NEAR};
    if (t.kind == NEAR) return t;
    if (OUT::WIDTH == 64) return unknown();
    if (t.kind == BELOW && fabs(t.hi) < 0x1p-300) return {t.hi, 0, fabs(t.hi) / 4, NEAR};
    if (t.kind == BEYOND && fabs(t.hi) > 0x1p300) return exact(t.hi);
    if (t.kind == BESIDE && fabs(t.lo) < fabs(t.hi) * 0x1p-200) return {t.hi, t.lo, fabs(t.lo) / 4, NEAR};
    return loosened(t);
}

// One copy for all the rare paths, which keeps the build short.
OUTLINE Ball truth_apart(const Input input, Marks& marks) { return truth_at(input, marks); }
INLINE Ball truth_apart(const Input& input) {
    Marks unused;
    return truth_apart(input, unused);
}
