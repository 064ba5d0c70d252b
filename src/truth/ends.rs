//! Power series for the screen, beside a zero or an infinity at which a formula's terms cancel.

use rug::Float;
use rug::ops::Pow;

use super::Formula;
use super::enclosure::Enclosure;
use super::limit::LIMIT_BITS;
use crate::format::{Value, power_of_two};

/// As many as `end_series` in `kernels/screen/formulas.cuh` takes, with the first.
const TERMS: usize = 11;
/// Within a series' reach, each term is at most this much of the one before.
const DECAY: f64 = 1.0 / 32.0;

impl Formula {
    /// Statements that return the value near those ends where a ball would lose it.
    pub(super) fn series_at_ends(&self) -> String {
        let applies =
            self.arity() == 1 && self.is_compound() && self.is_smooth() && !self.is_costly;
        let ends = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY];
        ends.into_iter().filter(|_| applies).filter_map(|end| self.series_at(end)).collect()
    }

    fn series_at(&self, end: f64) -> Option<String> {
        // `t` is the distance from zero, or its inverse.
        let x_at = |t: f64| (if end == 0.0 { t } else { 1.0 / t }).copysign(end);
        let probe = self.enclose(&[x_at(0.7 * power_of_two(-40))], 128);
        if probe.is_some_and(|value| value.is_exact() || value.agrees_to(108)) {
            return None;
        }
        let point = [end];
        let (lowest, coefficients) = self.approach(&point)?.power_series(TERMS)?;
        let terms: Vec<f64> = coefficients.iter().map(Float::to_f64).collect();
        let rate = |k: usize| (terms[k] / terms[0]).abs().powf(1.0 / k as f64);
        let growth = (1..TERMS).map(rate).fold(1.0, f64::max);
        let reach = (DECAY / growth).log2().floor().exp2();
        // The coefficients only suggest how far the series holds, so MPFR is asked.
        let holds_at = |t: f64| {
            let x = x_at(t);
            let t: Float = Float::with_val(400, x.abs()).pow(if end == 0.0 { 1 } else { -1 });
            let sum = coefficients.iter().rfold(Float::new(400), |sum, it| sum * &t + it);
            let rest = terms[0].abs() * (growth * t.to_f64()).powi(TERMS as i32);
            self.estimate(&[x], 160).is_some_and(|value| {
                (value / t.pow(lowest) - sum).abs()
                    <= 2.0 * rest + terms[0].abs() * power_of_two(-150)
            })
        };
        let mut tried = [0, 1, 2, 4, 8, 16, 32, 64, 128].into_iter();
        if lowest.abs() > 6
            || growth > 1e9
            || !tried.all(|it| holds_at(0.99 * reach * power_of_two(-it)))
        {
            return None;
        }
        let first = Enclosure::to_within(&coefficients[0], LIMIT_BITS).or_double();
        let others: Vec<_> = terms[1..].iter().map(|&term| Value(term).to_string()).collect();
        let (t, power) = if end == 0.0 { ("fabs(x)", lowest) } else { ("1 / fabs(x)", -lowest) };
        let [low, high] =
            if end == 0.0 { [0.0, reach] } else { [1.0 / reach, f64::MAX] }.map(Value);
        Some(format!(
            "    if (const double size = {}x; size > {low} && size < {high})
        return end_series<{power}>(size, {t}, {}, {{{}}}, {});\n",
            if end.is_sign_negative() { "-" } else { "" },
            first.as_ball()?,
            others.join(", "),
            Value(growth),
        ))
    }
}
