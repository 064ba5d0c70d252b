//! Evaluates an expression in MPFR, at rising precision until its score is certain.

use std::cmp::Ordering;

use rug::Float;

use super::enclosure::{Enclosure, rounded_to_odd};
use super::formula::Indeterminate;
use super::limit::{LIMIT_BITS, Limit};
use super::mpfr::make_odd;
use super::{Expr, Formula, Limits};
use crate::format::Format;

/// Bits beyond the format's that the true value carries, so that an error is known to the last
/// bit of an f64 down to the least that counts.
const SPARE_BITS: u32 = 124;
/// Where a formula is given up as undecided.
const MOST_BITS: u32 = 6_144;
/// The same, for a formula with a costly primitive. It still spans f64's exponents.
const MOST_COSTLY_BITS: u32 = 2_048;
/// A value that is this many bits from a power of two or a tie, and on no known side, is taken to
/// be it. The screen cannot tell a side past that either.
const TELLING_BITS: u32 = 1_000;

/// The true value at one input.
#[derive(Debug, Clone)]
pub struct Truth {
    /// Exact, or on the same side as the true value of every midpoint.
    pub value: Float,
    /// False if the true value may lie on either side of the float that `value` is beside.
    pub side_known: bool,
    /// False if only a result that equals `value` can be scored. That is IEEE 754's answer at an
    /// infinite input, where the formula may have a limit that was not found.
    pub binade_known: bool,
    /// Whether the true value is only known to be more extreme than `value`.
    pub is_bound: bool,
}

impl Truth {
    fn exactly(value: Float) -> Truth {
        Truth { value, side_known: true, binade_known: true, is_bound: false }
    }
}

impl std::fmt::Display for Truth {
    /// To 30 digits, or as a bound where the value only stands in for a more extreme one.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (sign, digits, exponent) = self.value.to_sign_string_exp(10, Some(30));
        let (sign, digits) = (if sign { "-" } else { "" }, digits.trim_end_matches('0'));
        let side = if sign.is_empty() { "positive" } else { "negative" };
        match exponent.map(|exponent| exponent - 1) {
            None if !self.binade_known => write!(out, "undecided"),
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

impl Formula {
    /// The true value at `input`, known well enough to score results in `format`.
    pub fn evaluate(&self, input: &[f64], format: Format) -> Option<Truth> {
        self.evaluate_in_tries(input, format, usize::MAX)
    }

    /// The same, giving up after `tries` precisions.
    pub fn evaluate_in_tries(&self, input: &[f64], format: Format, tries: usize) -> Option<Truth> {
        // Only a value that is NaN or 1 can be an indeterminate form.
        let is_plain =
            |value: &Float| self.limits == Limits::Never || !(value.is_nan() || *value == 1);
        if let Some(value) = self.evaluate_directly(input, 191).filter(is_plain) {
            return Some(Truth::exactly(value));
        }
        let approach = self.approach(input);
        self.climb(input, format, tries, approach.is_some()).unwrap_or_else(|Indeterminate| {
            let as_written = self.original.as_ref().map(|it| it.climb(input, format, 2, true));
            if let Some(Ok(Some(truth))) = as_written {
                return Some(truth);
            }
            let approach = approach?;
            let limit = match input.iter().all(|&value| value == 0.0) {
                true => self.at_origin.get_or_init(|| approach.limit()).clone(),
                false => approach.limit(),
            };
            match limit {
                Limit::Is(limit) if !limit.is_normal() => Some(Truth::exactly(limit)),
                Limit::Is(limit) => Enclosure::to_within(&limit, LIMIT_BITS).settle(format, 0),
                Limit::None => self.climb(input, format, tries, false).ok()?,
                Limit::Unknown if input.iter().any(|value| value.is_infinite()) => {
                    let by_ieee = self.climb(input, format, tries, false).ok()?;
                    let or_nan = || Truth::exactly(Float::with_val(2, f64::NAN));
                    Some(Truth { binade_known: false, ..by_ieee.unwrap_or_else(or_nan) })
                }
                Limit::Unknown => None,
            }
        })
    }

    /// Doubles the precision until the value is settled.
    fn climb(
        &self,
        input: &[f64],
        format: Format,
        tries: usize,
        stops: bool,
    ) -> Result<Option<Truth>, Indeterminate> {
        let first_try = if format == Format::F64 { 256 } else { 192 };
        let most = if self.is_costly { MOST_COSTLY_BITS } else { MOST_BITS };
        // The term that tells the side can be as small as the square of an input.
        let smallness = |value: &f64| if *value == 0.0 { 0 } else { -value.abs().log2() as u32 };
        let telling = TELLING_BITS + 2 * input.iter().map(smallness).max().unwrap_or(0);
        let precisions = std::iter::successors(Some(first_try), |bits| Some(bits * 2));
        for bits in precisions.take_while(|&bits| bits <= most).take(tries) {
            let Some(enclosure) = self.run(input, bits, stops)? else { continue };
            // Real numbers have one zero, so a value that is too small to count needs no sign.
            if self.limits != Limits::Never
                && !enclosure.has_sign()
                && enclosure.is_negligible(format)
            {
                return Ok(Some(Truth { side_known: false, ..Truth::exactly(Float::new(2)) }));
            }
            let truth = enclosure.settle(format, if bits * 2 > most { 0 } else { telling });
            if truth.is_some() {
                return Ok(truth);
            }
        }
        Ok(None)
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
                .or_else(|| Some(self.climb(input, Format::F64, usize::MAX, false).ok()??.value))
        })
    }

    /// One call of MPFR, rounded to odd, if the expression is no more than that.
    fn evaluate_directly(&self, input: &[f64], precision: u32) -> Option<Float> {
        let Expr::Call(primitive, arguments) = &**self else { return None };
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
    /// Whether it is all within the least error that counts of zero.
    fn is_negligible(&self, format: Format) -> bool {
        let least = format.emin() - (format.precision() + SPARE_BITS) as i32;
        [&self.low, &self.high].iter().all(|end| end.is_finite() && end.get_exp() < Some(least))
    }

    /// A value that scores as every value within does, if there is one. A power of two or a tie
    /// within is that value, once the ends agree to `telling` bits.
    fn settle(self, format: Format, telling: u32) -> Option<Truth> {
        let tight = self.is_exact() || self.agrees_to(format.precision() + SPARE_BITS);
        let certain =
            |value| Some(Truth { value, side_known: true, binade_known: true, is_bound: !tight });
        if self.is_exact() {
            return certain(self.low);
        }
        if !self.has_sign() {
            return None;
        }
        let (is_negligible, is_told) = (self.is_negligible(format), self.agrees_to(telling));
        let (mut inner, outer) =
            if self.low.is_sign_negative() { (self.high, self.low) } else { (self.low, self.high) };
        if is_negligible {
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
        let beside = |value| Some(Truth { side_known: false, ..Truth::exactly(value) });
        match halves.is_even() && !halves.is_power_of_two() {
            true => beside(inner),
            false => beside(crossing.copysign(&inner)).filter(|_| is_told),
        }
    }
}
