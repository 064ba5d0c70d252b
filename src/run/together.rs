//! Runs built-in elementwise checks several at a time, so that the GPU works on one while MPFR
//! works on another.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use crate::array;
use crate::device::Device;
use crate::error::{Result, cannot_run, usage};
use crate::findings::{Findings, Observer};
use crate::request::Check;

const USUAL_LANES: u64 = 4;
/// A lane's batches, and the freed blocks that it keeps.
const LANE_BYTES: u64 = 6 << 30;

/// Whether a check runs only the catalog's elementwise code, on generated inputs.
pub fn is_self_contained(check: &Check) -> bool {
    let is_elementwise = !check.audit.audit && array::catalog::find(&check.function).is_none();
    is_elementwise && !check.own.any() && check.recorded.is_empty() && check.input.is_empty()
}

/// Whether the two may run at once. A search needs all of the GPU and all cores, and a limit on
/// time allows for noise, which a busy host would widen.
pub fn run_side_by_side(one: &Check, other: &Check) -> bool {
    let may = |check: &Check| {
        is_self_contained(check)
            && check.elementwise.search.is_none()
            && check.limits.max_time_ratio.is_none()
    };
    one.device == other.device && may(one) && may(other)
}

/// A lane for each of these checks that can run at once, or none if they cannot.
pub fn lanes(checks: &[&Check]) -> Result<Vec<Device>> {
    let most = std::env::var("MATHCHECK_JOBS").map_or(Ok(USUAL_LANES), |text| {
        text.parse().map_err(|_| usage!("MATHCHECK_JOBS is {text:?}, and not a whole number"))
    })?;
    let gpu = (checks.len() > 1).then(|| Device::open(checks[0].device).ok()).flatten();
    let Some(gpu) = gpu.filter(Device::is_gpu) else { return Ok(Vec::new()) };
    let count = most.min(gpu.free_memory()? / LANE_BYTES).min(checks.len() as u64);
    (0..count).filter(|_| count > 1).map(|_| gpu.lane()).collect()
}

/// Starts `checks` in `lanes`, and gives `wait` a function that yields their outcomes in order.
/// `observer` hears the progress of the one that is waited for.
pub fn run<T>(
    checks: &[&Check],
    lanes: Vec<Device>,
    observer: &dyn Observer,
    wait: impl FnOnce(&mut dyn FnMut() -> Result<Findings>) -> T,
) -> T {
    let (taken, awaited) = (&AtomicUsize::new(0), &AtomicUsize::new(0));
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for (lane, sender) in lanes.into_iter().zip(std::iter::repeat(sender)) {
            let work = move || {
                let next = || taken.fetch_add(1, Ordering::Relaxed);
                for index in std::iter::repeat_with(next).take_while(|&index| index < checks.len())
                {
                    let outcome =
                        super::run(checks[index], &WhileAwaited { observer, index, awaited });
                    if sender.send((index, outcome)).is_err() {
                        break;
                    }
                }
            };
            scope.spawn(move || lane.adopt(work));
        }
        let mut finished = BTreeMap::new();
        wait(&mut || {
            let index = awaited.load(Ordering::Relaxed);
            while !finished.contains_key(&index) {
                let Ok((done, outcome)) = receiver.recv() else { break };
                finished.insert(done, outcome);
            }
            awaited.store(index + 1, Ordering::Relaxed);
            finished.remove(&index).unwrap_or_else(|| Err(cannot_run!("its thread stopped early")))
        })
    })
}

struct WhileAwaited<'a> {
    observer: &'a dyn Observer,
    index: usize,
    awaited: &'a AtomicUsize,
}

impl Observer for WhileAwaited<'_> {
    fn note(&self, text: &str) {
        self.observer.note(text);
    }

    fn progress(&self, stage: &str, done: u64, total: u64) {
        if self.awaited.load(Ordering::Relaxed) == self.index {
            self.observer.progress(stage, done, total);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::request::Check;

    #[test]
    fn only_plain_built_in_checks_share_a_gpu() {
        let beside_exp =
            |line: &str| super::run_side_by_side(&line.parse().unwrap(), &Check::new("exp"));
        assert!(beside_exp("log --fast-math --max-ulp 2"));
        for alone in [
            "log --fast-math --max-time-ratio 1 --relative-to log",
            "log --search 1s",
            "log --expr x",
            "log --device cuda:1",
            "sum",
        ] {
            assert!(!beside_exp(alone), "{alone}");
        }
    }
}
