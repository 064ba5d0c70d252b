//! The checks that ask for the same result in another way: `alignment`, `layout`, `batch` and
//! `launch`.

mod batch;
mod launch;

use std::collections::BTreeSet;
use std::time::Duration;

use super::case::Inputs;
use super::record::{Effort, Record};
use super::rig::Rig;
use crate::array::Contender;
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
/// These checks compare two ways that each repeat, so a slow subject loses little by fewer runs.
const OWN_PATIENCE: Duration = Duration::from_millis(200);

/// Another way to ask for a result.
struct Way {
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
    pub rig: &'a Rig<'a>,
    pub contender: &'a Contender,
    pub inputs: &'a Inputs,
    pub tensors: &'a [Tensor],
    pub first: &'a [Tensor],
}

impl Arranger<'_> {
    /// What was seen, and the check that it counts for: results that differ within one way are
    /// variation from run to run.
    pub fn run(&self, probe: Probe, tolerances: &[f64]) -> Result<(Probe, Seen)> {
        let ways = match probe {
            Probe::Alignment => self.alignments(),
            Probe::Layout => self.layouts(),
            Probe::Batch => self.batches(),
            _ => self.launches(),
        }?;
        let mut effort = self.rig.effort();
        if self.rig.check.array.runs.is_none() && self.contender.built_in().is_none() {
            effort = Effort { least: 12, patience: OWN_PATIENCE, ..effort };
        }
        let (mut all, mut others) = (Vec::new(), BTreeSet::new());
        for way in &ways {
            let subject = way.rebuilt.as_deref().unwrap_or(self.contender.subject());
            let mut record = Record::new(&self.rig.tools, &way.expected)?;
            let ran =
                record.run(subject, (&way.inputs, way.shift), effort.shared_by(ways.len() as u32));
            ran.map_err(
                |cause| if let Error::Usage(_) = cause { cause } else { cause.within(&way.how) },
            )?;
            let seen = record.seen(&self.inputs.case, tolerances, &way.how)?;
            if record.is_unsteady() && probe != Probe::Launch && way.rebuilt.is_none() {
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

    fn way(&self, how: String) -> Way {
        let (inputs, expected) = (self.tensors.to_vec(), self.first.to_vec());
        Way { how, inputs, expected, shift: 0, rebuilt: None }
    }

    /// The way in which each input that `placing` gives a place to is moved there.
    fn moved(&self, how: String, placing: impl Fn(usize) -> Option<Placing>) -> Result<Way> {
        let place = |(position, tensor): (usize, &Tensor)| match placing(position) {
            Some(placing) => self.rig.tools.copy(tensor, placing),
            None => Ok(tensor.clone()),
        };
        let inputs = self.tensors.iter().enumerate().map(place).collect::<Result<_>>()?;
        Ok(Way { inputs, ..self.way(how) })
    }

    fn alignments(&self) -> Result<Vec<Way>> {
        let way = |shift: usize| {
            let how = format!(
                "with the arrays {} past an aligned address",
                counted(shift as u64, "element")
            );
            Ok(Way { shift, ..self.moved(how, |_| Some(Placing::shifted(shift)))? })
        };
        SHIFTS.into_iter().map(way).collect()
    }

    fn layouts(&self) -> Result<Vec<Way>> {
        if self.rig.plan.computation.elementwise {
            return Err(usage!("elementwise subjects are given dense arrays"));
        }
        let (built_in, problem) = (self.contender.built_in(), self.inputs.problem());
        let takes = |layout| {
            let refusal = |(it, problem): (&BuiltIn, &Problem)| {
                it.refusal(&Problem { layout, ..problem.clone() })
            };
            built_in.zip(problem).and_then(refusal).is_none()
        };
        let mut ways = Vec::new();
        if takes(Layout::Strided) {
            ways.push(self.moved("with every other element skipped".into(), |_| {
                Some(Placing { layout: Layout::Strided, shift: 0 })
            })?);
        }
        for (matrix, name) in self.rig.plan.computation.input_names().into_iter().enumerate() {
            let may =
                built_in.and(problem).is_none_or(|it| it.geometry().transposed_input() == matrix);
            if self.tensors[matrix].shape.len() == 2 && may && takes(Layout::Transposed) {
                let transposed = Placing { layout: Layout::Transposed, shift: 0 };
                let placing = |position| (position == matrix).then_some(transposed);
                ways.push(self.moved(format!("with {name} stored column by column"), placing)?);
            }
        }
        Ok(ways)
    }

    /// The subject with another specification, if it is one of mathcheck's own kernels.
    fn rebuilt(&self, change: impl Fn(Spec) -> Spec) -> Result<Option<Box<dyn Subject>>> {
        let built_in = self.contender.built_in().filter(|it| !it.variant.calls_library());
        let Some((built_in, spec)) = built_in.zip(self.rig.spec()) else { return Ok(None) };
        let (device, mode) = (&self.rig.tools.device, built_in.label().mode);
        Ok(Some(Box::new(BuiltIn::new(device, &change(spec), built_in.variant, mode)?)))
    }
}
