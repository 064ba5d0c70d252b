// Right array operations, and the faults in how they take and add their terms.
#include <vector>

typedef std::vector<double> Values;

// An input in row-major order.
static Values read(const mathcheck_array& array) {
    Values values(array.size);
    with_format(array, [&](auto* data, Limits format) {
        const int64_t columns = array.rank ? array.shape[array.rank - 1] : 1, rows = array.size / columns;
        int64_t step = array.rank ? array.strides[array.rank - 1] : 1, pitch = rows > 1 ? array.strides[array.rank - 2] : 0;
        if (chosen_fault == IGNORES_STRIDES) step = 1, pitch = columns;
        // As if every row began on a multiple of four.
        if (chosen_fault == WRONG_PITCH) pitch -= pitch % 4;
        for (int64_t row = 0; row < rows; row++)
            for (int64_t column = 0; column < columns; column++) values[row * columns + column] = data[row * pitch + column * step];
        if (chosen_fault == SHORT_INPUTS && strcmp(array.dtype, "i64") != 0)
            for (double& value : values) value = shortened(value, format.precision / 2, format.emin);
    });
    return values;
}

static bool is_dropped(int64_t i, int64_t n) {
    switch (chosen_fault) {
    case DROPS_FIRST: return i == 0 && n > 1;
    case DROPS_LAST: return i == n - 1 && n > 1;
    case DROPS_ODD_LAST: return i == n - 1 && n > 1 && n % 2;
    case DROPS_TAIL: return n > 8 && i >= n - n % 8;
    case DROPS_LANE: return n % 4 == 0 && i % 4 == 3;
    case DROPS_WHOLE_BLOCK: return n % 256 == 0 && i >= n - 256;
    case DROPS_BLOCK_EDGE: return i == 256;
    case STOPS_AT_4096: return i >= 4096;
    case STOPS_AT_65536: return i >= 65536;
    default: return false;
    }
}

// `Wide` has more digits and more range than the format.
template <class Wide> struct Sum {
    Limits format;
    Wide total = 0;

    // Adds term `i` of `n`.
    void add(Wide term, int64_t i, int64_t n) {
        if (is_dropped(i, n) || (chosen_fault == SWALLOWS_NAN && isnan(term))) return;
        if (chosen_fault == FLUSHES && fabs(term) < ldexp(1.0, format.emin)) return;
        total += term;
        // f32 for f64, f16's digits for f32, and a 16-bit format's own.
        if (chosen_fault == NARROW_ACCUMULATOR)
            total = shortened(total, format.precision > 24 ? 24 : std::min(format.precision, 11), -1000);
        if (chosen_fault == SQUARE_OVERFLOWS && total > format.largest) total = INFINITY;
    }
};

template <class Wide> Values softmax(const Values& x, int64_t n, Limits format) {
    Values results;
    for (const double* row = x.data(); row < x.data() + x.size(); row += n) {
        double top = chosen_fault == MAXIMUM_FROM_ZERO ? 0 : chosen_fault == MAXIMUM_FROM_MASK ? -5e4 : -INFINITY;
        for (int64_t i = 0; i < n; i++) top = fmax(top, row[i]);
        if (chosen_fault == NO_SHIFT) top = 0;
        // Exponentials have the range of f32, or of f64 for f64, as in a real kernel.
        const auto power = [&](int64_t i) -> Wide {
            const Wide exact = exp(Wide(row[i]) - top);
            return format.precision > 24 ? double(exact) : float(exact);
        };
        Sum<Wide> sum{format};
        for (int64_t i = 0; i < n; i++) sum.add(power(i), i, n);
        const Wide shift = log(sum.total);
        for (int64_t i = 0; i < n; i++) results.push_back(chosen_kernel == SOFTMAX ? power(i) / sum.total : Wide(row[i]) - top - shift);
    }
    return results;
}

template <class Wide> Values array_operation(const mathcheck_array* in, const mathcheck_array& out) {
    const int kernel = chosen_kernel;
    const bool multiplies = kernel == DOT || kernel == GEMV || kernel == GEMM;
    const Limits format = limits_of(out);
    const Values x = read(in[0]), y = multiplies || kernel == SCATTER_ADD ? read(in[1]) : Values();
    const int64_t last_axis = in[0].shape[in[0].rank - 1];
    if (kernel == SOFTMAX || kernel == LOG_SOFTMAX) return softmax<Wide>(x, last_axis, format);
    const int64_t n = kernel == GEMV || kernel == GEMM ? last_axis : x.size(), rows = x.size() / n, columns = multiplies ? y.size() / n : 1;
    std::vector<Sum<Wide>> sums(out.size, {format});
    for (int64_t row = 0; row < rows; row++)
        for (int64_t i = 0; i < n; i++) {
            const Wide value = x[row * n + i];
            if (kernel == SCAN && i > 0) sums[i] = sums[i - 1];
            if (multiplies)
                for (int64_t column = 0; column < columns; column++) sums[row * columns + column].add(value * y[i * columns + column], i, n);
            else
                sums[kernel == SCAN ? i : kernel == SCATTER_ADD ? int64_t(y[i]) : 0].add(kernel == NORM ? value * value : value, i, n);
        }
    Values results;
    for (const Sum<Wide>& sum : sums) {
        const double result = kernel == NORM ? sqrt(sum.total) : sum.total;
        const bool overflows = chosen_fault == EARLY_OVERFLOW && fabs(result) > format.largest / 16;
        results.push_back(overflows ? result * INFINITY : result);
    }
    return results;
}
