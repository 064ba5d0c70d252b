//! The relatives of the gamma function, with guard bits as in [`special`](super::special).

use std::cmp::Ordering;

use rug::Float;
use rug::float::Round;
use rug::ops::AssignRound;

use super::mpfr::set;
use super::special::{GUARD_BITS, inexact};

pub fn lgamma(result: &mut Float, arguments: &[&Float]) -> Ordering {
    let x = arguments[0];
    let precision = result.prec() + GUARD_BITS;
    // MPFR's own takes milliseconds near zero, so the argument is moved on by 3.
    if let Some(exponent @ ..-2) = x.get_exp() {
        let mut value = -Float::with_val(precision, x.abs_ref()).ln();
        if exponent > -(precision as i32) {
            let [first, second, third] = [1, 2, 3].map(|by| Float::with_val(precision, x + by));
            value += third.ln_gamma() - (first * second).ln();
        }
        return inexact(result, &value);
    }
    (result, &mut Ordering::Equal).assign_round(x.ln_abs_gamma_ref(), Round::Zero)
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
