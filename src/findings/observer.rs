//! Hearing from a check while it runs.

use super::Findings;

/// Hears how a running check is getting on. `()` hears nothing.
pub trait Observer: Sync {
    /// Something the user should know now, such as why the CPU was taken.
    fn note(&self, _text: &str) {}

    /// `done` of `total` units of the work called `stage` are finished.
    fn progress(&self, _stage: &str, _done: u64, _total: u64) {}

    /// The rows finished so far, which are kept if the run is interrupted.
    fn partial(&self, _findings: &Findings) {}
}

impl Observer for () {}
