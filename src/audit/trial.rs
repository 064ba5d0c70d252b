//! The checks that run within one process, a case at a time.

use std::collections::BTreeSet;

use super::accuracy::Accuracy;
use super::arrange::Arranger;
use super::case::Inputs;
use super::context::Context;
use super::control::Control;
use super::memory::forms;
use super::record::{Effort, Record};
use super::tools::{Change, Extent};
use super::{children, details};
use crate::array::Candidate;
use crate::error::{Error, Result, cannot_run};
use crate::findings::audit::{Audited, Outcome, Row};
use crate::format::power_of_two;
use crate::lists::distinct;
use crate::request::Probe;
use crate::tensor::guard::Placing;
use crate::tensor::{Element, Tensor};
use crate::words::counted;

/// A subject, and what has been found about it so far.
pub struct Auditee {
    pub candidate: Candidate,
    pub audited: Audited,
    /// One for each of its outcomes.
    pub firsts: Vec<First>,
    pub failure: Option<Error>,
    /// The shapes at which some data gave results that could show a difference.
    finite_at: BTreeSet<String>,
    /// The checks that do not apply at some shape, with the shape and the reason.
    left_out: Vec<(Probe, String, String)>,
}

/// The result that all others on the same inputs are compared with.
pub struct First {
    pub tensors: Vec<Tensor>,
    /// How far another order of additions may move each output.
    pub tolerances: Vec<f64>,
}

impl Auditee {
    pub fn new(context: &Context, candidate: Candidate) -> Auditee {
        let audited = Audited {
            label: candidate.subject().label().clone(),
            promise: candidate
                .built_in()
                .zip(context.spec())
                .and_then(|(it, spec)| it.variant.promise(spec.operation)),
            ..Audited::default()
        };
        Auditee {
            candidate,
            audited,
            firsts: Vec::new(),
            failure: None,
            finite_at: BTreeSet::new(),
            left_out: Vec::new(),
        }
    }

    pub fn is_on_cpu(&self) -> bool {
        self.audited.label.device == "cpu"
    }

    /// Whether an unexpected address or size may end the process.
    pub fn takes_pointers(&self) -> bool {
        self.audited.label.kind().is_some_and(|kind| kind.takes_pointers())
    }

    pub fn row(&mut self, check: Probe) -> &mut Row {
        let rows = &mut self.audited.rows;
        let position =
            rows.binary_search_by_key(&check, |row| row.check).unwrap_or_else(|position| {
                rows.insert(position, Row::new(check));
                position
            });
        &mut rows[position]
    }

    /// Once a subject of the user's has varied with and without load, more runs cannot change its
    /// verdicts.
    fn effort(&self, context: &Context) -> Effort {
        let mut rows = self.audited.run_to_run().peekable();
        let is_settled = rows.peek().is_some() && rows.all(|row| row.widest().is_some());
        match is_settled && self.candidate.built_in().is_none() {
            true => Effort { time_limit: context.effort().time_limit / 10, ..context.effort() },
            false => context.effort(),
        }
    }

    /// Gets and keeps the first result on some inputs.
    fn begin(
        &mut self,
        context: &Context,
        inputs: &Inputs,
        tensors: &[Tensor],
    ) -> Result<(Outcome, Vec<Tensor>)> {
        let (subject, input_digest) = (self.candidate.subject(), context.tools.digest(tensors)?);
        let first = context.call(subject, tensors, &context.outputs(subject, inputs, tensors)?)?;
        let outcome = Outcome {
            case: inputs.case.clone(),
            input_digest: format!("{input_digest:016x}"),
            digest: format!("{:016x}", context.tools.digest(&first)?),
            outputs: forms(&first),
            steady: true,
            not_finite: 0,
            ms: None,
        };
        if let Some(child_task) = &context.check.audit.child_task {
            children::save_result(child_task, &outcome, &first)?;
        }
        Ok((outcome, first))
    }

    /// Gets only the first result, which is all that the `process` check needs from a child.
    pub fn run_once(
        &mut self,
        context: &Context,
        inputs: &Inputs,
        tensors: &[Tensor],
    ) -> Result<()> {
        let (outcome, _) = self.begin(context, inputs, tensors)?;
        self.audited.outcomes.push(outcome);
        Ok(())
    }

    pub fn run_checks(&mut self, trial: &mut Trial, control: &Control) -> Result<()> {
        let Trial { context, inputs, tensors, .. } = *trial;
        let (mut outcome, first) = self.begin(context, inputs, tensors)?;
        let mut repeats = Record::new(&context.tools, &first)?;
        let effort = self.effort(context);
        repeats.run(self.candidate.subject(), (tensors, 0), effort)?;
        let extents = repeats.extents()?;
        if let Some(extent) = extents.iter().find(|extent| extent.unwritten > 0) {
            let hint = if context.check.function.is_empty() { " (see --out-shape)" } else { "" };
            return Err(cannot_run!(
                "it left {} unwritten{hint}",
                counted(extent.unwritten, "output")
            ));
        }
        outcome.not_finite = outcome.values() - extents.iter().map(|it| it.finite).sum::<u64>();
        if extents
            .iter()
            .zip(&first)
            .all(|(extent, output)| has_enough_numbers(extent, output.count()))
        {
            self.finite_at.insert(inputs.case.shape.clone());
        }
        if trial.is_timed {
            outcome.ms = Some(details::time(trial, self.candidate.subject(), &mut repeats)?);
        }
        let mut records = vec![(Probe::Repeat, repeats)];
        if let Some(load) = &control.load {
            let (subject, mut loaded) =
                (self.candidate.subject(), Record::new(&context.tools, &first)?);
            load.beside(subject, || loaded.run(subject, (tensors, 0), effort))?;
            records.push((Probe::Load, loaded));
        }
        if format!("{:016x}", context.tools.digest(tensors)?) != outcome.input_digest {
            return Err(cannot_run!("it wrote to its inputs"));
        }
        let tolerances = self.tolerances(trial, &first)?;
        for (check, record) in &records {
            let seen = record.seen(&inputs.case, &tolerances, "")?;
            outcome.steady &= seen.distinct == 1;
            self.row(*check).seen.push(seen);
        }
        let first = First { tensors: first, tolerances };
        let records: Vec<_> = records.iter().map(|(_, record)| record).collect();
        let exact = match &mut trial.accuracy {
            Some(accuracy) => {
                accuracy.score(context.check, &self.audited.label, &outcome, &records)?
            }
            None => None,
        };
        if trial.is_timed && (exact.is_some() || !outcome.steady) {
            let sample = details::sample(trial, self.candidate.subject(), records[0], exact)?;
            self.audited.sample = sample.or(self.audited.sample.take());
        }
        if !self.takes_pointers() || children::is_child_for_one_check(context.check) {
            self.arrange(trial, &first)?;
        }
        self.audited.outcomes.push(outcome);
        self.firsts.push(first);
        Ok(())
    }

    /// How far reordered rounding may move each output. A sum's rounding errors grow with the sum
    /// of its terms' magnitudes, so the subject is run on the magnitudes of its inputs.
    fn tolerances(&self, trial: &Trial, first: &[Tensor]) -> Result<Vec<f64>> {
        let Trial { context, inputs, tensors, .. } = *trial;
        let magnitudes = |tensor: &Tensor| {
            let copy = context.tools.copy(tensor, Placing::ALIGNED)?;
            context.tools.place(tensor, &copy, Change::Absolute).map(|()| copy)
        };
        let magnitudes = tensors.iter().map(magnitudes).collect::<Result<Vec<_>>>()?;
        // A function of the user's may refuse such inputs.
        let scales = context.call(self.candidate.subject(), &magnitudes, &forms(first));
        let terms = if context.plan.computation.elementwise {
            1
        } else {
            context.plan.main_input(tensors).count()
        };
        let precisions = tensors.iter().filter_map(|it| Some(it.element.format()?.precision()));
        let tolerance = |(result, scale): (&Tensor, &Tensor)| {
            let Element::Float(format) = result.element else { return Ok(0.0) };
            let [result, scale] = [result, scale].map(|it| context.tools.measure(it, it));
            let (result, scale) = (result?.magnitude, scale?.magnitude);
            let precision = precisions.clone().fold(format.precision(), u32::min);
            let rounding = power_of_two(-(precision as i32)) * result.max(scale);
            Ok(inputs.reordering(terms, 8.0 * result < scale)
                * rounding.max(format.min_subnormal()))
        };
        first.iter().zip(scales.as_deref().unwrap_or(first)).map(tolerance).collect()
    }

    fn arrange(&mut self, trial: &Trial, first: &First) -> Result<()> {
        let Trial { context, inputs, tensors, .. } = *trial;
        for check in
            Probe::ARRANGEMENTS.into_iter().filter(|&check| context.check.audit.runs(check))
        {
            let arranger = Arranger {
                context,
                candidate: &self.candidate,
                inputs,
                tensors,
                first: &first.tensors,
            };
            match arranger.run(check, &first.tolerances) {
                Ok((counts_for, seen)) => {
                    // If the difference counts for `repeat`, this row stays and becomes
                    // inconclusive.
                    self.row(check);
                    self.row(counts_for).seen.push(seen);
                }
                Err(Error::Usage(why)) => {
                    self.left_out.push((check, inputs.case.shape.clone(), why))
                }
                Err(cause) => {
                    context.tools.device.synchronize()?;
                    self.row(check).doubt = Some(format!("at {}, {cause}", inputs.case));
                }
            }
        }
        Ok(())
    }

    /// What has been found so far, with each row's control and doubts.
    pub fn concluded(&self, control: &Control) -> Audited {
        let is_atomic = self.candidate.built_in().is_some_and(|it| it.variant.is_atomic());
        let mut audited = self.audited.clone();
        let Audited { rows, inapplicable, outcomes, .. } = &mut audited;
        let hidden = outcomes.iter().find(|outcome| !self.finite_at.contains(&outcome.case.shape));
        for row in rows.iter_mut() {
            row.control = Some(control.repeats[usize::from(row.check == Probe::Load)]);
            if is_atomic {
                row.doubt = Some("it adds atomically, so any order that repeats is luck".into());
            }
            if let Some(outcome) = hidden {
                let all = outcome.not_finite == outcome.values();
                let which = if all { "every result is" } else { "too many results are" };
                row.doubt = Some(format!(
                    "{which} NaN or infinite at {}, which hides a difference; try other --data",
                    outcome.case.shape
                ));
            }
        }
        for (check, shape, why) in distinct(&self.left_out).into_iter().cloned() {
            match rows.iter_mut().find(|row| row.check == check) {
                Some(row) => row.left_out.push((shape, why)),
                None => inapplicable.push((check, why)),
            }
        }
        inapplicable.sort_by_key(|(check, _)| *check);
        inapplicable.dedup_by_key(|(check, _)| *check);
        audited
    }
}

/// Whether enough of an output's values are numbers. A mask may make over half of them infinite,
/// but many NaNs mean that the inputs lie outside what the subject is for.
fn has_enough_numbers(extent: &Extent, values: u64) -> bool {
    4 * extent.finite >= values && 10 * extent.nans <= values
}

/// One case, ready for its subjects.
pub struct Trial<'a, 'b> {
    pub context: &'a Context<'a>,
    pub inputs: &'a Inputs,
    pub tensors: &'a [Tensor],
    /// Only the first kind of data at each shape is timed.
    pub is_timed: bool,
    pub accuracy: Option<Accuracy<'a, 'b>>,
}
