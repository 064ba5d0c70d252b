//! What audits show.

mod drawing;
mod sentences;
mod tables;

use super::{Plot, Sentence, Sheet, Table, View};
use crate::findings::Findings;
use crate::findings::audit::{Audit, Audited, Case, Row};
use crate::gate::score::of_results;
use crate::request::Probe;

impl Audit {
    /// The largest error of each subject in ULP, and as an error ratio, if a function is named.
    fn errors(&self, findings: &Findings, subject: &Audited) -> [Option<f64>; 2] {
        let results = self.accuracy.iter().filter(|(setting, _)| *setting == subject.setting);
        let scores = results.flat_map(|(_, results)| of_results(results, findings));
        let own: Vec<_> = scores.filter(|it| it.label.name() == subject.label.name()).collect();
        let ulp = own.iter().map(|score| score.tally.measured.ulp.error).reduce(f64::max);
        [ulp, own.iter().filter_map(|score| score.error_ratio).reduce(f64::max)]
    }

    /// Whether this is the case that the subjects which ran the most were last timed on.
    fn is_largest(&self, case: &Case) -> bool {
        let fullest = self.subjects.iter().max_by_key(|subject| subject.outcomes.len());
        fullest.and_then(Audited::time).is_some_and(|(largest, _)| largest == case)
    }

    /// The same subject under the first setting.
    fn first_setting(&self, subject: &Audited) -> Option<&Audited> {
        self.subjects.iter().find(|other| other.label.name() == subject.label.name())
    }

    /// How many times as fast as under the first setting it is.
    fn speed_up(&self, subject: &Audited) -> Option<f64> {
        let (case, own) = subject.time()?;
        Some(self.first_setting(subject)?.outcome(case)?.ms?.median / own.median)
    }
}

impl View for Audit {
    fn table(&self, findings: &Findings) -> Table {
        tables::summary(self, findings)
    }

    fn sentences(&self, findings: &Findings) -> Vec<Sentence> {
        [self.headlines(findings), sentences::background(self, &findings.check.audit)].concat()
    }

    fn headlines(&self, findings: &Findings) -> Vec<Sentence> {
        sentences::findings(self, &findings.check.audit)
    }

    fn sheet(&self, findings: &Findings) -> Sheet {
        tables::sheet(self, findings)
    }

    fn plots(&self, _: &Findings) -> Vec<Plot> {
        tables::spread(self)
    }

    fn details(&self, _: &Findings) -> Vec<(String, Table)> {
        vec![("Every result".to_owned(), tables::every_result(self))]
    }
}

/// With 95% confidence, what the chance of a difference in one run is below, if `runs` saw none.
fn chance_below(runs: u32) -> f64 {
    1.0 - 0.05f64.powf(1.0 / f64::from(runs))
}

/// What the size of a row's differences says about them.
fn cause(row: &Row) -> Option<&'static str> {
    let fits = row.differences().filter_map(|(_, it)| it.fits_rounding).reduce(|a, b| a && b)?;
    Some(match fits {
        true => "rounding",
        false if row.check <= Probe::Load => "race",
        false => "more than rounding",
    })
}
