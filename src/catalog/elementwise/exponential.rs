//! Powers, roots, exponentials and logarithms.

use std::f64::consts::{LN_2, LN_10};

use rug::ops::Pow;

use crate::catalog::Whole;
use crate::catalog::bounds::{absolute, growing, steps};
use crate::catalog::entry::{Entry, Place, Regions, WIDE, function, operator};
use crate::findings::Quantity::X;
use crate::format::Format::{F32, F64};
use crate::truth::Shape;
use crate::truth::mpfr::{self, mpfr};

const POWR: &str = "powr({x}, {y}, pow$(fabs$({x}), {y}))";

fn with_power_variants(entry: Entry) -> Entry {
    entry
        .shape(Shape::Power)
        .regions(Regions::Power)
        .variant("exp2-log2", "exp2$(y * log2$(x))")
        .intrinsic("native_powr", "__powf(x, y)", &[])
        .opencl([16.0, 16.0, 4.0])
}

pub fn powers() -> Vec<Entry> {
    let small_integer =
        Regions::Whole(Whole { position: 1, everyday: [-160, 160], is_order: false });
    vec![
        with_power_variants(
            function("pow", 2, mpfr!(|x, y| x.pow(y)))
                .screen("power(x, y)")
                .cuda(4, 2)
                .variant("powr", &POWR.replace(['{', '}'], "")),
        ),
        with_power_variants(
            operator("powr", 2, mpfr::powr, POWR)
                .about("x^y for x >= 0, under OpenCL's special cases")
                .screen("positive_power(x, y)"),
        ),
        operator("pown", 2, mpfr::pown, "pow$({x}, trunc$({y}))")
            .about("x^y, for an integer y")
            .screen("power(x, trunc(y))")
            .shape(Shape::Rough)
            .regions(small_integer)
            .opencl([16.0, 16.0, 4.0]),
        operator(
            "rootn",
            2,
            mpfr::rootn,
            "signed_root({x}, trunc$({y}), pow$(fabs$({x}), 1 / trunc$({y})))",
        )
        .about("x^(1/y), for an integer y")
        .screen("whole_root(x, trunc(y))")
        .shape(Shape::Rough)
        .regions(small_integer)
        .opencl([16.0, 16.0, 4.0]),
        function("sqrt", 1, mpfr!(|x| x.sqrt_ref()))
            .arithmetic("ball_sqrt")
            .cuda(0, 0)
            .under_fast_math("sqrt", &[steps(1)])
            .native("hsqrt(x)", Some(0))
            .opencl([3.0, 0.0, 1.5]),
        function("rsqrt", 1, mpfr::rsqrt)
            .gpu_only()
            .screen("ball_div(exact(1), square_root(x))")
            .shape(Shape::Sided)
            .cuda(2, 1)
            .intrinsic("__frsqrt_rn", "__frsqrt_rn(x)", &[steps(0)])
            .stand_in("one-over-sqrt", "1 / sqrt$(x)")
            .native("hrsqrt(x)", Some(0))
            .opencl([2.0, 2.0, 1.0]),
        function("cbrt", 1, mpfr!(|x| x.cbrt_ref()))
            .screen("rounded(cbrt(x))")
            .cuda(1, 1)
            .opencl([2.0; 3]),
        function("rcbrt", 1, mpfr::rcbrt)
            .screen("rounded(1 / cbrt(x))")
            .shape(Shape::Sided)
            .cuda(1, 1)
            .stand_in("one-over-cbrt", "1 / cbrt$(x)"),
        function("hypot", 2, mpfr!(|x, y| x.hypot_ref(y)))
            .screen("hypotenuse(x, y)")
            .shape(Shape::Sided)
            .regions(Regions::Ratio)
            .cuda(3, 2)
            .variant_in(WIDE, Place::Anywhere, "naive", "sqrt$(x * x + y * y)")
            .opencl([4.0, 4.0, 2.0]),
        function("rhypot", 2, mpfr::rhypot)
            .screen("ball_div(exact(1), hypotenuse(x, y))")
            .shape(Shape::Sided)
            .regions(Regions::Ratio)
            .documented("rhypot", F32, &[steps(2)])
            .documented("rhypot", F64, &[steps(1)])
            .stand_in("one-over-hypot", "1 / hypot$(x, y)"),
    ]
}

/// The Taylor coefficients of `exp(rate * x)`.
fn exponential_series(rate: f64) -> [f64; 4] {
    [1.0, rate, rate * rate / 2.0, rate * rate * rate / 6.0]
}

pub fn exponentials() -> Vec<Entry> {
    vec![
        function("exp", 1, mpfr!(|x| x.exp_ref()))
            .screen("ranged(exp(x), x)")
            .near_zero(exponential_series(1.0))
            .slope("v.hi")
            .cuda(2, 1)
            .fast("__expf", "__expf(x)", &[growing(2.0, 1.173)])
            .native("hexp(x)", Some(0))
            .opencl([3.0, 3.0, 2.0]),
        function("exp2", 1, mpfr!(|x| x.exp2_ref()))
            .screen("x == rint(x) && fabs(x) < 800 ? exact(power_of_two(x)) : ranged(exp2(x), x)")
            .near_zero(exponential_series(LN_2))
            .slope("v.hi")
            .cuda(2, 1)
            .native("hexp2(x)", Some(0))
            .opencl([3.0, 3.0, 2.0]),
        function("exp10", 1, mpfr!(|x| x.exp10_ref()))
            .screen("ranged(exp10(x), x)")
            .near_zero(exponential_series(LN_10))
            .slope("3 * v.hi")
            .cuda(2, 1)
            .fast("__exp10f", "__exp10f(x)", &[growing(2.0, 2.97)])
            .native("hexp10(x)", Some(0))
            .opencl([3.0, 3.0, 2.0]),
        function("expm1", 1, mpfr!(|x| x.exp_m1_ref()))
            .screen("x < -1 ? approach(-1, exp(x), x) : ranged(expm1(x), x)")
            .near_zero([0.0, 1.0, 0.5, 1.0 / 6.0])
            .slope("gap_to(-1, v)")
            .cuda(1, 1)
            .opencl([3.0, 3.0, 2.0]),
    ]
}

pub fn logarithms() -> Vec<Entry> {
    let near_one = |power: f64| absolute(power.exp2()).on(X, 0.5, 2.0);
    vec![
        function("log", 1, mpfr!(|x| x.ln_ref()))
            .alias("ln")
            .arithmetic("ball_log")
            .cuda(1, 1)
            .fast("__logf", "__logf(x)", &[near_one(-21.41), steps(3)])
            .native("hlog(x)", Some(0))
            .opencl([3.0, 3.0, 2.0]),
        function("log2", 1, mpfr!(|x| x.log2_ref()))
            .screen("rounded(log2(x))")
            .slope("2 / x")
            .cuda(1, 1)
            .fast("__log2f", "__log2f(x)", &[near_one(-22.0), steps(2)])
            .native("hlog2(x)", Some(0))
            .opencl([3.0, 3.0, 2.0]),
        function("log10", 1, mpfr!(|x| x.log10_ref()))
            .screen("rounded(log10(x))")
            .slope("1 / x")
            .cuda(2, 1)
            .fast("__log10f", "__log10f(x)", &[near_one(-24.0), steps(3)])
            .native("hlog10(x)", Some(0))
            .opencl([3.0, 3.0, 2.0]),
        function("log1p", 1, mpfr!(|x| x.ln_1p_ref()))
            .screen("rounded(log1p(x))")
            .near_zero([0.0, 1.0, -0.5, 1.0 / 3.0])
            .slope("1 / fmax(1 + x - 2 * r, 0.0)")
            .cuda(1, 1)
            .opencl([2.0; 3]),
    ]
}
