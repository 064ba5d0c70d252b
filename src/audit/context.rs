//! What all the runs of one audit share, and the subjects that it audits.

use std::time::Duration;

use rayon::prelude::*;

use super::case::Inputs;
use super::memory::Outputs;
use super::plan::{Goal, Plan};
use super::record::Effort;
use super::tools::Tools;
use crate::array::Candidate;
use crate::array::variants::Spec;
use crate::device::Device;
use crate::elementwise::Lineup;
use crate::error::{Result, cannot_run};
use crate::findings::Absent;
use crate::request::{Check, Declaration, Picks};
use crate::subject::{POISONS, Subject, built_in, own};
use crate::tensor::{Form, Tensor};

/// No difference in this many runs puts the chance of one below 1% a run.
const RUNS: u32 = 300;
const FEWEST_RUNS: u32 = 30;
/// How long one check may take on one case before it stops short of [`RUNS`].
const TIME_LIMIT: Duration = Duration::from_secs(5);
/// Past this, one thread's loop over the inputs would take most of an audit.
const MOST_SERIAL_TERMS: u64 = 1 << 19;

pub struct Context<'a> {
    pub check: &'a Check,
    pub plan: &'a Plan,
    pub tools: Tools,
}

impl<'a> Context<'a> {
    pub fn new(check: &'a Check, plan: &'a Plan, device: &Device) -> Context<'a> {
        Context { check, plan, tools: Tools::new(device) }
    }

    /// The most memory that an audit of this many subjects holds at once: every first result, and
    /// the rearranged inputs and the ranges of results of one case.
    pub fn most_bytes(&self, subjects: usize) -> u64 {
        let each = || self.plan.cases.iter().map(|inputs| inputs.bytes(&self.plan.computation));
        let kept = each().fold(0, |sum: u64, [_, outputs]| sum.saturating_add(outputs));
        let working = each()
            .map(|[inputs, outputs]| {
                inputs.saturating_mul(5).saturating_add(outputs.saturating_mul(9))
            })
            .max()
            .unwrap_or(0);
        kept.saturating_mul(subjects as u64).saturating_add(working)
    }

    pub fn require_memory(&self, subjects: usize) -> Result<()> {
        let (needed, free) = (self.most_bytes(subjects), self.tools.device.free_memory()?);
        if needed <= free {
            return Ok(());
        }
        let ([needed, free], name) =
            ([needed, free].map(indicatif::BinaryBytes), &self.tools.device.info().name);
        Err(cannot_run!(
            "an audit at these shapes needs {needed} of memory, and {name} has {free} free"
        ))
    }

    /// The runs of one check on one case.
    pub fn effort(&self) -> Effort {
        let usual = Effort { least: FEWEST_RUNS, most: RUNS, time_limit: TIME_LIMIT };
        self.check.array.runs.map_or(usual, |runs| Effort::exactly(runs as u32))
    }

    /// What the built-in variants of an array operation are built for.
    pub fn spec(&self) -> Option<Spec> {
        let Goal::Array(plan) = &self.plan.goal else { return None };
        Some(Spec { power: plan.problems[0].power, ..plan.spec.clone() })
    }

    /// Builds every subject, and lists the variants that cannot run here.
    pub fn candidates(&self) -> Result<(Vec<Candidate>, Vec<Absent>)> {
        let (check, device) = (self.check, &self.tools.device);
        let (mut subjects, mut unavailable) = (Vec::new(), Vec::new());
        match (&self.plan.goal, self.spec()) {
            (Goal::Array(plan), Some(spec)) => return plan.candidates(&spec, device),
            (Goal::Elementwise(job), _) => {
                let lineup = Lineup::new(job, device.is_gpu(), &[])?;
                let compile = |&(variant, mode): &_| {
                    Ok(Box::new(built_in::compile(device, job.function(), variant, mode)?) as _)
                };
                subjects = lineup.built_in.par_iter().map(compile).collect::<Result<_>>()?;
                unavailable = lineup.unavailable;
            }
            _ => {}
        }
        subjects.extend(own::UserCode::of(check)?.build(&self.plan.computation, device)?);
        Ok((subjects.into_iter().map(Candidate::Own).collect(), unavailable))
    }

    /// Whether a built-in variant cannot take these inputs, or would be too slow on them.
    pub fn skips(&self, candidate: &Candidate, inputs: &Inputs) -> bool {
        let Some((built_in, problem)) = candidate.built_in().zip(inputs.problem()) else {
            return false;
        };
        let is_serial = built_in.variant.is_serial();
        candidate.excuse(&Picks::of(self.check), problem).is_some()
            || (is_serial && self.plan.chose_shapes && problem.elements() > MOST_SERIAL_TERMS)
    }

    /// What `subject` gives for these tensors, which hold `inputs` or others of their kind.
    pub fn outputs(
        &self,
        subject: &dyn Subject,
        inputs: &Inputs,
        tensors: &[Tensor],
    ) -> Result<Vec<Form>> {
        let Plan { goal, computation, .. } = self.plan;
        let one = |shape| vec![(computation.outputs[0].element, shape)];
        let form = |it: &Declaration| (it.parameter.element, it.shape(&inputs.lengths));
        Ok(match (goal, inputs.problem()) {
            (_, Some(problem)) => one(problem.output_shape()),
            (Goal::Unnamed(declared), _) if !computation.elementwise => {
                match subject.outputs(tensors)? {
                    Some(forms) => forms,
                    None if declared.is_empty() => one(tensors[0].shape.clone()),
                    None => declared.iter().map(form).collect(),
                }
            }
            _ => one(tensors[0].shape.clone()),
        })
    }

    /// One result.
    pub fn call(
        &self,
        subject: &dyn Subject,
        inputs: &[Tensor],
        forms: &[Form],
    ) -> Result<Vec<Tensor>> {
        if forms.is_empty() || forms.iter().any(|(_, shape)| shape.contains(&0)) {
            return Err(cannot_run!("it returned no values"));
        }
        let outputs = Outputs::new(&self.tools.device, forms, 0)?;
        outputs.poison(POISONS[0])?;
        subject.run(inputs, &outputs.tensors)?;
        outputs.require_intact_guards().map(|()| outputs.tensors)
    }
}
