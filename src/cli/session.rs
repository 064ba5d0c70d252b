//! Runs a plan from its first check to its output, or to Ctrl-C.

use std::sync::{Arc, Mutex};

use super::builders;
use super::output::{Destination, tell};
use super::progress::Progress;
use crate::error::{Result, cannot_run};
use crate::findings::Findings;
use crate::gate::{Entry, Plan, Planned, Run};
use crate::request::Check;
use crate::run::{Runner, together};
use crate::threads::lock;

/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

pub struct Session {
    /// Taken by whoever shows it: the end of the run, or an interruption.
    run: Arc<Mutex<Option<Run>>>,
    progress: Arc<Progress>,
    runner: Runner,
}

impl Session {
    /// From now on, an interruption sends what has finished to `destination`.
    pub fn start(plan: &Plan, destination: Option<&Destination>) -> Result<Session> {
        let run = Run { part: plan.part.clone(), ..Run::start(&super::arguments()) };
        let program = std::env::current_exe().map_err(|cause| cannot_run!("{cause}"))?;
        let session = Session {
            run: Arc::new(Mutex::new(Some(run))),
            progress: Arc::new(Progress::new(plan.checks.len())),
            runner: Runner::new(&program),
        };
        if let Some(destination) = destination.cloned() {
            let (run, progress) = (session.run.clone(), session.progress.clone());
            let handled = ctrlc::set_handler(move || interrupt(&run, &progress, &destination));
            handled.map_err(|cause| cannot_run!("cannot listen for Ctrl-C: {cause}"))?;
        }
        let checks: Vec<_> = plan.checks.iter().map(|planned| &planned.check).collect();
        session.progress.during("compiling", || builders::prepare(&checks, &program));
        Ok(session)
    }

    /// Runs the plan's checks, and keeps what `judge` makes of each outcome, in order.
    pub fn run(
        &mut self,
        plan: &Plan,
        mut judge: impl FnMut(&Planned, Result<Findings>) -> Result<Entry>,
    ) -> Result<()> {
        let Session { run, progress, runner } = self;
        for stretch in plan.checks.chunk_by(|a, b| together::run_side_by_side(&a.check, &b.check)) {
            let mut keep_each = |outcome: &mut dyn FnMut(&Check) -> Result<Findings>| {
                stretch.iter().try_for_each(|planned| -> Result<()> {
                    progress.begin(planned);
                    let entry = judge(planned, outcome(&planned.check))?;
                    progress.take_partial();
                    if let Some(run) = lock(run).as_mut() {
                        run.checks.push(entry);
                    }
                    Ok(())
                })
            };
            let checks: Vec<_> = stretch.iter().map(|planned| &planned.check).collect();
            match together::lanes(&checks)? {
                lanes if lanes.is_empty() => keep_each(&mut |check| runner.run(check, &**progress)),
                lanes => {
                    together::run(&checks, lanes, &**progress, |next| keep_each(&mut |_| next()))
                }
            }?;
        }
        Ok(())
    }

    /// Ends the run, and hands it to `finish`, which an interruption then waits for.
    pub fn finish<T>(self, finish: impl FnOnce(Run) -> T) -> T {
        self.progress.clear();
        let mut held = lock(&self.run);
        finish(held.take().expect("an interruption ends the process while it holds the run"))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.progress.clear();
    }
}

fn interrupt(run: &Mutex<Option<Run>>, progress: &Progress, destination: &Destination) {
    let mut held = lock(run);
    let Some(mut run) = held.take() else { return };
    progress.clear();
    run.partial = true;
    run.checks.extend(progress.take_partial());
    // The shared pool may be busy with the sweep that is being abandoned.
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(|cause| cannot_run!("{cause}"));
    if let Err(error) = pool.and_then(|pool| pool.install(|| destination.show(&run))) {
        tell(&format!("mathcheck: {error}"));
    }
    // SAFETY: _exit takes any status. It skips the exit handlers, which would tear down the
    // drivers under the threads that are still in them.
    unsafe { libc::_exit(INTERRUPTED) }
}
