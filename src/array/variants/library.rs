//! Calls a variant that nvcc built; mirrors `kernels/array/libraries/call.cuh`.

use std::ffi::{CStr, c_int};
use std::path::PathBuf;

use super::recipe::Passes;
use super::{Library, Lines, Walk};
use crate::device::nvcc::Nvcc;
use crate::device::{Device, Source};
use crate::error::{Result, cannot_run};

#[repr(C)]
struct Call {
    lines: Lines,
    /// BFGS's s; its lines hold H and y.
    s: Walk,
    results: u64,
    extra_bytes: u64,
    message: [u8; 256],
}

type Entry = unsafe extern "C" fn(*mut Call) -> c_int;

pub(super) struct Loaded {
    pub passes: Passes,
    pub flags: Vec<String>,
    pub version: [u32; 3],
    pub versions: Vec<(&'static str, String)>,
}

pub(super) fn load(
    device: &Device,
    library: Library,
    source: &Source,
    include_dirs: &[PathBuf],
) -> Result<Loaded> {
    let (installed, nvcc) = (library.find(include_dirs)?, Nvcc::get()?);
    let built = nvcc.compile(source, &installed, &device.info().architecture)?;
    device.bind()?;
    // SAFETY: the code was just built, or comes checksummed from the user's private cache, and
    // `Entry` is the type that call.cuh gives the function.
    let entry = unsafe {
        let loaded = libloading::Library::new(&built.library.path)
            .map_err(|cause| cannot_run!("cannot load {}: {cause:?}", library.name()))?;
        // The CUDA runtime inside it cannot be unloaded while its kernels may be running.
        let kept = Box::leak(Box::new(loaded));
        *kept.get::<Entry>(b"mathcheck_run\0").map_err(|cause| cannot_run!("{cause}"))?
    };
    let device = device.clone();
    let passes: Passes = Box::new(move |lines, inputs, output| {
        let s = if inputs.len() == 3 { Walk::of(&inputs[1], None)? } else { Walk::default() };
        let results = output.buffer.address();
        let mut call = Call { lines, s, results, extra_bytes: 0, message: [0; 256] };
        device.bind()?;
        // SAFETY: `Call` mirrors the C++ struct, and its addresses are those of live tensors.
        if unsafe { entry(&mut call) } != 0 {
            let message = CStr::from_bytes_until_nul(&call.message).unwrap_or_default();
            return Err(cannot_run!("{}: {}", library.name(), message.to_string_lossy()));
        }
        Ok((call.extra_bytes != u64::MAX).then_some(call.extra_bytes))
    });
    let versions = vec![(library.name(), installed.version_text()), ("nvcc", nvcc.version.clone())];
    Ok(Loaded { passes, flags: built.flags, version: installed.version, versions })
}
