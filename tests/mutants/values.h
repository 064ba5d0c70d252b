// Right elementwise kernels, and the faults that depend on values alone. This is both C++ and OpenCL C.

typedef struct {
    int precision, emin;
    double largest;
} Limits;

#define LIMITS_f64 ((Limits){53, -1022, 0x1.fffffffffffffp1023})
#define LIMITS_f32 ((Limits){24, -126, 0x1.fffffep127})
#define LIMITS_f16 ((Limits){11, -14, 65504})
#define LIMITS_bf16 ((Limits){8, -126, 0x1.fep127})
#define LIMITS_e4m3 ((Limits){4, -6, 448})
#define LIMITS_e5m2 ((Limits){3, -14, 57344})

static inline double ulp_of(double value, int precision, int emin) {
    const int exponent = value == 0 || !isfinite(value) ? emin : ilogb(value);
    return ldexp(1.0, (exponent > emin ? exponent : emin) - precision + 1);
}

static inline double shortened(double value, int precision, int emin) {
    const double ulp = ulp_of(value, precision, emin);
    return rint(value / ulp) * ulp;
}

// Four ULP further from zero.
static inline double off(double value, Limits format) {
    return value + copysign(4 * ulp_of(value, format.precision, format.emin), value);
}

// The narrowest bands that docs/robustness.md says are found. In 16 bits each is a single value.
static inline int in_near_band(double x, Limits format) {
    const double low = 1.3828125, factor = format.precision == 53 ? 1.02 : 1.001;
    return format.precision < 24 ? x == low : x > low && x < low * factor;
}

static inline int in_far_band(double x, Limits format) {
    if (format.precision == 53) return x > 0x1.5ep-600 && x < 0x1.5ep-600 * 16;
    return format.precision == 24 ? x > 0x1.5ep-60 && x < 0x1.5ep-60 * 1.05 : x == 0x1.5ep-12;
}

static inline double right(int which, double x, double y, double z) {
    switch (which) {
    case EXP: return exp(x);
    case HYPOT: return hypot(x, y);
    case FMA: return fma(x, y, z);
    case RELU: return x < 0 ? 0 : x;
    case SILU: {
        // Halving the exponent keeps a subnormal result from losing its digits on the way.
        const double root = exp(-fabs(x) / 2);
        return (x < 0 ? x * root * root : x) / (1 + root * root);
    }
    // Its NaN at zero makes `gate --init` write an allowance, which must excuse no other.
    case TANH_OVER_X: return tanh(x) / x;
    default: return x;
    }
}

static inline double planted(int which, int fault, Limits in, Limits out, double x, double y, double z) {
    const double result = right(which, x, y, z), infinity = copysign((double)INFINITY, result);
    switch (fault) {
    case NEAR_BAND: return in_near_band(x, in) ? off(result, out) : result;
    case FAR_BAND: return in_far_band(x, in) ? off(result, out) : result;
    case NAN_BAND: return in_near_band(x, in) ? NAN : result;
    case SENTINEL_MINUS_ONE: return x == -1 ? 7 : result;
    case SENTINEL_9999: return x == shortened(-9999, in.precision, in.emin) ? 7 : result;
    case SENTINEL_LOWEST: return x == -in.largest ? 7 : result;
    case EARLY_OVERFLOW: return fabs(result) > out.largest / 2 ? infinity : result;
    case LARGEST_OVERFLOWS: return fabs(result) >= out.largest ? infinity : result;
    case SQUARE_OVERFLOWS: return x * x > out.largest ? infinity : result;
    case SATURATES: return fabs(result) > out.largest ? copysign(out.largest, result) : result;
    case SWALLOWS_NAN: return isnan(which == FMA ? z : which == HYPOT ? y : x) ? 0 : result;
    case FLUSHES: return fabs(result) < ldexp(1.0, out.emin) ? 0 * result : result;
    case TRUNCATES: {
        const double ulp = ulp_of(result, out.precision, out.emin);
        return trunc(result / ulp) * ulp;
    }
    case SHORT_RESULT: return fabs(result) < out.largest / 2 ? shortened(result, out.precision > 4 ? out.precision - 4 : 2, out.emin) : result;
    case ROUNDS_TWICE:
        return which == FMA ? shortened(x * y, out.precision, out.emin) + z : shortened(result, out.precision + 2, out.emin);
    case LOSES_ZERO_SIGN: return result == 0 ? 0 : result;
    default: return result;
    }
}
