//! An array operation's rows as scores.

use super::Score;
use crate::array::catalog::find;
use crate::device::DeviceChoice;
use crate::findings::array::{self, Array, Case, Faults, Output, Peak, Row};
use crate::findings::{self, Example, Fault, Findings, Label, Measured, Results, Tally};
use crate::lists::distinct;
use crate::request::{Check, Command};

pub(super) fn scores(results: &Array, findings: &Findings) -> Vec<Score> {
    let score = |row: &Row| {
        let mut score =
            score_of(results, &row.label, command(findings, row), &row.case, &row.score);
        // A result that varies has no one digest to compare with a baseline's.
        if row.repeat.is_none_or(|repeat| repeat.distinct == 1) {
            score.tally.digest = u64::from_str_radix(&row.digest, 16).unwrap_or(0);
        }
        score.is_untimed = row.is_edge;
        Score { repeat: row.repeat, time: row.cost.map(|cost| cost.ms), ..score }
    };
    let mut scores: Vec<_> = results.rows.iter().map(score).collect();
    for label in distinct(results.rows.iter().map(|row| &row.label)) {
        share_counts(scores.iter_mut().filter(|score| score.label == *label).collect());
    }
    scores
}

/// What correct rounding and an output of zeros score on each case.
pub fn yardsticks(findings: &Findings) -> Vec<[Score; 2]> {
    let Results::Array(results) = &findings.results else { return Vec::new() };
    let scores = |array::Yardstick { case, correct, zeros }: &array::Yardstick| {
        let command = || Command(findings.check.clone());
        [correct, zeros].map(|score| score_of(results, &Label::default(), command(), case, score))
    };
    results.yardsticks.iter().map(scores).collect()
}

fn score_of(
    results: &Array,
    label: &Label,
    command: Command,
    case: &Case,
    score: &array::Score,
) -> Score {
    Score {
        setting: case.to_string(),
        error_ratio: Some(score.error_ratio),
        total_steps: Some(score.total_steps),
        ..Score::new(label, command, results.format, tally(score))
    }
}

/// Tells each of a subject's rows what the others hold, since limits judge the subject.
fn share_counts(rows: Vec<&mut Score>) {
    let is_measured = rows.iter().any(|row| row.tally.measured.count > 0);
    let totals = Fault::ALL.map(|class| rows.iter().map(|row| row.tally[class].count).sum::<u64>());
    for row in rows {
        row.is_measured_elsewhere = is_measured;
        row.faults_elsewhere = Fault::ALL.map(|it| totals[it as usize] - row.tally[it].count);
    }
}

fn tally(score: &array::Score) -> Tally {
    let faults = |faults: &Faults| findings::Faults {
        count: faults.count,
        first: faults.first.map(example),
        ..Default::default()
    };
    let peak = |peak: Option<Peak>| findings::Peak {
        error: peak.map_or(0.0, |peak| peak.error),
        case: peak.map(|peak| example(peak.output).case),
        unranked: None,
    };
    let faulty = score.flushed.count + score.wrong_nan.count + score.wrong_inf.count;
    let measured = Measured {
        count: if score.ulp.is_some() { score.scored.saturating_sub(faulty) } else { 0 },
        ulp: peak(score.ulp),
        absolute: peak(score.absolute),
        relative: peak(score.relative),
        max_steps: score.max_steps,
        ..Measured::default()
    };
    Tally {
        inputs: score.scored + score.undecided,
        undecided: score.undecided,
        flushed: faults(&score.flushed),
        wrong_nan: faults(&score.wrong_nan),
        wrong_inf: faults(&score.wrong_inf),
        early_inf: faults(&score.early_inf),
        measured,
        misrounded: score.misrounded + faulty,
        ..Tally::default()
    }
}

fn example(output: Output) -> Example {
    let case = findings::Case { input: Vec::new(), got: output.got, want: output.want, call: None };
    Example { position: output.index, case }
}

/// The command that runs one row alone.
pub fn command(findings: &Findings, row: &Row) -> Command {
    let mut check = narrowed_to(&findings.command_of(&row.label).0, &row.case);
    if findings.device.id != DeviceChoice::Cpu {
        // A loop on the host is one of a GPU check's variants.
        check.device = findings.check.device;
    }
    if row.label.option.is_some() || row.label.is_recorded() {
        check.array.accumulator = None;
    }
    if row.label.is_recorded() {
        (check.array.runs, check.array.layout) = (None, Vec::new());
    }
    if !check.own.any() && !row.label.flags.iter().any(|flag| flag.starts_with("-gencode")) {
        check.include_dir.clear();
    }
    Command(check)
}

/// A check, narrowed to one of its array cases.
pub fn narrowed_to(whole: &Check, case: &Case) -> Check {
    let mut check = whole.clone();
    let array = &mut check.array;
    let operation = find(&whole.function);
    let is_default =
        operation.is_some_and(|found| found.geometry.default_layouts() == [case.layout]);
    array.layout = if is_default { Vec::new() } else { vec![case.layout] };
    array.p = Vec::from_iter(case.power);
    if whole.input.is_empty() && whole.recorded.is_empty() {
        (array.n, array.shape, array.large) = (Vec::new(), vec![case.shape_text()], false);
        array.condition = array.condition.filter(|_| case.data == "cancelling");
        check.data = vec![case.data.clone()];
    }
    check
}
