//! The compiled tools that every problem of one check shares.

use super::catalog::Operation;
use super::inputs::{Generator, Inspector, Problem};
use super::score::Scorer;
use super::truth::Truth;
use crate::device::{Buffer, Device, Source};
use crate::error::{Result, cannot_run};
use crate::format::Format;
use crate::tensor::Layout;

/// Twice the largest L2 cache of any GPU so far.
const EVICTION_BYTES: usize = 256 << 20;
/// Room for accumulators, partial sums and the libraries' workspaces.
const SUNDRY_BYTES: u64 = 128 << 20;

pub struct Bench {
    pub device: Device,
    pub generator: Generator,
    pub inspector: Inspector,
    pub truth: Truth,
    pub scorer: Scorer,
    eviction: Option<Buffer>,
}

impl Bench {
    /// All the code that [`Bench::new`] builds.
    pub fn sources(operation: &Operation, format: Format) -> Vec<Source> {
        let inspector = Inspector::source(&operation.geometry.elements(format), format);
        let tools = vec![Generator::source(format), inspector, Scorer::source(format)];
        [tools, Truth::sources(operation, format)].concat()
    }

    pub fn new(device: &Device, operation: &Operation, format: Format) -> Result<Bench> {
        let inputs = operation.geometry.elements(format);
        let ((truth, scorer), (generator, inspector)) = rayon::join(
            || {
                rayon::join(
                    || Truth::new(device, operation, format),
                    || Scorer::new(device, format),
                )
            },
            || {
                rayon::join(
                    || Generator::new(device, format),
                    || Inspector::new(device, &inputs, format),
                )
            },
        );
        Ok(Bench {
            device: device.clone(),
            generator: generator?,
            inspector: inspector?,
            truth: truth?,
            scorer: scorer?,
            eviction: device.is_gpu().then(|| device.allocate(EVICTION_BYTES)).transpose()?,
        })
    }

    /// Queues work that empties a GPU's L2 cache. It also keeps the GPU busy while the host
    /// launches what follows, so that a time is the device's own.
    pub fn evict_cache(&self) -> Result<()> {
        self.eviction.as_ref().map_or(Ok(()), |buffer| self.inspector.read_through(buffer))
    }

    /// The bandwidth of a copy within a GPU.
    pub fn copy_gb_per_s(&self) -> Result<Option<f64>> {
        let Some(buffer) = &self.eviction else { return Ok(None) };
        let [from, to] =
            [0, 1].map(|half| buffer.slice(half * EVICTION_BYTES / 2, EVICTION_BYTES / 2));
        let copy = || self.evict_cache().and_then(|()| self.device.time(|| to.copy_from(&from)));
        Ok(Some(EVICTION_BYTES as f64 / copy()?.min(copy()?) / 1e9))
    }

    /// Refuses the first problem that the device has no room for.
    pub fn require_memory(device: &Device, problems: &[Problem], temporary: bool) -> Result<()> {
        let free = device.free_memory()?;
        for problem in problems {
            let spread = if problem.layout == Layout::Strided { 2 } else { 1 };
            let products = u64::from(temporary) * problem.elements();
            let needed = spread * problem.input_bytes()
                + 2 * problem.output_bytes()
                + products * problem.format.bytes() as u64
                + Truth::bytes_for(device, problem)
                + SUNDRY_BYTES
                + if device.is_gpu() { EVICTION_BYTES as u64 } else { 0 };
            if needed > free {
                let [needed, free] = [needed, free].map(indicatif::BinaryBytes);
                let (name, shape) = (problem.operation.name(), problem.case().geometry());
                return Err(cannot_run!(
                    "{name} at {shape} needs {needed} of memory, and {} has {free} free",
                    device.info().name
                ));
            }
        }
        Ok(())
    }
}
