//! `mathcheck gate`.

use std::path::{Path, PathBuf};

use super::output::{Output, print};
use super::session::Session;
use crate::device::DeviceChoice;
use crate::error::{Result, usage};
use crate::gate::baseline::Baseline;
use crate::gate::file::{self, Context};
use crate::gate::{Entry, Plan, init};
use crate::report::folder::{self, Existing};
use crate::request::{Check, Shard};
use crate::words::shell_line;

/// What `--init` measures unless it is told.
const FIRST_CHECKS: [&str; 3] = ["exp", "log", "sin"];

#[derive(Debug, clap::Args)]
pub struct Gate {
    /// The gate file; paths in it start from its folder
    #[arg(default_value = "mathcheck.toml")]
    file: PathBuf,

    /// Also fail on whatever is worse than in this earlier run's JSON
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Run only part I of N; `mathcheck merge` joins the parts, and takes the baseline
    #[arg(long, value_name = "I/N", conflicts_with = "baseline")]
    shard: Option<Shard>,

    /// The device of the checks that do not name their own: auto, cuda, cuda:N or cpu
    #[arg(long)]
    device: Option<DeviceChoice>,

    /// The seed of the checks that do not name their own
    #[arg(long)]
    seed: Option<u64>,

    /// Write a first gate file from measured values
    #[arg(long, conflicts_with_all = ["baseline", "shard", "Output"])]
    init: bool,

    /// What --init measures, as the arguments of a mathcheck command [default: exp, log and sin]
    #[arg(last = true, value_name = "CHECK", requires = "init")]
    measured: Vec<String>,

    #[command(flatten)]
    output: Output,
}

impl Gate {
    pub fn run(&self) -> Result<u8> {
        if self.init {
            return self.initialise();
        }
        let text = file::read(&self.file)?;
        let baseline = self.baseline.as_deref().map(Baseline::open).transpose()?;
        let inputs: Vec<_> =
            self.baseline.iter().chain([&self.file]).map(PathBuf::as_path).collect();
        let destination = self.output.open(true, &inputs)?;
        let folder = self.folder();
        if let Some(folder) = folder {
            std::env::set_current_dir(folder)
                .map_err(|cause| usage!("{}: {cause}", folder.display()))?;
        }
        let device = self.device.map(|device| ("device", device.to_string()));
        let overrides = device.into_iter().chain(self.seed.map(|seed| ("seed", seed.to_string())));
        let has_baseline = baseline.is_some() || self.shard.is_some();
        let context = Context { overrides: overrides.collect(), has_baseline };
        let mut plan =
            file::parse(&text, &context).map_err(|error| error.within(self.file.display()))?;
        destination.spare(&plan.files())?;
        baseline.iter().try_for_each(|baseline| baseline.replay_in(&mut plan))?;
        if let Some(shard) = self.shard {
            plan = plan.shard(shard);
        }
        let mut session = Session::start(&plan, Some(&destination))?;
        session.run(&plan, |planned, outcome| {
            let mut entry = planned.judge(outcome);
            baseline.iter().for_each(|baseline| baseline.judge(&mut entry));
            if let Some(folder) = folder.filter(|_| names_files(&planned.check)) {
                replay_from(folder, &mut entry);
            }
            Ok(entry)
        })?;
        session.finish(|mut run| {
            run.changes = baseline.map(|baseline| baseline.changes(&run)).unwrap_or_default();
            destination.show(&run)
        })
    }

    /// The gate file's folder, unless it is the current one.
    fn folder(&self) -> Option<&Path> {
        let here = Path::new(".").canonicalize().ok();
        let elsewhere = |folder: &&Path| Path::new(".").join(folder).canonicalize().ok() != here;
        self.file.parent().filter(elsewhere)
    }

    fn initialise(&self) -> Result<u8> {
        if self.file.symlink_metadata().is_ok() {
            return Err(usage!("{} exists; name another file for --init", self.file.display()));
        }
        let checks = match &self.measured[..] {
            [] => FIRST_CHECKS.map(Check::new).into(),
            words => vec![shell_line(words).parse::<Check>()?],
        };
        let mut plan = Plan::default();
        for mut check in checks {
            if check.audit.audit {
                return Err(usage!(
                    "an audit needs no measured limit: write audit = true in a [[check]]"
                ));
            }
            if check.limits.any() || check.elementwise.shard.is_some() {
                return Err(usage!("--init measures whole checks, and takes no limit or --shard"));
            }
            check.device = self.device.unwrap_or(check.device);
            check.seed = self.seed.unwrap_or(check.seed);
            check.stay_on_gpu();
            if let Some(folder) = self.folder().filter(|_| names_files(&check)) {
                return Err(usage!(
                    "a gate's paths start from its folder: run --init in {}",
                    folder.display()
                ));
            }
            plan.checks.extend(Plan::of(&check)?.checks);
        }
        let measure = |plan: &Plan| Ok(super::checks::measure(plan, None)?.finish(|run| run));
        let text = init::gate_file(&plan, measure)?;
        folder::write(&self.file, &text, Existing::Keep)?;
        let file = shell_line(&[self.file.display().to_string()]);
        print(&format!("{text}\nWrote {file}. Run it with: mathcheck gate {file}\n"))?;
        Ok(0)
    }
}

fn names_files(check: &Check) -> bool {
    let own = &check.own;
    let paths = [&check.input, &check.recorded, &check.include_dir, &own.include];
    paths.iter().any(|paths| !paths.is_empty())
        || !own.flags.is_empty()
        // Even a Python expression may import from the folder.
        || own.any_is(|kind| !kind.is_scalar())
}

/// Makes an entry's commands work from where the gate was started.
fn replay_from(folder: &Path, entry: &mut Entry) {
    let folder = shell_line(&[Path::new(".").join(folder).display().to_string()]);
    for command in entry.verdict.objections.iter_mut().flat_map(|objection| &mut objection.replay) {
        *command = format!("(cd {folder} && {command})");
    }
}
