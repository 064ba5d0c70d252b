//! Checks from Rust tests.

use std::str::FromStr;

use clap::FromArgMatches;

use super::{Plan, Status};
use crate::check::Check;
use crate::error::{Error, Result, usage};
use crate::report::{Command, Run};

/// Reads the arguments of a `mathcheck` command, quoted as for a shell.
impl FromStr for Check {
    type Err = Error;

    fn from_str(arguments: &str) -> Result<Check> {
        let words = shlex::split(arguments).ok_or_else(|| usage!("a quote is not closed"))?;
        let mut definition =
            Command::allowing_minus(Command::definition().clone(), &words).no_binary_name(true);
        let is_audit = words.first().is_some_and(|word| word == "audit");
        if is_audit {
            definition = definition.mut_arg("function", |it| it.required(false).default_value(""));
        }
        let matches = definition.try_get_matches_from(&words[usize::from(is_audit)..]);
        let check =
            matches.and_then(|matches| Check::from_arg_matches(&matches)).map(|mut check| {
                check.audit.audit |= is_audit;
                check
            });
        check.map_err(|error| usage!("{}", error.to_string().trim_start_matches("error: ")))
    }
}

impl Check {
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
