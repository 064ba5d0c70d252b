//! Do results stay the same? An audit repeats and rearranges a subject's work, and compares bits.
//!
//! A [`Plan`] lists the inputs. Each subject's first result on each is kept, and every check
//! compares its own runs with that one, in a record on the device. An atomic sum of the same
//! inputs is the control: where it does not vary, seeing no difference shows nothing.

mod accuracy;
mod arrange;
mod case;
mod children;
mod closer;
mod declared;
mod load;
mod memory;
mod order;
mod place;
mod plan;
mod record;
mod refusals;
mod rig;
mod tools;
mod trial;
mod vary;

pub use children::start_processes_from;
pub use plan::without_audit;

use self::accuracy::Accuracy;
use self::place::Place;
use self::plan::{Goal, Plan};
use self::rig::Rig;
use self::trial::{Entrant, Trial};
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
    let rig = Rig::new(check, &plan, &device);
    let is_whole = check.audit.errand.as_ref().is_none_or(|it| it.folder.is_some() && !it.once);
    let bench = |spec: Spec| Bench::new(&device, spec.operation, check.dtype);
    let (built, bench) = std::thread::scope(|scope| {
        let bench = scope.spawn(|| rig.spec().filter(|_| is_whole).map(bench).transpose());
        (rig.contenders(), joined(bench))
    });
    let (contenders, unavailable) = built?;
    findings.unavailable = unavailable;
    rig.require_memory(contenders.len())?;
    let entrants = contenders.into_iter().map(|contender| Entrant::new(&rig, contender)).collect();
    let mut auditor = Auditor { rig: &rig, observer, findings, entrants, scored: Vec::new() };
    auditor.run_cases(bench?.as_ref())?;
    auditor.dismiss_failures();
    if is_whole && !auditor.entrants.is_empty() {
        auditor.look_further()?;
    } else {
        auditor.entrants.iter_mut().for_each(|entrant| entrant.audited.discount_hidden_rows());
    }
    auditor.finish(is_whole)
}

struct Auditor<'a> {
    rig: &'a Rig<'a>,
    observer: &'a dyn Observer,
    findings: Findings,
    entrants: Vec<Entrant>,
    /// The accuracy of an array operation's subjects.
    scored: Vec<Row>,
}

impl Auditor<'_> {
    fn run_cases(&mut self, bench: Option<&Bench>) -> Result<()> {
        let (rig, cases) = (self.rig, &self.rig.plan.cases);
        let once = rig.check.audit.errand.as_ref().is_some_and(|errand| errand.once);
        let place = |on_cpu| {
            let is_used = self.entrants.iter().any(|entrant| entrant.is_on_cpu() == on_cpu);
            is_used.then(|| Place::new(rig, on_cpu)).transpose()
        };
        let mut places = [place(false)?, place(true)?];
        let total = (cases.len() * self.entrants.len()) as u64;
        for (position, inputs) in cases.iter().enumerate() {
            let tensors = &inputs.tensors(rig)?;
            places
                .iter_mut()
                .flatten()
                .try_for_each(|place| place.control(rig, rig.plan.main_input(tensors)))?;
            let accuracy = (bench.zip(inputs.problem()))
                .map(|(bench, problem)| Accuracy::new(bench, problem, tensors, &mut self.scored));
            let is_timed = position == 0 || cases[position - 1].case.shape != inputs.case.shape;
            let mut trial =
                Trial { rig, inputs, tensors, is_timed, accuracy: accuracy.transpose()? };
            let first_step = (position * self.entrants.len()) as u64;
            for (entrant, step) in self.entrants.iter_mut().zip(first_step..) {
                self.observer.progress("auditing", step, total);
                let Some(place) = &places[usize::from(entrant.is_on_cpu())] else { continue };
                if entrant.failure.is_some() || rig.sits_out(&entrant.contender, inputs) {
                    continue;
                }
                let ran = match once {
                    true => entrant.run_once(rig, inputs, tensors),
                    false => entrant.run_checks(&mut trial, place),
                };
                if let Err(cause) = ran {
                    entrant.failure = Some(cause.within(format!("at {}", inputs.case)));
                    // Whatever it did, the next subject starts from clean inputs.
                    let clean = inputs.tensors(rig)?;
                    (tensors.iter().zip(clean))
                        .try_for_each(|(to, from)| to.buffer.copy_from(&from.buffer))?;
                }
            }
            let so_far = self.entrants.iter().filter(|entrant| entrant.failure.is_none());
            let so_far = so_far.filter_map(|entrant| {
                let mut audited =
                    entrant.concluded(places[usize::from(entrant.is_on_cpu())].as_ref()?);
                for row in audited.rows.iter_mut().filter(|_| position + 1 < cases.len()) {
                    row.doubt = Some("the audit was interrupted before its last inputs".into());
                }
                Some(audited)
            });
            self.keep_in_case_of_interruption(so_far);
        }
        for entrant in &mut self.entrants {
            entrant.row(Probe::Repeat);
            if let Some(place) = &places[usize::from(entrant.is_on_cpu())] {
                entrant.audited = entrant.concluded(place);
            }
        }
        Ok(())
    }

    fn keep_in_case_of_interruption(&self, subjects: impl Iterator<Item = Audited>) {
        let mut subjects: Vec<_> = subjects.filter(|subject| !subject.rows.is_empty()).collect();
        subjects.iter_mut().for_each(Audited::discount_hidden_rows);
        if !subjects.is_empty() && self.rig.check.audit.errand.is_none() {
            let results = Results::Audit(Audit { subjects, ..self.rig.plan.empty_audit() });
            self.observer.partial(&Findings { results, ..self.findings.clone() });
        }
    }

    fn dismiss_failures(&mut self) {
        self.entrants.retain(|entrant| {
            let failure = entrant.failure.as_ref().map(Error::to_string);
            let variant = entrant.audited.label.name();
            self.findings.failed.extend(failure.map(|reason| Absent { variant, reason }));
            entrant.failure.is_none()
        });
    }

    /// All that comes after the checks within this process.
    fn look_further(&mut self) -> Result<()> {
        let (rig, bytes) = (self.rig, self.rig.most_bytes(self.entrants.len()));
        if rig.check.audit.runs(Probe::Process) {
            self.observer.progress("fresh processes", 0, 1);
            children::processes(rig, &mut self.entrants, bytes)?;
            self.keep_in_case_of_interruption(self.entrants.iter().map(|it| it.audited.clone()));
        }
        for entrant in &mut self.entrants {
            if entrant.is_fragile() {
                children::arrangements(rig, entrant, bytes)?;
            }
            entrant.audited.discount_hidden_rows();
            entrant.audited.smallest = closer::smallest(rig, entrant);
            if rig.check.audit.explain {
                self.observer.progress("finding the order", 0, 1);
                entrant.audited.order =
                    Some(order::find(rig, entrant).map_err(|why| why.to_string()));
            }
        }
        Ok(())
    }

    fn finish(self, is_whole: bool) -> Result<Findings> {
        let Auditor { rig, observer, mut findings, entrants, mut scored } = self;
        let mut audit = rig.plan.empty_audit();
        for Entrant { contender, audited, .. } in entrants {
            let versions = contender.built_in().into_iter().flat_map(|it| it.versions.clone());
            audit.libraries.extend(versions.map(|(name, version)| (name.to_owned(), version)));
            audit.subjects.push(audited);
        }
        if audit.subjects.is_empty() {
            return Ok(findings);
        }
        scored.retain(|row| audit.subjects.iter().any(|subject| subject.label == row.label));
        let accuracy = match &rig.plan.goal {
            _ if !is_whole => Results::None,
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
                let start = |picks: &Picks| Findings::start(&without_audit(rig.check), picks, &());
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
