//! Choosing an OpenCL device, and building and running a kernel on it.

use std::ffi::CString;
use std::sync::{Arc, Mutex};

use super::api::{self, Api, Handle, make, succeed};
use super::watch;
use crate::error::{Result, cannot_run, usage};
use crate::tensor::Tensor;
use crate::threads::lock;

const PLATFORM_NAME: u32 = 0x0902;
const DEVICE_NAME: u32 = 0x102b;
const DRIVER_VERSION: u32 = 0x102d;
const GPUS: u64 = 1 << 2;
const ALL_DEVICES: u64 = 0xffff_ffff;
const QUEUE_PROFILING: u64 = 1 << 1;
const BUILD_LOG: u32 = 0x1183;
const READ_WRITE: u64 = 1;
const MAP_READ: u64 = 1;
const MAP_TO_OVERWRITE: u64 = 1 << 2;
const STARTED: u32 = 0x1282;
const ENDED: u32 = 0x1283;

/// The most elements in one launch. Every device can allocate as many doubles.
pub const LONGEST_LAUNCH: u64 = 1 << 24;

#[derive(Clone)]
pub struct Found {
    handle: Handle,
    pub name: String,
    pub platform: String,
    pub driver: String,
    pub is_gpu: bool,
}

impl Found {
    /// The first GPU whose names hold these, or else the first such device of any kind.
    pub fn choose(platform: Option<&str>, name: Option<&str>, gpu: Option<bool>) -> Result<Found> {
        let all = Found::all(Api::get()?);
        let holds = |name: &str, part: Option<&str>| {
            name.to_lowercase().contains(&part.unwrap_or("").to_lowercase())
        };
        let fits = |found: &&Found| {
            holds(&found.platform, platform)
                && holds(&found.name, name)
                && gpu.is_none_or(|gpu| gpu == found.is_gpu)
        };
        all.iter().filter(fits).min_by_key(|found| !found.is_gpu).cloned().ok_or_else(|| {
            let names: Vec<_> =
                all.iter().map(|one| format!("{} ({})", one.name, one.platform)).collect();
            match names[..] {
                [] => cannot_run!(
                    "OpenCL has no device; install your GPU's driver, or pocl-opencl-icd"
                ),
                _ => cannot_run!(
                    "no OpenCL device is the one asked for; there is {}",
                    names.join("; ")
                ),
            }
        })
    }

    fn all(api: &Api) -> Vec<Found> {
        let mut all = Vec::new();
        // SAFETY: the handles are OpenCL's own, and `list` and `text` pass buffers with their sizes.
        unsafe {
            for platform in api::list(|room, to, count| (api.platforms)(room, to, count)) {
                let devices =
                    |kind| api::list(|room, to, n| (api.devices)(platform, kind, room, to, n));
                for handle in devices(ALL_DEVICES) {
                    let info =
                        |key| api::text(|room, to, n| (api.device_info)(handle, key, room, to, n));
                    all.push(Found {
                        handle,
                        name: info(DEVICE_NAME),
                        platform: api::text(|room, to, n| {
                            (api.platform_info)(platform, PLATFORM_NAME, room, to, n)
                        }),
                        driver: info(DRIVER_VERSION),
                        is_gpu: devices(GPUS).contains(&handle),
                    });
                }
            }
        }
        all
    }
}

/// An open device. It stays open for the process, and all its kernels share its buffers.
pub struct Queue {
    api: &'static Api,
    device: Handle,
    context: Handle,
    queue: Handle,
    /// For three arguments and a result.
    buffers: Mutex<[Handle; 4]>,
}

pub struct Kernel {
    queue: Arc<Queue>,
    program: Handle,
    kernel: Handle,
}

impl Queue {
    pub fn open(found: &Found) -> Result<Arc<Queue>> {
        static OPEN: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());
        let mut open = lock(&OPEN);
        let (api, device, doing) = (Api::get()?, found.handle, "opening the device");
        if let Some(queue) = open.iter().find(|queue| queue.device == device) {
            return Ok(queue.clone());
        }
        // SAFETY: the handles are OpenCL's own, and each pointer is to a live value.
        let queue = unsafe {
            let context = make(doing, |status| (api.context)(0, 1, &device, 0, 0, status))?;
            let queue =
                make(doing, |status| (api.queue)(context, device, QUEUE_PROFILING, status))?;
            let bytes = 8 * LONGEST_LAUNCH as usize;
            let buffer =
                || make(doing, |status| (api.buffer)(context, READ_WRITE, bytes, 0, status));
            let buffers = Mutex::new([buffer()?, buffer()?, buffer()?, buffer()?]);
            Arc::new(Queue { api, device, context, queue, buffers })
        };
        open.push(queue.clone());
        Ok(queue)
    }

    /// Builds the kernel called `mathcheck`, which takes a pointer for each tensor.
    pub fn build(self: Arc<Self>, source: &str, flags: &str) -> Result<Kernel> {
        let (api, device, doing) = (self.api, self.device, "building");
        let flags = CString::new(flags).map_err(|_| usage!("a flag holds a NUL byte"))?;
        // SAFETY: the handles are OpenCL's own, and the text outlives the calls that read it.
        unsafe {
            let program = make(doing, |status| {
                (api.program)(self.context, 1, &source.as_ptr(), &source.len(), status)
            })?;
            let status = (api.build)(program, 1, &device, flags.as_ptr(), 0, 0);
            if status != 0 {
                let log = api::text(|room, to, n| {
                    (api.build_info)(program, device, BUILD_LOG, room, to, n)
                });
                (api.release_program)(program);
                return Err(usage!("OpenCL's compiler failed (error {status}):\n{log}"));
            }
            let kernel =
                make(doing, |status| (api.kernel)(program, c"mathcheck".as_ptr(), status))?;
            Ok(Kernel { queue: self, program, kernel })
        }
    }

    fn mapped(
        &self,
        buffer: Handle,
        access: u64,
        bytes: usize,
        copy: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        assert!(bytes <= 8 * LONGEST_LAUNCH as usize, "a launch is too long");
        let (api, doing) = (self.api, "copying");
        // SAFETY: the map waits for earlier work and lies within the buffer, and the slice is not
        // used once it is unmapped.
        unsafe {
            let memory = make(doing, |status| {
                (api.map)(self.queue, buffer, 1, access, 0, bytes, 0, 0, 0, status)
            })?;
            let copied = copy(std::slice::from_raw_parts_mut(memory, bytes));
            succeed(doing, (api.unmap)(self.queue, buffer, memory, 0, 0, 0)).and(copied)
        }
    }
}

impl Kernel {
    /// Gives the seconds that the kernel itself took.
    pub fn run(&self, inputs: &[Tensor], output: &Tensor) -> Result<f64> {
        let (queue, api, doing) = (&self.queue, self.queue.api, "running the kernel");
        let buffers = lock(&queue.buffers);
        for (input, &buffer) in inputs.iter().zip(&*buffers) {
            let bytes = input.buffer.bytes();
            queue
                .mapped(buffer, MAP_TO_OVERWRITE, bytes, |memory| input.buffer.read_into(memory))?;
        }
        let (count, mut event, mut times) = (output.count() as usize, 0, [0; 2]);
        // SAFETY: the kernel takes these buffers, each of which has room for `count` elements.
        unsafe {
            for (position, buffer) in (0..).zip(&buffers[..=inputs.len()]) {
                let buffer = std::ptr::from_ref(buffer).cast();
                succeed(
                    doing,
                    (api.set_argument)(self.kernel, position, size_of::<Handle>(), buffer),
                )?;
            }
            succeed(
                doing,
                (api.launch)(queue.queue, self.kernel, 1, 0, &count, 0, 0, 0, &mut event),
            )?;
            let mut status = (api.finish)(queue.queue);
            for (key, time) in [STARTED, ENDED].into_iter().zip(&mut times) {
                status = status.min((api.event_time)(event, key, size_of::<u64>(), time, 0));
            }
            (api.release_event)(event);
            succeed(doing, status).map_err(|fault| watch::fatal(format!("faulted ({fault})")))?;
        }
        let bytes = output.buffer.bytes();
        queue
            .mapped(buffers[inputs.len()], MAP_READ, bytes, |memory| output.buffer.write(memory))?;
        Ok(times[1].saturating_sub(times[0]) as f64 * 1e-9)
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: both handles are this value's own, and no launch is still running.
        unsafe {
            (self.queue.api.release_kernel)(self.kernel);
            (self.queue.api.release_program)(self.program);
        }
    }
}
