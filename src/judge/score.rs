//! The scoring rules, applied to a true value from MPFR. Every report rests on these;
//! `kernels/screen/verdict.cuh` follows them on the device.

use std::cell::OnceCell;

use rug::Float;

use crate::catalog::Function;
use crate::findings::{Bound, Case, Fault, Measure};
use crate::format::{Overflow, Value, same_value};
use crate::truth::Truth;

/// An error that is not zero counts as at least this many ULP, since MPFR's precision is finite.
const LEAST_ERROR: f64 = 1.0 / (1u128 << 64) as f64;

/// What is right at one input. All rows are scored against the same one.
pub struct Target<'a> {
    pub function: &'a Function,
    pub input: &'a [f64],
    pub truth: Truth,
    pub want: f64,
    /// The true value in ULP, and the steps from zero to its rounding, going on past the largest
    /// float at the last spacing; `None` if it is NaN, infinite or far past the largest float.
    place: Option<(Float, i128)>,
    want_if_flushed: OnceCell<Option<f64>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    pub got: f64,
    pub misrounded: bool,
    pub fault: Option<Fault>,
    /// Whether the result is one step off, and so a flush only in a row that has others.
    pub in_doubt: bool,
    pub size: Option<Size>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Size {
    /// In each [`Metric`].
    pub errors: [f64; 3],
    pub steps: u64,
}

impl<'a> Target<'a> {
    /// `None` if MPFR cannot settle the true value.
    pub fn new(function: &'a Function, input: &'a [f64]) -> Option<Target<'a>> {
        Target::in_tries(function, input, usize::MAX)
    }

    /// `None` if MPFR's first `tries` precisions do not settle it.
    pub fn in_tries(function: &'a Function, input: &'a [f64], tries: usize) -> Option<Target<'a>> {
        let truth = function.truth.evaluate_in_tries(input, function.output, tries)?;
        let (format, value) = (function.output, &truth.value);
        let rounded = format.round(value, function.rounding);
        let saturated =
            function.overflow == Overflow::Saturate && !value.is_nan() && !rounded.is_finite();
        let want = if saturated { format.max_finite().copysign(value.to_f64()) } else { rounded };
        let near_range = value.is_finite()
            && value.get_exp().is_none_or(|exponent| exponent <= format.emax() + 2);
        let place = near_range
            .then(|| (format.in_ulps(value), format.unbounded_ordinal(value, function.rounding)));
        Some(Target { function, input, truth, want, place, want_if_flushed: OnceCell::new() })
    }

    /// `floor(log2 |t|)`, if the true value is finite and not zero.
    fn exponent(&self) -> Option<i32> {
        self.truth.value.get_exp().map(|exponent| exponent - 1)
    }

    fn overflows(&self) -> bool {
        let format = self.function.output;
        self.place.as_ref().is_none_or(|(_, ordinal)| {
            ordinal.abs() > i128::from(format.ordinal(format.max_finite()))
        })
    }

    /// Whether `got` is right for the input with its subnormals flushed.
    fn explained_by_flushed_input(&self, got: f64) -> Option<bool> {
        let format = self.function.input;
        if !self.input.iter().any(|&value| format.is_subnormal(value)) {
            return Some(false);
        }
        let flushed = || {
            Target::new(self.function, &self.function.flushed(self.input)).map(|target| target.want)
        };
        self.want_if_flushed.get_or_init(flushed).map(|want| same_value(got, want))
    }

    /// `None` if the true value is not known well enough for this result.
    pub fn score(&self, got: f64) -> Option<Score> {
        let (format, want) = (self.function.output, self.want);
        let misrounded = !same_value(got, want);
        let score = |fault, size| Score { got, misrounded, fault, in_doubt: false, size };
        if !misrounded {
            return Some(score(None, self.measure(got).filter(|_| !self.overflows())));
        }
        if !self.truth.binade_known {
            return None;
        }
        let input_flushed = self.explained_by_flushed_input(got)?;
        let tiny = self.exponent().is_some_and(|exponent| exponent <= format.emin());
        Some(if input_flushed || (got == 0.0 && want != 0.0 && tiny) {
            if got.is_finite() && !self.overflows() && format.steps(got, want) == 1 {
                Score { in_doubt: true, ..score(Some(Fault::Flushed), self.measure(got)) }
            } else if !input_flushed && self.exponent() == Some(format.emin()) {
                // An approximation can land just under the smallest normal number.
                score(Some(Fault::Flushed), self.measure(format.min_normal().copysign(want)))
            } else {
                score(Some(Fault::Flushed), None)
            }
        } else if got.is_nan() || want.is_nan() {
            score(Some(Fault::WrongNan), None)
        } else if got.is_infinite() || self.overflows() {
            let on_edge = got.is_sign_negative() == want.is_sign_negative()
                && self
                    .exponent()
                    .is_some_and(|exponent| (0..2).contains(&(exponent - format.emax())))
                && (got.is_finite() || self.function.overflow != Overflow::Saturate);
            if on_edge {
                score(None, self.measure(got))
            } else {
                score(Some(Fault::WrongInf), None)
            }
        } else if got == 0.0 && want == 0.0 {
            score(Some(Fault::WrongZeroSign), None)
        } else {
            score(None, self.measure(got))
        })
    }

    /// An infinite `got` stands for the power of two after the largest float.
    fn measure(&self, got: f64) -> Option<Size> {
        let (format, (units, ordinal)) = (self.function.output, self.place.as_ref()?);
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

    pub fn case(&self, got: f64) -> Case {
        Case {
            input: self.input.iter().copied().map(Value).collect(),
            got: Value(got),
            want: Value(self.want),
        }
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
