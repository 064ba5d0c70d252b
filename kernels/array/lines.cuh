// The terms behind each output of an operation, in any layout; mirrors src/array/variants/lines.rs.
//
// The includer defines FORMAT and ACCUMULATOR (with their USES_ macros), and OPERANDS (1 or 2).
// It may define Y_IS_INDEX.
#pragma once
#include "scalars.cuh"

#define SCALAR_OF(format) scalar_##format
#define SCALAR(format) SCALAR_OF(format)
typedef FORMAT F;
typedef SCALAR(FORMAT) Value;
typedef SCALAR(ACCUMULATOR) Accumulator;
#ifdef Y_IS_INDEX
typedef i64 Second;
#else
typedef Value Second;
#endif

// Narrow formats compute in float. For a sum or a product, rounding twice is then harmless.
template <class T> INLINE float widen(T value) { return (float)value; }
INLINE double widen(double value) { return value; }
template <class To, class From> INLINE To convert(From value) { return To(widen(value)); }
typedef decltype(widen(Accumulator())) Real;

INLINE Real real(Value value) { return widen(convert<Accumulator>(value)); }
// Arithmetic that rounds to the accumulator's format.
INLINE Real rounded(Real value) { return widen(Accumulator(value)); }
INLINE Real plus(Real a, Real b) { return rounded(a + b); }
INLINE Real times(Real a, Real b) { return rounded(a * b); }
INLINE Real fused(Real a, Real b, Real c) { return rounded(fma(a, b, c)); }

// Term k of the output in `row` and `column`. If `run` is not 0, each run of terms is `jump` on.
struct Walk {
    u64 address, row, column, step, run, jump;
    INLINE u64 offset(u64 k) const { return run ? k / run * jump + k % run * step : k * step; }
    __host__ INLINE bool is_dense() const { return step == 1 && !run; }
};

struct Lines {
    Walk x, y;
    u64 outputs, columns, length;
    // 1 if the truth reads subnormal inputs as zeros, and 2 if subnormal terms too.
    u64 flush;
};

struct Line {
    const Lines& lines;
    const Value* xs;
    const Second* ys;
    INLINE Line(const Lines& all, u64 output) : lines(all) {
        const u64 row = all.columns == 1 ? output : output / all.columns, column = output - row * all.columns;
        xs = (const Value*)all.x.address + row * all.x.row + column * all.x.column;
        ys = (const Second*)all.y.address + row * all.y.row + column * all.y.column;
    }
    INLINE Value x(u64 k) const { return xs[lines.x.offset(k)]; }
    INLINE Second y(u64 k) const { return OPERANDS == 2 ? ys[lines.y.offset(k)] : Second(); }
};

// A block reads a tile at a time: SLOTS packs of 16 bytes for each thread.
constexpr int SLOTS = 4, PACK = 16 / sizeof(Value);
template <class T> struct alignas(16) Pack { T item[PACK]; };

// Calls visit(slot, x, y) on this thread's share of terms [begin, end), where `begin` starts a
// tile. Layout and alignment change how terms are loaded, but never their order.
template <class Visit> INLINE void for_terms(const Line line, u64 begin, u64 end, const Grid grid, Visit visit) {
    const u64 tile = grid.threads * SLOTS * PACK;
    const bool packed = line.lines.x.is_dense() && (u64)line.xs % 16 == 0 &&
                        (OPERANDS == 1 || (line.lines.y.is_dense() && (u64)line.ys % 16 == 0));
    Pack<Value> x[SLOTS];
    Pack<Second> y[SLOTS] = {};
    for (; packed && begin + tile <= end; begin += tile) {
        UNROLL
        for (int slot = 0; slot < SLOTS; slot++) {
            x[slot] = ((const Pack<Value>*)(line.xs + begin))[slot * grid.threads + grid.thread];
            if (OPERANDS == 2) y[slot] = ((const Pack<Second>*)(line.ys + begin))[slot * grid.threads + grid.thread];
        }
        UNROLL
        for (int i = 0; i < SLOTS * PACK; i++) visit(i / PACK, x[i / PACK].item[i % PACK], y[i / PACK].item[i % PACK]);
    }
    for (; begin < end; begin += tile) {
        UNROLL
        for (int slot = 0; slot < SLOTS; slot++) {
            const u64 first = begin + (slot * grid.threads + grid.thread) * PACK;
            UNROLL
            for (int i = 0; i < PACK; i++)
                if (first + i < end) x[0].item[i] = line.x(first + i), y[0].item[i] = line.y(first + i);
            UNROLL
            for (int i = 0; i < PACK; i++)
                if (first + i < end) visit(slot, x[0].item[i], y[0].item[i]);
        }
    }
}

// How each line is cut into `parts` of `span` terms.
struct Split {
    u64 parts, span;
    INLINE u64 begin(u64 part) const { return part * span; }
    INLINE u64 end(u64 part, u64 length) const { return smaller((part + 1) * span, length); }
};
