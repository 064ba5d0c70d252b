// Looks at memory without copying it out; mirrors src/array/inputs/inspect.rs.
#pragma once
#include "array/block.cuh"
#include "array/lines.cuh"

struct Inspect {
    const F::Storage *first, *second;
    u64 count;
    u64 first_poison, second_poison;
    u64* totals;
};

INLINE void add_to_total(u64* total, u64 share, const Grid grid) {
    share = across_block(share, grid, [](u64 a, u64 b) { return a + b; });
    if (grid.thread == 0 && share) atomic_add(total, share);
}

// An order-free digest of each value with its place, and the numbers of subnormal and of small values.
KERNEL(digest, Inspect) {
    u64 digest = 0, subnormals = 0, small = 0;
    const F::Bits root_of_normal = F::encode(power_of_two(F::EMIN / 2));
    _Pragma("unroll 4")
    FOR_THREADS(index, p.count) {
        const F::Bits bits = p.first[index];
        digest += scatter(F::canonical(bits) + (index + 1) * 0x9e3779b97f4a7c15ull);
        subnormals += F::is_subnormal(bits);
        small += (bits & F::MAGNITUDE) != 0 && (bits & F::MAGNITUDE) < root_of_normal;
    }
    add_to_total(p.totals, digest, grid);
    add_to_total(p.totals + 1, subnormals, grid);
    add_to_total(p.totals + 2, small, grid);
}

// How many places hold their poison in both buffers, and the complement of the first.
KERNEL(unwritten, Inspect) {
    u64 count = 0;
    FOR_THREADS(index, p.count) {
        if (p.first[index] == (F::Storage)p.first_poison && p.second[index] == (F::Storage)p.second_poison && !count++)
            atomic_max(p.totals + 1, ~index);
    }
    add_to_total(p.totals, count, grid);
}

struct Fetch {
    Lines lines;
    u64 output;
    double* pairs;
};

INLINE double as_double(i64 index) { return index; }
INLINE double as_double(Value value) { return widen(value); }

KERNEL(fetch, Fetch) {
    const Line line(p.lines, p.output);
    FOR_THREADS(k, p.lines.length) p.pairs[2 * k] = widen(line.x(k)), p.pairs[2 * k + 1] = as_double(line.y(k));
}
