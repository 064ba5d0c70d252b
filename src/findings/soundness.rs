//! Whether reports and merges can compute with findings that came from a file.

use super::{Elementwise, Fault, Results, STEP_BINS, Tally, array};

/// More than any check reaches, and few enough to be added up.
const MOST_COUNTED: u64 = 1 << 56;

impl Results {
    pub fn is_sound(&self) -> bool {
        let is_empty = match self {
            Results::None => false,
            Results::Elementwise(results) => results.rows.is_empty(),
            Results::Array(results) => results.rows.is_empty(),
            Results::Audit(audit) => audit.subjects.is_empty(),
        };
        !is_empty && self.has_sound_counts()
    }

    fn has_sound_counts(&self) -> bool {
        match self {
            Results::None => true,
            Results::Elementwise(results) => results.is_sound(),
            Results::Array(results) => results.rows.iter().all(|row| row.score.is_sound()),
            Results::Audit(audit) => audit.accuracy.iter().all(|(_, it)| it.has_sound_counts()),
        }
    }
}

impl Elementwise {
    fn is_sound(&self) -> bool {
        let coverage = self.coverage.iter().map(|covered| covered.inputs);
        coverage.chain([self.scored_by_mpfr, self.self_checked]).all(|it| it < MOST_COUNTED)
            && self.rows.iter().all(|row| row.tally.is_sound())
            && self.explained.as_ref().is_none_or(|account| {
                account.input.len() == self.arity && account.readings.len() == self.rows.len()
            })
    }
}

impl Tally {
    pub(crate) fn is_sound(&self) -> bool {
        let faults = Fault::ALL.map(|fault| &self[fault]).into_iter().chain([&self.breaches]);
        let mut steps = self.measured.steps.iter();
        let mut counts = (faults.map(|faults| faults.count))
            .chain(steps.clone().map(|(_, &count)| count))
            .chain([self.measured.count, self.misrounded, self.undecided, self.searched]);
        self.inputs < MOST_COUNTED
            && counts.all(|count| count <= self.inputs)
            && steps.all(|(&bin, _)| usize::from(bin) < STEP_BINS)
    }
}

impl array::Score {
    fn is_sound(&self) -> bool {
        let faults = [&self.flushed, &self.wrong_nan, &self.wrong_inf].map(|faults| faults.count);
        let counts = [self.scored, self.undecided, self.misrounded];
        faults.into_iter().chain(counts).all(|count| count < MOST_COUNTED)
    }
}
