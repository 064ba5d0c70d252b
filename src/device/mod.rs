//! Compile, cache, allocate, launch and time, on CUDA or the CPU.
//!
//! CUDA work goes to the legacy default stream of the primary context, so it is ordered with
//! whatever a loaded library launches there. Only a [`Device::lane`] has a stream of its own.

mod buffer;
pub(crate) mod cache;
mod cpu;
mod cuda;
pub(crate) mod host_compiler;
pub mod nvcc;
pub mod nvrtc;
mod program;
mod queue;
mod scratch;
mod source;
pub mod toolkit;

pub use buffer::Buffer;
pub use cuda::SideStream;
pub(crate) use program::mirrored;
pub use program::{Kernel, Launch, Program};
pub(crate) use scratch::Scratch;
pub(crate) use source::unbuilt;
pub use source::{Mode, Source};

use std::cell::RefCell;
use std::collections::HashMap;
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, usage};
use crate::format::stored_as_text;
use crate::threads::lock;

/// What `--device` asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum DeviceChoice {
    #[default]
    Auto,
    Cuda(usize),
    Cpu,
}

impl FromStr for DeviceChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            _ => text
                .strip_prefix("cuda:")
                .and_then(|ordinal| ordinal.parse().ok())
                .map(Self::Cuda)
                .ok_or_else(|| usage!("{text:?} is not a device: use auto, cuda, cuda:N or cpu")),
        }
    }
}

impl std::fmt::Display for DeviceChoice {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Auto => out.pad("auto"),
            Self::Cpu => out.pad("cpu"),
            Self::Cuda(0) => out.pad("cuda"),
            Self::Cuda(ordinal) => out.pad(&format!("cuda:{ordinal}")),
        }
    }
}

stored_as_text!(DeviceChoice);

/// What a report records about a device.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// The `--device` that selects it; never `auto`.
    pub id: DeviceChoice,
    pub name: String,
    /// `sm_90`, `x86_64`.
    pub architecture: String,
    /// Multiprocessors, or CPU threads.
    pub processors: u32,
    /// The NVIDIA driver, or the C library whose math the CPU device runs.
    pub driver: String,
    pub compiler: String,
}

enum Backend {
    Cuda(cuda::Gpu),
    Cpu,
}

/// A handle to an open device; clones share it.
#[derive(Clone)]
pub struct Device(Arc<Open>);

struct Open {
    backend: Backend,
    info: DeviceInfo,
    kept: Mutex<HashMap<Source, Arc<Program>>>,
}

thread_local! {
    static ADOPTED: RefCell<Option<Device>> = const { RefCell::new(None) };
}

/// The device that a [`DeviceChoice`] led to.
pub struct Selection {
    pub device: Device,
    /// Why there was no usable GPU, if `auto` took the CPU.
    pub fallback: Option<String>,
}

impl Device {
    /// Opens the chosen device. `auto` takes the CPU only where `may_fall_back` is set.
    pub fn select(choice: DeviceChoice, may_fall_back: bool) -> Result<Selection> {
        let (device, fallback) = match (choice, Self::open(choice)) {
            (_, Ok(device)) => (device, None),
            (DeviceChoice::Auto, Err(cause)) if may_fall_back => {
                (Self::open(DeviceChoice::Cpu)?, Some(cause.to_string()))
            }
            (DeviceChoice::Auto, Err(cause)) => {
                let rule = "a verdict is given on the CPU only with --device cpu";
                return Err(cause.within(format!("{rule}, and there is no usable GPU")));
            }
            (DeviceChoice::Cuda(_), Err(cause)) => {
                return Err(cause.within("there is no usable GPU (--device cpu tests the CPU)"));
            }
            (DeviceChoice::Cpu, Err(cause)) => return Err(cause),
        };
        Ok(Selection { device, fallback })
    }

    /// Opens exactly this device, `auto` meaning the first GPU. It stays open for the process,
    /// since a CUDA context takes longer to create than most checks take to run.
    pub fn open(choice: DeviceChoice) -> Result<Device> {
        static OPEN: Mutex<Vec<Device>> = Mutex::new(Vec::new());
        let id = if choice == DeviceChoice::Auto { DeviceChoice::Cuda(0) } else { choice };
        let mut open = lock(&OPEN);
        let adopted = ADOPTED.with_borrow(Clone::clone);
        if let Some(device) = adopted.iter().chain(&*open).find(|device| device.info().id == id) {
            return Ok(device.clone());
        }
        let (backend, info) = match id {
            DeviceChoice::Cuda(ordinal) => {
                let (gpu, info) = cuda::Gpu::open(ordinal)?;
                (Backend::Cuda(gpu), info)
            }
            _ => (Backend::Cpu, cpu::describe()),
        };
        let device = Device::new(backend, info);
        open.push(device.clone());
        Ok(device)
    }

    fn new(backend: Backend, info: DeviceInfo) -> Device {
        Device(Arc::new(Open { backend, info, kept: Mutex::default() }))
    }

    /// Another handle to this GPU, whose work runs beside this one's and in no order with it. It
    /// shares no buffer or program with it, and is not for foreign code.
    pub fn lane(&self) -> Result<Device> {
        let gpu = self.gpu().ok_or_else(|| usage!("only a GPU has lanes"))?;
        Ok(Device::new(Backend::Cuda(cuda::Gpu::on(gpu.queue.lane()?)), self.info().clone()))
    }

    /// Makes this the handle that [`Device::open`] gives for its device while `work` runs.
    pub fn adopt(self, work: impl FnOnce()) {
        ADOPTED.set(Some(self));
        work();
        ADOPTED.take();
    }

    /// Does `work`, which is to be timed, while no other lane uses the device.
    pub fn alone<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        match self.gpu() {
            Some(gpu) => gpu.queue.alone(work),
            None => work(),
        }
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    pub fn is_gpu(&self) -> bool {
        self.gpu().is_some()
    }

    fn gpu(&self) -> Option<&cuda::Gpu> {
        match &self.0.backend {
            Backend::Cuda(gpu) => Some(gpu),
            Backend::Cpu => None,
        }
    }

    /// Makes the GPU's context current on this thread, ahead of a call into a foreign library.
    pub fn bind(&self) -> Result<()> {
        self.gpu().map_or(Ok(()), cuda::Gpu::bind)
    }

    /// Bytes that can still be allocated.
    pub fn free_memory(&self) -> Result<u64> {
        self.gpu().map_or_else(cpu::free_memory, cuda::Gpu::free_memory)
    }

    /// Waits for all launched work, and reports any fault in it.
    pub fn synchronize(&self) -> Result<()> {
        self.gpu().map_or(Ok(()), |gpu| gpu.queue.synchronize())
    }

    /// The seconds that the device spends on what `work` launches.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<f64> {
        if let Some(gpu) = self.gpu() {
            return gpu.time(work);
        }
        let start = Instant::now();
        work()?;
        Ok(start.elapsed().as_secs_f64())
    }
}

#[cfg(test)]
mod tests;
