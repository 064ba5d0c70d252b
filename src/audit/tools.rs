//! Digests, measures and moves tensors on the device, with `kernels/audit/tools.cuh`.

use bytemuck::{Pod, Zeroable};

use crate::array::variants::over_threads;
use crate::device::{Buffer, Device, Kernel, Launch, Source, mirrored};
use crate::error::Result;
use crate::findings::Repeat;
use crate::format::Format;
use crate::subject::POISONS;
use crate::tensor::{Element, Tensor};

/// What lies between two tensors of the lowest and highest value of each element.
#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub struct Extent {
    pub differing: u64,
    /// Elements that kept the poison of every run, and so were never written.
    pub unwritten: u64,
    pub finite: u64,
    pub nans: u64,
    pub first: u64,
    /// `u64::MAX` if one end is not finite.
    pub steps: u64,
    /// Where those steps lie.
    pub widest: u64,
    pub distance: f64,
    pub magnitude: f64,
}

mirrored! {
    struct Fold { results: u64, ends: [u64; 2], count: u64, salt: u64, digest: u64 }
    struct Measure { ends: [u64; 2], count: u64, poisons: [u64; 2], extent: u64 }
    struct Place { from: u64, to: u64, count: u64, period: u64, columns: u64, steps: [u64; 2], change: u64 }
    struct Control { terms: u64, count: u64, total: u64 }
}

/// What [`Tools::place`] does to each value on its way.
#[derive(Clone, Copy)]
pub enum Change {
    None,
    Absolute,
    /// Scales it down by up to 2^15.
    SpreadOut,
}

pub struct Tools {
    pub device: Device,
}

impl Tools {
    pub fn new(device: &Device) -> Tools {
        Tools { device: device.clone() }
    }

    pub fn source(element: Element) -> Source {
        let name = element.format().map_or("integer", Format::name);
        Source::default()
            .define("FORMAT", name)
            .define("IS_INTEGER", element == Element::Index)
            .define("ACCUMULATOR", if element.bytes() == 8 { "double" } else { "float" })
            .include("audit/tools.cuh")
    }

    /// A subject of the user's may return any types, so each is compiled when it first comes.
    fn kernel(&self, name: &str, tensor: &Tensor) -> Result<Kernel> {
        self.device.compile_once(&Self::source(tensor.element))?.kernel(name)
    }

    fn over(&self, count: u64) -> Launch {
        over_threads(&self.device, count.div_ceil(if self.device.is_gpu() { 8 } else { 1 << 14 }))
    }

    /// Queues adding the digest of dense `results` to `digest`, and widening `ranges` to hold them.
    pub fn fold(&self, results: &[Tensor], ranges: &[[Tensor; 2]], digest: &Buffer) -> Result<()> {
        for (position, tensor) in results.iter().enumerate() {
            let end =
                |end: usize| ranges.get(position).map_or(0, |ends| ends[end].buffer.address());
            let (count, salt) = (tensor.count(), (position as u64) << 48);
            let (results, digest) = (tensor.buffer.address(), digest.address());
            let parameters = Fold { results, ends: [end(0), end(1)], count, salt, digest };
            self.kernel("fold", tensor)?.launch(self.over(count), &parameters)?;
        }
        Ok(())
    }

    /// A digest of the values and their positions, in which all NaNs are equal.
    pub fn digest(&self, tensors: &[Tensor]) -> Result<u64> {
        let digest = self.device.upload(&[0u64])?;
        self.fold(tensors, &[], &digest)?;
        Ok(digest.read()?[0])
    }

    pub fn measure(&self, low: &Tensor, high: &Tensor) -> Result<Extent> {
        let extent = self.device.upload(&[Extent::zeroed()])?;
        let [positive, negative] = POISONS.map(|byte| u64::from_ne_bytes([byte; 8]));
        let (ends, poisons) = ([low, high].map(|end| end.buffer.address()), [negative, positive]);
        let parameters = Measure { ends, count: low.count(), poisons, extent: extent.address() };
        for name in ["measure", "locate"] {
            self.kernel(name, low)?.launch(self.over(low.count()), &parameters)?;
        }
        let extent = extent.read::<Extent>()?[0];
        Ok(Extent { first: !extent.first, widest: !extent.widest, ..extent })
    }

    /// Fills `to` from dense `from`, again and again if it is longer. Of `to`'s axes, all but the
    /// last must merge into one.
    pub fn place(&self, from: &Tensor, to: &Tensor, change: Change) -> Result<()> {
        let stride = |back: usize| to.strides.iter().nth_back(back).copied().unwrap_or(0);
        let (count, columns) = (to.count(), to.shape.last().copied().unwrap_or(1));
        let (period, steps) = (from.count(), [stride(1), stride(0)]);
        let kernel = self.kernel("place", from)?;
        let [from, to] = [from, to].map(|tensor| tensor.buffer.address());
        let parameters = Place { from, to, count, period, columns, steps, change: change as u64 };
        kernel.launch(self.over(count), &parameters)
    }

    /// Sums `terms` atomically up to `runs` times, until two results differ.
    pub fn control(&self, terms: &Tensor, runs: u32) -> Result<Repeat> {
        let format = terms.element.format().unwrap_or(Format::F64);
        let accumulator = if format == Format::F64 { format } else { Format::F32 };
        let (total, mut first) = (self.device.allocate(accumulator.bytes())?, None);
        let blocks = terms.count().min(if self.device.is_gpu() { 1024 } else { 32 });
        let parameters =
            Control { terms: terms.buffer.address(), count: terms.count(), total: total.address() };
        let control = self.kernel("control", terms)?;
        for run in 1..=runs {
            total.fill(0)?;
            control.launch(Launch::new(blocks as u32, 32), &parameters)?;
            let bits = format.encode(format.nearest(accumulator.unpack(&total.read()?)[0]));
            if *first.get_or_insert(bits) != bits {
                return Ok(Repeat { runs: run, distinct: 2 });
            }
        }
        Ok(Repeat { runs, distinct: 1 })
    }
}
