//! MPFR's functions as [`Exact`](super::Exact)s, mended where MPFR departs from the standards.

use std::cmp::Ordering;

use rug::Float;
use rug::float::{Round, Special};
use rug::ops::{AssignRound, NegAssign, Pow};

use super::special::by_recurrence;

/// Makes an `Exact` of one of rug's incomplete computations over the named arguments.
macro_rules! mpfr {
    (|$($argument:ident),+| $value:expr) => {
        |result, arguments| {
            let &[$($argument),+] = arguments else { unreachable!("the parser checks arity") };
            rug::ops::AssignRound::assign_round(result, $value, rug::float::Round::Zero)
        }
    };
}
pub(crate) use mpfr;

pub(super) fn set<T>(result: &mut Float, value: T) -> Ordering
where
    Float: AssignRound<T, Round = Round, Ordering = Ordering>,
{
    result.assign_round(value, Round::Zero)
}

/// `argument` truncated, as C converts it, if that fits an `int`.
fn as_int(argument: &Float) -> Option<i32> {
    let fits = (-2_147_483_648.0..2_147_483_648.0).contains(argument);
    argument.to_i32_saturating_round(Round::Zero).filter(|_| fits)
}

pub fn pown(result: &mut Float, arguments: &[&Float]) -> Ordering {
    set(result, arguments[0].pow(&arguments[1].clone().trunc()))
}

pub fn ldexp(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let (x, n) = (arguments[0], arguments[1]);
    // MPFR's own range ends well short of where this saturates.
    match n.to_i32_saturating_round(Round::Zero) {
        Some(n) => set(result, x << n),
        None => set(result, Special::Nan),
    }
}

pub fn rootn(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let (x, n) = (arguments[0], arguments[1].clone().trunc());
    if let Some(n) = as_int(&n) {
        return set(result, x.root_i_ref(n));
    }
    let is_odd = n.is_finite() && !(n.clone() >> 1u32).is_integer();
    if x.is_nan() || n.is_nan() || (*x < 0 && !is_odd) {
        return set(result, Special::Nan);
    }
    let power = Float::with_val(result.prec() + 64, n.recip_ref());
    let side = set(result, (&*x.as_abs()).pow(&power));
    if is_odd && x.is_sign_negative() {
        result.neg_assign();
        return side.reverse();
    }
    side
}

pub fn jn(result: &mut Float, arguments: &[&Float]) -> Ordering {
    match as_int(arguments[0]) {
        Some(order) if arguments[1].is_finite() && *arguments[1].as_abs() > order.abs() => {
            by_recurrence(result, order, arguments[1], Float::jn)
        }
        Some(order) => bessel_j(result, order, arguments[1]),
        None => set(result, Special::Nan),
    }
}

pub fn yn(result: &mut Float, arguments: &[&Float]) -> Ordering {
    match as_int(arguments[0]) {
        Some(order) if *arguments[1] > 0 && arguments[1].get_exp() > Some(-2_000) => {
            by_recurrence(result, order, arguments[1], Float::yn)
        }
        Some(order) => set(result, arguments[1].yn_ref(order)),
        None => set(result, Special::Nan),
    }
}

/// `x` where it is not negative, and else NaN.
pub fn unsigned(result: &mut Float, arguments: &[&Float]) -> Ordering {
    if *arguments[0] < 0 { set(result, Special::Nan) } else { set(result, arguments[0].abs_ref()) }
}

/// IEEE 754's `maximum` if `LARGER`, and else its `minimum`. Both pass NaN on.
pub fn extreme<const LARGER: bool>(result: &mut Float, arguments: &[&Float]) -> Ordering {
    match (arguments[0], arguments[1]) {
        (x, y) if x.is_nan() || y.is_nan() => set(result, Special::Nan),
        (x, y) if LARGER => set(result, x.max_ref(y)),
        (x, y) => set(result, x.min_ref(y)),
    }
}

pub fn rsqrt(result: &mut Float, arguments: &[&Float]) -> Ordering {
    // MPFR gives +inf at -0.
    match arguments[0] {
        x if x.is_zero() => set(result, x.recip_ref()),
        x => set(result, x.recip_sqrt_ref()),
    }
}

pub fn rcbrt(result: &mut Float, arguments: &[&Float]) -> Ordering {
    set(result, arguments[0].root_i_ref(-3))
}

pub fn rhypot(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let (x, y) = (arguments[0], arguments[1]);
    if x.is_infinite() || y.is_infinite() {
        return set(result, 0);
    }
    // The sum of squares is exact for any two f64 values.
    set(result, Float::with_val(4_400, x.mul_add_mul_ref(x, y, y)).recip_sqrt_ref())
}

/// OpenCL's and SYCL's `powr`.
pub fn powr(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let (x, y) = (arguments[0], arguments[1]);
    let indeterminate =
        if y.is_zero() { x.is_zero() || x.is_infinite() } else { *x == 1 && y.is_infinite() };
    if x.is_nan() || y.is_nan() || *x < 0 || indeterminate {
        return set(result, Special::Nan);
    }
    set(result, (&*x.as_abs()).pow(y))
}

pub fn bessel_j(result: &mut Float, order: i32, x: &Float) -> Ordering {
    // MPFR gives +0 at -inf, even where the function is odd.
    if x.is_infinite() && x.is_sign_negative() == (order > 0) && order % 2 != 0 {
        return set(result, Special::NegZero);
    }
    set(result, x.jn_ref(order))
}

/// C's `fmod`, which rug spells `%`.
pub fn fmod(result: &mut Float, arguments: &[&Float]) -> Ordering {
    set(result, arguments[0] % arguments[1])
}

/// Marks `result`, which was rounded toward zero and is inexact, with a last bit of 1. It then
/// rounds to any shorter format as the true value does.
pub fn make_odd(result: &mut Float) {
    result.set_prec(result.prec() + 1);
    step_outward(result);
}

pub(super) fn step_outward(value: &mut Float) {
    if value.is_sign_negative() { value.next_down() } else { value.next_up() }
}
