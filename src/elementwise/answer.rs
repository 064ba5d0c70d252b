//! A true value among the floats of a format, and how far a result is from it.

use rug::Float;

use crate::catalog::Function;
use crate::findings::{Bound, Fault, Measure};
use crate::format::{Format, Overflow, same_value};
use crate::truth::Truth;

/// An error that is not zero counts as at least this many ULP, since MPFR's precision is finite.
pub const LEAST_ERROR: f64 = 1.0 / (1u128 << 64) as f64;

pub struct Answer {
    format: Format,
    saturates: bool,
    pub truth: Truth,
    pub want: f64,
    /// The true value in ULP, and the steps from zero to its rounding, going on past the largest
    /// float at the last spacing; `None` if it is NaN, infinite or far past the largest float.
    place: Option<(Float, i128)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Size {
    /// In each [`Metric`](crate::findings::Metric).
    pub errors: [f64; 3],
    pub steps: u64,
}

impl Answer {
    /// `None` if MPFR's first `tries` precisions do not settle the true value.
    pub fn new(function: &Function, input: &[f64], tries: usize) -> Option<Answer> {
        let truth = function.truth.evaluate_in_tries(input, function.output, tries)?;
        let (format, value) = (function.output, &truth.value);
        let rounded = format.round(value, function.rounding);
        let saturates = function.overflow == Overflow::Saturate;
        let saturated = saturates && !value.is_nan() && !rounded.is_finite();
        let want = if saturated { format.max_finite().copysign(value.to_f64()) } else { rounded };
        let near_range = value.is_finite()
            && value.get_exp().is_none_or(|exponent| exponent <= format.emax() + 2);
        let place = near_range
            .then(|| (format.in_ulps(value), format.unbounded_ordinal(value, function.rounding)));
        Some(Answer { format, saturates, truth, want, place })
    }

    /// `floor(log2 |t|)`, if the true value is finite and not zero.
    fn exponent(&self) -> Option<i32> {
        self.truth.value.get_exp().map(|exponent| exponent - 1)
    }

    /// Whether the true value rounds past the largest float, or is NaN.
    pub fn overflows(&self) -> bool {
        let largest = i128::from(self.format.ordinal(self.format.max_finite()));
        self.place.as_ref().is_none_or(|(_, ordinal)| ordinal.abs() > largest)
    }

    /// Whether a flush could make the value zero: it is under twice the smallest normal number.
    pub fn is_tiny(&self) -> bool {
        self.truth.value.is_zero() || self.exponent().is_some_and(|it| it <= self.format.emin())
    }

    /// The class and the size of a result that is not the wanted one, leaving flushes aside.
    pub fn classify(&self, got: f64) -> (Option<Fault>, Option<Size>) {
        if got.is_nan() || self.want.is_nan() {
            (Some(Fault::WrongNan), None)
        } else if got.is_infinite() || self.overflows() {
            let on_edge = got.is_sign_negative() == self.want.is_sign_negative()
                && self.exponent().is_some_and(|it| (0..2).contains(&(it - self.format.emax())))
                && (got.is_finite() || !self.saturates);
            match on_edge {
                true => (got.is_infinite().then_some(Fault::EarlyInf), self.measure(got)),
                false => (Some(Fault::WrongInf), None),
            }
        } else if got == 0.0 && self.want == 0.0 {
            (Some(Fault::WrongZeroSign), None)
        } else {
            (None, self.measure(got))
        }
    }

    /// The value that `got` had before any flush, as near to this answer as it can have been. An
    /// approximation can land just under the smallest normal number and be flushed.
    pub fn before_flushing(&self, got: f64) -> f64 {
        match self.exponent() {
            _ if got != 0.0 || !self.is_tiny() => got,
            Some(exponent) if exponent == self.format.emin() => {
                self.format.min_normal().copysign(self.want)
            }
            _ => self.want,
        }
    }

    /// The steps from the wanted result to `got`; the most possible if they differ in kind.
    pub fn steps_to(&self, got: f64) -> u64 {
        if same_value(got, self.want) {
            0
        } else if got.is_finite() && !self.overflows() {
            self.format.steps(got, self.want)
        } else {
            u64::MAX
        }
    }

    /// An infinite `got` stands for the power of two after the largest float.
    pub fn measure(&self, got: f64) -> Option<Size> {
        let (format, (units, ordinal)) = (self.format, self.place.as_ref()?);
        let binade = format.binade_of(&self.truth.value);
        let stands_for = if got.is_finite() {
            Float::with_val(53, got)
        } else {
            Float::with_val(2, got.signum()) << (format.emax() + 1)
        };
        let distance =
            Float::with_val(53, &(stands_for << (format.precision() as i32 - 1 - binade)) - units)
                .abs();
        let ulp =
            if distance.is_zero() { 0.0 } else { distance.to_f64().clamp(LEAST_ERROR, f64::MAX) };
        let first_unit = f64::from(format.precision() - 1).exp2();
        let errors = match ulp {
            0.0 => [0.0; 3],
            LEAST_ERROR => [ulp, f64::MIN_POSITIVE, f64::MIN_POSITIVE],
            _ => {
                let absolute = (distance * format.ulp_at(binade)).to_f64().max(f64::from_bits(1));
                [ulp, ten_digits(absolute), ten_digits(ulp / units.to_f64().abs().max(first_unit))]
            }
        };
        let steps = u64::try_from(ordinal.abs_diff(format.ordinal(got).into())).unwrap_or(u64::MAX);
        Some(Size { errors, steps })
    }
}

/// Rounds to 33 bits, so that errors which differ only past them are ties.
fn ten_digits(error: f64) -> f64 {
    if error.is_subnormal() {
        error
    } else {
        f64::from_bits((error.to_bits() + (1 << 19)) >> 20 << 20).min(f64::MAX)
    }
}

impl Size {
    pub fn breaks(&self, bound: &Bound, input: &[f64]) -> bool {
        bound.at(input).is_some_and(|(measure, limit)| match measure {
            Measure::Steps => self.steps as f64 > limit,
            _ => self.errors[measure as usize] > limit,
        })
    }
}
