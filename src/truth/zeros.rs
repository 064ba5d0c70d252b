//! Gives the screen a formula's limits at zero. Every subnormal input is also read as flushed, so
//! these are needed too often to be left to MPFR.

use rug::Float;

use super::Formula;
use super::enclosure::Enclosure;
use crate::format::{Format, power_of_two};
use crate::tensor::ARGUMENTS;

/// As `NUDGE` in `kernels/screen/formulas.cuh`.
const NUDGE: i32 = -560;
/// The values of the other arguments at which a limit is compared with the value beside it.
const OTHERS: [f64; 8] = [0.7, -1.3, 1.0, 37.0, 1e-44, -1e-44, 3e38, -3e38];

impl Formula {
    fn is_indeterminate_at(&self, input: &[f64]) -> bool {
        self.run(input, 1_024, true).is_err()
    }

    /// Statements that return the value where every argument is zero, if that is a limit.
    pub(super) fn values_at_origin(&self) -> String {
        let statement = |signs: usize| {
            let zero = |position: usize| if signs >> position & 1 == 0 { 0.0 } else { -0.0 };
            let input: Vec<f64> = (0..self.arity()).map(zero).collect();
            let truth =
                self.is_indeterminate_at(&input).then(|| self.evaluate(&input, Format::F64))??;
            let ball = match truth.value.to_f64() {
                value if value.is_nan() => "exact(NOT_A_NUMBER)".into(),
                value if truth.value.is_infinite() => {
                    format!("exact({} * INFINITE)", value.signum())
                }
                _ => Enclosure::to_within(&truth.value, 170).or_double().as_ball()?,
            };
            let is_zero = |position: usize| {
                format!("bits_of({}) == bits_of({:?})", ARGUMENTS[position], zero(position))
            };
            let condition = Vec::from_iter((0..self.arity()).map(is_zero)).join(" && ");
            Some(format!("    if ({condition}) return {ball};\n"))
        };
        (0..1 << self.arity()).filter_map(statement).collect()
    }

    /// A bit for each of several arguments at whose zero the formula has a limit, which it has all
    /// but reached a nudge away.
    pub(super) fn nudged_arguments(&self) -> u32 {
        let can_nudge = |&position: &usize| {
            let at = |value: f64, other: f64| {
                Vec::from_iter(
                    (0..self.arity()).map(|it| if it == position { value } else { other }),
                )
            };
            let value = |value, other| Some(self.evaluate(&at(value, other), Format::F32)?.value);
            let agrees = |other: f64| {
                let beside =
                    [1.0, -1.0].into_iter().map(|side| value(side * power_of_two(NUDGE), other));
                let beside =
                    beside.reduce(
                        |above, below| if above.as_ref()?.is_nan() { below } else { above },
                    )??;
                let limits = [value(0.0, other)?, value(-0.0, other)?];
                let is_near = |limit: &Float| {
                    let gap = Float::with_val(53, limit - &beside).abs();
                    limit.is_finite()
                        && gap <= limit.to_f64().abs() * power_of_two(-120) + power_of_two(-270)
                };
                Some(limits.iter().all(|it| is_near(it) || (it.is_nan() && beside.is_nan())))
            };
            OTHERS[..4].iter().any(|&other| self.is_indeterminate_at(&at(0.0, other)))
                && OTHERS.into_iter().all(|other| agrees(other) == Some(true))
        };
        (0..self.arity()).filter(|_| self.arity() > 1).filter(can_nudge).map(|it| 1 << it).sum()
    }
}
