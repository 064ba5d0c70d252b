//! Other work that upsets the schedule while a subject runs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::device::{Device, Kernel, Launch, SideStream, Source, mirrored};
use crate::error::Result;
use crate::subject::Subject;
use crate::threads::joined;

const STREAMS: usize = 3;
const THREADS: u32 = 512;
/// About 30 µs.
const CYCLES: u64 = 50_000;

mirrored! { struct Disturb { seed: u64, cycles: u64 } }

pub enum Load {
    /// Threads that wake, spin and sleep.
    Cpu { processors: u32 },
    /// `kernels/audit/load.cuh`, on streams that run beside the default one.
    Gpu { processors: u32, kernel: Kernel, ptx: String, streams: Vec<SideStream> },
}

/// Ends the load, even if the work beside it panics.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Load {
    pub fn source() -> Source {
        Source::default().include("audit/load.cuh")
    }

    pub fn new(device: &Device) -> Result<Load> {
        let processors = device.info().processors;
        if !device.is_gpu() {
            return Ok(Load::Cpu { processors });
        }
        let program = device.compile(&Self::source())?;
        let streams = (0..STREAMS).map(|_| device.side_stream()).collect::<Result<_>>()?;
        Ok(Load::Gpu {
            processors,
            kernel: program.kernel("disturb")?,
            ptx: program.listing,
            streams,
        })
    }

    /// Does `work` with the load in `subject`'s own process, since a GPU runs the kernels of two
    /// processes in turns and never side by side.
    pub fn beside(&self, subject: &dyn Subject, work: impl FnOnce() -> Result<()>) -> Result<()> {
        match self {
            Load::Gpu { ptx, .. } if subject.disturb(Some(ptx))? => {
                work().and_then(|()| subject.disturb(None)).map(drop)
            }
            _ => self.during(work),
        }
    }

    pub fn during<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let threads = if let Load::Cpu { processors } = self { *processors } else { 1 };
        let (stopped, started) =
            (AtomicBool::new(false), std::sync::Barrier::new(threads as usize + 1));
        let disturb = |seed: u32| {
            let mut random = ChaCha8Rng::seed_from_u64(seed.into());
            started.wait();
            while !stopped.load(Ordering::Relaxed) {
                self.burst(&mut random)?;
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let stop = Stop(&stopped);
            let threads: Vec<_> =
                (0..threads).map(|seed| scope.spawn(move || disturb(seed))).collect();
            started.wait();
            let result = work();
            drop(stop);
            threads.into_iter().try_fold(result?, |result, thread| {
                let ended: Result<()> = joined(thread);
                ended.map(|()| result)
            })
        })
    }

    fn burst(&self, random: &mut ChaCha8Rng) -> Result<()> {
        let Load::Gpu { processors, kernel, streams, .. } = self else {
            let [busy, idle] =
                [(); 2].map(|()| Duration::from_micros(random.random_range(10..200)));
            let start = Instant::now();
            while start.elapsed() < busy {}
            std::thread::sleep(idle);
            return Ok(());
        };
        // While the host waits for one stream, the others are still busy.
        streams.iter().try_for_each(|stream| {
            stream.synchronize()?;
            let launch = Launch::new(random.random_range(1..=*processors), THREADS);
            kernel.launch_beside(stream, launch, &Disturb { seed: random.random(), cycles: CYCLES })
        })
    }
}
