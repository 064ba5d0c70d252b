//! The checks that ask for the same result with the work arranged differently: `alignment`,
//! `layout`, `batch` and `launch`.

mod batch;
mod launch;

use std::collections::BTreeSet;
use std::time::Duration;

use super::case::Inputs;
use super::context::Context;
use super::record::{Effort, Record};
use crate::array::Candidate;
use crate::array::inputs::Problem;
use crate::array::variants::{BuiltIn, Spec};
use crate::error::{Error, Result, usage};
use crate::findings::audit::Seen;
use crate::request::Probe;
use crate::subject::Subject;
use crate::tensor::guard::Placing;
use crate::tensor::{Layout, Tensor};
use crate::words::counted;

/// In elements. Between them they break every width of vector load.
const SHIFTS: [usize; 3] = [1, 2, 4];
/// An arrangement usually differs on every run or on none, so a slow subject needs few runs.
const OWN_TIME_LIMIT: Duration = Duration::from_millis(200);

/// Inputs, and perhaps another build of the subject, that should give the `expected` outputs.
struct Arrangement {
    how: String,
    inputs: Vec<Tensor>,
    expected: Vec<Tensor>,
    /// Of the outputs, in elements.
    shift: usize,
    /// Runs in the subject's place.
    rebuilt: Option<Box<dyn Subject>>,
}

/// One subject on one case. A usage error from any method says why its check does not apply.
pub struct Arranger<'a> {
    pub context: &'a Context<'a>,
    pub candidate: &'a Candidate,
    pub inputs: &'a Inputs,
    pub tensors: &'a [Tensor],
    pub first: &'a [Tensor],
}

impl Arranger<'_> {
    /// What was seen, and the check that it counts for: results that differ within one arrangement
    /// are variation from run to run.
    pub fn run(&self, probe: Probe, tolerances: &[f64]) -> Result<(Probe, Seen)> {
        let arrangements = match probe {
            Probe::Alignment => self.alignments(),
            Probe::Layout => self.layouts(),
            Probe::Batch => self.batches(),
            _ => self.launches(),
        }?;
        let mut effort = self.context.effort();
        if self.context.check.array.runs.is_none() && self.candidate.built_in().is_none() {
            effort = Effort { least: 12, time_limit: OWN_TIME_LIMIT, ..effort };
        }
        let (mut all, mut others) = (Vec::new(), BTreeSet::new());
        for arrangement in &arrangements {
            let subject = arrangement.rebuilt.as_deref().unwrap_or(self.candidate.subject());
            let mut record = Record::new(&self.context.tools, &arrangement.expected)?;
            let ran = record.run(
                subject,
                (&arrangement.inputs, arrangement.shift),
                effort.shared_by(arrangements.len() as u32),
            );
            ran.map_err(|cause| {
                if let Error::Usage(_) = cause { cause } else { cause.within(&arrangement.how) }
            })?;
            let seen = record.seen(&self.inputs.case, tolerances, &arrangement.how)?;
            if record.is_unsteady() && probe != Probe::Launch && arrangement.rebuilt.is_none() {
                return Ok((Probe::Repeat, seen));
            }
            all.push(seen);
            others.extend(record.others);
        }
        let runs = all.iter().map(|seen| seen.runs).sum();
        let distinct = Record::distinct_among(runs, &others);
        let width = |seen: &Seen| seen.difference.as_ref().map(|it| it.ulp.unwrap_or(u64::MAX));
        let widest = all.into_iter().rev().max_by_key(width);
        widest
            .map(|seen| (probe, Seen { runs, distinct, ..seen }))
            .ok_or_else(|| usage!("it takes one layout only"))
    }

    fn arrangement(&self, how: String) -> Arrangement {
        let (inputs, expected) = (self.tensors.to_vec(), self.first.to_vec());
        Arrangement { how, inputs, expected, shift: 0, rebuilt: None }
    }

    /// Copies each input for which `placing` gives a new place.
    fn moved(
        &self,
        how: String,
        placing: impl Fn(usize) -> Option<Placing>,
    ) -> Result<Arrangement> {
        let place = |(position, tensor): (usize, &Tensor)| match placing(position) {
            Some(placing) => self.context.tools.copy(tensor, placing),
            None => Ok(tensor.clone()),
        };
        let inputs = self.tensors.iter().enumerate().map(place).collect::<Result<_>>()?;
        Ok(Arrangement { inputs, ..self.arrangement(how) })
    }

    fn alignments(&self) -> Result<Vec<Arrangement>> {
        let arrangement = |shift: usize| {
            let how = format!(
                "with the arrays {} past an aligned address",
                counted(shift as u64, "element")
            );
            Ok(Arrangement { shift, ..self.moved(how, |_| Some(Placing::shifted(shift)))? })
        };
        SHIFTS.into_iter().map(arrangement).collect()
    }

    fn layouts(&self) -> Result<Vec<Arrangement>> {
        if self.context.plan.computation.elementwise {
            return Err(usage!("elementwise subjects are given dense arrays"));
        }
        let (built_in, problem) = (self.candidate.built_in(), self.inputs.problem());
        let takes = |layout| {
            let refusal = |(it, problem): (&BuiltIn, &Problem)| {
                it.refusal(&Problem { layout, ..problem.clone() })
            };
            built_in.zip(problem).and_then(refusal).is_none()
        };
        let mut arrangements = Vec::new();
        if takes(Layout::Strided) {
            arrangements.push(self.moved("with every other element skipped".into(), |_| {
                Some(Placing { layout: Layout::Strided, shift: 0 })
            })?);
        }
        for (matrix, name) in self.context.plan.computation.input_names().into_iter().enumerate() {
            let may =
                built_in.and(problem).is_none_or(|it| it.geometry().transposed_input() == matrix);
            if self.tensors[matrix].shape.len() == 2 && may && takes(Layout::Transposed) {
                let transposed = Placing { layout: Layout::Transposed, shift: 0 };
                let placing = |position| (position == matrix).then_some(transposed);
                arrangements
                    .push(self.moved(format!("with {name} stored column by column"), placing)?);
            }
        }
        Ok(arrangements)
    }

    /// The subject with another specification, if it is one of mathcheck's own kernels.
    fn rebuilt(&self, change: impl Fn(Spec) -> Spec) -> Result<Option<Box<dyn Subject>>> {
        let built_in = self.candidate.built_in().filter(|it| !it.variant.calls_library());
        let Some((built_in, spec)) = built_in.zip(self.context.spec()) else { return Ok(None) };
        let (device, mode) = (&self.context.tools.device, built_in.label().mode);
        Ok(Some(Box::new(BuiltIn::new(device, &change(spec), built_in.variant, mode)?)))
    }
}
