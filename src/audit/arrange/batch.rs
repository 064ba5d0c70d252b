//! `batch`: rows alone, against the same rows among others.

use super::{Arrangement, Arranger};
use crate::array::catalog::Geometry;
use crate::array::variants::Spec;
use crate::audit::memory::forms;
use crate::audit::record::Record;
use crate::error::{Result, usage};
use crate::lists::distinct;
use crate::tensor::Tensor;
use crate::tensor::guard::Placing;

/// Rows that a whole vector is repeated in, to put it among others.
const COPIES: u64 = 3;

impl Arranger<'_> {
    pub(super) fn batches(&self) -> Result<Vec<Arrangement>> {
        let (x, elementwise) = (&self.tensors[0], self.context.plan.computation.elementwise);
        let (rows, is_matrix) = (x.shape[0], x.shape.len() > 1);
        let has_rows = match self.inputs.problem() {
            Some(problem) => match (problem.geometry(), problem.axis) {
                (Geometry::Reduction, None) => return self.among_copies(),
                (geometry, axis) => geometry.keeps_rows(axis, is_matrix),
            },
            None => elementwise || is_matrix,
        };
        if !has_rows || rows < 2 || self.first.iter().any(|out| out.shape.first() != Some(&rows)) {
            let x = &self.context.plan.computation.inputs[0].name;
            return Err(usage!("its result has no row for each of several rows of {x}"));
        }
        let parts = [(0, 1), (rows - 1, 1), (rows / 2, (rows / 2).min(8)), (0, rows / 2)];
        let is_unnamed = self.inputs.problem().is_none() && !elementwise;
        let batched = if is_unnamed { self.batched_inputs()? } else { self.x_and(|_| elementwise) };
        let arrangement = |(first, count)| self.rows_alone(first, count, &batched);
        distinct(parts).into_iter().map(arrangement).collect()
    }

    /// The positions of the first input, and of the others that `is_batched` picks.
    fn x_and(&self, is_batched: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.tensors.len()).filter(|&at| at == 0 || is_batched(at)).collect()
    }

    /// Each set of inputs that may hold the batch. A declared input can, if it starts with x's
    /// first axis.
    fn readings(&self) -> Vec<Vec<usize>> {
        let (declared, shape) = (&self.context.plan.declared, |at: usize| &self.tensors[at].shape);
        if declared.is_empty() {
            return vec![self.x_and(|at| shape(at) == shape(0)), vec![0]];
        }
        let starts_alike = |at: usize| declared[at].axes[0] == declared[0].axes[0];
        distinct([
            self.x_and(starts_alike),
            self.x_and(|at| starts_alike(at) && shape(at).len() > 1),
            self.x_and(|at| starts_alike(at) && shape(at) == shape(0)),
            vec![0],
        ])
    }

    /// An input of x's shape may be a part of the batch, as in `x * y`, or a weight, as in `x @ y`.
    /// The reading that comes nearer to the first row of the whole result is taken.
    fn batched_inputs(&self) -> Result<Vec<usize>> {
        let (subject, mut readings) = (self.candidate.subject(), Vec::new());
        let (mut failure, mut keeps_rows) = (None, false);
        for batched in self.readings() {
            let arrangement = self.rows_alone(0, 1, &batched)?;
            let mut record = Record::new(&self.context.tools, &arrangement.expected)?;
            let wanted = forms(&arrangement.expected);
            // The call must come next, since a Python subject keeps this result for it.
            keeps_rows |=
                matches!(subject.outputs(&arrangement.inputs), Ok(Some(it)) if it != wanted);
            let results = match self.context.call(subject, &arrangement.inputs, &wanted) {
                Ok(results) => results,
                Err(cause) => {
                    failure = Some(cause.within(&arrangement.how));
                    continue;
                }
            };
            record.add(&results)?;
            readings
                .push((record.extents()?.iter().map(|it| it.distance.to_bits()).max(), batched));
        }
        let nearest = readings.into_iter().min_by_key(|(distance, _)| *distance);
        match (nearest, failure) {
            (Some((_, batched)), _) => Ok(batched),
            // Were a failure to mean "no batch", the other shapes would decide the verdict alone.
            (None, Some(cause)) if !keeps_rows => Err(cause),
            _ => Err(usage!(
                "it does not give fewer rows for fewer rows of {}",
                self.context.plan.computation.inputs[0].name
            )),
        }
    }

    /// Cuts the inputs at the positions in `batched`.
    fn rows_alone(&self, first: u64, count: u64, batched: &[usize]) -> Result<Arrangement> {
        let cut = |tensor: &Tensor| {
            self.context.tools.copy(&tensor.rows(first..first + count), Placing::ALIGNED)
        };
        let input = |(position, tensor): (usize, &Tensor)| {
            if batched.contains(&position) { cut(tensor) } else { Ok(tensor.clone()) }
        };
        let inputs = self.tensors.iter().enumerate().map(input).collect::<Result<_>>()?;
        let expected = self.first.iter().map(cut).collect::<Result<_>>()?;
        let how = match count {
            1 => format!("with row {first} alone"),
            _ => format!("with rows {first} to {} alone", first + count - 1),
        };
        Ok(Arrangement { inputs, expected, ..self.arrangement(how) })
    }

    /// A reduction of a whole vector has no rows, but mathcheck's own kernels can take several.
    fn among_copies(&self) -> Result<Vec<Arrangement>> {
        let rebuilt = self.rebuilt(|spec| Spec { axis: Some(-1), ..spec })?;
        let (tools, x) = (&self.context.tools, &self.tensors[0]);
        let inputs = vec![tools.tiled(x, &[COPIES, x.count()], Placing::ALIGNED)?];
        let expected = vec![tools.tiled(&self.first[0], &[COPIES], Placing::ALIGNED)?];
        let how = format!("as each of {COPIES} rows");
        let rebuilt =
            rebuilt.ok_or_else(|| usage!("it reduces one vector at a time; see --axis"))?;
        Ok(vec![Arrangement { inputs, expected, rebuilt: Some(rebuilt), ..self.arrangement(how) }])
    }
}
