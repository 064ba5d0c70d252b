// The built-in variants that are too long to stand in their catalog entries.
#pragma once
#include "portable.cuh"

// pow under the special cases of OpenCL's powr.
template <class Real> INLINE Real powr(Real x, Real y, Real power_of_size) {
    const Real infinity = float_from(0x7f800000), nan = float_from(0x7fc00000);
    const bool indeterminate = y == 0 ? x == 0 || x == infinity : x == 1 && (y == infinity || y == -infinity);
    return !(x >= 0) || y != y || indeterminate ? nan : power_of_size;
}

// A formula can compute an exponent that no int holds. Past 4096 they all give the same result.
template <class Real> INLINE Real scaled_by(Real x, Real n) {
    const int exponent = n > 4096 ? 4096 : n < -4096 ? -4096 : (int)n;
    if constexpr (sizeof x == 4) return n != n ? n : ldexpf(x, exponent);
    else return n != n ? n : ldexp(x, exponent);
}

// Completes the root of |x| to OpenCL's rootn, for a whole `n`.
template <class Real> INLINE Real signed_root(Real x, Real n, Real root_of_size) {
    const bool odd = n > -0x1p53f && n < 0x1p53f && (i64)n & 1;
    if (n == 0 || n != n || x != x || (x < 0 && !odd)) return float_from(0x7fc00000);
    return odd && bits_of(x) >> (8 * sizeof x - 1) ? -root_of_size : root_of_size;
}

// The max and min of formulas, which pass NaN on.
template <class Real> INLINE Real maximum(Real x, Real y) { return x > y || x != x ? x : y; }
template <class Real> INLINE Real minimum(Real x, Real y) { return x < y || x != x ? x : y; }

template <class Real> struct Both { Real sine, cosine; };

#define BOTH(function, x)                          \
    [](decltype(x) angle) {                        \
        Both<decltype(angle)> both;                \
        function(angle, &both.sine, &both.cosine); \
        return both;                               \
    }(x)

#if ON_GPU
// __tanhf, which NVRTC has only from 12.8 on.
INLINE float approximate_tanh(float x) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
}

template <class Fp8> INLINE Fp8 fp8_from(u8 bits) {
    Fp8 value;
    value.__x = bits;
    return value;
}
#endif
