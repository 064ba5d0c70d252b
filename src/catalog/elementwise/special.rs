//! The error function, the gamma function and Bessel functions.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

use crate::catalog::Whole;
use crate::catalog::bounds::{absolute, growing, nothing, steps};
use crate::catalog::entry::{Entry, Regions, formula, function, operator};
use crate::findings::Quantity::{SizeOfX, SizeOfYOverX, X};
use crate::truth::mpfr::{self, mpfr};
use crate::truth::{Shape, gamma, special};

pub fn error_functions() -> Vec<Entry> {
    let (slope, inverse_slope) = (FRAC_2_SQRT_PI, 1.0 / FRAC_2_SQRT_PI);
    vec![
        function("erf", 1, mpfr!(|x| x.erf_ref()))
            .screen("fabs(x) > 1 ? approach(copysign(1.0, x), erfc_tail(x), x) : rounded(erf(x))")
            .near_zero([0.0, slope, 0.0, -slope / 3.0])
            .slope("gap_to(copysign(1.0, x), v) * (2 * fabs(x) + 2)")
            .cuda(2, 2)
            .opencl([16.0, 16.0, 4.0]),
        function("erfc", 1, special::erfc)
            .screen("complementary_error(x)")
            .near_zero([1.0, -slope, 0.0, slope / 3.0])
            .slope("fmin(v.hi, gap_to(2, v)) * (2 * fabs(x) + 2)")
            .cuda(4, 5)
            .opencl([16.0, 16.0, 4.0]),
        function("erfcx", 1, special::erfcx)
            .about("exp(x^2) erfc(x)")
            .screen("ranged(erfcx(x), x)")
            .near_zero([1.0, -slope, 1.0, -2.0 * slope / 3.0])
            .cuda(4, 4)
            .stand_in("exp-times-erfc", "exp$(x * x) * erfc$(x)"),
        function("erfinv", 1, special::erfinv)
            .costly()
            .gpu_only()
            .screen("rounded(erfinv(x))")
            .near_zero([0.0, inverse_slope, 0.0, inverse_slope * PI / 12.0])
            .cuda(2, 5),
        function("erfcinv", 1, special::erfcinv)
            .costly()
            .gpu_only()
            .screen("x == 1 ? exact(0) : rounded(erfcinv(x))")
            .cuda(4, 6),
        formula("normcdf", "erfc(-x/sqrt(2))/2")
            .main("normcdf$(x)")
            .cuda(5, 5)
            .stand_in("by-erfc", "erfc$(-0.7071067811865476$ * x) / 2"),
        formula("normcdfinv", "0-sqrt(2)*erfcinv(2*x)")
            .main("normcdfinv$(x)")
            .gpu_only()
            .cuda(5, 8),
    ]
}

pub fn gammas() -> Vec<Entry> {
    vec![
        function("tgamma", 1, mpfr!(|x| x.gamma_ref()))
            .costly()
            .alias("gamma")
            .screen("gamma_function(x)")
            .shape(Shape::Smooth)
            .cuda(5, 10)
            .opencl([16.0, 16.0, 4.0]),
        function("lgamma", 1, gamma::lgamma)
            .costly()
            .screen("log_gamma(x)")
            .kinked()
            .shape(Shape::Smooth)
            .cuda_pieces(
                &[nothing().on(X, -10.001, -2.264), steps(6)],
                &[nothing().on(X, -23.0001, -2.2637), steps(4)],
            ),
    ]
}

pub fn bessels() -> Vec<Entry> {
    let far = |limit| absolute(limit).on(SizeOfX, 8.0, f64::INFINITY);
    let oscillating = |entry: Entry| {
        entry.shape(Shape::Smooth).cuda_pieces(&[far(2.2e-6), steps(9)], &[far(5e-12), steps(7)])
    };
    let any_order = |entry: Entry| {
        entry.shape(Shape::Rough).regions(Regions::Whole(Whole {
            position: 0,
            everyday: [0, 128],
            is_order: true,
        }))
    };
    vec![
        oscillating(function("j0", 1, mpfr!(|x| x.j0_ref())))
            .screen("bessel<0, false>(x)")
            .near_zero([1.0, 0.0, -0.25, 0.0]),
        oscillating(function("j1", 1, |result, x| mpfr::bessel_j(result, 1, x[0])))
            .screen("bessel<1, false>(x)")
            .near_zero([0.0, 0.5, 0.0, -0.0625]),
        oscillating(function("y0", 1, mpfr!(|x| x.y0_ref()))).screen("bessel<0, true>(x)"),
        oscillating(function("y1", 1, mpfr!(|x| x.y1_ref()))).screen("bessel<1, true>(x)"),
        any_order(operator("jn", 2, mpfr::jn, "jn$(int({x}), {y})"))
            .about("J_x(y), for an integer x: 0 to 128 unless --range says otherwise")
            .cuda_pieces(
                &[absolute(2.2e-6).on(X, 128.0, 128.0)],
                &[absolute(5e-12).on(X, 128.0, 128.0)],
            ),
        any_order(operator("yn", 2, mpfr::yn, "yn$(int({x}), {y})"))
            .about("Y_x(y), for an integer x: 0 to 128 unless --range says otherwise")
            .cuda_pieces(
                &[absolute(2.2e-6).on(SizeOfYOverX, 1.0, f64::INFINITY), growing(2.5, 2.5)],
                &[absolute(5e-12).on(SizeOfYOverX, 1.5, f64::INFINITY)],
            ),
        operator("i0", 1, special::bessel_i::<0>, "cyl_bessel_i0$({x})")
            .alias("cyl_bessel_i0")
            .gpu_only()
            .screen("modified_bessel<0>(x)")
            .near_zero([1.0, 0.0, 0.25, 0.0])
            .shape(Shape::Sided)
            .cuda(6, 6),
        operator("i1", 1, special::bessel_i::<1>, "cyl_bessel_i1$({x})")
            .alias("cyl_bessel_i1")
            .gpu_only()
            .screen("modified_bessel<1>(x)")
            .near_zero([0.0, 0.5, 0.0, 0.0625])
            .cuda(6, 6),
    ]
}
