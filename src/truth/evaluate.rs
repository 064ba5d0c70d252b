//! Evaluates an expression in MPFR, at rising precision until its score is certain.

use std::cmp::Ordering;

use rug::Float;

use super::Expr;
use super::enclosure::{Enclosure, rounded_to_odd};
use super::mpfr::make_odd;
use crate::format::Format;

/// Bits beyond the format's that the true value carries, so that an error is known to the last
/// bit of an f64 down to the least that counts.
const SPARE_BITS: u32 = 124;
/// Where a formula is given up as undecided.
pub(super) const MOST_BITS: u32 = 6_144;

/// The true value at one input.
#[derive(Debug, Clone)]
pub struct Truth {
    /// Exact, or on the same side as the true value of every float and midpoint.
    pub value: Float,
    /// False if the true value may lie on either side of the power of two that `value` is beside.
    pub binade_known: bool,
    /// Whether the true value is only known to be more extreme than `value`.
    pub is_bound: bool,
}

impl std::fmt::Display for Truth {
    /// To 30 digits, or as a bound where the value only stands in for a more extreme one.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (sign, digits, exponent) = self.value.to_sign_string_exp(10, Some(30));
        let (sign, digits) = (if sign { "-" } else { "" }, digits.trim_end_matches('0'));
        let side = if sign.is_empty() { "positive" } else { "negative" };
        match exponent.map(|exponent| exponent - 1) {
            None => write!(out, "{}", self.value.to_f64()),
            Some(100_000..) => write!(out, "{side}, and over 1e100000 in size"),
            Some(..-100_000) => write!(out, "{side}, and under 1e-100000 in size"),
            Some(power @ ..0) if self.is_bound => {
                write!(out, "{side}, and under 1e{} in size", power + 1)
            }
            Some(power) if self.is_bound => write!(out, "{side}, and over 1e{power} in size"),
            Some(power @ 0..9) => {
                let padded = format!("{digits:0<width$}", width = power as usize + 1);
                let (whole, fraction) = padded.split_at(power as usize + 1);
                write!(out, "{sign}{}", format!("{whole}.{fraction}").trim_end_matches('.'))
            }
            Some(power) => write!(
                out,
                "{sign}{}e{power}",
                format!("{}.{}", &digits[..1], &digits[1..]).trim_end_matches('.')
            ),
        }
    }
}

impl Expr {
    /// The true value at `input`, known well enough to score results in `format`.
    pub fn evaluate(&self, input: &[f64], format: Format) -> Option<Truth> {
        let first_try = if format == Format::F64 { 256 } else { 192 };
        if let Some(value) = self.evaluate_directly(input, 191) {
            return Some(Truth { value, binade_known: true, is_bound: false });
        }
        let precisions = std::iter::successors(Some(first_try), |bits| Some(bits * 2));
        precisions
            .take_while(|&bits| bits <= MOST_BITS)
            .find_map(|bits| self.enclose(input, bits)?.settle(format, bits * 2 > MOST_BITS))
    }

    /// The value to about `bits` bits, which may be fewer than scoring needs.
    pub fn estimate(&self, input: &[f64], bits: u32) -> Option<Float> {
        self.evaluate_directly(input, bits).or_else(|| {
            let enclosure = [bits + 32, 4 * bits]
                .into_iter()
                .filter_map(|working| self.enclose(input, working))
                .find(|enclosure| enclosure.is_exact() || enclosure.agrees_to(bits));
            enclosure
                .map(|enclosure| enclosure.low)
                .or_else(|| Some(self.evaluate(input, Format::F64)?.value))
        })
    }

    /// One call of MPFR, rounded to odd, if the expression is no more than that.
    fn evaluate_directly(&self, input: &[f64], precision: u32) -> Option<Float> {
        let Expr::Call(primitive, arguments) = self else { return None };
        let value_of = |argument: &Expr| match argument {
            Expr::Argument(position) => Some(Float::with_val(53, input[*position])),
            _ => None,
        };
        let values: Vec<Float> = arguments.iter().map(value_of).collect::<Option<_>>()?;
        Some(rounded_to_odd(
            primitive.rounded_toward_zero(&values.iter().collect::<Vec<_>>(), precision),
        ))
    }
}

impl Enclosure {
    /// A value that scores as every value within does, if there is one.
    fn settle(self, format: Format, last_try: bool) -> Option<Truth> {
        let tight = self.is_exact() || self.agrees_to(format.precision() + SPARE_BITS);
        let certain = |value| Some(Truth { value, binade_known: true, is_bound: !tight });
        if self.is_exact() {
            return certain(self.low);
        }
        if !self.has_sign() {
            return None;
        }
        let (mut inner, outer) =
            if self.low.is_sign_negative() { (self.high, self.low) } else { (self.low, self.high) };
        let negligible = format.emin() - (format.precision() + SPARE_BITS) as i32;
        if outer.get_exp().is_some_and(|exponent| exponent < negligible) {
            return certain(outer);
        }
        if inner.get_exp().is_some_and(|exponent| exponent > format.emax() + 3) {
            return certain(inner);
        }
        if !tight {
            return None;
        }
        make_odd(&mut inner);
        // The next float or midpoint outward, in half ULPs.
        let next = (format.in_ulps(&inner).abs() << 1u32).ceil();
        let crossing = next.clone() << (format.binade_of(&inner) - format.precision() as i32);
        if crossing.cmp_abs(&outer).is_some_and(Ordering::is_ge) {
            return certain(inner);
        }
        let halves = next.to_integer()?;
        match (halves.is_even(), halves.is_power_of_two()) {
            (true, false) => certain(inner),
            (true, true) if last_try => {
                Some(Truth { value: inner, binade_known: false, is_bound: false })
            }
            _ => None,
        }
    }
}
