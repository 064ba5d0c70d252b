// Makes inputs on the device. Input i depends on the seed and i alone, and only on operations that
// IEEE 754 defines exactly, so every device makes the same ones.
//
// The includer defines the format IN. src/inputs/stream.rs mirrors each struct.
#pragma once
#include "format.cuh"

struct Fill {
    IN::Storage* arguments[3];
    u64 arity, count, start;
    // If not null, the indices to make, in place of those from `start` on.
    const u64* picked;

    INLINE u64 index(u64 slot) const { return picked ? picked[slot] : start + slot; }
};

// Every combination of some consecutive bit patterns for each argument.
struct Enumerate {
    Fill fill;
    u64 first[3], count[3];
    // The argument whose patterns count integers, or 3.
    u64 whole;
};

// The float of the pattern's sign that is that many integers from zero.
INLINE IN::Bits whole_at(IN::Bits pattern) {
    const u64 count = pattern & IN::MAGNITUDE, dense = smaller(count, 1ull << IN::PRECISION);
    return (pattern & IN::SIGN) + IN::encode(dense) + (count - dense);
}

KERNEL(enumerate, Enumerate) {
    FOR_TILE(slot, 4096, p.fill.count) {
        u64 index = p.fill.index(slot);
        UNROLL
        for (int argument = 2; argument; argument--) {
            if (argument >= p.fill.arity) continue;
            p.fill.arguments[argument][slot] = p.first[argument] + index % p.count[argument];
            index /= p.count[argument];
        }
        p.fill.arguments[0][slot] = p.first[0] + index;
        UNROLL
        for (int argument = 0; argument < 3; argument++)
            if (argument == p.whole) p.fill.arguments[argument][slot] = whole_at(p.fill.arguments[argument][slot]);
    }
}

enum Spread : u64 { BY_BITS, BY_VALUE, WHOLE };
enum Relation : u64 { FREE, POWER, WHOLE_POWER, PRODUCT, QUOTIENT, RATIO, CANCELLING };

struct Interval {
    Spread spread;
    double low, high;
    i64 low_rank, high_rank;
};

// One region of the inputs. A relation solves for the last argument, so that a power of two drawn
// from `low..high` is the size of the result, or of the ratio; outside its interval it is dropped.
struct Band {
    Interval intervals[3];
    Relation relation;
    double low, high;
};

struct Draw {
    Fill fill;
    const Band* bands;
    u64 band_count, seed;
};

INLINE double rough_exp2(double power) {
    const double whole = floor(power);
    const int half = (int)whole / 2;
    return (1 + (power - whole)) * power_of_two(half) * power_of_two((int)whole - half);
}

INLINE double rough_log2(double x) {
    const int lift = exponent_of(x) < -1022 ? 64 : 0;
    x = fabs(x) * power_of_two(lift);
    const int exponent = exponent_of(x * 0.70710678) + 1;
    const double fraction = x * power_of_two(-exponent / 2) * power_of_two(exponent / 2 - exponent);
    const double s = (fraction - 1) / (fraction + 1), square = s * s;
    return exponent - lift + 2.8853900817779268 * s * (1 + square * (1.0 / 3 + square * (0.2 + square / 7)));
}

INLINE double solve(const Band& band, double x, double y, Random& random) {
    const double power = band.low + (band.high - band.low) * random.unit(), sign = random.next() & 1 ? -1 : 1;
    switch (band.relation) {
    case POWER: return power / rough_log2(x);
    case WHOLE_POWER: return rint(power / rough_log2(x));
    case PRODUCT: return sign * rough_exp2(power / 2) / x * rough_exp2(power / 2);
    case QUOTIENT: return sign * x / rough_exp2(power / 2) / rough_exp2(power / 2);
    case RATIO: return sign * x * rough_exp2(power);
    default: return -x * y * (1 + sign * rough_exp2(power));
    }
}

INLINE IN::Bits draw_from(const Interval& interval, Random& random) {
    if (interval.spread == BY_BITS) return IN::at_rank(interval.low_rank + random.below((u64)interval.high_rank - interval.low_rank + 1));
    const double share = random.unit(), value = interval.low * (1 - share) + interval.high * share;
    return IN::encode(fmin(fmax(interval.spread == WHOLE ? rint(value) : value, interval.low), interval.high));
}

KERNEL(draw, Draw) {
    FOR_TILE(slot, 4096, p.fill.count) {
        const u64 index = p.fill.index(slot);
        // Past the first few, neighbours share a band, so that a warp takes one path.
        const Band& band = p.bands[(u32)(index < 65536 ? index : index / 256) % (u32)p.band_count];
        Random random(p.seed, index);
        IN::Bits bits[3] = {};
        UNROLL
        for (int argument = 0; argument < 3; argument++) {
            if (argument >= p.fill.arity) continue;
            const Interval& interval = band.intervals[argument];
            bits[argument] = draw_from(interval, random);
            if (argument && argument + 1 == p.fill.arity && band.relation != FREE) {
                const double solved = solve(band, IN::decode(bits[0]), IN::decode(bits[1]), random);
                if (solved > interval.low && solved < interval.high) bits[argument] = IN::encode(solved);
            }
            p.fill.arguments[argument][slot] = bits[argument];
        }
    }
}
