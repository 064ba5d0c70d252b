//! The tightest limits that a measured subject passes.

use super::Measurement;
use crate::elementwise;
use crate::findings::{Fault, Findings};
use crate::gate::{ROOM_TO_VARY, Score, allowance, meaningful};
use crate::inputs::Selection;
use crate::request::{Allowance, Check, Extent, Limits};

/// A limit of more ULP than this, or a larger error ratio, would let many a broken kernel pass.
pub const LOOSE: f64 = 16.0;

impl Measurement<'_> {
    /// The check with limits on error that zeros fail, if there are any.
    pub fn limited(&self) -> Option<Check> {
        if self.rows.iter().any(|score| score.has_unscored_runs()) {
            return None;
        }
        let with = |limits| Check { limits, ..self.check.clone() };
        let makes_sense = |check: &Check| {
            let findings = Findings { check: check.clone(), ..self.findings.clone() };
            meaningful::check(check).and_then(|()| meaningful::check_findings(&findings)).is_ok()
        };
        self.limits_on_error().into_iter().map(with).find(makes_sense)
    }

    /// The check with no limit on error, which still fails on more faults than were seen.
    pub fn held_to_its_faults(&self) -> Option<Check> {
        let limits = self.other_limits();
        limits.repeatable.then(|| Check { limits, ..self.check.clone() })
    }

    pub fn is_array(&self) -> bool {
        self.rows[0].error_ratio.is_some()
    }

    fn room(&self) -> f64 {
        if self.rows.iter().any(Score::varies) { ROOM_TO_VARY } else { 1.0 }
    }

    fn above(&self, least: f64, error: impl Fn(&Score) -> f64) -> f64 {
        rounded_up(self.rows.iter().map(error).fold(least, f64::max) * self.room())
    }

    /// The limits to try, the strictest first.
    fn limits_on_error(&self) -> Vec<Limits> {
        let others = self.other_limits();
        if self.is_array() {
            let ratio = self.above(1.0, |score| score.error_ratio.unwrap_or(0.0));
            return vec![Limits { max_error_ratio: Some(ratio), ..others }];
        }
        let ulp = self.above(0.5, |score| score.tally.measured.ulp.at_most());
        let by_ulp = Limits { max_ulp: Some(ulp), ..others.clone() };
        let mut limits = Vec::new();
        // Where terms cancel, an error of many ULP is still a small one.
        if ulp > LOOSE
            && let Ok(inputs) = Selection::of(&self.check)
            && let Ok(([correct, _], _)) = elementwise::yardsticks(&inputs, None)
        {
            let least = correct.measured.absolute.error;
            let absolute = self.above(least, |score| score.tally.measured.absolute.at_most());
            limits.push(Limits { max_abs: Some(absolute), ..by_ulp.clone() });
        }
        limits.push(by_ulp);
        limits
    }

    fn other_limits(&self) -> Limits {
        let repeats = |score: &Score| score.repeat.is_some_and(|it| it.runs > 1) && !score.varies();
        Limits {
            allow: Fault::ALL.into_iter().flat_map(|class| self.allowances(class)).collect(),
            repeatable: self.rows.iter().all(repeats),
            ..Limits::default()
        }
    }

    /// As many faults of a class as were seen, and for one argument only where they were seen.
    fn allowances(&self, class: Fault) -> Vec<Allowance> {
        let most = self.rows.iter().map(|score| score.faults_in_all(class)).max().unwrap_or(0);
        if most == 0 || (class == Fault::Flushed && self.rows[0].label.mode.flushes()) {
            return Vec::new();
        }
        let mut extents = vec![Extent::AtMost(most * self.room() as u64)];
        let faults = &self.rows[0].tally[class];
        let has_one_argument = faults.first.as_ref().is_some_and(|it| it.case.input.len() == 1);
        if let Some(format) = self.rows[0].input_format.filter(|_| has_one_argument) {
            extents.extend(allowance::places_of(faults, format));
        }
        extents.into_iter().map(|extent| Allowance { class, extent }).collect()
    }
}

/// The least number of three digits that is not below `value`.
fn rounded_up(value: f64) -> f64 {
    let digits =
        rug::Float::with_val(53, value).to_string_radix_round(10, Some(3), rug::float::Round::Up);
    digits.parse().unwrap_or(value).min(f64::MAX)
}
