//! Digests batches as the screen does, at the speed of memory.

use super::layout;
use crate::device::{Buffer, Device, Kernel, Launch, Program};
use crate::elementwise::bench::Batch;
use crate::error::Result;

pub struct Digester {
    kernel: Kernel,
    digests: Buffer,
    tile: u32,
}

impl Digester {
    /// `program` is a screen for this many rows.
    pub fn new(device: &Device, program: &Program, rows: usize) -> Result<Digester> {
        let (kernel, digests) = (program.kernel("digest")?, device.upload(&vec![0u64; rows])?);
        Ok(Digester { kernel, digests, tile: super::source::tile(device.is_gpu()) })
    }

    pub fn add(&self, batch: &Batch) -> Result<()> {
        let digest =
            layout::Digest { batch: layout::Batch::of(batch), digests: self.digests.address() };
        self.kernel.launch(Launch::tiled(digest.batch.count, self.tile), &digest)
    }

    pub fn digests(&self) -> Result<Vec<u64>> {
        self.digests.read()
    }
}
