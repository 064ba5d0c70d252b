//! Compares results bit for bit, on the device.

use bytemuck::{Pod, Zeroable};

use crate::device::{Buffer, Device, Kernel, Launch, Source};
use crate::error::Result;
use crate::format::Format;
use crate::tensor::Tensor;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Compare {
    results: u64,
    others: u64,
    count: u64,
    total: u64,
}

pub struct Comparer {
    kernel: Kernel,
    total: Buffer,
}

impl Comparer {
    pub fn source(format: Format) -> Source {
        Source::default().define("OUT", format).include("digest.cuh")
    }

    pub fn new(device: &Device, format: Format) -> Result<Comparer> {
        Ok(Comparer {
            kernel: device.compile_once(&Self::source(format))?.kernel("compare")?,
            total: device.allocate(8)?,
        })
    }

    /// Changes if any bit of the dense `results` does.
    pub fn digest(&self, results: &Tensor) -> Result<u64> {
        self.total(results, 0)
    }

    /// The number of places where two dense tensors differ, all NaNs being equal.
    pub fn differences(&self, results: &Tensor, others: &Tensor) -> Result<u64> {
        assert_eq!(results.count(), others.count());
        self.total(results, others.buffer.address())
    }

    fn total(&self, results: &Tensor, others: u64) -> Result<u64> {
        self.total.fill(0)?;
        let compare = Compare {
            results: results.buffer.address(),
            others,
            count: results.count(),
            total: self.total.address(),
        };
        self.kernel.launch(Launch::tiled(compare.count, 16_384), &compare)?;
        Ok(self.total.read()?[0])
    }
}
