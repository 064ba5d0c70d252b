//! The part of each argument's axis that `--range` keeps.

use rug::Float;

use crate::catalog::Function;
use crate::error::{Result, usage};
use crate::format::{Format, Rounding, power_of_two};
use crate::tensor::ARGUMENTS;

/// Closed, and ordered so that -0 comes before +0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const EVERYTHING: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub fn between(a: f64, b: f64) -> Interval {
        Interval {
            low: std::cmp::min_by(a, b, f64::total_cmp),
            high: std::cmp::max_by(a, b, f64::total_cmp),
        }
    }

    pub fn negated(self) -> Interval {
        Interval { low: -self.high, high: -self.low }
    }

    pub fn intersect(self, other: Interval) -> Option<Interval> {
        let low = std::cmp::max_by(self.low, other.low, f64::total_cmp);
        let high = std::cmp::min_by(self.high, other.high, f64::total_cmp);
        low.total_cmp(&high).is_le().then_some(Interval { low, high })
    }

    pub fn clamp(self, value: f64) -> f64 {
        std::cmp::min_by(
            std::cmp::max_by(value, self.low, f64::total_cmp),
            self.high,
            f64::total_cmp,
        )
    }

    fn parse(text: &str, format: Format) -> Result<Interval> {
        let (low, high) = text.split_once("..").ok_or_else(|| usage!("write it as LOW..HIGH"))?;
        let end = |text: &str, open: f64| match text.trim() {
            "" => Ok(format.nearest(open)),
            text => format.parse_rounded(text, Rounding::Nearest),
        };
        let widest = if format.has_infinity() { f64::INFINITY } else { format.max_finite() };
        let interval = Interval { low: end(low, -widest)?, high: end(high, widest)? };
        if interval.low.is_nan() || interval.high.is_nan() {
            return Err(usage!("an end is NaN in {format}"));
        }
        interval.intersect(interval).ok_or_else(|| usage!("the low end is above the high one"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Ranges {
    /// One for each argument; `None` keeps every value, NaN included.
    pub intervals: [Option<Interval>; 3],
    /// The argument of which only integers are kept. Its interval ends at integers.
    pub whole: Option<usize>,
}

impl Ranges {
    pub fn parse(texts: &[String], arity: usize, format: Format) -> Result<Ranges> {
        if texts.len() > arity {
            return Err(usage!(
                "--range has {} ranges, but the function takes {arity} argument(s)",
                texts.len()
            ));
        }
        let mut ranges = Ranges::default();
        for (range, text) in ranges.intervals.iter_mut().zip(texts) {
            *range = Some(
                Interval::parse(text, format)
                    .map_err(|cause| cause.within(format!("--range={text}")))?,
            );
        }
        Ok(ranges)
    }

    /// Keeps only the integers of an argument that must be one: the usual ones, where its range
    /// is left open.
    pub fn within_domain(mut self, function: &Function) -> Result<Ranges> {
        let Some(whole) = function.whole() else { return Ok(self) };
        let Interval { low, high } = self.of(whole.position);
        let is_open = low.is_infinite() && high.is_infinite();
        let [least, most] = if is_open { whole.usual() } else { whole.domain() }.map(f64::from);
        let (format, name) = (function.input, ARGUMENTS[whole.position]);
        let inward = |end: f64| format.round(&Float::with_val(53, end), Rounding::TowardZero);
        let low = if low == f64::NEG_INFINITY { inward(least) } else { low.ceil() + 0.0 };
        let high = if high == f64::INFINITY { inward(most) } else { high.floor() + 0.0 };
        if !(whole.holds(low) && whole.holds(high) && low <= high) {
            let (function, kind) = (&function.name, whole.in_words());
            return Err(usage!("--range: {name} of {function} must be {kind}"));
        }
        (self.intervals[whole.position], self.whole) =
            (Some(Interval { low, high }), Some(whole.position));
        Ok(self)
    }

    pub fn of(&self, argument: usize) -> Interval {
        self.intervals[argument].unwrap_or(Interval::EVERYTHING)
    }

    pub fn hold(&self, input: &[f64]) -> bool {
        let holds = |range: Interval, value: f64| {
            !value.is_nan() && range.intersect(Interval::between(value, value)).is_some()
        };
        let mut pairs = self.intervals.iter().zip(input);
        pairs.all(|(range, &value)| range.is_none_or(|range| holds(range, value)))
            && self.whole.is_none_or(|position| input[position].fract() == 0.0)
    }

    /// The value nearest to `value` that is kept.
    pub fn nearest(&self, argument: usize, value: f64) -> f64 {
        self.of(argument).clamp(if self.whole == Some(argument) { value.round() } else { value })
    }

    /// An argument's values as runs of consecutive bit patterns: the first, and how many. The
    /// patterns of an integer argument are those of [`whole_pattern`].
    pub fn bit_runs(&self, argument: usize, format: Format) -> Vec<(u64, u128)> {
        let Some(range) = self.intervals[argument] else { return vec![(0, 1 << format.width())] };
        let positive = Interval { low: 0.0, high: f64::INFINITY };
        let sides =
            [positive, positive.negated()].into_iter().filter_map(|side| side.intersect(range));
        let run = |side: Interval| {
            let [a, b] = [side.low, side.high].map(|end| match self.whole == Some(argument) {
                true => whole_pattern(end, format),
                false => format.encode(end),
            });
            (a.min(b), u128::from(a.abs_diff(b)) + 1)
        };
        sides.map(run).collect()
    }
}

/// An integer's sign bit, and how many of the format's integers lie between it and zero.
/// `whole_at` in `kernels/generate.cuh` undoes this.
fn whole_pattern(value: f64, format: Format) -> u64 {
    let (size, dense) = (value.abs(), power_of_two(format.precision() as i32));
    let beyond = format.encode(size.max(dense)) - format.encode(dense);
    (format.encode(value) & format.sign_bit()) + size.min(dense) as u64 + beyond
}
