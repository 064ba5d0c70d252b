//! Functions that MPFR lacks, built on those that it has. Each works with guard bits, and so is
//! right to the last place asked for but for a chance of about 2^-60.

use std::cmp::Ordering;

use rug::Float;
use rug::float::{Constant, Special};

use super::mpfr::{lgamma, set};

const GUARD_BITS: u32 = 64;

/// Stores an irrational `value`.
fn inexact(result: &mut Float, value: &Float) -> Ordering {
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

/// `exp(x^2) erfc(x)` at the precision of `x`.
fn scaled_erfc(x: &Float) -> Float {
    let square = Float::with_val(2 * x.prec(), x.square_ref());
    if *x < 0 || square < x.prec() {
        return Float::with_val(x.prec(), square.exp_ref()) * x.clone().erfc();
    }
    // DLMF 7.12.1, whose smallest term is about exp(-x^2).
    sum_by_ratios(x.prec(), |term, k| term * (1 - 2 * k) / &square / 2) / x / root_pi(x.prec())
}

pub fn erfcx(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let x = arguments[0];
    if !x.is_normal() {
        return set(result, (-x.clone()).exp_ref());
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

fn is_gamma_pole(x: &Float) -> bool {
    *x <= 0 && x.is_integer()
}

/// `1/gamma(x)`, which is zero at the poles.
pub fn rgamma(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let x = arguments[0];
    if is_gamma_pole(x) {
        return set(result, 0);
    }
    let mut gamma = Float::new(result.prec() + GUARD_BITS);
    match set(&mut gamma, x.gamma_ref()) {
        Ordering::Equal => set(result, gamma.recip_ref()),
        // Past MPFR's range this overflows too, and rounds toward zero as MPFR's own functions do.
        _ if gamma.is_zero() => set(result, &Float::with_val(2, 1).copysign(&gamma) << i32::MAX),
        _ => inexact(result, &gamma.recip()),
    }
}

/// `lgamma(x) + lgamma(y) - lgamma(x + y)`.
pub fn lbeta(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let [mut a, mut b] = [arguments[0], arguments[1]];
    if a.cmp_abs(b) == Some(Ordering::Less) {
        (a, b) = (b, a);
    }
    // The sum is exact for any two f64 values.
    let (sum, precision) = (Float::with_val(2_200, a + b), result.prec() + GUARD_BITS);
    let term = |x: &Float, precision| {
        let mut value = Float::new(precision);
        lgamma(&mut value, &[x]);
        value
    };
    if [a, b, &sum].into_iter().any(|x| !x.is_finite() || is_gamma_pole(x)) {
        let pole = |x: &Float| match x.is_finite() && !is_gamma_pole(x) {
            true => 0.0,
            false => x.to_f64().abs() + f64::INFINITY,
        };
        return set(result, pole(a) + pole(b) - pole(&sum));
    }
    if *a == 1 || *b == 1 {
        let other = if *a == 1 { b } else { a };
        let side = set(result, other.as_abs().ln_ref());
        *result *= -1;
        return side.reverse();
    }
    let size = |x: &Float| x.get_exp().unwrap_or(0);
    // A step that is this small cannot move a logarithm, even beside a pole.
    let is_lost = size(b) < size(a).min(0) - precision as i32 - 64;
    let cancelled = (size(a) - size(b).max(0)).max(0) as u32;
    let step = match is_lost {
        true => Float::new(2),
        false => term(&sum, precision + cancelled) - term(a, precision + cancelled),
    };
    inexact(result, &(term(b, precision) - step))
}
