//! Runs a request: here, in a child process, or beside others.

mod export;
mod serve;
pub mod together;

pub use export::export;
pub use serve::serve;

use std::path::PathBuf;

use crate::catalog::Function;
use crate::error::{Result, usage};
use crate::findings::{Findings, Observer};
use crate::isolate::Supervisor;
use crate::request::{Check, Limits, Picks};
use crate::{array, audit, elementwise};

/// A check with its options resolved.
pub enum Job {
    Elementwise(Box<elementwise::Job>),
    Array(Box<array::Job>),
    /// An audit keeps its check, from which it makes those of its child processes.
    Audit(Box<Check>),
}

/// Raises every usage error that can be found without running the check.
pub fn resolve(check: &Check) -> Result<Job> {
    let Limits { repeatable, max_time_ratio, .. } = check.limits;
    if check.elementwise.accuracy_only && (repeatable || max_time_ratio.is_some()) {
        return Err(usage!("--accuracy-only skips what --repeatable and --max-time-ratio judge"));
    }
    check.limits.validate()?;
    check.own.validate()?;
    if check.audit.audit {
        return audit::validate(check).map(|()| Job::Audit(Box::new(check.clone())));
    }
    check.audit.refuse_outside_audits()?;
    if let Some(operation) = array::catalog::find(&check.function) {
        return Ok(Job::Array(Box::new(array::Job::of(check, operation)?)));
    }
    let function =
        Function::resolve_beside(&check.function, check.dtype, &array::catalog::names())?;
    Ok(Job::Elementwise(Box::new(elementwise::Job::of(check, function)?)))
}

/// Runs the check in this process.
pub fn run(check: &Check, observer: &dyn Observer) -> Result<Findings> {
    let start = |picks: &Picks| Findings::start(check, picks, observer);
    match resolve(check)? {
        Job::Elementwise(job) => elementwise::run(&job, &start, observer),
        Job::Array(job) => array::run(*job, &start, observer),
        Job::Audit(check) => audit::run(&check, observer),
    }
}

/// Runs checks so that no subject of the user's can end this process or hang it.
pub struct Runner(Supervisor);

impl Runner {
    /// `program` is `mathcheck`, or another that calls [`serve`] when its first argument is
    /// [`SUBCOMMAND`](crate::check::isolate::SUBCOMMAND).
    pub fn new(program: impl Into<PathBuf>) -> Runner {
        Runner(Supervisor::new(program.into(), Vec::new()))
    }

    /// Runs a check in a child process, or in this one if it has no subject of the user's.
    pub fn run(&mut self, check: &Check, observer: &dyn Observer) -> Result<Findings> {
        if check.own.any() { self.0.run(check, observer) } else { run(check, observer) }
    }
}
