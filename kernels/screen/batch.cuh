// What the screen's kernels share with the host. src/elementwise/screen/layout.rs mirrors each struct.
//
// The includer defines ROWS and TILE, and all that verdict.cuh needs.
#pragma once
#include "screen/verdict.cuh"

// A warp takes a run of inputs. Each of its threads has a group of them, in packs of neighbours,
// and a bit for each in a mask.
constexpr u32 PACK = 4, GROUP = 64, RUN = 32 * GROUP;
INLINE u32 index_in(u32 run, u32 lane, u32 bit) { return run + bit / PACK * (32 * PACK) + lane * PACK + bit % PACK; }
struct alignas(PACK * sizeof(OUT::Storage) > 16 ? 16 : PACK * sizeof(OUT::Storage)) Results { OUT::Storage item[PACK]; };

// The digest of a row is the sum of its results, each times an odd key made from its input.
// The halves of a double are mixed first, or two changes of sign would cancel.
INLINE u64 digest_term(u64 result, u32 key) { return (result ^ result >> 32) * key; }
// Both halves of the product count, or x and -x would share a key, and opposite changes cancel.
INLINE u32 digest_key(u32 folded) {
    const u64 product = (u64)(folded + 0x9e3779b9u) * (folded + 0x85ebca6bu);
    return ((u32)product ^ (u32)(product >> 32)) | 1;
}
INLINE u32 digest_key(const Input& input) {
    u32 key = 0;
    UNROLL
    for (int argument = 0; argument < ARITY; argument++) {
        const u64 bits = IN::canonical(input.bits[argument]);
        key = digest_key(key + (u32)(bits ^ bits >> 32));
    }
    return key;
}

// The worst case that MPFR has confirmed in one metric.
struct Bar {
    double error;
    u64 input[3];
    // `nominate` passes over errors below this.
    double cut;

    INLINE bool yields_to(double upper, const Input& other) const {
        if (upper != error) return upper > error;
        for (int argument = 0; argument < ARITY; argument++)
            if (other.bits[argument] != input[argument]) return other.bits[argument] < input[argument];
        return false;
    }
};

constexpr int MOST_ROWS = 48, THREADS = 256;

struct Batch {
    // If the first is null, the inputs are consecutive bit patterns from `first`.
    const IN::Storage* arguments[3];
    u64 first, count;
    // A bit for each row that is known to flush subnormals.
    u64 flushing;
    // METRICS for each row.
    const Bar* bars;
    const OUT::Storage* results[MOST_ROWS];

    INLINE bool flushes(int row) const { return flushing >> row & 1; }
    INLINE bool is_consecutive() const { return ARITY == 1 && !arguments[0]; }
    INLINE Input at(u32 index) const {
        if (is_consecutive()) return {{(InBits)first + index, 0, 0}};
        return {{arguments[0][index], ARITY > 1 ? arguments[1][index] : (InBits)0, ARITY > 2 ? arguments[2][index] : (InBits)0}};
    }
};

// A result for MPFR to score: one that is not settled, or one that may be the worst in its metric.
struct Nominee {
    u64 input[3], got;
    double lower, upper;
    u32 index;
    u16 row, metric;
};

// A tile that may hold a row's worst case, with the high word of its largest bound in each metric.
struct Lead {
    u32 tile, row, top[METRICS];
};

template <class Item> struct List {
    Item* items;
    // Counts what did not fit too.
    u64* length;
    u64 capacity;

    INLINE bool overflowed() const { return *(volatile u64*)length > capacity; }
    INLINE bool push(const Item& item) const {
        if (overflowed()) return false;
        const u64 slot = atomic_add(length, 1ull);
        if (slot < capacity) items[slot] = item;
        return slot < capacity;
    }
};

INLINE Nominee nominee(const Input& input, OutBits got, u32 index, int row) {
    return {{input.bits[0], input.bits[1], input.bits[2]}, got, 0, 0, index, (u16)row, 0};
}
