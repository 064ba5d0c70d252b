//! Functions that MPFR lacks, built on those that it has. Each works with guard bits, and so is
//! right to the last place asked for but for a chance of about 2^-60.

use std::cmp::Ordering;
use std::f64::consts::LOG2_E;

use rug::Float;
use rug::float::{Constant, Special};
use rug::ops::Pow;

use super::mpfr::{make_odd, set};

pub(super) const GUARD_BITS: u32 = 64;

/// Stores an irrational `value`.
pub(super) fn inexact(result: &mut Float, value: &Float) -> Ordering {
    set(result, value);
    if value.is_sign_negative() { Ordering::Greater } else { Ordering::Less }
}

/// `x` at a precision that keeps terms as small as `x` squared beside 1.
fn guarded(result: &Float, x: &Float) -> Float {
    let smallness = x.get_exp().map_or(0, |exponent| (-exponent).clamp(0, 1100)) as u32;
    Float::with_val(result.prec().max(x.prec()) + GUARD_BITS + 2 * smallness, x)
}

fn root_pi(precision: u32) -> Float {
    Float::with_val(precision, Constant::Pi).sqrt()
}

/// Sums `1 + r(1) + r(1) r(2) + ...` until the terms no longer count.
fn sum_by_ratios(precision: u32, next: impl Fn(Float, i64) -> Float) -> Float {
    let (mut sum, mut term) = (Float::with_val(precision, 1), Float::with_val(precision, 1));
    for k in 1.. {
        term = next(term, k);
        sum += &term;
        if term.get_exp().zip(sum.get_exp()).is_none_or(|(term, sum)| term < sum - precision as i32)
        {
            break;
        }
    }
    sum
}

/// Whether Laplace's continued fraction is quick at `x`. MPFR's own `erfc` takes milliseconds there.
fn suits_fraction(x: &Float, precision: u32) -> bool {
    *x > (precision / 100).max(5)
}

/// `exp(x^2) erfc(x)` at the precision of `x`.
fn scaled_erfc(x: &Float) -> Float {
    let precision = x.prec();
    if !suits_fraction(x, precision) {
        let square = Float::with_val(precision + GUARD_BITS, x.square_ref());
        return Float::with_val(precision, square.exp_ref()) * x.clone().erfc();
    }
    // DLMF 7.9.1. Its convergents lie on alternate sides of the value.
    let (size, mut terms, mut gap, mut ratio) = (x.to_f64(), 0u32, 0.0, x.to_f64());
    while gap > -f64::from(precision) {
        terms += 1;
        let next = size + f64::from(terms) / 2.0 / ratio;
        (gap, ratio) = (gap + (f64::from(terms) / 2.0 / ratio / next).log2(), next);
    }
    let mut rest = x.clone();
    for k in (1..=terms).rev() {
        rest = ((k / rest) >> 1u32) + x;
    }
    (rest * root_pi(precision)).recip()
}

pub fn erfc(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let (x, precision) = (arguments[0], result.prec() + GUARD_BITS);
    // Beside 2, the first bits of the tail are zeros.
    let zeros = if *x < 0 { (x.to_f64().powi(2) * LOG2_E) as u32 } else { 0 };
    let size = Float::with_val(precision.saturating_sub(zeros) + 32, x.abs_ref());
    if zeros > result.prec() || size > 1 << 14 || !suits_fraction(&size, size.prec()) {
        return set(result, x.erfc_ref());
    }
    let tail = scaled_erfc(&size) * (-size.square()).exp();
    inexact(result, &if *x < 0 { Float::with_val(precision, 2 - &tail) } else { tail })
}

pub fn erfcx(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let x = arguments[0];
    if !x.is_normal() {
        return set(result, (-x.clone()).exp_ref());
    }
    // It is then nearer to 1 than the last place, and on the side that this is.
    if x.get_exp() < Some(-8 - result.prec() as i32) {
        return set(result, x.erfc_ref());
    }
    let value = scaled_erfc(&guarded(result, x));
    if value.is_infinite() {
        // Past MPFR's range: this overflows too, and rounds toward zero as MPFR's own functions do.
        return set(result, Float::with_val(53, 1e18).exp_ref());
    }
    inexact(result, &value)
}

/// Newton's method from `start`, doubling the precision as it converges.
fn newton(start: f64, precision: u32, correction: impl Fn(&Float) -> Float) -> Float {
    let mut x = Float::with_val(64, start);
    for _ in 0..100 {
        let step = correction(&x);
        x += &step;
        let agreed = x.get_exp().zip(step.get_exp()).map_or(i32::MAX, |(x, step)| x - step);
        let good_bits = (agreed.clamp(0, precision as i32) as u32 * 2).min(x.prec() - 8);
        if good_bits + 16 >= precision {
            break;
        }
        x.set_prec((2 * good_bits + 8).clamp(x.prec(), precision));
    }
    x
}

/// The root of `erf(x) = y` for `y` from -1 to 1, given exactly with `1 - |y|`.
fn inverse_erf(result: &mut Float, y: &Float, complement: &Float) -> Ordering {
    if y.is_zero() {
        return set(result, y);
    }
    if complement.is_nan() || *complement <= 0 {
        let value = if complement.is_zero() { Special::Infinity } else { Special::Nan };
        return set(result, &Float::with_val(2, value).copysign(y));
    }
    let precision = result.prec() + GUARD_BITS;
    let half_root_pi = root_pi(precision) / 2u32;
    let size = if *complement > 0.5 {
        // As a multiple of y, which keeps the start in f64's range.
        let ratio = newton(half_root_pi.to_f64(), precision, |ratio| {
            let x = Float::with_val(ratio.prec(), ratio * y);
            (y - x.clone().erf()) * x.square().exp() * &half_root_pi / y
        });
        ratio * y
    } else {
        // On the logarithm, which is concave, it converges from any start.
        let target = Float::with_val(precision, complement.ln_ref());
        newton((-target.to_f64()).sqrt(), precision, |x| {
            let scaled = scaled_erfc(x);
            (scaled.clone().ln() - x.clone().square() - &target) * scaled * &half_root_pi
        })
    };
    inexact(result, &size.copysign(y))
}

pub fn erfinv(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let y = arguments[0];
    inverse_erf(result, y, &(1 - guarded(result, y).abs()))
}

pub fn erfcinv(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let p = Float::with_val(arguments[0].prec() + 2, arguments[0]);
    let complement = if p <= 1 { p.clone() } else { 2 - p.clone() };
    inverse_erf(result, &(1 - p), &complement)
}

/// The modified Bessel function of order 0 or 1 (DLMF 10.25.2 and 10.40.1).
pub fn bessel_i<const ORDER: i64>(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let x = arguments[0];
    if !x.is_normal() {
        return if ORDER == 0 { set(result, x.cosh_ref()) } else { set(result, x) };
    }
    let size = guarded(result, x).abs();
    let precision = size.prec();
    let value = if size < precision / 2 {
        let quarter_square = size.clone().square() / 4u32;
        let sum = sum_by_ratios(precision, |term, k| term * &quarter_square / (k * (k + ORDER)));
        if ORDER == 0 { sum } else { sum * size / 2u32 }
    } else {
        let sum = sum_by_ratios(precision, |term, k| {
            term * ((2 * k - 1).pow(2) - 4 * ORDER) / (8 * k) / &size
        });
        sum * size.clone().exp() / (size * 2u32).sqrt() / root_pi(precision)
    };
    match (value.is_infinite(), ORDER) {
        (true, 0) => set(result, x.cosh_ref()),
        (true, _) => set(result, x.sinh_ref()),
        (false, 0) => inexact(result, &value),
        (false, _) => inexact(result, &value.copysign(x)),
    }
}

/// A Bessel function from those of orders 0 and 1 (DLMF 10.6.1), where MPFR would take minutes.
/// That is stable for Y, and for J up to an order of `|x|`.
pub(super) fn by_recurrence(
    result: &mut Float,
    order: i32,
    x: &Float,
    of_order: fn(Float, i32) -> Float,
) -> Ordering {
    // Beside a zero, as many bits cancel as `x` has.
    let x = Float::with_val(result.prec().max(x.prec()) + 2 * GUARD_BITS, x);
    let [mut value, mut next] = [0, 1].map(|order| of_order(x.clone(), order));
    for k in 1..=order.abs() {
        let after = next.clone() * (2 * k) / &x - value;
        (value, next) = (next, after);
    }
    inexact(result, &if order % 2 == -1 { -value } else { value })
}

/// `x^y - 1`.
pub fn powm1(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let (x, y, precision) = (arguments[0], arguments[1], result.prec() + GUARD_BITS);
    let mut power = Float::new(precision);
    let side = set(&mut power, x.pow(y));
    if side != Ordering::Equal && power > 0.5 && power < 2 {
        return inexact(result, &(Float::with_val(precision, x.as_abs().ln_ref()) * y).exp_m1());
    }
    if side != Ordering::Equal && !power.is_nan() {
        make_odd(&mut power);
    }
    set(result, &power - 1)
}
