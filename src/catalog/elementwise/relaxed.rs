//! OpenCL's bounds for f32 under `-cl-unsafe-math-optimizations`, which fast math implies.
//!
//! Many functions may be derived from others, or else must be within 8192 ULP. Where a derivation
//! can be worse than that, the bound here is the one that follows from its parts' bounds.

use std::f64::consts::PI;

use crate::catalog::bounds::{Promise, absolute, growing_ulps, nothing, ulps};
use crate::findings::Quantity::{SizeOfX, SizeOfY, X};
use crate::format::power_of_two as two_to;

/// `None` for a function that keeps its usual bound.
pub fn relaxed(name: &str) -> Option<Vec<Promise>> {
    let not_derived = ulps(8192.0);
    let within = |power, size| absolute(two_to(power)).on(SizeOfX, 0.0, size);
    Some(match name {
        "rcp" => vec![ulps(2.5).on(SizeOfX, two_to(-126), two_to(126))],
        "div" => vec![
            nothing().on(SizeOfX, 0.0, two_to(-62).next_down()),
            nothing().on(SizeOfX, two_to(62).next_up(), f64::INFINITY),
            ulps(2.5).on(SizeOfY, two_to(-62), two_to(62)),
        ],
        "acos" | "asin" | "atan" => vec![ulps(4096.0)],
        "sin" | "cos" | "sincos_sin" | "sincos_cos" => vec![within(-11, PI)],
        "sinpi" | "cospi" => vec![within(-11, 1.0)],
        "tan" => vec![within(-8, 1.0)],
        "exp" | "exp2" => vec![growing_ulps(3.0, 2.0)],
        "log" | "log2" | "log10" => vec![absolute(two_to(-21)).on(X, 0.5, 2.0), ulps(3.0)],
        "exp10" | "atan2" | "atanh" | "cbrt" | "rootn" | "tanh" => vec![not_derived],
        "sinh" | "cosh" => vec![not_derived.on(SizeOfX, 0.0, 88.0)],
        "expm1" | "log1p" => vec![within(-19, two_to(-9)), not_derived],
        "acosh" => vec![absolute(two_to(-16)).on(X, 1.0, 1.0 + two_to(-12)), not_derived],
        "asinh" => vec![within(-18, two_to(-8)), not_derived.on(X, -8.0, f64::INFINITY)],
        "pow" | "powr" | "pown" => vec![
            not_derived.clone().on(SizeOfY, 0.0, 512.0),
            nothing().on(SizeOfX, 0.5, 2.0),
            not_derived,
        ],
        _ => return None,
    })
}
