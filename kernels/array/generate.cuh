// Data for array operations; mirrors src/array/inputs/generate.rs. A value depends on the seed and
// its place alone, and takes only correctly rounded arithmetic, so every device makes the same.
#pragma once
#include "array/block.cuh"
#include "format.cuh"

typedef FORMAT F;

enum Kind {
    uniform, normal, ramp, constant, wide, cancelling, offset, tiny, subnormal, huge, infinite, not_a_number, sparse,
    ends, heads, tails, nan_ends, inf_ends, high, low, bin
};
enum Role { plain, marked, either_sign, logits };

struct Generate {
    u64 address, count;
    // Values are numbered row by row, as lines of `length` terms that lie `inner` apart.
    u64 length, inner;
    // Where they are stored: `step` apart, and column by column if `rows` is not 0.
    u64 step, rows;
    u64 kind, seed, operand;
    // Whether this is a symmetric matrix.
    u64 symmetric;
    u64 role;
    double amplitude;
    // The residue of cancelling data, the common offset, or the number of bins.
    double extra;
    i64 lowest, highest;
};

// Marsaglia's polar method, with a logarithm from the series of atanh.
INLINE double normal_from(Random& random) {
    double u, square;
    do {
        u = 2 * random.unit() - 1;
        const double v = 2 * random.unit() - 1;
        square = u * u + v * v;
    } while (square >= 1 || square == 0);
    const int exponent = exponent_of(square * 0x1.6a09e667f3bcdp+0);
    const double mantissa = square * power_of_two(-exponent), z = (mantissa - 1) / (mantissa + 1);
    double series = 0;
    UNROLL
    for (int odd = 15; odd > 0; odd -= 2) series = series * (z * z) + 2.0 / odd;
    return u * sqrt(-2 * (z * series + exponent * 0x1.62e42fefa39efp-1) / square);
}

INLINE double spread_over_exponents(const Generate& p, Random& random) {
    const int exponent = p.lowest + (i64)random.below(p.highest - p.lowest + 1);
    return (1 + random.unit()) * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

// Each term of the first half has its negative somewhere in the second; the residue is last.
INLINE double cancelling_term(const Generate& p, u64 line, u64 k) {
    const u64 half = (p.length - 1) / 2, stride = half % 40507 ? 40507 : 1;
    if (k >= 2 * half) return p.operand ? p.amplitude : p.extra / (p.length - 2 * half);
    Random random(p.seed + 1, line * p.length + (k < half ? k : (k - half) * stride % half));
    const double value = (1 + random.unit()) * power_of_two(-(int)random.below(4)) * p.amplitude;
    return (random.next() & 1) != (k >= half && !p.operand) ? -value : value;
}

// One term of each line is not zero. It is 1 in one operand and 1.0101... in the other, which
// keeps its last bit set at whatever precision it is rounded to.
INLINE double sparse_term(const Generate& p, u64 line, u64 k) {
    if (!p.operand && k != Random(p.seed + 1, line).below(p.length)) return 0;
    return p.extra && k % 2 != p.operand ? 1 : 4.0 / 3;
}

// Whether term k, which is not the first, is a likely place for a block or a remainder to begin:
// a power of two, the middle, or the last multiple of a block's size.
INLINE bool begins_block(u64 k, u64 length) {
    if (k == 0 || k >= length) return false;
    const u64 alignment = k & -k, left = length - k;
    return (k == alignment && k >= 16) || left <= alignment || k == length / 2 || (k % 192 == 0 && left <= 192) || (k % 1000 == 0 && left <= 1000);
}

// So few terms are marked that each is a large part of the result, even in eight bits.
INLINE double marked_term(const Generate& p, u64 line, u64 k) {
    Random random(scatter(p.seed + p.kind) + p.length, line * p.length + k);
    const double value = (2 + random.unit()) / 4 * p.amplitude;
    // A logit that stands alone must be found by the search for the maximum.
    const u64 alone = p.role == logits ? line % 3 : 0;
    const bool at_end = (k == 0 && alone != 1) || (k == p.length - 1 && alone != 2);
    const bool is_marked = p.kind == ends || p.length == 1 ? at_end : begins_block(k + (p.kind == tails), p.length);
    if (p.role != plain && !is_marked) return p.role == logits ? -2048 : 0;
    return p.role == either_sign && random.next() & 1 ? -value : value;
}

// Lines of logits lie at the end of the format, and where exp leaves f32, f64 and a mask's usual range.
INLINE double far_term(const Generate& p, u64 line, Random& random) {
    if (p.role != logits) return (1 - random.unit() / 64) * p.amplitude;
    const double level = line % 4 == 0 ? fabs(p.amplitude) : line % 4 == 1 ? 200 : line % 4 == 2 ? 1000 : 60000;
    return copysign(level, p.amplitude) + normal_from(random);
}

// Marked indices send the first term to the first bin, and the last to the last.
INLINE i64 bin_at(const Generate& p, u64 index) {
    if (p.role == marked && index == p.count - 1) return p.extra - 1;
    return p.role == marked && index == 0 ? 0 : Random(p.seed, index).below(p.extra);
}

INLINE double value_at(const Generate& p, u64 line, u64 k) {
    Random random(p.seed, line * p.length + k);
    const bool first = !p.operand, middle = first && k == p.length / 2;
    switch (p.kind) {
    case uniform: return random.unit() * p.amplitude;
    case ramp: return (double)((first ? k : p.length - 1 - k) + 1 + line % 7) / (p.length + 6) * p.amplitude;
    case constant: return (first ? 0.1 : p.operand == 1 ? 0.15 : 0.7) * p.amplitude;
    case wide: {
        const double value = spread_over_exponents(p, random);
        return random.next() & 1 ? -value : value;
    }
    case cancelling: return cancelling_term(p, line, k);
    case offset: return (p.extra * (1 + line % 4 / 4.0) + normal_from(random)) * p.amplitude;
    case tiny:
    case subnormal: return spread_over_exponents(p, random);
    case huge: return (1 + random.unit()) * (p.amplitude / 2);
    case sparse: return sparse_term(p, line, k);
    case ends:
    case heads:
    case tails: return marked_term(p, line, k);
    case high:
    case low: return far_term(p, line, random);
    case nan_ends:
    case inf_ends:
        if (p.role == marked && line % 2 == 0 && k == ((line / 2 + p.length) % 3 ? p.length - 1 : 0))
            return p.kind == nan_ends ? NOT_A_NUMBER : INFINITE;
        break;
    case infinite:
        if (first && k == 0 && line % 2 == 0) return -INFINITE;
        if (middle && (line % 4 == 1 || line % 4 == 2)) return INFINITE;
        break;
    case not_a_number:
        if (middle && line % 2 == 0) return NOT_A_NUMBER;
    }
    return normal_from(random) * p.amplitude;
}

KERNEL(generate, Generate) {
    FOR_THREADS(index, p.count) {
        const u64 along = p.inner == 1 ? index : index / p.inner, outer = along < p.length ? 0 : along / p.length;
        const u64 k = along - outer * p.length, line = outer * p.inner + (index - along * p.inner);
        const u64 columns = p.rows ? p.count / p.rows : 0;
        const u64 place = (p.rows ? index % columns * p.rows + index / columns : index) * p.step;
        if (p.kind == bin) ((i64*)p.address)[place] = bin_at(p, index);
        else ((F::Storage*)p.address)[place] = F::encode(value_at(p, p.symmetric ? smaller(line, k) : line, p.symmetric ? larger(line, k) : k));
    }
}
