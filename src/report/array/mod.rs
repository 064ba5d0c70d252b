//! What array operations show.

mod advice;
mod diagnosis;
mod plots;
mod tables;

use super::{Command, Plot, Sentence, Sheet, Table, View};
use crate::catalog::array::find;
use crate::check::{ArrayOptions, Check};
use crate::device::DeviceChoice;
use crate::findings::array::{self, Array, Case, Faults, Layout, Output, Peak, Row};
use crate::findings::{self, Example, Fault, Findings, Label, Measured, Tally};
use crate::gate::Score;
use crate::lists::distinct;

/// Some rows of one subject, of which there is at least one.
struct Rows<'a>(Vec<&'a Row>);

impl<'a> Rows<'a> {
    /// Groups rows by their subject, in the order in which the subjects first come.
    fn by_subject(rows: impl IntoIterator<Item = &'a Row>) -> Vec<Rows<'a>> {
        let mut groups: Vec<Rows> = Vec::new();
        for row in rows {
            match groups.iter_mut().find(|group| group.label() == &row.label) {
                Some(group) => group.0.push(row),
                None => groups.push(Rows(vec![row])),
            }
        }
        groups
    }

    fn label(&self) -> &'a Label {
        &self.0[0].label
    }

    /// The row that had the most runs, and so stands for the others' speed.
    fn lead(&self) -> &'a Row {
        self.0[0]
    }

    /// The first of the rows in which `measure` is largest.
    fn worst(&self, measure: impl Fn(&Row) -> f64) -> &'a Row {
        let rows = self.0.iter().rev().copied();
        rows.max_by(|a, b| measure(a).total_cmp(&measure(b))).unwrap_or(self.0[0])
    }

    fn least_accurate(&self) -> &'a Row {
        self.worst(|row| row.score.error_ratio)
    }

    fn least_repeatable(&self) -> &'a Row {
        self.worst(|row| row.repeat.map_or(0.0, |repeat| repeat.distinct.into()))
    }

    fn varies(&self) -> bool {
        self.least_repeatable().repeat.is_some_and(|repeat| repeat.distinct > 1)
    }

    fn count(&self, class: impl Fn(&Row) -> &Faults) -> u64 {
        self.0.iter().map(|row| class(row).count).sum()
    }

    /// Flushes, and wrong NaNs and infinities.
    fn faults(&self) -> u64 {
        self.0.iter().map(|row| row.score.faults()).sum()
    }
}

impl Array {
    /// The rows of each shape, layout and power, which are adjacent. Edge shapes are left out.
    fn geometries(&self) -> Vec<&[Row]> {
        let same =
            |a: &Case, b: &Case| (&a.shape, a.layout, a.power) == (&b.shape, b.layout, b.power);
        self.rows.chunk_by(|a, b| same(&a.case, &b.case)).filter(|rows| !rows[0].is_edge).collect()
    }

    fn data(&self) -> Vec<&str> {
        distinct(self.rows.iter().map(|row| row.case.data.as_str()))
    }
}

impl Case {
    /// The product of the shape, which grows with the work.
    fn size(&self) -> f64 {
        self.shape.iter().map(|&length| length as f64).product()
    }
}

/// The command that runs one row alone.
fn command(findings: &Findings, row: &Row) -> Command {
    let mut check = Command::of_row(findings, &row.label).0.narrowed_to(&row.case);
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

/// The command that saves a row's inputs, and the user's subject's code that runs on them.
fn reproducer(findings: &Findings, row: &Row) -> Option<String> {
    let (case, code) = (&row.case, row.label.reproducer.as_ref()?);
    let Check { function, dtype, seed, data, input, recorded, array, .. } =
        findings.check.narrowed_to(case);
    // Saved inputs are dense, and so do not show what another layout does.
    if case.layout != Layout::Contiguous || !recorded.is_empty() {
        return None;
    }
    let outputs = find(&function)?.geometry.output(&case.shape, case.axis);
    let outputs = outputs.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
    let array = ArrayOptions { accumulator: None, runs: None, layout: Vec::new(), ..array };
    let saving = Command(Check { dtype, seed, data, input, array, ..Check::new(&function) });
    let saving = saving.to_string().replacen("mathcheck", "mathcheck export", 1);
    let code = code.replace("{folder}", &format!("inputs/{}", case.folder_name()));
    Some(format!("{saving} --out inputs\n{}", code.replace("{outputs}", &outputs)))
}

fn example(output: Output) -> Example {
    let case = findings::Case { input: Vec::new(), got: output.got, want: output.want, call: None };
    Example { position: output.index, case }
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

/// Tells each of a subject's rows what the others hold, since limits judge the subject.
fn share_counts(rows: Vec<&mut Score>) {
    let is_measured = rows.iter().any(|row| row.tally.measured.count > 0);
    let totals = Fault::ALL.map(|class| rows.iter().map(|row| row.tally[class].count).sum::<u64>());
    for row in rows {
        row.is_measured_elsewhere = is_measured;
        row.faults_elsewhere = Fault::ALL.map(|it| totals[it as usize] - row.tally[it].count);
    }
}

impl Array {
    fn score(&self, label: &Label, command: Command, case: &Case, score: &array::Score) -> Score {
        Score {
            setting: case.to_string(),
            error_ratio: Some(score.error_ratio),
            total_steps: Some(score.total_steps),
            ..Score::new(label, command, self.format, tally(score))
        }
    }
}

impl View for Array {
    fn table(&self, _: &Findings) -> Table {
        tables::summary(self)
    }

    fn sentences(&self, findings: &Findings) -> Vec<Sentence> {
        [self.headlines(findings), advice::about_the_run(self)].concat()
    }

    fn headlines(&self, findings: &Findings) -> Vec<Sentence> {
        [advice::choices(self), diagnosis::all(self, findings)].concat()
    }

    fn sheet(&self, findings: &Findings) -> Sheet {
        tables::sheet(self, findings)
    }

    fn plots(&self, _: &Findings) -> Vec<Plot> {
        plots::all(self)
    }

    fn libraries(&self) -> Vec<(String, String)> {
        self.libraries.clone().into_iter().collect()
    }

    fn details(&self, _: &Findings) -> Vec<(String, Table)> {
        vec![("Every row".to_owned(), tables::every_row(self))]
    }

    fn scores(&self, findings: &Findings) -> Vec<Score> {
        let score = |row: &Row| {
            let mut score = self.score(&row.label, command(findings, row), &row.case, &row.score);
            // A result that varies has no one digest to compare with a baseline's.
            if row.repeat.is_none_or(|repeat| repeat.distinct == 1) {
                score.tally.digest = u64::from_str_radix(&row.digest, 16).unwrap_or(0);
            }
            score.is_untimed = row.is_edge;
            Score { repeat: row.repeat, time: row.cost.map(|cost| cost.ms), ..score }
        };
        let mut scores: Vec<_> = self.rows.iter().map(score).collect();
        for label in distinct(self.rows.iter().map(|row| &row.label)) {
            share_counts(scores.iter_mut().filter(|score| score.label == *label).collect());
        }
        scores
    }

    fn yardsticks(&self, findings: &Findings) -> Vec<[Score; 2]> {
        let scores = |array::Yardstick { case, correct, zeros }: &array::Yardstick| {
            let command = || Command(findings.check.clone());
            [correct, zeros].map(|score| self.score(&Label::default(), command(), case, score))
        };
        self.yardsticks.iter().map(scores).collect()
    }
}
