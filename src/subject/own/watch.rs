//! Tells the parent process which of the user's subjects is running, and on what, so that a crash
//! or a hang is reported against the right one. With no parent, subjects just run.

use std::ops::Range;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::staging;
use crate::device::{Device, Mode};
use crate::error::{Error, Result, cannot_run};
use crate::findings::Label;
use crate::format::Value;
use crate::lists::shape_text;
use crate::subject::Subject;
use crate::subject::expression::Expression;
use crate::tensor::{Computation, Form, Tensor};
use crate::threads::lock;

/// Elementwise work goes to a subject in pieces no longer than this, which bounds its memory.
const LONGEST_PIECE: u64 = 1 << 26;
/// Each probe narrows the inputs that kill a subject by this factor.
const PROBE_PIECES: u64 = 1024;

pub type RowName = (String, Mode);

/// What the parent has learnt from earlier attempts at a check.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Precautions {
    /// Rows that must not run again, and why.
    pub failed: Vec<(RowName, String)>,
    /// A row that must be given its inputs in buffers, where they can be looked at.
    pub buffered: Option<RowName>,
    /// A call to repeat in pieces, after which the process ends.
    pub probe: Option<(RowName, Span)>,
}

/// Some of the inputs of one elementwise call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub call: u64,
    pub inputs: Range<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Work {
    Loading,
    /// One of mathcheck's own loops around an expression.
    Loop,
    /// `on` describes the inputs, to follow that word.
    Call {
        on: String,
        span: Option<Span>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Enter(RowName, Work),
    Leave,
    /// The subject did something that the process cannot go on from.
    Fatal(String),
    /// The probe ran to its end.
    Survived,
}

pub struct Parent {
    pub precautions: Precautions,
    /// Does not return from [`Event::Fatal`] or [`Event::Survived`].
    pub tell: fn(Event),
}

static PARENT: Mutex<Option<Arc<Parent>>> = Mutex::new(None);

pub fn report_to(parent: Parent) {
    *lock(&PARENT) = Some(Arc::new(parent));
}

fn parent() -> Option<Arc<Parent>> {
    lock(&PARENT).clone()
}

fn tell(event: Event) {
    if let Some(parent) = parent() {
        (parent.tell)(event);
    }
}

fn row(label: &Label) -> RowName {
    (label.variant.clone(), label.mode)
}

fn during<T>(label: &Label, work: Work, run: impl FnOnce() -> Result<T>) -> Result<T> {
    tell(Event::Enter(row(label), work));
    let result = run();
    tell(Event::Leave);
    result
}

/// Runs the code that an import or a library's constructors hold, one subject at a time.
pub(super) fn loading<T>(label: &Label, load: impl FnOnce() -> Result<T>) -> Result<T> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    during(label, Work::Loading, load)
}

/// Hands a crash to the parent, which looks for its input; or, with no parent, gives it back.
pub(super) fn fatal(what: String) -> Error {
    tell(Event::Fatal(what.clone()));
    cannot_run!("{what}")
}

/// A GPU reports a fault to whoever next waits for it, and is of no use to the process after that.
pub(super) fn wait_for(device: &Device) -> Result<()> {
    device.synchronize().map_err(|fault| fatal(format!("faulted ({fault})")))
}

pub(super) fn earlier_failure(label: &Label) -> Option<Error> {
    let parent = parent()?;
    let (_, reason) = parent.precautions.failed.iter().find(|(failed, _)| *failed == row(label))?;
    Some(cannot_run!("{reason}"))
}

/// Stands for a subject that cannot run, so that it is listed as failed.
pub(super) struct Broken {
    pub label: Label,
    pub cause: Error,
}

impl Subject for Broken {
    fn label(&self) -> &Label {
        &self.label
    }

    fn run(&self, _: &[Tensor], _: &[Tensor]) -> Result<()> {
        Err(self.cause.clone())
    }
}

pub(super) struct Watched {
    subject: Box<dyn Subject>,
    computation: Computation,
    precautions: Precautions,
    calls: AtomicU64,
}

impl Watched {
    pub fn new(subject: Box<dyn Subject>, computation: &Computation) -> Watched {
        let precautions = parent().map(|parent| parent.precautions.clone()).unwrap_or_default();
        Watched { subject, computation: computation.clone(), precautions, calls: AtomicU64::new(0) }
    }

    fn finish<T>(&self, device: &Device, work: Work, run: impl FnOnce() -> Result<T>) -> Result<T> {
        during(self.label(), work, || {
            let result = run();
            wait_for(device)?;
            result
        })
    }

    /// Calls the subject on each piece of the work.
    fn call<T>(
        &self,
        (inputs, outputs): (&[Tensor], &[Tensor]),
        span: Option<Span>,
        each: impl Fn(&[Tensor], &[Tensor]) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (count, on) = (outputs[0].count(), self.describe(inputs));
        let pieces = || match self.computation.elementwise && self.subject.expression().is_none() {
            true => staging::pieces(0..count, LONGEST_PIECE)
                .map(|piece| each(&staging::cut(inputs, &piece), &staging::cut(outputs, &piece)))
                .collect(),
            false => Ok(vec![each(inputs, outputs)?]),
        };
        self.finish(outputs[0].buffer.device(), Work::Call { on: on.clone(), span }, pieces)
            .map_err(|cause| cause.within(format_args!("on {on}")))
    }

    fn describe(&self, inputs: &[Tensor]) -> String {
        if self.computation.elementwise {
            return format!("{} input(s)", inputs[0].count());
        }
        let shape = |(name, input): (&str, &Tensor)| {
            format!("{name} of shape {}", shape_text(&input.shape))
        };
        self.computation
            .input_names()
            .into_iter()
            .zip(inputs)
            .map(shape)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Repeats part of a call in pieces, each in memory of its own as a whole call's would be.
    fn probe(&self, inputs: &[Tensor], outputs: &[Tensor], within: &Span) -> Result<()> {
        let end = within.inputs.end.min(outputs[0].count());
        let length =
            end.saturating_sub(within.inputs.start).div_ceil(PROBE_PIECES).next_power_of_two();
        for piece in staging::pieces(within.inputs.start..end, length) {
            let copy = |tensors| -> Result<Vec<_>> {
                staging::cut(tensors, &piece).iter().map(staging::duplicate).collect()
            };
            let (inputs, outputs) = (copy(inputs)?, copy(outputs)?);
            let on = if length == 1 { self.describe_one(&inputs)? } else { self.describe(&inputs) };
            let work = Work::Call { on, span: Some(Span { call: within.call, inputs: piece }) };
            self.finish(outputs[0].buffer.device(), work, || self.subject.run(&inputs, &outputs))?;
        }
        Ok(())
    }

    fn describe_one(&self, inputs: &[Tensor]) -> Result<String> {
        let (mut values, mut parts) = (Vec::new(), Vec::new());
        for (name, input) in self.computation.input_names().into_iter().zip(inputs) {
            let Some(format) = input.element.format() else { continue };
            let value = Value(format.unpack(&input.buffer.read()?)[0]);
            parts.push(format!("{name} = {value} ({})", format.decimal(value.0)));
            values.push((name, value));
        }
        let code = self.label().reproducer_with(values).unwrap_or_default();
        Ok(format!("{} alone:\n{code}", parts.join(", ")))
    }
}

impl Subject for Watched {
    fn label(&self) -> &Label {
        self.subject.label()
    }

    fn run(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()> {
        let call = self.calls.fetch_add(1, Ordering::Relaxed);
        if let Some((probed, span)) = &self.precautions.probe
            && (probed, span.call) == (&row(self.label()), call)
        {
            // An error is not the death that is being looked for.
            let _ = self.probe(inputs, outputs, span);
            tell(Event::Survived);
        }
        let span =
            self.computation.elementwise.then(|| Span { call, inputs: 0..outputs[0].count() });
        self.call((inputs, outputs), span, |inputs, outputs| self.subject.run(inputs, outputs))
            .map(drop)
    }

    fn time(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<f64> {
        let time = |inputs: &[Tensor], outputs: &[Tensor]| self.subject.time(inputs, outputs);
        Ok(self.call((inputs, outputs), None, time)?.iter().sum())
    }

    fn outputs(&self, inputs: &[Tensor]) -> Result<Option<Vec<Form>>> {
        let work = Work::Call { on: self.describe(inputs), span: None };
        self.finish(inputs[0].buffer.device(), work, || self.subject.outputs(inputs))
    }

    fn disturb(&self, ptx: Option<&str>) -> Result<bool> {
        self.subject.disturb(ptx)
    }

    fn watched(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        during(self.label(), Work::Loop, || self.subject.watched(work))
    }

    fn expression(&self) -> Option<&Expression> {
        self.subject.expression().filter(|_| self.precautions.buffered != Some(row(self.label())))
    }
}

/// How a process ended, to follow "it".
pub(crate) fn describe_end(status: std::io::Result<ExitStatus>) -> String {
    let name = |signal| match signal {
        libc::SIGSEGV => "crashed (segmentation fault)".to_owned(),
        libc::SIGBUS => "crashed (bus error)".to_owned(),
        libc::SIGILL | libc::SIGTRAP => "crashed (illegal instruction or trap)".to_owned(),
        libc::SIGFPE => "crashed (arithmetic exception)".to_owned(),
        libc::SIGABRT => "aborted".to_owned(),
        libc::SIGKILL => "was killed (perhaps out of memory)".to_owned(),
        other => format!("was ended by signal {other}"),
    };
    match status.map(|status| (status.signal(), status.code())) {
        Ok((Some(signal), _)) => name(signal),
        Ok((None, code)) => format!("exited with status {}", code.unwrap_or_default()),
        Err(cause) => format!("was lost ({cause})"),
    }
}
