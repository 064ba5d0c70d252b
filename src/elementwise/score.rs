//! The scoring rules, applied to a true value from MPFR. Every report rests on these;
//! `kernels/screen/verdict.cuh` follows them on the device.

use std::cell::OnceCell;

use super::answer::{Answer, Size};
use crate::catalog::{Function, Meaning};
use crate::findings::{Bound, Case, Fault};
use crate::format::{Value, same_value};

/// What is right at one input. All rows are scored against the same one.
pub struct Target<'a> {
    pub function: &'a Function,
    pub input: &'a [f64],
    pub answer: Answer,
    /// Each way to flush the input's subnormals, and its answer once that has been needed.
    flushed: Vec<(Vec<f64>, OnceCell<Option<Answer>>)>,
}

/// What the scores of one row depend on, besides its results.
#[derive(Debug, Clone, Default)]
pub struct Terms {
    pub bound: Option<Bound>,
    /// Whether the row is known to flush subnormals.
    pub flushes: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    pub got: f64,
    /// What `size` is measured from. That of a flush can be the answer for flushed inputs.
    pub want: f64,
    pub misrounded: bool,
    pub fault: Option<Fault>,
    pub size: Option<Size>,
}

impl<'a> Target<'a> {
    /// `None` if MPFR cannot settle the true value.
    pub fn new(function: &'a Function, input: &'a [f64]) -> Option<Target<'a>> {
        Target::in_tries(function, input, usize::MAX)
    }

    /// `None` if MPFR's first `tries` precisions do not settle it.
    pub fn in_tries(function: &'a Function, input: &'a [f64], tries: usize) -> Option<Target<'a>> {
        let answer = Answer::new(function, input, tries)?;
        let flushed = function.flushings(input).into_iter().map(|it| (it, OnceCell::new()));
        Some(Target { function, input, answer, flushed: flushed.collect() })
    }

    fn accepts(&self, got: f64) -> bool {
        let both_zero = got == 0.0 && self.answer.want == 0.0;
        let at_infinity = self.input.iter().any(|value| value.is_infinite());
        same_value(got, self.answer.want)
            || match self.function.meaning {
                Meaning::Standard => false,
                Meaning::StandardWithTiedZeros => both_zero && self.input == [0.0; 2],
                Meaning::Real => both_zero || (got.is_nan() && at_infinity),
            }
    }

    /// The score of a result in a row that `flushes` subnormals or does not. `None` if the true
    /// value is not known well enough for this result.
    pub fn score(&self, got: f64, flushes: bool) -> Option<Score> {
        let answer = &self.answer;
        if self.accepts(got) {
            let size = (got.is_finite() && !answer.overflows()).then(|| answer.measure(got));
            let (want, size) = (answer.want, size.flatten());
            return Some(Score { got, want, misrounded: false, fault: None, size });
        }
        if !answer.truth.binade_known {
            return None;
        }
        let (fault, size) = answer.classify(got);
        let score = Score { got, want: answer.want, misrounded: true, fault, size };
        let Some(nearest) = self.flush_behind(got, flushes)? else { return Some(score) };
        let (fault, unflushed) = (Some(Fault::Flushed), nearest.before_flushing(got));
        if nearest.steps_to(unflushed) == 0 {
            return Some(Score { fault, size: None, ..score });
        }
        let size = nearest.measure(unflushed);
        nearest.truth.binade_known.then_some(Score { want: nearest.want, fault, size, ..score })
    }

    /// The answer that a flush leaves fewest steps from `got`, if that is fewer than with no flush.
    /// In a row that is not known to flush, the flush must be plain: rounding does not explain the
    /// result, and flushed inputs explain it exactly. The outer `None` is for an undecided answer.
    fn flush_behind(&self, got: f64, flushes: bool) -> Option<Option<&Answer>> {
        let answer = &self.answer;
        let unflushed = answer.steps_to(got);
        if unflushed == 0 {
            // A zero of the wrong sign, which a flush is free to give.
            let may_be_flushed = !answer.truth.value.is_zero() || !self.flushed.is_empty();
            return Some((flushes && may_be_flushed).then_some(answer));
        }
        if unflushed == 1 && !flushes {
            return Some(None);
        }
        let steps_from = |answer: &Answer| answer.steps_to(answer.before_flushing(got));
        let mut fewest = steps_from(answer);
        let mut nearest = (fewest < unflushed).then_some(answer);
        for (way, (input, known)) in self.flushed.iter().enumerate() {
            // The rarer ways are only for what the usual one leaves more than a step off.
            if fewest == 0 || (way > 0 && (fewest == 1 || !flushes)) {
                break;
            }
            let other = known.get_or_init(|| Answer::new(self.function, input, usize::MAX));
            let steps = steps_from(other.as_ref()?);
            if steps < fewest && (flushes || steps == 0) {
                (fewest, nearest) = (steps, other.as_ref());
            }
        }
        Some(nearest)
    }

    pub fn case(&self, score: &Score) -> Case {
        let input = self.input.iter().copied().map(Value).collect();
        Case { input, got: Value(score.got), want: Value(score.want), call: None }
    }
}
