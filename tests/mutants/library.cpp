// Every kernel behind the signature of `--lib`, and the faults that depend on the call.
#include <unistd.h>

#include <map>

#include "../../examples/mathcheck.h"
#include "names.h"
#include "values.h"
#include "formats.h"
#include "arrays.h"

// Whether output `i` of `n` is left at zero.
static bool is_lost(int64_t i, int64_t n, int64_t earlier_calls) {
    switch (chosen_fault) {
    case ZERO_TAIL: return n > 8 && i >= n - n % 8;
    case ODD_LAST: return n > 1 && n % 2 && i == n - 1;
    case LENGTH_ONE: return n == 1;
    case VECTOR_LANE: return n % 4 == 0 && n % 8 != 0 && i % 4 == 3;
    case WHOLE_BLOCKS: return n % 256 == 0 && i >= n - 256;
    case ONE_PAST_BLOCKS: return n > 1 && n % 128 == 1 && i == n - 1;
    case BLOCK_EDGE: return i % 1024 == 1023;
    case LONG_CALL: return i >= 1 << 20;
    case FIRST_CALL: return earlier_calls == 0;
    default: return false;
    }
}

// A change to the first output, as another order of addition would make.
static double wobble(const mathcheck_array& x, int64_t earlier_calls) {
    switch (chosen_fault) {
    case FLICKERS: return earlier_calls % 20 == 19;
    case BY_PROCESS: return getpid() % 1009;
    case BY_ALIGNMENT: return uintptr_t(x.data) % 16 != 0;
    case BY_BATCH: return x.shape[0] == 1;
    default: return 0;
    }
}

static int arity() {
    const int kernel = chosen_kernel;
    return kernel == FMA ? 3 : kernel == HYPOT || kernel == DOT || kernel == GEMV || kernel == GEMM || kernel == SCATTER_ADD ? 2 : 1;
}

static void elementwise(const mathcheck_array* in, Limits out, Values& results) {
    const int last = arity() - 1;
    with_format(in[0], [&](auto* x, Limits format) {
        const auto *y = decltype(x)(in[std::min(1, last)].data), *z = decltype(x)(in[last].data);
        results.resize(in->size);
        for (int64_t i = 0; i < in->size; i++) results[i] = planted(chosen_kernel, chosen_fault, format, out, x[i], y[i], z[i]);
    });
}

// Swaps in the results of the first call, or of the last one, that had these shapes.
static void make_stale(const mathcheck_array* in, Values& results) {
    static std::map<std::vector<int64_t>, Values> earlier;
    std::vector<int64_t> shapes;
    for (int i = 0; i < arity(); i++) shapes.insert(shapes.end(), in[i].shape, in[i].shape + in[i].rank);
    shapes.push_back(results.size());
    Values& kept = earlier.try_emplace(shapes, results).first->second;
    if (chosen_fault == CACHED) results = kept;
    else results.swap(kept);
}

MATHCHECK_FUNCTION(mutant) {
    static int64_t calls = 0;
    static Values results;
    const Limits format = limits_of(*out);
    if (chosen_kernel < SUM) elementwise(in, format, results);
    else results = format.precision > 24 ? array_operation<long double>(in, *out) : array_operation<double>(in, *out);
    if (chosen_fault == CACHED || chosen_fault == ONE_CALL_LATE) make_stale(in, results);
    if (const double steps = wobble(*in, calls)) results[0] += steps * ulp_of(results[0], format.precision, format.emin);
    const int64_t n = out->size;
    const int64_t unwritten = chosen_fault == UNWRITTEN_TAIL && n > 8 ? n % 8 : chosen_fault == UNWRITTEN_LAST && n > 1;
    with_format(*out, [&](auto* data, Limits) {
        for (int64_t i = 0; i < n - unwritten; i++) data[i] = is_lost(i, n, calls) ? 0 : results[i];
    });
    calls++;
    return 0;
}
