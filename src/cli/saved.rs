//! The commands that read saved runs: `diff`, `merge` and `report`.

use std::path::{Path, PathBuf};

use super::output::{Layout, Output, tell};
use crate::error::{Result, usage};
use crate::gate::baseline::Baseline;
use crate::gate::{Run, Status, Verdict, merge};
use crate::report::folder::{self, Existing};

#[derive(Debug, clap::Args)]
pub struct Diff {
    /// The earlier run's JSON, or its folder
    old: PathBuf,

    /// The later run's
    new: PathBuf,

    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Args)]
pub struct Merge {
    /// The JSON or the folder of every shard
    #[arg(required = true)]
    shards: Vec<PathBuf>,

    /// Also fail on whatever is worse than in this earlier run's JSON
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Args)]
pub struct Report {
    /// A run's JSON, or its folder; without --out, index.html is written beside it
    run: PathBuf,

    #[command(flatten)]
    output: Output,
}

impl Diff {
    pub fn run(&self) -> Result<u8> {
        let (baseline, saved) = (Baseline::open(&self.old)?, Run::open(&self.new)?);
        if let Some(part) = &saved.part {
            return Err(usage!(
                "{} is shard {}; merge the shards first",
                self.new.display(),
                part.shard
            ));
        }
        let mut run = Run { command: Run::start(&super::arguments()).command, ..saved };
        // Only the comparison counts here, and not the limits that the run was held to.
        for entry in &mut run.checks {
            if entry.findings.as_ref().is_some_and(|found| found.failed.is_empty()) {
                entry.verdict = Verdict { status: Status::Measured, objections: Vec::new() };
            }
            entry.changes.clear();
        }
        baseline.compare(&mut run)?;
        self.output.open(false, &[&self.old, &self.new])?.show_comparison(&run)
    }
}

impl Merge {
    pub fn run(&self) -> Result<u8> {
        let open = |path: &PathBuf| Ok((path.display().to_string(), Run::open(path)?));
        let shards = self.shards.iter().map(open).collect::<Result<_>>()?;
        let mut run = merge::merge(shards, self.baseline.is_some())?;
        run.command = Run::start(&super::arguments()).command;
        if let Some(path) = &self.baseline {
            Baseline::open(path)?.compare(&mut run)?;
        }
        let inputs: Vec<_> =
            self.shards.iter().chain(&self.baseline).map(PathBuf::as_path).collect();
        self.output.open(true, &inputs)?.show(&run)
    }
}

impl Report {
    /// Succeeds whatever the run's verdict was.
    pub fn run(&self) -> Result<u8> {
        let run = Run::open(&self.run)?;
        let writes_page = self.output.out.is_none() && self.output.format == Layout::Table;
        let folder =
            if self.run.is_dir() { &self.run } else { self.run.parent().unwrap_or(Path::new("")) };
        let page = folder.join(folder::PAGE);
        if writes_page && !run.owns_page(&page) {
            return Err(usage!(
                "{} is not this run's page: remove it, or give --out",
                page.display()
            ));
        }
        self.output.open(false, &[&self.run])?.show(&run)?;
        if writes_page {
            folder::write(&page, &run.html()?, Existing::Replace)?;
            tell(&format!("Wrote {}", page.display()));
        }
        Ok(0)
    }
}
