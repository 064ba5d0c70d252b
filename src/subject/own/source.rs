//! Building the user's own C++, with their headers and flags.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::BuildOrder;
use crate::device::host_compiler::{self, HostCompiler};
use crate::device::nvcc::Nvcc;
use crate::device::nvrtc::{Built, Nvrtc};
use crate::device::{Device, Program, Source, unbuilt};
use crate::error::{Error, Result, usage};
use crate::request::find_header;

impl BuildOrder<'_> {
    /// The whole path of each `--include`, found from here or in an `--include-dir`.
    pub(super) fn headers(&self) -> Result<Vec<PathBuf>> {
        let find = |header: &PathBuf| {
            let found = find_header(header, &self.code.include_dirs)
                .and_then(|path| std::path::absolute(path).ok());
            found.ok_or_else(|| usage!("--include {}: there is no such file", header.display()))
        };
        self.code.options.include.iter().map(find).collect()
    }

    /// An empty source with the user's mode, flags and folders.
    pub(super) fn empty_source(&self, reads_files: bool) -> Result<Source> {
        let (flags, mut include_dirs) =
            (self.code.options.flag_words()?, self.code.include_dirs.clone());
        // Naming a folder keeps the build out of the cache, which cannot see the user's files.
        if reads_files || !flags.is_empty() {
            include_dirs.push(".".into());
        }
        Ok(Source {
            mode: self.label.mode,
            contract: true,
            flags,
            include_dirs,
            ..Source::default()
        })
    }
}

pub(super) fn include_all(source: Source, files: &[PathBuf]) -> Source {
    files.iter().fold(source, |source, file| source.include(&file.to_string_lossy()))
}

/// Builds and loads `source`. What the compiler refuses is the user's to mend.
pub(super) fn compile(device: &Device, source: &Source) -> Result<Program> {
    if !device.is_gpu() {
        HostCompiler::get()?;
        return device.compile(source).map_err(refused);
    }
    let built = compile_cuda(source, &device.info().architecture)?;
    let mut program = device.load(&built.cubin)?;
    (program.listing, program.flags) = (built.ptx, built.flags);
    Ok(program)
}

/// NVRTC is many times faster, but only nvcc takes host code, host headers and all of its flags.
pub(super) fn compile_cuda(source: &Source, architecture: &str) -> Result<Built> {
    let complaint = match Nvrtc::get()?.compile(source, architecture) {
        Ok(built) => return Ok(built),
        Err(complaint) => complaint,
    };
    match Nvcc::get() {
        Ok(nvcc) => with_nvcc(&nvcc.path, source, architecture),
        Err(absent) => {
            Err(usage!("{complaint}\nHost code, host headers and some flags need nvcc; {absent}"))
        }
    }
}

fn with_nvcc(nvcc: &Path, source: &Source, architecture: &str) -> Result<Built> {
    let scratch = source.written_out("mathcheck.cu")?;
    let file = |extension| scratch.path().join("mathcheck").with_extension(extension);

    let mut flags = vec![format!("--gpu-architecture={architecture}")];
    flags.extend(source.mode.cuda_flags().iter().map(ToString::to_string));
    flags.extend(source.flags.iter().cloned().chain(source.include_flags()));
    let mut command = Command::new(nvcc);
    command.arg("-I").arg(scratch.path()).args(&flags).args(["-cubin", "--keep", "--keep-dir"]);
    command.arg(scratch.path()).arg(file("cu")).arg("-o").arg(file("cubin"));
    host_compiler::run(&mut command).map_err(refused)?;
    let ptx = std::fs::read_to_string(file("ptx")).map_err(unbuilt)?;
    Ok(Built { cubin: std::fs::read(file("cubin")).map_err(unbuilt)?, ptx, flags })
}

fn refused(complaint: Error) -> Error {
    usage!("{complaint}")
}
