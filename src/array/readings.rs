//! A row's score if its subject flushes subnormals, its score if not, and the choice between them.

use crate::findings::Label;
use crate::findings::array::{Peak, Score};

#[derive(Debug, Clone)]
pub struct Readings {
    /// Against the true values alone.
    pub plain: Score,
    /// Against the nearer of those and what flushing gives.
    pub flushing: Score,
    /// The largest error ratio of a result that looks flushed, and not rounded.
    pub(super) sign_of_flushing: f64,
}

impl Readings {
    /// Whether a subject is built to flush or allowed to, or else all its rows show that it does.
    pub fn flushes<'a>(
        is_allowed: bool,
        label: &Label,
        rows: impl IntoIterator<Item = &'a Readings>,
    ) -> bool {
        label.mode.flushes() || is_allowed || Self::show_flushing(rows)
    }

    /// A lost term can look like a flush, but then it spoils ordinary results as badly.
    fn show_flushing<'a>(rows: impl IntoIterator<Item = &'a Readings>) -> bool {
        let (sign, unexplained) = rows.into_iter().fold((0.0, 0.0), |(sign, unexplained), row| {
            (row.sign_of_flushing.max(sign), row.flushing.error_ratio.max(unexplained))
        });
        sign > 4.0 * unexplained
    }

    pub fn score(&self, flushes: bool) -> Score {
        if flushes { &self.flushing } else { &self.plain }.clone()
    }

    /// The score, if nothing else is known of the subject.
    pub fn alone(&self) -> Score {
        self.score(Self::show_flushing([self]))
    }

    /// Makes each reading the worse of itself and another run's, in each respect.
    pub fn worsen(&mut self, other: Readings) {
        worsen(&mut self.plain, other.plain);
        worsen(&mut self.flushing, other.flushing);
        self.sign_of_flushing = self.sign_of_flushing.max(other.sign_of_flushing);
    }
}

fn worsen(score: &mut Score, other: Score) {
    let own =
        [&mut score.flushed, &mut score.wrong_nan, &mut score.wrong_inf, &mut score.early_inf];
    let theirs = [other.flushed, other.wrong_nan, other.wrong_inf, other.early_inf];
    for (own, theirs) in own.into_iter().zip(theirs) {
        if theirs.count > own.count {
            *own = theirs;
        }
    }
    raise_peaks(score, [other.ulp, other.absolute, other.relative]);
    score.max_steps = score.max_steps.max(other.max_steps);
    score.misrounded = score.misrounded.max(other.misrounded);
    score.total_steps = score.total_steps.max(other.total_steps);
    score.error_ratio = score.error_ratio.max(other.error_ratio);
    score.result_bits = score.result_bits.max(other.result_bits);
}

pub(super) fn raise_peaks(score: &mut Score, peaks: [Option<Peak>; 3]) {
    let rank = |peak: &Option<Peak>| peak.map(|peak| (peak.error, !peak.output.index));
    let own = [&mut score.ulp, &mut score.absolute, &mut score.relative];
    for (own, other) in own.into_iter().zip(peaks).filter(|(own, other)| rank(other) > rank(own)) {
        *own = other;
    }
}
