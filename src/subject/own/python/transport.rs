//! The memory that the worker shares with mathcheck. It has no name in any file system, so it
//! goes when the processes do.

use std::fs::File;

use cudarc::driver::sys;
use memmap2::MmapMut;
use rustix::fs::{MemfdFlags, memfd_create};
use serde_json::json;

use super::worker::Worker;
use crate::device::{Buffer, Device};
use crate::error::{Error, Result, cannot_run};
use crate::tensor::Tensor;

/// CUDA shares memory in pages of this size.
const PAGE: usize = 2 << 20;

pub(super) enum Transport {
    Host(File, MmapMut),
    Gpu(Device, Buffer),
}

fn unshared(cause: std::io::Error) -> Error {
    cannot_run!("cannot share memory with Python: {cause}")
}

fn map(file: &File, bytes: usize) -> Result<MmapMut> {
    file.set_len(bytes as u64).map_err(unshared)?;
    // SAFETY: the file only grows, and the worker writes to it only while mathcheck waits.
    unsafe { MmapMut::map_mut(file) }.map_err(unshared)
}

/// An empty file in memory, and a second handle to it for the worker.
pub(super) fn shared_file() -> Result<(File, File)> {
    let made = memfd_create("mathcheck", MemfdFlags::CLOEXEC);
    let file = File::from(made.map_err(|cause| unshared(cause.into()))?);
    Ok((file.try_clone().map_err(unshared)?, file))
}

impl Transport {
    pub fn on_host(file: File) -> Result<Transport> {
        let pages = map(&file, 0)?;
        Ok(Transport::Host(file, pages))
    }

    pub fn on_gpu(device: &Device) -> Result<Transport> {
        Ok(Transport::Gpu(device.clone(), device.allocate(0)?))
    }

    pub fn make_room(&mut self, bytes: usize, worker: &mut Worker) -> Result<()> {
        let bytes = bytes.next_multiple_of(PAGE);
        match self {
            Transport::Host(file, pages) if pages.len() < bytes => {
                *pages = map(file, bytes)?;
                worker.ask("share_host", json!({ "size": bytes }))
            }
            Transport::Gpu(device, block) if block.bytes() < bytes => {
                // The worker must close the old block before it is freed.
                let larger = device.allocate(bytes)?;
                let mut handle = sys::CUipcMemHandle { reserved: [0; 64] };
                device.bind()?;
                // SAFETY: the address starts a live allocation, and the call fills in the handle.
                unsafe { sys::cuIpcGetMemHandle(&mut handle, larger.address()) }.result()?;
                let handle: &[u8] = bytemuck::cast_slice(&handle.reserved);
                worker.ask::<()>("share_gpu", json!({ "handle": handle }))?;
                *block = larger;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub fn send(&mut self, tensors: &[Tensor], offsets: &[usize]) -> Result<()> {
        for (Tensor { buffer, .. }, &offset) in tensors.iter().zip(offsets) {
            match self {
                Transport::Host(_, pages) => {
                    buffer.read_into(&mut pages[offset..][..buffer.bytes()])?
                }
                Transport::Gpu(_, block) => {
                    block.slice(offset, buffer.bytes()).copy_from(buffer)?
                }
            }
        }
        self.wait()
    }

    pub fn receive(&self, tensors: &[Tensor], offsets: &[usize]) -> Result<()> {
        for (Tensor { buffer, .. }, &offset) in tensors.iter().zip(offsets) {
            match self {
                Transport::Host(_, pages) => buffer.write(&pages[offset..][..buffer.bytes()])?,
                Transport::Gpu(_, block) => {
                    buffer.copy_from(&block.slice(offset, buffer.bytes()))?
                }
            }
        }
        Ok(())
    }

    /// The worker's streams know nothing of mathcheck's.
    fn wait(&self) -> Result<()> {
        if let Transport::Gpu(device, _) = self { device.synchronize() } else { Ok(()) }
    }
}
