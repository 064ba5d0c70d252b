//! Do results stay the same? An audit repeats and rearranges a subject's work, and compares bits.
//!
//! A [`Plan`] lists the cases, each a set of inputs. A subject's first result on a case is kept,
//! and every check compares its own runs with that result, on the device. The control is an atomic
//! sum of the same inputs. If even that does not vary, a subject that repeats is not called stable.

mod accuracy;
mod arrange;
mod case;
mod children;
mod context;
mod control;
mod declared;
mod details;
mod load;
mod memory;
mod order;
mod plan;
mod record;
mod refusals;
mod tools;
mod trial;
mod vary;

pub use children::start_processes_from;
pub use plan::without_audit;

use self::accuracy::Accuracy;
use self::context::Context;
use self::control::Control;
use self::plan::{Goal, Plan};
use self::trial::{Auditee, Trial};
use crate::array::Bench;
use crate::array::variants::Spec;
use crate::device::Source;
use crate::elementwise;
use crate::error::{Error, Result};
use crate::findings::array::{Array, Row};
use crate::findings::audit::{Audit, Audited};
use crate::findings::{Absent, Findings, Observer, Results};
use crate::request::{Check, Picks, Probe};
use crate::tensor::Element;
use crate::threads::joined;

/// Raises the usage errors of an audit, without opening a device.
pub fn validate(check: &Check) -> Result<()> {
    Plan::new(check, false).map(drop)
}

/// All the code of its own that an audit may build for a GPU.
pub fn sources() -> Vec<Source> {
    Element::all().map(tools::Tools::source).chain([load::Load::source()]).collect()
}

pub fn run(check: &Check, observer: &dyn Observer) -> Result<Findings> {
    let mut plan = Plan::new(check, false)?;
    if !check.audit.vary.is_empty() {
        return vary::run(check, plan.empty_audit(), observer);
    }
    let (device, mut findings) = Findings::start(check, &Picks::of(check), observer)?;
    if device.is_gpu() && plan.chose_shapes {
        plan = Plan::new(check, true)?;
    }
    observer.progress("compiling", 0, 1);
    let context = Context::new(check, &plan, &device);
    let is_full_audit =
        check.audit.child_task.as_ref().is_none_or(|it| it.folder.is_some() && !it.once);
    let bench = |spec: Spec| Bench::new(&device, spec.operation, check.dtype);
    let (built, bench) = std::thread::scope(|scope| {
        let bench = scope.spawn(|| context.spec().filter(|_| is_full_audit).map(bench).transpose());
        (context.candidates(), joined(bench))
    });
    let (candidates, unavailable) = built?;
    findings.unavailable = unavailable;
    context.require_memory(candidates.len())?;
    let auditees =
        candidates.into_iter().map(|candidate| Auditee::new(&context, candidate)).collect();
    let mut auditor =
        Auditor { context: &context, observer, findings, auditees, scored: Vec::new() };
    auditor.run_cases(bench?.as_ref())?;
    auditor.remove_failures();
    if is_full_audit && !auditor.auditees.is_empty() {
        auditor.run_later_checks()?;
    } else {
        auditor.auditees.iter_mut().for_each(|auditee| auditee.audited.discount_hidden_rows());
    }
    auditor.finish(is_full_audit)
}

struct Auditor<'a> {
    context: &'a Context<'a>,
    observer: &'a dyn Observer,
    findings: Findings,
    auditees: Vec<Auditee>,
    /// The accuracy of an array operation's subjects.
    scored: Vec<Row>,
}

impl Auditor<'_> {
    fn run_cases(&mut self, bench: Option<&Bench>) -> Result<()> {
        let (context, cases) = (self.context, &self.context.plan.cases);
        let once =
            context.check.audit.child_task.as_ref().is_some_and(|child_task| child_task.once);
        let control = |on_cpu| {
            let is_used = self.auditees.iter().any(|auditee| auditee.is_on_cpu() == on_cpu);
            is_used.then(|| Control::new(context, on_cpu)).transpose()
        };
        let mut controls = [control(false)?, control(true)?];
        let total = (cases.len() * self.auditees.len()) as u64;
        for (position, inputs) in cases.iter().enumerate() {
            let tensors = &inputs.tensors(context)?;
            controls
                .iter_mut()
                .flatten()
                .try_for_each(|control| control.run(context, context.plan.main_input(tensors)))?;
            let accuracy = (bench.zip(inputs.problem()))
                .map(|(bench, problem)| Accuracy::new(bench, problem, tensors, &mut self.scored));
            let is_timed = position == 0 || cases[position - 1].case.shape != inputs.case.shape;
            let mut trial =
                Trial { context, inputs, tensors, is_timed, accuracy: accuracy.transpose()? };
            let first_step = (position * self.auditees.len()) as u64;
            for (auditee, step) in self.auditees.iter_mut().zip(first_step..) {
                self.observer.progress("auditing", step, total);
                let Some(control) = &controls[usize::from(auditee.is_on_cpu())] else { continue };
                if auditee.failure.is_some() || context.skips(&auditee.candidate, inputs) {
                    continue;
                }
                let ran = match once {
                    true => auditee.run_once(context, inputs, tensors),
                    false => auditee.run_checks(&mut trial, control),
                };
                if let Err(cause) = ran {
                    auditee.failure = Some(cause.within(format!("at {}", inputs.case)));
                    // It may have changed the inputs, so they are made again for the next subject.
                    let clean = inputs.tensors(context)?;
                    (tensors.iter().zip(clean))
                        .try_for_each(|(to, from)| to.buffer.copy_from(&from.buffer))?;
                }
            }
            let so_far = self.auditees.iter().filter(|auditee| auditee.failure.is_none());
            let so_far = so_far.filter_map(|auditee| {
                let mut audited =
                    auditee.concluded(controls[usize::from(auditee.is_on_cpu())].as_ref()?);
                for row in audited.rows.iter_mut().filter(|_| position + 1 < cases.len()) {
                    row.doubt = Some("the audit was interrupted before its last inputs".into());
                }
                Some(audited)
            });
            self.keep_in_case_of_interruption(so_far);
        }
        for auditee in &mut self.auditees {
            auditee.row(Probe::Repeat);
            if let Some(control) = &controls[usize::from(auditee.is_on_cpu())] {
                auditee.audited = auditee.concluded(control);
            }
        }
        Ok(())
    }

    fn keep_in_case_of_interruption(&self, subjects: impl Iterator<Item = Audited>) {
        let mut subjects: Vec<_> = subjects.filter(|subject| !subject.rows.is_empty()).collect();
        subjects.iter_mut().for_each(Audited::discount_hidden_rows);
        if !subjects.is_empty() && self.context.check.audit.child_task.is_none() {
            let results = Results::Audit(Audit { subjects, ..self.context.plan.empty_audit() });
            self.observer.partial(&Findings { results, ..self.findings.clone() });
        }
    }

    fn remove_failures(&mut self) {
        self.auditees.retain(|auditee| {
            let failure = auditee.failure.as_ref().map(Error::to_string);
            let variant = auditee.audited.label.name();
            self.findings.failed.extend(failure.map(|reason| Absent { variant, reason }));
            auditee.failure.is_none()
        });
    }

    /// Runs the checks that need other processes, and looks for the smallest shape and the order.
    fn run_later_checks(&mut self) -> Result<()> {
        let (context, bytes) = (self.context, self.context.most_bytes(self.auditees.len()));
        if context.check.audit.runs(Probe::Process) {
            self.observer.progress("fresh processes", 0, 1);
            children::processes(context, &mut self.auditees, bytes)?;
            self.keep_in_case_of_interruption(self.auditees.iter().map(|it| it.audited.clone()));
        }
        for auditee in &mut self.auditees {
            if auditee.takes_pointers() {
                children::arrangements(context, auditee, bytes)?;
            }
            auditee.audited.discount_hidden_rows();
            auditee.audited.smallest = details::smallest(context, auditee);
            if context.check.audit.explain {
                self.observer.progress("finding the order", 0, 1);
                auditee.audited.order =
                    Some(order::find(context, auditee).map_err(|why| why.to_string()));
            }
        }
        Ok(())
    }

    fn finish(self, is_full_audit: bool) -> Result<Findings> {
        let Auditor { context, observer, mut findings, auditees, mut scored } = self;
        let mut audit = context.plan.empty_audit();
        for Auditee { candidate, audited, .. } in auditees {
            let versions = candidate.built_in().into_iter().flat_map(|it| it.versions.clone());
            audit.libraries.extend(versions.map(|(name, version)| (name.to_owned(), version)));
            audit.subjects.push(audited);
        }
        if audit.subjects.is_empty() {
            return Ok(findings);
        }
        scored.retain(|row| audit.subjects.iter().any(|subject| subject.label == row.label));
        let accuracy = match &context.plan.goal {
            _ if !is_full_audit => Results::None,
            Goal::Array(plan) => Results::Array(Array {
                yardsticks: Vec::new(),
                function: plan.spec.operation.name().to_owned(),
                format: plan.spec.format,
                accumulator: plan.spec.accumulator,
                libraries: audit.libraries.clone(),
                scored_by_mpfr: 0,
                copy_gb_per_s: None,
                rows: scored,
            }),
            Goal::Elementwise(job) => {
                let start =
                    |picks: &Picks| Findings::start(&without_audit(context.check), picks, &());
                let measured = elementwise::run(job, &start, &vary::OnlyProgress(observer))?;
                findings.failed.extend(measured.failed);
                measured.results
            }
            Goal::Unnamed(_) => Results::None,
        };
        audit.accuracy.extend((accuracy != Results::None).then(|| (String::new(), accuracy)));
        findings.results = Results::Audit(audit);
        Ok(findings)
    }
}
