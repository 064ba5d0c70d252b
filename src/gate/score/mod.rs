//! One row of any kind of check, as limits and baselines see it.

pub mod array;
pub mod audit;

use crate::findings::{
    Case, Elementwise, Fault, Findings, Label, Repeat, Results, Row, Tally, Timing,
};
use crate::format::Format;
use crate::request::Command;
use crate::tensor::ARGUMENTS;
use crate::words;

#[derive(Debug, Clone, PartialEq)]
pub struct Score {
    pub label: Label,
    /// What tells apart the rows of one variant and mode, such as an array's shape and data.
    pub setting: String,
    /// Runs this row alone.
    pub command: Command,
    /// The format of the results.
    pub format: Format,
    /// The format of an elementwise function's arguments. Only such a row replays with `--at`.
    pub input_format: Option<Format>,
    /// `inputs` counts the results that were scored. A limit on a peak that is 0, in a
    /// row that is some steps off, is refused as one that the row does not measure.
    pub tally: Tally,
    /// Whether the row was compared with a true value at all, which an audit need not be.
    pub has_truth: bool,
    pub error_ratio: Option<f64>,
    /// The sum of all results' steps, where the tally has no histogram of them.
    pub total_steps: Option<u64>,
    /// The documented bound whose breaches the tally counts.
    pub bound: Option<String>,
    /// Whether no measured result was seen where that bound promises anything.
    pub bound_is_idle: bool,
    /// Whether its subject has a measured result in some row of the check.
    pub is_measured_elsewhere: bool,
    /// Its subject's faults of each class in the other rows of an array check.
    pub faults_elsewhere: [u64; Fault::ALL.len()],
    /// Whether it is there for its errors alone, so that no limit on time applies.
    pub is_untimed: bool,
    /// Whether its `flushed` results look like cancellation or an overflow inside.
    pub loses_tiny_results: bool,
    pub repeat: Option<Repeat>,
    /// In any unit that the rows of one check share.
    pub time: Option<Timing>,
    /// Stands in for `time` when either of two rows has no time in registers.
    pub streaming: Option<Timing>,
}

impl Score {
    pub fn new(label: &Label, command: Command, format: Format, tally: Tally) -> Score {
        Score {
            label: label.clone(),
            setting: String::new(),
            command,
            format,
            input_format: None,
            tally,
            has_truth: true,
            error_ratio: None,
            total_steps: None,
            bound: None,
            bound_is_idle: false,
            is_measured_elsewhere: false,
            faults_elsewhere: Default::default(),
            is_untimed: false,
            loses_tiny_results: false,
            repeat: None,
            time: None,
            streaming: None,
        }
    }

    pub fn name(&self) -> String {
        match self.setting.as_str() {
            "" => self.label.name(),
            setting => format!("{} ({setting})", self.label.name()),
        }
    }

    /// What the row does where it has this fault.
    pub fn deed(&self, fault: Fault) -> &'static str {
        match fault {
            Fault::Flushed if self.loses_tiny_results => {
                "gives zero for a tiny answer (class flushed)"
            }
            other => other.deed(),
        }
    }

    /// Whether repeated runs gave different bits.
    pub fn varies(&self) -> bool {
        self.repeat.is_some_and(|repeat| repeat.distinct > 1)
    }

    /// Whether it gave results that were not scored. An array operation scores every run.
    pub fn has_unscored_runs(&self) -> bool {
        self.varies() && self.error_ratio.is_none()
    }

    /// What an allowance's count bounds. A sum has one result, so a count for each row would not.
    pub fn faults_in_all(&self, class: Fault) -> u64 {
        self.tally[class].count + self.faults_elsewhere[class as usize]
    }

    /// Whether it has faults, and no result whose error has a size.
    pub fn has_only_faults(&self) -> bool {
        !self.is_measured_elsewhere
            && self.tally.measured.count == 0
            && Fault::ALL.iter().any(|&it| self.tally[it].count > 0)
    }

    /// `at x = 2, y = 13: got 8191.996 (0x1.fffffp+12), want 8192 (0x1p+13)`.
    pub fn describe(&self, case: &Case) -> String {
        let [got, want] = [case.got, case.want].map(|value| words::value(self.format, value));
        let Some(format) = self.input_format else { return format!("got {got}, want {want}") };
        let argument = |(name, &value)| format!("{name} = {}", words::value(format, value));
        let input: Vec<_> = ARGUMENTS.iter().zip(&case.input).map(argument).collect();
        let call =
            case.call.map(|length| format!(" in a call of {}", words::counted(length, "input")));
        format!("at {}{}: got {got}, want {want}", input.join(", "), call.unwrap_or_default())
    }

    /// Each case that the tally keeps, after its kind and the error or count that it stands for.
    pub fn cases(&self) -> Vec<(&'static str, f64, &Case)> {
        let (tally, measured) = (&self.tally, &self.tally.measured);
        let peaks = [
            ("ULP", &measured.ulp),
            ("absolute", &measured.absolute),
            ("relative", &measured.relative),
        ];
        let peaks = peaks.map(|(kind, peak)| (kind, peak.error, peak.case.as_ref()));
        let farthest = measured.farthest.as_ref().map(|farthest| &farthest.case);
        let counts = Fault::ALL.map(|fault| (fault.column(), &tally[fault])).into_iter();
        let counts = counts.chain([("breaches", &tally.breaches)]).map(|(kind, faults)| {
            (kind, faults.count as f64, faults.first.as_ref().map(|first| &first.case))
        });
        let all =
            peaks.into_iter().chain([("steps", measured.max_steps as f64, farthest)]).chain(counts);
        all.filter_map(|(kind, size, case)| Some((kind, size, case?))).collect()
    }

    /// The command that explains one case, if the subject can be run again at its input.
    pub fn replay(&self, case: &Case) -> Option<Command> {
        let runnable = self.input_format.is_some() && !self.label.is_recorded();
        runnable.then(|| self.command.clone().at(&case.input))
    }

    /// How many times as long as `other` this row takes, and the fraction of that which may be
    /// noise. Rows are compared in registers only if both were timed there.
    pub fn time_ratio(&self, other: &Score) -> Option<(f64, f64)> {
        /// Clocks and caches move a time by this much even between quiet runs.
        const DRIFT: f64 = 0.05;
        let streams = |score: &Score| score.streaming.is_some() && score.time == score.streaming;
        let pick = |score: &Score| {
            if streams(self) || streams(other) { score.streaming } else { score.time }
        };
        let (own, theirs) = (pick(self)?, pick(other).filter(|time| time.median > 0.0)?);
        Some((own.median / theirs.median, DRIFT + 2.0 * (own.spread + theirs.spread)))
    }
}

impl Findings {
    /// Each row, as limits and baselines see it.
    pub fn scores(&self) -> Vec<Score> {
        of_results(&self.results, self)
    }
}

/// `results` are those of `findings`, or the accuracy within its audit.
pub fn of_results(results: &Results, findings: &Findings) -> Vec<Score> {
    match results {
        Results::None => Vec::new(),
        Results::Elementwise(results) => of_elementwise(results, findings),
        Results::Array(results) => array::scores(results, findings),
        Results::Audit(results) => audit::scores(results, findings),
    }
}

fn of_elementwise(results: &Elementwise, findings: &Findings) -> Vec<Score> {
    let score = |row: &Row| Score {
        loses_tiny_results: row.loses_tiny_results,
        input_format: Some(results.input_format),
        bound: row.bound.as_ref().map(|bound| bound.text.clone()),
        bound_is_idle: row.bound_is_idle,
        repeat: row.repeat,
        time: row.speed.map(|speed| speed.per_call()),
        streaming: row.speed.map(|speed| speed.streaming),
        ..Score::new(&row.label, findings.command_of(&row.label), results.format, row.tally.clone())
    };
    results.rows.iter().map(score).collect()
}
