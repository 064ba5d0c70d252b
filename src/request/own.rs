//! The options that name the user's own kernels.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Result, usage};
use crate::format::parse_seconds;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Your own kernels")]
pub struct OwnSubjects {
    /// A Python expression in x, y and z, such as 'torch.exp(x)'; or FILE.py:FUNCTION
    #[arg(long, value_name = "CODE", allow_hyphen_values = true)]
    pub py: Vec<String>,

    /// The interpreter for --py [default: the one on PATH]
    #[arg(long, value_name = "PROGRAM")]
    pub python: Option<PathBuf>,

    /// The arrays that --py is given [default: those of the library that it imports]
    #[arg(long, value_name = "KIND", value_enum)]
    pub array: Option<ArrayKind>,

    /// A CUDA C++ expression in x, y and z, such as 'my_tanh(x)'
    #[arg(long, value_name = "CODE", allow_hyphen_values = true)]
    pub expr: Vec<String>,

    /// A header for --expr, --kernel or --opencl
    #[arg(long, value_name = "FILE")]
    pub include: Vec<PathBuf>,

    /// Your build's compiler options, for --expr, --kernel or --opencl
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub flags: Vec<String>,

    /// A __global__ function in a .cu, .ptx or .cubin file, such as 'blas.cu:gemv<float>'
    #[arg(long, value_name = "FILE:NAME")]
    pub kernel: Vec<String>,

    /// The kernel's arguments, such as 'x,0,y,out,n,m' [default: the inputs, out, n]
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub args: Vec<String>,

    /// The kernel's blocks, such as '(n+255)/256' [default: a thread for each element]
    #[arg(long, value_name = "X[,Y[,Z]]")]
    pub grid: Vec<String>,

    /// The kernel's threads in a block [default: 256]
    #[arg(long, value_name = "X[,Y[,Z]]")]
    pub block: Vec<String>,

    /// The kernel's dynamic shared memory [default: 0]
    #[arg(long, value_name = "BYTES")]
    pub shared: Vec<String>,

    /// A function in a shared library, with the signature of mathcheck.h
    #[arg(long, value_name = "FILE:NAME")]
    pub lib: Vec<String>,

    /// An OpenCL C expression in x, y and z, such as 'native_powr(x,y)'
    #[arg(long, value_name = "CODE", allow_hyphen_values = true)]
    pub opencl: Vec<String>,

    /// Part of the OpenCL platform's name
    #[arg(long, value_name = "NAME")]
    pub opencl_platform: Option<String>,

    /// Part of the OpenCL device's name [default: the first GPU, or else the first device]
    #[arg(long, value_name = "NAME")]
    pub opencl_device: Option<String>,

    /// How long one call of your kernel may take, such as 500ms or 5m [default: 60s]
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ArrayKind {
    Numpy,
    Torch,
    Cupy,
    Jax,
}

impl OwnSubjects {
    /// `--args`, `--grid`, `--block` and `--shared` for one of the kernels.
    pub(crate) fn launch_of(&self, position: usize) -> [Option<&str>; 4] {
        [&self.args, &self.grid, &self.block, &self.shared]
            .map(|values| values.get(position).or(values.first()).map(String::as_str))
    }

    /// The limit on one call.
    pub fn time_limit(&self) -> Result<Duration> {
        let Some(text) = &self.timeout else { return Ok(DEFAULT_TIMEOUT) };
        parse_seconds(text)
            .or_else(|| text.trim().parse().ok())
            .filter(|seconds| (1e-3..=1e9).contains(seconds))
            .map(Duration::from_secs_f64)
            .ok_or_else(|| usage!("--timeout {text:?} is not a time such as 500ms, 30s or 5m"))
    }

    /// The words of `--flags`, split as a shell would split them.
    pub(crate) fn flag_words(&self) -> Result<Vec<String>> {
        let words = |flags: &String| {
            shlex::split(flags).ok_or_else(|| usage!("--flags {flags:?} has an unclosed quote"))
        };
        Ok(self.flags.iter().map(words).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Refuses options that can have no effect.
    pub fn validate(&self) -> Result<()> {
        let python = (!self.py.is_empty(), "--py");
        let opencl = (!self.opencl.is_empty(), "--opencl");
        let compiled = (self.any_with_modes(), "--expr, --opencl or a --kernel in a .cu file");
        let needs = [
            ("--python", self.python.is_some(), python),
            ("--array", self.array.is_some(), python),
            ("--include", !self.include.is_empty(), compiled),
            ("--flags", !self.flags.is_empty(), compiled),
            ("--opencl-platform", self.opencl_platform.is_some(), opencl),
            ("--opencl-device", self.opencl_device.is_some(), opencl),
            ("--timeout", self.timeout.is_some(), (self.any(), "a kernel of your own")),
        ];
        if let Some((option, _, (_, needed))) =
            needs.iter().find(|(_, given, (met, _))| *given && !met)
        {
            return Err(usage!("{option} has no effect without {needed}"));
        }
        let launch = [&self.args, &self.grid, &self.block, &self.shared];
        for (option, values) in ["--args", "--grid", "--block", "--shared"].iter().zip(launch) {
            if values.len() > self.kernel.len().min(1) && values.len() != self.kernel.len() {
                return Err(usage!("{option} goes with --kernel: give it once, or once for each"));
            }
        }
        self.time_limit().map(drop)
    }
}
