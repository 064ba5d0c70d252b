mod reals;

use proptest::prelude::*;
use rug::Float;

use super::*;
use crate::catalog::{Function, Names};
use crate::format::{Format, Rounding, Value, power_of_two};
use crate::testing::seeded;

fn want_in(format: Format, text: &str, input: &[f64]) -> Option<Value> {
    let truth = Function::resolve(text, format).unwrap().evaluate(input)?;
    Some(Value(format.round(&truth.value, Rounding::Nearest)))
}

fn want(text: &str, x: f32) -> Option<Value> {
    want_in(Format::F32, text, &[x.into()])
}

fn is(value: f32) -> Option<Value> {
    Some(Value(value.into()))
}

fn error_of(text: &str) -> String {
    Function::resolve_beside(text, Format::F32, &["sum"]).unwrap_err().to_string()
}

#[test]
fn operators_bind_as_in_mathematics() {
    assert_eq!(want("-x^2", 3.0), is(-9.0));
    assert_eq!(want("2^x^2", 3.0), is(512.0));
    assert_eq!(want("x**-1 - 1/2/x", 4.0), is(0.125));
    assert_eq!(want("0x1.8p+1*x + 1e+1 - 5e-1", 1.0), is(12.5));
}

#[test]
fn a_constant_is_the_real_number_and_not_its_nearest_float() {
    assert_eq!(want("x - 0.1", 0.1), is(1.490_116_1e-9));
    assert_eq!(want("x - pi", std::f32::consts::PI), is(8.742_278e-8));
}

#[test]
fn badly_conditioned_formulas_have_their_real_values() {
    let (gelu, softplus) = ("0.5*x*(1+erf(x/sqrt(2)))", "log(1+exp(x))");
    assert_eq!(want(gelu, -10.0), is(-7.619_853e-23));
    assert_eq!(want(gelu, f32::MIN), is(-0.0));
    assert_eq!(want(gelu, f32::MAX), is(f32::MAX));
    assert_eq!(want(softplus, f32::MAX), is(f32::MAX));
    assert_eq!(want(softplus, -80.0), is(1.804_851_3e-35));
    assert_eq!(want("logsigmoid", 90.0), is(-8.194_01e-40));
    // Half of the smallest subnormal is a tie, which only the next term of the series breaks.
    assert_eq!(want(gelu, f32::from_bits(1)), is(f32::from_bits(1)));
    assert_eq!(want(gelu, -f32::from_bits(3)), is(-f32::from_bits(1)));
}

#[test]
fn limits_at_infinity_and_past_mpfrs_range_are_right_or_undecided() {
    let both = |value| want_in(Format::F32, "log(exp(x)+exp(y))", &[value, value]);
    assert_eq!(
        [both(f64::NEG_INFINITY), both(f64::INFINITY)],
        [is(f32::NEG_INFINITY), is(f32::INFINITY)]
    );
    assert_eq!(want("log(normcdf(x))", -1e5), is(-5e9));
    assert_eq!(want("log(erfc(x)+erfc(2*x))", 1e5), None);
    assert_eq!(want("sin(2^x)", 1e9), None);
    assert_eq!(want("sqrt(x+1)-1", f32::INFINITY), is(f32::INFINITY));
    assert_eq!(want("log(sinh(x))", 1e10), is(1e10));
    assert_eq!(want("tanh(x)-1", 1e10), is(-0.0));
    assert_eq!(want("log(sigmoid(x))", 1e10), is(-0.0));
}

#[test]
fn decimal_constants_leave_nothing_undecided() {
    // 1.1 times this is halfway between two floats.
    assert_eq!(want("1.1*x", 7_626_015.0), is(8_388_616.0));
    assert_eq!(
        want_in(Format::F32, "0.9*x+0.1*y", &[16_777_216.0, 16_777_226.0]),
        is(16_777_216.0)
    );
    assert_eq!(want("max(x,0.01*x)", -100.0), is(-1.0));
    assert_eq!(want("11e-1*x", 7_626_015.0), is(8_388_616.0));
    assert_eq!(want("x*(1/6)", f32::from_bits(9)), is(f32::from_bits(2)));
    assert_eq!(want("log(x)-log(1-x)", 0.5), is(0.0));
    let roots = [8.0, -8.0, -0.0, f32::NEG_INFINITY].map(|x| want("x^(1/3)", x));
    assert_eq!(roots, [2.0, f32::NAN, 0.0, f32::INFINITY].map(is));
    assert_eq!([want("x^2.2", 0.0), want("x^2.2", -3.0)], [is(0.0), is(f32::NAN)]);
    assert_eq!(want("sin(2*pi*x)", 1e20), is(0.0));
}

#[test]
fn a_remainder_may_have_an_inexact_divisor() {
    // mpmath 1.4 at 400 digits, rounded to f32.
    assert_eq!(want("fmod(x,2*pi)", -1e30), is(-4.054_301_7));
    assert_eq!(want("remainder(x,2*pi)", 100.0), is(-0.530_964_9));
    assert_eq!(want("fmod(x,-pi)", 7.0), is(0.716_814_7));
    assert_eq!([want("fmod(x,pi)", -0.0), want("fmod(x,pi)", 0.0)], [is(-0.0), is(0.0)]);
    assert_eq!(want("fmod(x*1e200,1e200)", -2.0), is(-0.0));
    assert_eq!(want("fmod(x,pi)", f32::INFINITY), is(f32::NAN));
    assert_eq!([want("fmod(x,0.1)", -0.5), want("fmod(x,0.3)", 0.5)], [is(-0.0), is(0.2)]);
}

#[test]
fn a_bound_on_a_true_value_is_not_shown_as_its_digits() {
    let function = Function::resolve("x-softplus(x)", Format::F32).unwrap();
    let shown = |x| function.evaluate(&[x]).unwrap().to_string();
    // mpmath 1.4: -5.148e-131 and -2.0611536203143807e-9.
    assert_eq!(shown(300.0), "negative, and under 1e-112 in size");
    assert!(shown(20.0).starts_with("-2.06115362031438"));
}

#[test]
fn what_no_precision_settles_is_undecided() {
    assert_eq!(want("1/(sin(2*x)-2*sin(x)*cos(x))", 1.0), None);
    assert_eq!(want("tan(pi*x)", 0.5), None);
    assert_eq!(want("floor(x/3*3)", 5.0), None);
}

#[test]
fn functions_that_mpfr_lacks_match_mpmath() {
    // mpmath 1.3 at 400 digits, rounded to f64.
    let cases = [
        ("erfinv", 0.3, 0.2724627147267543),
        ("erfinv", -0.999999, -3.458910737275499),
        ("erfinv", 1e-300, 8.86226925452758e-301),
        ("erfcinv", 1e-300, 26.209469960516124),
        ("erfcinv", 1.75, -0.8134198475976185),
        ("normcdfinv", 0.025, -1.9599639845400543),
        ("erfcx", -5.0, 144009798674.66104),
        ("erfcx", 3.5, 0.1552936556088943),
        ("erfcx", 40.0, 0.014100335983377814),
        ("erfcx", 1000000000.0, 5.641895835477563e-10),
        ("i0", 2.5, 3.289839144050123),
        ("i0", 600.0, 6.1463054039368444e258),
        ("i1", -2.5, -2.5167162452886984),
        ("i1", 90.0, 5.110606815256598e37),
        ("i1", 600.0, 6.141181345066892e258),
    ];
    for (name, x, expected) in cases {
        assert_eq!(want_in(Format::F64, name, &[x]), Some(Value(expected)), "{name}({x})");
    }
    assert_eq!(want("erfinv", -1.0), is(f32::NEG_INFINITY));
    assert_eq!(want("erfcinv", 2.5), is(f32::NAN));
    assert_eq!(want("i1", -1e30), is(f32::NEG_INFINITY));
}

#[test]
fn an_odd_bessel_function_is_odd_at_infinity() {
    assert_eq!([want("j1", f32::NEG_INFINITY), want("j1", f32::INFINITY)], [is(-0.0), is(0.0)]);
    let of_order = |n| want_in(Format::F64, "jn", &[n, f64::NEG_INFINITY]);
    assert_eq!([of_order(2.0), of_order(3.0)], [is(0.0), is(-0.0)]);
}

#[test]
fn an_integer_argument_is_never_clamped() {
    let of = |name, x, y| want_in(Format::F32, name, &[x, y]);
    // mpmath 1.4, rounded to f32.
    assert_eq!(of("pown", 1.0 - power_of_two(-24), 33_554_432.0), is(0.135_335_28));
    assert_eq!(of("rootn", 1e30, 1e9), is(1.000_000_1));
    assert_eq!(of("jn", 200.0, 150.0), is(8.057_702_5e-14));
    assert_eq!([of("jn", -1.0, 1.0), of("yn", -1.0, 1.0)], [is(-0.440_050_57), is(0.781_212_8)]);
    assert_eq!(want("pown(-1,2*x+1)+rootn(2,4*x)", 1e10), is((2f64.ln() / 4e10) as f32));
    assert_eq!(
        [want("ldexp(1,2*x)", 1e30), want("ldexp(1,2*x)", f32::NAN)],
        [f32::INFINITY, f32::NAN].map(is)
    );
}

#[test]
fn max_and_min_pass_nan_on_only_in_formulas() {
    for text in ["max(x,0)", "min(6,max(0,x))", "softplus", "logsigmoid", "log(cosh(x))"] {
        assert_eq!(want(text, f32::NAN), is(f32::NAN), "{text}");
    }
    assert_eq!(want("fmax(x,0)", f32::NAN), is(0.0));
    assert_eq!(want_in(Format::F32, "max", &[f64::NAN, 1.0]), is(1.0));
    for (text, _) in rewrite::IDENTITIES.iter().chain(rewrite::COMPOSED) {
        assert_eq!(want_in(Format::F32, text, &[f64::NAN, 1.0]), is(f32::NAN), "{text}");
    }
}

#[test]
fn a_syntax_error_points_at_its_column() {
    assert_eq!(
        error_of("1 + * x"),
        "column 5 of the formula: expected a number, x, y, z, a function or (\n  1 + * x\n      ^"
    );
    for (text, column, words) in [
        ("tanh(x", 7, "expected , or )"),
        ("x)", 2, "closes nothing"),
        ("2x", 1, "2x is not a number"),
        ("x*tahn(x)", 3, "did you mean tanh?"),
        ("x/sum(x)", 3, "sum is an array operation"),
        ("to_f16(x)", 1, "rounds its result"),
        ("pow(x)", 1, "takes 2 argument(s), not 1"),
        ("x × 2", 3, "expected an operator"),
    ] {
        let error = error_of(text);
        assert!(
            error.starts_with(&format!("column {column} ")) && error.contains(words),
            "{error}"
        );
    }
}

#[test]
fn a_formula_past_a_limit_is_refused() {
    let nested =
        |name: &str, depth| format!("{}x{}", format!("{name}(").repeat(depth), ")".repeat(depth));
    assert!(parse(&nested("sin", 60), &Names).is_ok());
    assert!(error_of(&nested("", 900)).contains("at most 64 deep"));
    assert!(error_of(&["x"; 200].join("+")).contains("at most 64 deep"));
    assert!(error_of(&nested("gelu_tanh", 6)).contains("at most 1000 terms"));
    assert!(error_of(&"x".repeat(3_000)).contains("at most 2000 characters"));
    let powers = parse(&format!("{}x{}", "(".repeat(30), ")^4".repeat(30)), &Names).unwrap();
    assert!(stabilise(&powers, &Names).nodes().len() < 2_000);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_quicker_functions_are_mpfrs_own(x in -30.0..40.0f64, order in -40..40i32, bits in 60..700u32) {
        let agree = |name, arguments: &[f64], own: &dyn Fn(&mut Float, &Float) -> Ordering| {
            let arguments: Vec<_> = arguments.iter().map(|&it| Float::with_val(53, it)).collect();
            let mut value = Float::new(bits);
            let side = own(&mut value, &arguments[arguments.len() - 1]);
            Names.primitive(name).rounded_toward_zero(&Vec::from_iter(&arguments), bits) == (value, side)
        };
        let (n, small) = (f64::from(order), x / 200.0);
        prop_assert!(agree("erfc", &[x], &|value, x| mpfr::set(value, x.erfc_ref())));
        prop_assert!(agree("jn", &[n, x], &|value, x| mpfr::set(value, x.jn_ref(order))));
        prop_assert!(agree("yn", &[n, x.abs()], &|value, x| mpfr::set(value, x.yn_ref(order))));
        prop_assert!(agree("lgamma", &[small.abs()], &|value, x| mpfr::set(value, x.ln_gamma_ref())));
    }

    #[test]
    fn every_identity_is_exact(x in -3.0..3.0f64, y in -3.0..3.0f64) {
        for text in rewrite::IDENTITIES.iter().chain(rewrite::COMPOSED).map(|identity| identity.0).chain(["exp(y)/(1+exp(x)+exp(y))", "log(exp(x)+1+exp(2*y))", "exp(2*x)/(cosh(x)+sinh(x/2))", "x*expm1(-x)*exp(x)", "log(3*exp(x)+exp(-x)^1.5)", "lgamma(x)+lgamma(y)-lgamma(x+y)", "0.5+0.5*erf(x/sqrt(2))", "3-3*cos(x)", "-0.3*x-y*0.7", "x/1.7", "2.5e-3*x", "x*(1/6)", "x/(-2/3)"]) {
            let written = parse(text, &Names)?;
            let stable = stabilise(&written, &Names);
            prop_assert_ne!(&stable, &written, "{} is never rewritten", text);
            let [before, after] = [written, stable].map(|expr| Formula::without_limits(expr).estimate(&[x, y], 150).unwrap());
            let agree = Float::with_val(150, &before - &after).abs() <= before.clone().abs() * power_of_two(-140);
            prop_assert!(agree || (before.is_nan() && after.is_nan()), "{}", text);
        }
    }

    #[test]
    fn no_text_panics_the_parser_or_the_evaluator(text in "(x|y|pi|0|2|1e9|\\.5|exp\\(|log\\(|tan\\(|pow\\(|[-+*/^(), ]|\\)|\\PC){0,12}", x: f32) {
        match Function::resolve(&text, Format::F32) {
            Ok(function) => drop((function.evaluate(&[x.into(), 2.0, 3.0]), function.screen())),
            Err(error) => prop_assert_eq!(error.exit_status(), 2),
        }
    }
}
