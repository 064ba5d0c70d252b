//! Formulas as real numbers: their limits, and values whose digits no precision gives.

use super::{is, want, want_in};
use crate::catalog::Function;
use crate::format::{Format, Value};

#[test]
fn a_value_is_decided_once_its_class_and_its_error_are() {
    let silu_slope = "sigmoid(x)+x*sigmoid(x)*(1-sigmoid(x))";
    let mish_slope = "exp(x)*(4*(x+1)+4*exp(2*x)+exp(3*x)+exp(x)*(4*x+6))/(2*exp(x)+exp(2*x)+2)^2";
    let cases: &[(&str, &[f64], f64)] = &[
        ("log(x)-log(y)", &[3.0, 3.0], 0.0),
        ("atan(x)-atan(y)", &[3.0, 3.0], 0.0),
        ("sin(x)^2+cos(x)^2-1", &[1.0], 0.0),
        ("sin(2*x)-2*sin(x)*cos(x)", &[1.0], 0.0),
        ("normcdf(x)+x*exp(-x^2/2)/sqrt(2*pi)", &[-1e6], 0.0),
        (silu_slope, &[-1e30], 0.0),
        (silu_slope, &[1e30], 1.0),
        (mish_slope, &[1e30], 1.0),
        ("x^(2/3)", &[512.0], 64.0),
        ("erfinv(erf(x))", &[1e30], 1e30),
        ("log(3*exp(x)+exp(-x))", &[-1e30], 1e30),
        ("exp(x)/(exp(x)+exp(y)+exp(z))", &[1e30, 1e30, 2.0], 0.5),
        ("1/gamma(x)", &[-3.0], 0.0),
        ("lgamma(x)+lgamma(y)-lgamma(x+y)", &[1.0, 1.0], 0.0),
    ];
    for format in [Format::F32, Format::F64, Format::Bf16] {
        for (text, input, value) in cases {
            let input: Vec<_> = input.iter().map(|&it| format.nearest(it)).collect();
            let found = want_in(format, text, &input).map(|it| it.0);
            assert_eq!(found, Some(format.nearest(*value)), "{text} in {format}");
        }
    }
    let beside = Function::resolve("x+cos(exp(-x*x))", Format::F32).unwrap().evaluate(&[127.0]);
    assert!(beside.unwrap().value < 128);
    // Exactly halfway between two floats.
    assert_eq!(want("x/3*3+1", 16_777_216.0), is(16_777_216.0));
}

#[test]
fn where_a_formula_has_no_value_it_has_its_limit() {
    use std::f64::consts::{E, LN_2, PI};
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    let cases: &[(&str, &[f64], f64)] = &[
        ("sin(x)/x", &[-0.0], 1.0),
        ("sin(pi*x)/(pi*x)", &[0.0], 1.0),
        ("x*log(x)", &[0.0], 0.0),
        ("x*log(1/x)", &[-0.0], 0.0),
        ("(exp(x)-1)/x", &[0.0], 1.0),
        ("(2^x-1)/x", &[0.0], LN_2),
        ("(1-cos(x))/x^2", &[0.0], 0.5),
        ("(x-sin(x))/x^3", &[0.0], 1.0 / 6.0),
        ("(tan(x)-sin(x))/x^3", &[0.0], 0.5),
        ("x/(exp(x)-1)", &[0.0], 1.0),
        ("(x^2-1)/(x-1)", &[1.0], 2.0),
        ("(exp(x)-e)/(x-1)", &[1.0], E),
        ("sin(pi*x)/(1-x)", &[1.0], PI),
        ("acos(x)/sqrt(1-x*x)", &[1.0], 1.0),
        ("1/tanh(x)-1/x", &[0.0], 0.0),
        ("(1+x)^(1/x)", &[0.0], E),
        ("2*j1(x)/x", &[0.0], 1.0),
        ("x*gamma(x)", &[0.0], 1.0),
        ("x*sin(1/x)", &[0.0], 0.0),
        ("fmax(sin(x)/x,0)", &[0.0], 1.0),
        ("sin(x)/x^3", &[0.0], inf),
        ("x/(x+1e-300)*sin(x)/x^2", &[0.0], 1e300),
        ("x*log(x/y)", &[0.0, 3.0], 0.0),
        ("(y^x-1)/x", &[0.0, 2.0], LN_2),
        ("sin(x*y)/x", &[0.0, 1e-30], 1e-30),
        ("(x-y)/(log(x)-log(y))", &[3.0, 3.0], 3.0),
        ("x*y/hypot(x,y)", &[0.0, 0.0], 0.0),
        ("gelu", &[-inf], 0.0),
        ("gelu_tanh", &[-inf], 0.0),
        ("silu", &[-inf], 0.0),
        ("sin(x)/x", &[inf], 0.0),
        ("x/log(tanh(x))", &[inf], -inf),
        ("sin(x)/(softplus(x)-log(2))", &[0.0], 2.0),
        ("x+sin(x)", &[-inf], -inf),
        ("(1+1/x)^x", &[inf], E),
        ("x*log(1+1/x)", &[-inf], 1.0),
        ("sqrt(x*x+x)-x", &[inf], 0.5),
        ("x/(1+abs(x))", &[-inf], -1.0),
        ("x-softplus(x)", &[inf], 0.0),
        ("x*tanh(softplus(x))", &[-inf], 0.0),
        ("normcdf(x)+x*exp(-x^2/2)/sqrt(2*pi)", &[inf], 1.0),
        // These have none.
        ("sin(1/x)", &[0.0], nan),
        ("x/abs(x)", &[0.0], nan),
        ("sin(x)/x^2", &[0.0], nan),
        ("floor(x)/x", &[0.0], nan),
        ("x*log(x)", &[-1.0], nan),
        ("x*sin(x)", &[inf], nan),
        ("x-floor(x)", &[inf], nan),
        ("x*log(y)", &[0.0, 0.0], nan),
        ("x*y/(x*x+y*y)", &[0.0, 0.0], nan),
        ("x*x*y/(x^4+y*y)", &[0.0, 0.0], nan),
        ("x*y/(x+y)", &[0.0, 0.0], nan),
        ("x*y+0", &[inf, 0.0], nan),
        ("x-y+0", &[inf, inf], nan),
        ("sin(x)/x+y", &[0.0, nan], nan),
        ("lgamma(x)+lgamma(y)-lgamma(x+y)", &[-3.0, 0.0], nan),
        ("log(abs(x+y))-log(abs(x*y))", &[0.0, 0.0], nan),
        ("x^y", &[0.0, 0.0], 1.0),
    ];
    let is_wrong = |(text, input, limit): &&(&str, &[f64], f64)| {
        let truth = Function::resolve(text, Format::F64).unwrap().evaluate(input);
        let found = truth.filter(|it| it.binade_known).map(|it| Value(it.value.to_f64() + 0.0));
        found != Some(Value(*limit))
    };
    assert_eq!(Vec::from_iter(cases.iter().filter(is_wrong)), Vec::<&(&str, &[f64], f64)>::new());
    // It has poles along a line that no path follows.
    assert_eq!(want_in(Format::F32, "x*y/(x+3*y)", &[0.0, 0.0]), None);
}
