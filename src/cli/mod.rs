//! The command line.

mod builders;
mod checks;
mod doctor;
mod gate;
mod list;
mod output;
mod progress;
mod saved;
mod session;
mod stale;

use std::process::ExitCode;

use clap::Parser;

use crate::error::Result;
use crate::isolate;
use crate::request::{Check, Command};
use output::Output;

const EXAMPLES: &str = "Examples:
  mathcheck pow --ftz                      every variant of pow, with flushing off and on
  mathcheck pow --fast-math --at=-4,2      one input, explained
  mathcheck exp --max-ulp 2                exit 1 if any result is further off
  mathcheck all --ftz --fast-math          every elementwise function
  mathcheck dot --n 1e6                    an array operation
  mathcheck audit sum                      which sums give the same bits every time?

Exit status: 0 done and within limits; 1 a limit or an audit failed; 2 bad usage or input;
3 could not run, or could not decide.";

/// How wrong, how repeatable and how fast is your GPU math?
#[derive(Debug, Parser)]
#[command(name = "mathcheck", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(arg_required_else_help = true, disable_help_subcommand = true)]
#[command(mut_arg("function", |function| function.required(true)))]
struct Arguments {
    #[command(flatten)]
    check: Check,

    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Subcommand)]
enum Subcommand {
    /// Find out whether results stay the same: run after run, and when anything else changes
    Audit(Box<checks::Audit>),
    /// Run the checks of a file against their limits, and against a baseline
    Gate(gate::Gate),
    /// Compare two saved runs, and fail on what got worse
    Diff(saved::Diff),
    /// Join the shards of a run
    Merge(saved::Merge),
    /// Rebuild a saved run's index.html, and print it again
    Report(saved::Report),
    /// Write a check's inputs to files, for computing their results elsewhere
    Export(Box<checks::Export>),
    /// List the functions and array operations, with their variants
    List(list::List),
    /// Say what was found on this machine, what is missing, and how to get it
    Doctor,
    /// Print a script that completes mathcheck's options in a shell
    Completions { shell: clap_complete::Shell },
}

fn definition() -> clap::Command {
    use clap::{CommandFactory, Subcommand as _};
    let about = Arguments::command().get_about().cloned().unwrap_or_default();
    Subcommand::augment_subcommands(Arguments::command()).about(about)
}

pub fn main() -> ExitCode {
    std::env::current_exe().into_iter().for_each(crate::audit::start_processes_from);
    let status = match &arguments()[..] {
        [first, ..] if first == isolate::SUBCOMMAND => crate::run::serve(),
        [first, architecture, check] if first == builders::SUBCOMMAND => {
            builders::serve(architecture, check)
        }
        words => parse_and_run(words),
    };
    ExitCode::from(status.unwrap_or_else(|error| {
        output::tell(&format!("mathcheck: {error}"));
        error.exit_status()
    }))
}

fn parse_and_run(words: &[String]) -> Result<u8> {
    let matches = match Command::allowing_minus(definition(), words).try_get_matches() {
        Err(help) if !help.use_stderr() => help.exit(),
        matches => matches,
    };
    let summaries = stale::Summaries::withdraw(std::env::args_os());
    let matches = matches.unwrap_or_else(|error| {
        summaries.explain(error.to_string().lines().next().unwrap_or_default());
        error.exit()
    });
    run(&matches).inspect_err(|error| summaries.explain(&error.to_string()))
}

fn run(matches: &clap::ArgMatches) -> Result<u8> {
    if matches.subcommand().is_none() {
        let Arguments { check, output } = parsed(matches);
        return checks::run(&check, &output);
    }
    match parsed(matches) {
        Subcommand::Audit(audit) => audit.run(),
        Subcommand::List(list) => list.run(),
        Subcommand::Doctor => doctor::run(),
        Subcommand::Export(export) => export.run(),
        Subcommand::Gate(gate) => gate.run(),
        Subcommand::Diff(diff) => diff.run(),
        Subcommand::Merge(merge) => merge.run(),
        Subcommand::Report(report) => report.run(),
        Subcommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "mathcheck", &mut script);
            output::print(&String::from_utf8_lossy(&script)).map(|()| 0)
        }
    }
}

fn parsed<T: clap::FromArgMatches>(matches: &clap::ArgMatches) -> T {
    T::from_arg_matches(matches).unwrap_or_else(|error| error.exit())
}

/// This process's arguments, for the record of a run.
fn arguments() -> Vec<String> {
    std::env::args_os().skip(1).map(|word| word.display().to_string()).collect()
}
