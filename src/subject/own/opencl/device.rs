//! Choosing an OpenCL device, and building and running a kernel on it.

use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::memory::{
    Buffer, CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_READ_WRITE, ClMem,
};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_map_flags};

use super::watch;
use crate::error::{Error, Result, cannot_run, usage};
use crate::tensor::Tensor;
use crate::threads::lock;

/// The most elements in one launch. Every device can allocate as many doubles.
pub const LONGEST_LAUNCH: u64 = 1 << 24;
const BUFFER_BYTES: usize = 8 * LONGEST_LAUNCH as usize;

fn failed(doing: &str) -> impl Fn(ClError) -> Error + Copy {
    move |ClError(status)| cannot_run!("OpenCL error {status} while {doing}")
}

#[derive(Clone)]
pub struct Found {
    device: Device,
    pub name: String,
    pub platform: String,
    pub driver: String,
    pub is_gpu: bool,
}

impl Found {
    /// The first GPU whose names hold these, or else the first such device of any kind.
    pub fn choose(platform: Option<&str>, name: Option<&str>, gpu: Option<bool>) -> Result<Found> {
        let all = Found::all()?;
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

    fn all() -> Result<Vec<Found>> {
        let platforms = opencl3::platform::get_platforms();
        if let Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) = platforms {
            return Err(cannot_run!(
                "libOpenCL.so.1 was not found; install ocl-icd-libopencl1 and your GPU's OpenCL \
                 driver, or pocl-opencl-icd for the CPU"
            ));
        }
        let mut all = Vec::new();
        // Any other error means that there is nothing to list.
        for platform in platforms.unwrap_or_default() {
            let devices = |kind| platform.get_devices(kind).unwrap_or_default();
            all.extend(devices(CL_DEVICE_TYPE_ALL).into_iter().map(Device::new).map(|device| {
                Found {
                    device,
                    name: text(device.name()),
                    platform: text(platform.name()),
                    driver: text(device.driver_version()),
                    is_gpu: devices(CL_DEVICE_TYPE_GPU).contains(&device.id()),
                }
            }));
        }
        Ok(all)
    }
}

/// Drivers pad their text with spaces, and may leave anything after its NUL.
fn text(answer: opencl3::Result<String>) -> String {
    answer.unwrap_or_default().split('\0').next().unwrap_or_default().trim().to_owned()
}

/// An open device. It stays open for the process, and all its kernels share its buffers.
pub struct Queue {
    context: Context,
    queue: CommandQueue,
    /// For three arguments and a result.
    buffers: Mutex<[Buffer<u8>; 4]>,
}

pub struct Kernel {
    queue: Arc<Queue>,
    kernel: Mutex<opencl3::kernel::Kernel>,
}

impl Queue {
    pub fn open(found: &Found) -> Result<Arc<Queue>> {
        static OPEN: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());
        let mut open = lock(&OPEN);
        if let Some(queue) = open.iter().find(|it| it.context.devices() == [found.device.id()]) {
            return Ok(queue.clone());
        }
        let queue = Arc::new(Queue::new(&found.device).map_err(failed("opening the device"))?);
        open.push(queue.clone());
        Ok(queue)
    }

    fn new(device: &Device) -> opencl3::Result<Queue> {
        let context = Context::from_device(device)?;
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;
        // SAFETY: no host memory is handed over.
        let buffer =
            || unsafe { Buffer::create(&context, CL_MEM_READ_WRITE, BUFFER_BYTES, null_mut()) };
        let buffers = Mutex::new([buffer()?, buffer()?, buffer()?, buffer()?]);
        Ok(Queue { context, queue, buffers })
    }

    /// Builds the kernel called `mathcheck`, which takes a pointer for each tensor.
    pub fn build(self: Arc<Self>, source: &str, flags: &str) -> Result<Kernel> {
        if flags.contains('\0') {
            return Err(usage!("a flag holds a NUL byte"));
        }
        let (context, failed) = (&self.context, failed("building"));
        let mut program = Program::create_from_source(context, source).map_err(failed)?;
        if let Err(ClError(status)) = program.build(context.devices(), flags) {
            let log = text(program.get_build_log(context.default_device()));
            return Err(usage!("OpenCL's compiler failed (error {status}):\n{log}"));
        }
        // OpenCL keeps a program for as long as it has a kernel.
        let kernel = opencl3::kernel::Kernel::create(&program, "mathcheck").map_err(failed)?;
        Ok(Kernel { queue: self, kernel: Mutex::new(kernel) })
    }

    fn mapped(
        &self,
        buffer: &Buffer<u8>,
        access: cl_map_flags,
        bytes: usize,
        copy: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        assert!(bytes <= BUFFER_BYTES, "a launch is too long");
        let (queue, failed, mut memory) = (&self.queue, failed("copying"), null_mut());
        // SAFETY: the map waits for earlier work and lies within the buffer, and the slice is not
        // used once it is unmapped.
        unsafe {
            queue
                .enqueue_map_buffer(buffer, CL_BLOCKING, access, 0, bytes, &mut memory, &[])
                .map_err(failed)?;
            let copied = copy(std::slice::from_raw_parts_mut(memory.cast(), bytes));
            queue.enqueue_unmap_mem_object(buffer.get(), memory, &[]).map_err(failed).and(copied)
        }
    }
}

impl Kernel {
    /// Gives the seconds that the kernel itself took.
    pub fn run(&self, inputs: &[Tensor], output: &Tensor) -> Result<f64> {
        let (open, failed) = (&self.queue, failed("running the kernel"));
        let (buffers, kernel) = (lock(&open.buffers), lock(&self.kernel));
        for (Tensor { buffer: input, .. }, buffer) in inputs.iter().zip(&*buffers) {
            let access = CL_MAP_WRITE_INVALIDATE_REGION;
            open.mapped(buffer, access, input.bytes(), |memory| input.read_into(memory))?;
        }
        let count = output.count() as usize;
        // SAFETY: the kernel takes these buffers, each of which has room for `count` elements.
        let launched = unsafe {
            for (position, buffer) in (0..).zip(&buffers[..=inputs.len()]) {
                kernel.set_arg(position, &buffer.get()).map_err(failed)?;
            }
            open.queue.enqueue_nd_range_kernel(kernel.get(), 1, null(), &count, null(), &[])
        };
        let event = launched.map_err(failed)?;
        let nanoseconds = open.queue.finish().and_then(|()| {
            Ok(event.profiling_command_end()?.saturating_sub(event.profiling_command_start()?))
        });
        let nanoseconds =
            nanoseconds.map_err(|fault| watch::fatal(format!("faulted ({})", failed(fault))))?;
        let (results, bytes) = (&buffers[inputs.len()], output.buffer.bytes());
        open.mapped(results, CL_MAP_READ, bytes, |memory| output.buffer.write(memory))?;
        Ok(nanoseconds as f64 * 1e-9)
    }
}
