//! The findings of an audit.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use crate::request::Probe;

use super::{Label, Repeat, Results, Timing};
use crate::tensor::{Form, Parameter};
use crate::words::count;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// The inputs in order, if they have names and types of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Parameter>,
    /// Each subject, once for each setting of `--vary`.
    pub subjects: Vec<Audited>,
    /// If a function is named: the errors of the subjects under each setting.
    pub accuracy: Vec<(String, Results)>,
    /// The version of each library and compiler behind a subject.
    pub libraries: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Audited {
    pub label: Label,
    /// As `--vary` takes it; empty if nothing was set.
    pub setting: String,
    /// What its library's documentation says about repeating results.
    pub promise: Option<String>,
    pub outcomes: Vec<Outcome>,
    pub rows: Vec<Row>,
    /// The checks that do not apply to it, and why.
    pub inapplicable: Vec<(Probe, String)>,
    /// The smallest shape found at which it varies from run to run.
    pub smallest: Option<String>,
    pub sample: Option<Sample>,
    /// What `--explain` found, or why it found nothing.
    pub order: Option<Result<Tree, String>>,
}

/// The first result on one set of inputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub case: Case,
    /// Digests in hex, which are the same on every machine for the same bits.
    pub input_digest: String,
    pub digest: String,
    pub outputs: Vec<Form>,
    /// Whether every run on these inputs, in any process, gave this result.
    pub steady: bool,
    /// How many of its values are NaN or infinite.
    #[serde(default)]
    pub not_finite: u64,
    pub ms: Option<Timing>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// As `--shape` takes it.
    pub shape: String,
    /// A kind that `--data` takes, or `file`.
    pub data: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Varies,
    Stable,
    Inconclusive,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub check: Probe,
    pub seen: Vec<Seen>,
    /// The shapes that it does not apply to, and why.
    pub left_out: Vec<(String, String)>,
    /// What an atomic sum of the same inputs did under the same conditions.
    pub control: Option<Repeat>,
    /// Why finding no difference would not show that there is none.
    pub doubt: Option<String>,
}

/// One check on one set of inputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub case: Case,
    pub runs: u32,
    pub distinct: u32,
    pub difference: Option<Difference>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// The most floats from the lowest to the highest value of one element. `None` if no number
    /// measures it, as between NaN and a number.
    pub ulp: Option<u64>,
    /// How many elements took more than one value.
    pub elements: u64,
    /// The first output that differs, from 0, and the first such place in it, in row-major order.
    pub output: usize,
    pub index: u64,
    /// Whether adding the same terms in another order could move a result this far.
    pub fits_rounding: Option<bool>,
    /// What was changed to bring it out, such as `with row 0 alone`.
    pub how: String,
}

/// One element of the result, over many runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub case: Case,
    /// How many floats each run lay above the correctly rounded value, or else above the first.
    pub steps: Vec<i64>,
    pub from_exact: bool,
}

/// The order of a sum.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    pub terms: usize,
    /// What each addition adds. Below `terms` a number is a term, and `terms + i` is addition `i`,
    /// which comes earlier in this list.
    pub additions: Vec<Vec<usize>>,
    /// The significant bits of the accumulator.
    pub bits: Option<u32>,
    /// Whether adding in this order and precision gave the subject's bits on random data.
    pub confirmed: bool,
}

impl Outcome {
    pub fn values(&self) -> u64 {
        self.outputs.iter().map(|(_, shape)| shape.iter().product::<u64>()).sum()
    }
}

impl Row {
    pub fn new(check: Probe) -> Row {
        Row { check, seen: Vec::new(), left_out: Vec::new(), control: None, doubt: None }
    }

    pub fn verdict(&self) -> Verdict {
        match self.widest() {
            Some(_) => Verdict::Varies,
            None if self.why_inconclusive().is_some() => Verdict::Inconclusive,
            None => Verdict::Stable,
        }
    }

    /// What stands between seeing no difference and `stable`.
    pub fn why_inconclusive(&self) -> Option<&str> {
        let is_blind = self.control.is_none_or(|control| control.distinct < 2);
        let blind = "an atomic sum of the same inputs did not vary either, so these shapes and \
                     data cannot show a fault on this machine";
        let unrun = self.seen.is_empty().then_some("it was not run");
        self.doubt.as_deref().or(unrun).or(is_blind.then_some(blind))
    }

    pub fn differences(&self) -> impl Iterator<Item = (&Seen, &Difference)> {
        self.seen.iter().filter_map(|seen| Some((seen, seen.difference.as_ref()?)))
    }

    pub fn widest(&self) -> Option<(&Seen, &Difference)> {
        self.differences().max_by_key(|(_, difference)| difference.ulp.unwrap_or(u64::MAX))
    }

    /// The most results that any case gave, or else the fewest runs that any case had.
    pub fn repeat(&self) -> Repeat {
        let telling = self.seen.iter().max_by_key(|seen| (seen.distinct, !seen.runs));
        let (runs, distinct) = telling.map_or((0, 0), |seen| (seen.runs, seen.distinct));
        Repeat { runs, distinct }
    }
}

impl Audited {
    pub fn name(&self) -> String {
        match self.setting.as_str() {
            "" => self.label.name(),
            setting => format!("{} under {setting}", self.label.name()),
        }
    }

    pub fn row(&self, check: Probe) -> Option<&Row> {
        self.rows.iter().find(|row| row.check == check)
    }

    /// Why it has no row for a check.
    pub fn why_absent(&self, check: Probe) -> &str {
        let why = self.inapplicable.iter().find(|(other, _)| *other == check);
        why.map_or("it was not run", |(_, why)| why)
    }

    /// A subject that varies by itself differs under any change, which says nothing of the change.
    pub fn discount_hidden_rows(&mut self) {
        if self.rows.iter().any(|row| row.check <= Probe::Load && row.widest().is_some()) {
            for row in self.rows.iter_mut().filter(|row| !row.check.is_run_to_run()) {
                row.seen.iter_mut().for_each(|seen| seen.difference = None);
                row.doubt =
                    Some("it varies from run to run, which hides any other difference".into());
            }
        }
    }

    pub fn outcome(&self, case: &Case) -> Option<&Outcome> {
        self.outcomes.iter().find(|outcome| &outcome.case == case)
    }

    /// The rows that repeat the very same call.
    pub fn run_to_run(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.check.is_run_to_run())
    }

    /// The time of the last case that was timed, which by default is the largest.
    pub fn time(&self) -> Option<(&Case, Timing)> {
        self.outcomes.iter().rev().find_map(|outcome| Some((&outcome.case, outcome.ms?)))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, {} data", self.shape, self.data)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Difference {
    pub(crate) fn ulp_text(&self) -> String {
        self.ulp.map_or("no finite number of".to_owned(), count)
    }
}
