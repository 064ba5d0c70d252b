//! Adds scores to tallies.

use rug::{Float, Integer};

use super::score::{Score, Target, Terms};
use crate::findings::{Case, Example, Faults, Measured, Metric, Tally};
use crate::format::Format;

/// The position of a result that was found after all those that are counted in full.
const AFTER_ALL: u64 = u64::MAX >> 11;

impl Tally {
    /// Counts a result, or counts it as undecided; but not the input itself. `position` is its
    /// place among the check's inputs.
    pub(super) fn settle(
        &mut self,
        target: Option<&Target>,
        got: f64,
        position: u64,
        terms: &Terms,
    ) {
        let scored = target.and_then(|target| Some((target, target.score(got, terms.flushes)?)));
        let Some((target, score)) = scored else {
            self.undecided += 1;
            return;
        };
        let example = || Example { position, case: target.case(&score) };
        self.misrounded += u64::from(score.misrounded);
        self.count_faults(target, &score, terms, example);
        self.keep_worst(target.function.input, target.input[0], &score, example);
        let Some(size) = score.size else { return };
        self.measured.count += 1;
        self.measured.sum += fixed_point(size.errors[Metric::Ulp as usize]);
        *self.measured.steps.entry(Measured::step_bin(size.steps)).or_default() += 1;
    }

    /// Keeps what is worst about a result that is no fair sample, and so is in no mean. Its faults
    /// are counted if it `is_new`.
    pub(super) fn note(
        &mut self,
        target: &Target,
        score: &Score,
        case: &Case,
        terms: &Terms,
        is_new: bool,
    ) {
        let example = || Example { position: AFTER_ALL, case: case.clone() };
        if is_new {
            self.count_faults(target, score, terms, example);
        }
        self.keep_worst(target.function.input, target.input[0], score, example);
    }

    fn count_faults(
        &mut self,
        target: &Target,
        score: &Score,
        terms: &Terms,
        example: impl Fn() -> Example,
    ) {
        let count = |faults: &mut Faults| {
            faults.merge(&Faults { count: 1, first: Some(example()), ..Faults::default() });
            faults.reach(target.input[0]);
        };
        if let Some(fault) = score.fault {
            count(&mut self[fault]);
        }
        if terms.is_breached(target, score) {
            count(&mut self.breaches);
        }
    }

    fn keep_worst(&mut self, format: Format, x: f64, score: &Score, example: impl Fn() -> Example) {
        let Some(size) = score.size else { return };
        self.offer(score, || example().case);
        if size.steps >= self.measured.max_steps.max(1) {
            self.measured.offer_farthest(size.steps, &example());
        }
        let error = size.errors[Metric::Ulp as usize];
        if error > 0.0 {
            self.raise_profile(Tally::profile_bin(format, x), error.min(f32::MAX.into()) as f32);
        }
    }

    /// Lets a score compete for the worst case, without counting it.
    pub(super) fn offer(&mut self, score: &Score, case: impl Fn() -> Case) {
        let errors = score.size.iter().flat_map(|size| size.errors);
        for (metric, error) in Metric::ALL.into_iter().zip(errors) {
            if error >= self.measured[metric].error {
                self.measured[metric].offer(error, &case());
            }
        }
    }
}

impl Terms {
    pub(super) fn is_breached(&self, target: &Target, score: &Score) -> bool {
        let held = score.size.zip(self.bound.as_ref());
        held.is_some_and(|(size, bound)| size.breaks(bound, target.input))
    }
}

fn fixed_point(error: f64) -> Integer {
    (Float::with_val(53, error) << Measured::SUM_BITS).to_integer().unwrap_or_default()
}

pub fn merged(mut tallies: Vec<Tally>, others: &[Tally]) -> Vec<Tally> {
    tallies.iter_mut().zip(others).for_each(|(tally, other)| tally.merge(other));
    tallies
}
