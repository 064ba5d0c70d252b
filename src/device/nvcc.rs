//! nvcc, which builds code that needs CUDA's host API into a shared library.

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use crate::device::cache::{self, Artifact, Key};
use crate::device::host_compiler::{HostCompiler, run};
use crate::device::{Source, toolkit, unbuilt};
use crate::error::{Error, Result, cannot_run};

/// Hidden symbols keep two builds of one template apart within a process.
const FLAGS: [&str; 5] = [
    "-std=c++17",
    "-O2",
    "-shared",
    "--expt-relaxed-constexpr",
    "-Xcompiler=-fPIC,-fvisibility=hidden,-fno-gnu-unique",
];

pub struct Nvcc {
    pub path: PathBuf,
    pub version: String,
}

/// A library on this machine that nvcc can build against.
pub struct Installed {
    pub version: [u32; 3],
    /// The header that states the version.
    pub header: PathBuf,
    /// What nvcc needs to compile against it, and to link it.
    pub flags: Vec<String>,
    /// Changes whenever the installation does.
    pub identity: String,
}

impl Installed {
    pub fn version_text(&self) -> String {
        self.version.map(|part| part.to_string()).join(".")
    }
}

pub struct Built {
    pub library: Artifact,
    /// The options, less those that name this machine's folders.
    pub flags: Vec<String>,
}

impl Nvcc {
    pub fn get() -> Result<&'static Nvcc> {
        static FOUND: OnceLock<Result<Nvcc>> = OnceLock::new();
        FOUND.get_or_init(Self::find).as_ref().map_err(Error::clone)
    }

    fn find() -> Result<Nvcc> {
        let path = toolkit::find("bin/nvcc").next().ok_or_else(|| {
            cannot_run!(
                "nvcc was not found; run `pip install nvidia-cuda-nvcc`, or set CUDA_HOME to a \
                 CUDA toolkit"
            )
        })?;
        let banner = run(Command::new(&path).arg("--version"))?;
        let version = banner.lines().find_map(|line| line.split_once(", V")).unwrap_or_default().1;
        Ok(Nvcc { version: version.to_owned(), path })
    }

    /// Builds `source` against a library, for an architecture such as `sm_90`. This needs no GPU.
    pub fn compile(&self, source: &Source, with: &Installed, architecture: &str) -> Result<Built> {
        let host = HostCompiler::get()?;
        let number = architecture.trim_start_matches("sm_");
        let fixed = FLAGS.iter().chain(source.mode.cuda_flags());
        let mut flags: Vec<_> = fixed.map(ToString::to_string).collect();
        flags.push(format!("-gencode=arch=compute_{number},code=sm_{number}"));
        let mut all = [&flags[..], &with.flags].concat();
        // In NVIDIA's wheels, nvcc does not look where the runtime is.
        all.push(format!("-L{}", self.path.with_file_name("../lib").display()));
        all.push(format!("-ccbin={}", host.path.display()));
        let tools = [cache::identity(&self.path), host.version(), with.identity.clone()].join(" ");
        let key = Key::new(source, &tools, &all);
        let [library] = cache::get_or_build(&key, ["so"], || Ok([self.build(source, &all)?]))?;
        Ok(Built { library, flags })
    }

    fn build(&self, source: &Source, flags: &[String]) -> Result<Vec<u8>> {
        let scratch = source.written_out("mathcheck.cu")?;
        let [text, library] =
            ["mathcheck.cu", "mathcheck.so"].map(|name| scratch.path().join(name));

        let mut command = Command::new(&self.path);
        run(command.arg("-I").arg(scratch.path()).args(flags).arg(text).arg("-o").arg(&library))?;
        std::fs::read(library).map_err(unbuilt)
    }
}
