//! `mathcheck FUNCTION`, groups of functions such as `mathcheck all`, and `mathcheck export`.

use std::path::PathBuf;

use super::output::{Destination, Output, print};
use super::session::Session;
use crate::error::Result;
use crate::gate::Plan;
use crate::request::Check;

#[derive(Debug, clap::Args)]
pub struct Export {
    #[command(flatten)]
    check: Check,

    /// The folder for the files
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: PathBuf,
}

impl Export {
    pub fn run(&self) -> Result<u8> {
        let paths = crate::run::export(&self.check, &self.out)?;
        print(&paths.iter().map(|path| format!("{}\n", path.display())).collect::<String>())
            .map(|()| 0)
    }
}

#[derive(Debug, clap::Args)]
#[command(mut_arg("function", |function| function.required(false).default_value("").hide_default_value(true)))]
pub struct Audit {
    #[command(flatten)]
    check: Check,

    #[command(flatten)]
    output: Output,
}

impl Audit {
    pub fn run(mut self) -> Result<u8> {
        self.check.audit.audit = true;
        run(&self.check, &self.output)
    }
}

pub fn run(check: &Check, output: &Output) -> Result<u8> {
    let plan = Plan::of(check)?;
    let destination = output.open(check.elementwise.at.is_empty(), &[])?;
    destination.spare(&plan.files())?;
    measure(&plan, Some(&destination))?.finish(|run| destination.show(&run))
}

/// Runs a plan. An error in its first check, such as a missing GPU, ends it; after that there
/// are results to keep.
pub fn measure(plan: &Plan, destination: Option<&Destination>) -> Result<Session> {
    let mut session = Session::start(plan, destination)?;
    let mut is_first = true;
    session.run(plan, |planned, outcome| match (std::mem::take(&mut is_first), outcome) {
        (true, Err(error)) => Err(error),
        (_, outcome) => Ok(planned.judge(outcome)),
    })?;
    Ok(session)
}
