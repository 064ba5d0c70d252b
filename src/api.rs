//! What a Rust program calls.

use crate::error::Result;
use crate::findings::{Findings, Observer};
use crate::gate::{Plan, Run, Status};
use crate::request::{Check, Command};
use crate::run;

/// The parts of a [`Check`], and running one in a child process.
pub mod check {
    pub use crate::findings::Observer;
    pub use crate::request::{
        Allowance, ArrayKind, ArrayOptions, AuditOptions, Check, Command, Declaration, Effort,
        ElementwiseOptions, Extent, Limits, OwnSubjects, Setting, Shard,
    };

    /// Runs checks so that a subject that crashes or hangs loses only its row.
    pub mod isolate {
        pub use crate::isolate::SUBCOMMAND;
        pub use crate::run::{Runner, serve};
    }
}

impl Check {
    /// Raises every usage error that can be found without running the check.
    pub fn validate(&self) -> Result<()> {
        run::resolve(self).map(drop)
    }

    /// Runs the check in this process. See [`check::isolate`] for subjects that may crash.
    pub fn run(&self, observer: &dyn Observer) -> Result<Findings> {
        run::run(self, observer)
    }

    /// Runs the check in this process and holds it to its limits, as the command line does.
    ///
    /// ```
    /// use mathcheck::gate::Status;
    ///
    /// let naive = "expm1 --expr 'expf(x) - 1' --range=-1..1 --device cpu --samples 1e4 --max-ulp 4";
    /// let run = naive.parse::<mathcheck::Check>()?.judge()?;
    /// assert_eq!(run.status(), Status::Failed);
    ///
    /// let row = &run.findings().next().unwrap().scores()[0];
    /// assert!(row.tally.measured.ulp.error > 1e6);
    /// # Ok::<(), mathcheck::Error>(())
    /// ```
    pub fn judge(&self) -> Result<Run> {
        let plan = Plan::of(self)?;
        let mut run = Run { part: plan.part, ..Run::start(&Command(self.clone()).words()) };
        for planned in &plan.checks {
            run.checks.push(planned.judge(Ok(planned.check.run(&())?)));
        }
        Ok(run)
    }

    /// Asserts that every row is within the check's limits.
    ///
    /// ```
    /// let check = "sigmoid --expr '1 / (1 + expf(-x))' --range=-20..20 --max-ulp 4 \
    ///              --device cpu --samples 1e5";
    /// check.parse::<mathcheck::Check>()?.assert_passes();
    /// # Ok::<(), mathcheck::Error>(())
    /// ```
    ///
    /// # Panics
    /// With the whole report, if a limit is broken or undecided; and if there is no limit, or the
    /// check cannot run.
    #[track_caller]
    pub fn assert_passes(&self) {
        match self.judge() {
            Ok(run) if run.status() == Status::Passed => {}
            Ok(run) if run.status() == Status::Measured => panic!("the check has no limit to pass"),
            Ok(run) => panic!("\n{}", run.text()),
            Err(error) => panic!("{error}"),
        }
    }
}
