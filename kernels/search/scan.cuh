// Finds the worst result in each stretch of consecutive inputs, a block for each stretch.
// src/elementwise/search/stretch.rs mirrors the structs.
#pragma once
#include "format.cuh"

struct Stretch {
    // The bits of the first input, and for each argument all ones if it is the one that moves.
    u64 first[3];
    u32 moves[3], length;
    // Where the stretch lies in the buffers, if there are any.
    u64 offset;
    // In f64, the true value is `base` plus this cubic in the step, in ULP. Two factors turn a
    // difference into ULP, since one could overflow.
    double base, per_ulp[2], terms[4];

    INLINE u64 input(int argument, u32 step) const { return first[argument] + (step & moves[argument]); }

    INLINE double error(double got, double step) const {
#if ON_GPU
        // This subtraction is never fused with a subject's last multiplication.
        const double above_base = __dsub_rn(got, base);
#else
        const double above_base = got - base;
#endif
        return fma(above_base * per_ulp[0], per_ulp[1], -fma(fma(fma(terms[3], step, terms[2]), step, terms[1]), step, terms[0]));
    }
};

struct Find {
    u64 got;
    // The high word of the error in ULP.
    u32 top, step;
};

struct Scan {
    const Stretch* stretches;
    Find* finds;
    void* arguments[3];
    const void* results;
};

// `got_at(stretch, step)` gives a result's bits, and `error_of(stretch, step, step as a double, got)`
// its error in ULP.
template <class Got, class Error> INLINE void scan(const Scan& p, const Grid grid, Got got_at, Error error_of) {
    SHARED u64 worst;
    clear_shared(grid, worst);
    const Stretch stretch = p.stretches[grid.block];
    const double stride = grid.threads;
    double position = grid.thread;
    u32 top = 0, at = 0;
    _Pragma("unroll 4")
    for (u32 step = grid.thread; step < stretch.length; step += grid.threads, position += stride) {
        const u32 word = high_word(error_of(stretch, step, position, got_at(stretch, step))) & 0x7fffffff;
        if (word > top) top = word, at = step;
    }
    const u64 mine = warp_max((u64)top << 32 | ~at);
    if (leads_warp(grid)) shared_max(&worst, mine);
    sync_block();
    if (grid.thread == 0) p.finds[grid.block] = {got_at(stretch, ~(u32)worst), (u32)(worst >> 32), ~(u32)worst};
}
