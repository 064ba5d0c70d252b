//! Looks at device memory in place, with `kernels/array/inspect.cuh`.

use bytemuck::{Pod, Zeroable};

use crate::array::variants::{Lines, over_threads, prelude};
use crate::device::{Buffer, Device, Kernel, Source};
use crate::error::Result;
use crate::format::Format;
use crate::tensor::Element;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Inspect {
    buffers: [u64; 2],
    count: u64,
    poisons: [u64; 2],
    totals: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Fetch {
    lines: Lines,
    output: u64,
    pairs: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Contents {
    /// Of each value with its place, all NaNs being equal. It is the same on every device.
    pub digest: u64,
    pub subnormals: u64,
    /// Values other than zero whose squares are below the smallest normal number.
    pub small: u64,
}

/// It keeps its sums in one buffer, so it serves one thread at a time.
pub struct Inspector {
    format: Format,
    digest: Kernel,
    unwritten: Kernel,
    fetch: Kernel,
    totals: Buffer,
}

impl Inspector {
    pub fn source(inputs: &[Element], format: Format) -> Source {
        prelude(inputs, format, format).include("array/inspect.cuh")
    }

    /// For an operation with these inputs, in `format`.
    pub fn new(device: &Device, inputs: &[Element], format: Format) -> Result<Inspector> {
        let program = device.compile_once(&Self::source(inputs, format))?;
        Ok(Inspector {
            format,
            digest: program.kernel("digest")?,
            unwritten: program.kernel("unwritten")?,
            fetch: program.kernel("fetch")?,
            totals: device.allocate(24)?,
        })
    }

    fn launch(&self, kernel: &Kernel, buffers: [&Buffer; 2], poisons: [u8; 2]) -> Result<()> {
        let count = (buffers[0].bytes() / self.format.bytes()) as u64;
        let parameters = Inspect {
            buffers: buffers.map(Buffer::address),
            count,
            poisons: poisons.map(|byte| u64::from_ne_bytes([byte; 8])),
            totals: self.totals.address(),
        };
        self.totals.fill(0)?;
        kernel.launch(over_threads(self.totals.device(), count.div_ceil(16)), &parameters)
    }

    /// Queues a read of all of `buffer`, which pushes other data out of the device's cache.
    pub fn read_through(&self, buffer: &Buffer) -> Result<()> {
        self.launch(&self.digest, [buffer; 2], [0; 2])
    }

    pub fn contents(&self, buffer: &Buffer) -> Result<Contents> {
        self.read_through(buffer)?;
        let totals = self.totals.read::<u64>()?;
        Ok(Contents { digest: totals[0], subnormals: totals[1], small: totals[2] })
    }

    /// How many places hold each buffer's poison in both, and the first of them.
    pub fn unwritten(&self, buffers: [&Buffer; 2], poisons: [u8; 2]) -> Result<Option<(u64, u64)>> {
        self.launch(&self.unwritten, buffers, poisons)?;
        let totals = self.totals.read::<u64>()?;
        Ok((totals[0] > 0).then_some((totals[0], !totals[1])))
    }

    /// The x and y of each term behind one output.
    pub(crate) fn terms(&self, lines: Lines, output: u64) -> Result<Vec<[f64; 2]>> {
        let device = self.totals.device();
        let pairs = device.allocate(lines.length as usize * size_of::<[f64; 2]>())?;
        let parameters = Fetch { lines, output, pairs: pairs.address() };
        self.fetch.launch(over_threads(device, lines.length), &parameters)?;
        pairs.read()
    }
}
