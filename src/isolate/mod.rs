//! Runs a check in a child process, because a user's kernel may crash, hang or poison its GPU
//! context.
//!
//! When the child dies, the subject that was running is looked at alone to find an input that
//! kills it, and the check starts again without it.

mod parent;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::parent::{Child, Death, Outcome};
use crate::error::{Result, cannot_run};
use crate::findings::{Findings, Observer};
use crate::request::Check;
use crate::subject::own::watch::{Event, Precautions, RowName, Work};

/// The first argument with which a program must call `serve`.
pub const SUBCOMMAND: &str = "__serve";

/// From the parent to its child.
#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub check: Check,
    pub precautions: Precautions,
    /// Where the check's relative paths start.
    pub folder: Option<OsString>,
}

/// From the child to its parent.
#[derive(Serialize, Deserialize)]
pub enum Message {
    Note(String),
    Progress(String, u64, u64),
    Partial(Box<Findings>),
    Subject(Event),
    Done(Box<Result<Findings>>),
}

/// Runs checks so that no subject can end this process. It keeps its child from one check to the
/// next, and the child ends, with all that it started, when the supervisor or this process does.
pub struct Supervisor {
    program: PathBuf,
    child: Option<Child>,
    /// The variables to set or unset in the child.
    variables: Vec<(String, Option<String>)>,
}

impl Supervisor {
    /// `program` is `mathcheck`, or another that calls `serve` when given [`SUBCOMMAND`].
    pub fn new(program: PathBuf, variables: Vec<(String, Option<String>)>) -> Supervisor {
        Supervisor { program, child: None, variables }
    }

    pub fn run(&mut self, check: &Check, observer: &dyn Observer) -> Result<Findings> {
        check.own.validate()?;
        let limit = check.own.time_limit()?;
        let folder = std::env::current_dir().ok().map(PathBuf::into_os_string);
        let mut order = Order { check: check.clone(), precautions: Precautions::default(), folder };
        loop {
            // Notes come before any subject runs, so only the first attempt's are new.
            let observer = Relay { observer, notes: order.precautions.failed.is_empty() };
            let death = match self.attempt(&order, limit, &observer)? {
                Outcome::Done(result) => return *result,
                Outcome::Survived => return Err(cannot_run!("the child process stopped early")),
                Outcome::Died(death) => death,
            };
            let is_new =
                |row: &RowName| order.precautions.failed.iter().all(|(failed, _)| failed != row);
            let Some((row, _)) = death.suspect.clone().filter(|(row, _)| is_new(row)) else {
                return Err(cannot_run!("the process that ran the check {}", death.what));
            };
            observer.observer.note(&format!("{} {}; going on without it", row.0, death.what));
            let reason = self.account_for(&order, death, limit)?;
            order.precautions.failed.push((row, reason));
        }
    }

    fn attempt(
        &mut self,
        order: &Order,
        limit: Duration,
        observer: &dyn Observer,
    ) -> Result<Outcome> {
        let start = || Child::start(&self.program, &self.variables);
        let mut child = self.child.take().map_or_else(start, Ok)?;
        let outcome = child.follow(order, limit, observer);
        self.child = matches!(outcome, Outcome::Done(_)).then_some(child);
        Ok(outcome)
    }

    /// Says what happened and on what, narrowing an elementwise call down to one input if it can.
    fn account_for(&mut self, order: &Order, death: Death, limit: Duration) -> Result<String> {
        let Some((row, work)) = death.suspect else { return Ok(death.what) };
        let what = death.what;
        let account = match &work {
            _ if death.had_returned => return Ok(format!("after it returned, the process {what}")),
            Work::Loading => return Ok(format!("it {what} while it was loading")),
            Work::Loop => format!("it {what}"),
            Work::Call { on, .. } => format!("it {what} on {on}"),
        };
        let mut order = order.clone();
        let mut narrowest = None;
        let mut work = work;
        loop {
            match &work {
                Work::Loop if order.precautions.buffered.is_none() => {
                    order.precautions.buffered = Some(row.clone())
                }
                Work::Call { span: Some(span), .. }
                    if order.precautions.probe.as_ref().is_none_or(|(_, probed)| {
                        probed.call == span.call
                            && probed != span
                            && span.inputs.end - span.inputs.start > 1
                    }) =>
                {
                    order.precautions.probe = Some((row.clone(), span.clone()));
                }
                _ => break,
            }
            match self.attempt(&order, limit, &())? {
                Outcome::Died(Death {
                    suspect: Some((dead, during)),
                    what,
                    had_returned: false,
                }) if dead == row => {
                    if let Work::Call { on, .. } = &during {
                        narrowest = Some(format!("; again, it {what} on {on}"));
                    }
                    work = during;
                }
                _ => break,
            }
        }
        Ok(account + &narrowest.unwrap_or_default())
    }
}

struct Relay<'a> {
    observer: &'a dyn Observer,
    notes: bool,
}

impl Observer for Relay<'_> {
    fn note(&self, text: &str) {
        if self.notes {
            self.observer.note(text);
        }
    }

    fn progress(&self, stage: &str, done: u64, total: u64) {
        self.observer.progress(stage, done, total);
    }

    fn partial(&self, findings: &Findings) {
        self.observer.partial(findings);
    }
}
