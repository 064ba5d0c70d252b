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
use crate::request::{Check, Limits};
use crate::{array, audit, elementwise};

/// Raises every usage error that can be found without running the check.
pub fn validate(check: &Check) -> Result<()> {
    let Limits { repeatable, max_time_ratio, .. } = check.limits;
    if check.elementwise.accuracy_only && (repeatable || max_time_ratio.is_some()) {
        return Err(usage!("--accuracy-only skips what --repeatable and --max-time-ratio judge"));
    }
    check.limits.validate()?;
    check.own.validate()?;
    if check.audit.audit {
        return audit::validate(check);
    }
    check.audit.refuse_outside_audits()?;
    array::validate(check).unwrap_or_else(|| {
        Function::resolve_beside(&check.function, check.dtype, &array::catalog::names())?;
        elementwise::validate(check).map(drop)
    })
}

/// Runs the check in this process.
pub fn run(check: &Check, observer: &dyn Observer) -> Result<Findings> {
    if check.audit.audit {
        return audit::run(check, observer);
    }
    check.audit.refuse_outside_audits()?;
    array::run(check, observer).unwrap_or_else(|| elementwise::run(check, observer))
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
