//! The errors of an array operation's subjects, over all their runs on one case.

use super::record::Record;
use crate::array::inputs::Problem;
use crate::array::truth::Reference;
use crate::array::{Bench, Readings};
use crate::error::Result;
use crate::findings::array::{Cost, Output, Row};
use crate::findings::audit::Outcome;
use crate::findings::{Fault, Label, Repeat};
use crate::request::Check;
use crate::tensor::Tensor;

pub struct Accuracy<'a, 'b> {
    bench: &'a Bench,
    problem: &'a Problem,
    reference: Reference<'a>,
    rows: &'b mut Vec<Row>,
}

impl<'a, 'b> Accuracy<'a, 'b> {
    pub fn new(
        bench: &'a Bench,
        problem: &'a Problem,
        inputs: &[Tensor],
        rows: &'b mut Vec<Row>,
    ) -> Result<Accuracy<'a, 'b>> {
        let contents = inputs.iter().map(|input| bench.inspector.contents(&input.buffer));
        let contents = contents.collect::<Result<Vec<_>>>()?;
        let output = Tensor::allocate(&bench.device, problem.format, problem.outputs())?;
        let output = Tensor::dense(&output.buffer, output.element, &problem.output_shape());
        let reference =
            bench.truth.reference(problem, (inputs, &output), &contents, &bench.inspector)?;
        Ok(Accuracy { bench, problem, reference, rows })
    }

    /// Each element's worst error lies at one end of its range, so two scorings cover every run.
    /// Gives the least accurate output.
    pub fn score(
        &mut self,
        check: &Check,
        label: &Label,
        outcome: &Outcome,
        records: &[&Record],
    ) -> Result<Option<Output>> {
        let mut readings =
            self.bench.scorer.score(&mut self.reference, &records[0].ranges[0][0])?;
        let varied = records.iter().filter(|record| !record.others.is_empty());
        for end in varied.flat_map(|record| &record.ranges[0]) {
            readings.worsen(self.bench.scorer.score(&mut self.reference, end)?);
        }
        let is_allowed = check.limits.allow.iter().any(|it| it.class == Fault::Flushed);
        let score = readings.score(Readings::flushes(is_allowed, label, [&readings]));
        let (worst, problem) = (score.ulp.map(|peak| peak.output), self.problem);
        let bytes = problem.input_bytes() + problem.output_bytes();
        // Rows are timed once for each shape, and a limit on time asks every row for its own.
        let same_shape = |row: &&Row| &row.label == label && row.case.shape == problem.shape;
        let earlier = self.rows.iter().find(same_shape).and_then(|row| row.cost);
        let cost = outcome.ms.map(|ms| Cost { ms, host_us: None, bytes, extra_bytes: None });
        let distinct = Record::distinct_among(records[0].runs, &records[0].others);
        self.rows.push(Row {
            label: label.clone(),
            case: problem.case(),
            score,
            digest: outcome.digest.clone(),
            repeat: Some(Repeat { runs: records[0].runs, distinct }),
            cost: cost.or(earlier),
            is_edge: false,
        });
        Ok(worst)
    }
}
