//! Compiled code and its kernels.

use std::ffi::CString;
use std::sync::Arc;

use bytemuck::Pod;

use super::host_compiler::HostCompiler;
use super::nvrtc::Nvrtc;
use super::{Device, SideStream, Source, cpu, cuda};
use crate::error::{Result, cannot_run, usage};
use crate::threads::lock;

/// Declares structs that device code reads. `tests/layouts.rs` holds each to its twin there.
macro_rules! mirrored {
    ($(struct $name:ident { $($field:ident: $kind:ty),+ $(,)? })+) => {$(
        #[repr(C)]
        #[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name { $(pub $field: $kind),+ }
    )+};
}
pub(crate) use mirrored;

enum Module {
    Cuda(cuda::Module),
    Cpu(cpu::Module),
}

pub struct Program {
    module: Arc<Module>,
    /// PTX on a GPU, assembly on the CPU. Equal listings mean equal code.
    pub listing: String,
    /// The compiler's options.
    pub flags: Vec<String>,
}

#[derive(Clone)]
pub struct Kernel {
    module: Arc<Module>,
    function: usize,
}

/// The shape of a launch. The CPU device runs `blocks[0]` blocks of one thread.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Launch {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
}

impl Launch {
    pub const THREADS: u32 = 256;

    pub fn new(blocks: u32, threads: u32) -> Launch {
        Launch { blocks: [blocks, 1, 1], threads: [threads, 1, 1], shared_bytes: 0 }
    }

    /// One block for each `tile` of `count` items, as `FOR_TILE` walks them.
    pub fn tiled(count: u64, tile: u32) -> Launch {
        let blocks = count.div_ceil(tile.into()).max(1);
        Launch::new(blocks.try_into().unwrap_or(u32::MAX), Self::THREADS)
    }
}

impl Device {
    /// Builds `source` for this device, or finds it in the cache, and loads it.
    pub fn compile(&self, source: &Source) -> Result<Program> {
        if self.is_gpu() {
            let built = Nvrtc::get()?.compile(source, &self.info().architecture)?;
            return Ok(Program {
                listing: built.ptx,
                flags: built.flags,
                ..self.load(&built.cubin)?
            });
        }
        let built = HostCompiler::get()?.compile(source)?;
        let module = Arc::new(Module::Cpu(cpu::Module::load(&built.library.path)?));
        Ok(Program { module, listing: built.assembly, flags: built.flags })
    }

    /// As [`Device::compile`], for code that many checks need: it stays loaded.
    pub fn compile_once(&self, source: &Source) -> Result<Arc<Program>> {
        let kept = || lock(&self.0.kept);
        if let Some(program) = kept().get(source) {
            return Ok(program.clone());
        }
        let program = Arc::new(self.compile(source)?);
        Ok(kept().entry(source.clone()).or_insert(program).clone())
    }

    /// Builds `source` into the cache without loading it, and gives its listing.
    pub fn precompile(&self, source: &Source) -> Result<String> {
        match self.is_gpu() {
            true => Nvrtc::get()?.compile(source, &self.info().architecture).map(|built| built.ptx),
            false => HostCompiler::get()?.compile(source).map(|built| built.assembly),
        }
    }

    pub fn side_stream(&self) -> Result<SideStream> {
        self.gpu().ok_or_else(|| usage!("only a GPU has streams"))?.side_stream()
    }

    /// Loads a cubin or PTX text onto a GPU.
    pub fn load(&self, image: &[u8]) -> Result<Program> {
        let gpu = self.gpu().ok_or_else(|| usage!("PTX and cubins run only on a GPU"))?;
        let module = Arc::new(Module::Cuda(gpu.load(image)?));
        Ok(Program { module, listing: String::new(), flags: Vec::new() })
    }
}

impl Program {
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let symbol = CString::new(name).map_err(|_| usage!("a kernel's name holds a NUL"))?;
        let function = match &*self.module {
            Module::Cuda(module) => module.function(symbol),
            Module::Cpu(module) => module.function(symbol),
        };
        let function = function.map_err(|cause| cause.within(format!("kernel {name}")))?;
        Ok(Kernel { module: self.module.clone(), function })
    }
}

impl Kernel {
    /// The size in bytes of each parameter, where the device can tell.
    pub fn parameter_sizes(&self) -> Option<Vec<usize>> {
        match &*self.module {
            Module::Cuda(module) => Some(module.parameter_sizes(self.function)),
            Module::Cpu(_) => None,
        }
    }

    // Launching is not public: a kernel trusts the addresses among its arguments.

    /// Launches a `KERNEL`, whose parameter struct `parameters` must mirror.
    pub(crate) fn launch<P: Pod>(&self, launch: Launch, parameters: &P) -> Result<()> {
        self.launch_with(launch, &[bytes_of(parameters)])
    }

    /// As [`Kernel::launch`], on another stream than the default one.
    pub(crate) fn launch_beside<P: Pod>(
        &self,
        stream: &SideStream,
        launch: Launch,
        parameters: &P,
    ) -> Result<()> {
        let Module::Cuda(module) = &*self.module else {
            return Err(usage!("only a GPU has streams"));
        };
        module.launch(self.function, launch, &[bytes_of(parameters)], Some(stream))
    }

    /// Launches a kernel with the bytes of each of its arguments.
    pub(crate) fn launch_with(&self, launch: Launch, arguments: &[&[u8]]) -> Result<()> {
        match (&*self.module, arguments) {
            (Module::Cuda(module), _) => module.launch(self.function, launch, arguments, None),
            (Module::Cpu(module), [parameters]) => {
                module.launch(self.function, launch.blocks[0], parameters);
                Ok(())
            }
            (Module::Cpu(_), _) => Err(cannot_run!("a CPU kernel takes one parameter struct")),
        }
    }
}

fn bytes_of<P: Pod>(parameters: &P) -> &[u8] {
    debug_assert!(
        std::any::type_name::<P>().starts_with("mathcheck::"),
        "parameters must be a struct, so that their layout is tested"
    );
    bytemuck::bytes_of(parameters)
}
