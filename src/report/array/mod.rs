//! What array operations show.

mod advice;
mod diagnosis;
mod plots;
mod tables;

use super::{Plot, Sentence, Sheet, Table, View};
use crate::array::catalog::find;
use crate::findings::array::{Array, Case, Faults, Row};
use crate::findings::{Findings, Label};
use crate::gate::score::array::{command, narrowed_to};
use crate::lists::distinct;
use crate::request::{ArrayOptions, Check, Command};
use crate::tensor::Layout;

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

/// The command that saves a row's inputs, and the user's subject's code that runs on them.
fn reproducer(findings: &Findings, row: &Row) -> Option<String> {
    let (case, code) = (&row.case, row.label.reproducer.as_ref()?);
    let Check { function, dtype, seed, data, input, recorded, array, .. } =
        narrowed_to(&findings.check, case);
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

    fn details(&self, _: &Findings) -> Vec<(String, Table)> {
        vec![("Every row".to_owned(), tables::every_row(self))]
    }
}
