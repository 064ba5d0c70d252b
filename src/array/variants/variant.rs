//! What a built-in variant is made of, and where it can run.

use std::path::PathBuf;

use super::{LaunchShape, Library, Order, Recipe, Reducer};
use crate::array::catalog::{FORMATS, Operation};
use crate::array::inputs::Problem;
use crate::array::truth::Kind;
use crate::format::Format;
use crate::tensor::Layout;

#[derive(Debug)]
pub struct Variant {
    pub name: &'static str,
    pub recipe: Recipe,
    pub formats: &'static [Format],
    /// Whether it calls an intrinsic that only a GPU has, and only for `float`.
    intrinsic: bool,
}

/// All that a variant is built for. The shapes come with each call.
#[derive(Debug, Clone)]
pub struct Spec {
    pub operation: &'static Operation,
    pub format: Format,
    pub accumulator: Format,
    pub axis: Option<i32>,
    pub power: Option<f64>,
    pub launch: LaunchShape,
    /// Where to look first for libraries.
    pub include_dirs: Vec<PathBuf>,
}

impl Spec {
    pub fn new(operation: &'static Operation, format: Format) -> Spec {
        Spec {
            operation,
            format,
            accumulator: usual_accumulator(format),
            axis: None,
            power: None,
            launch: LaunchShape::default(),
            include_dirs: Vec::new(),
        }
    }
}

fn usual_accumulator(format: Format) -> Format {
    if format == Format::F64 { format } else { Format::F32 }
}

impl Variant {
    pub const fn new(name: &'static str, recipe: Recipe) -> Variant {
        Variant { name, recipe, formats: &FORMATS, intrinsic: false }
    }

    pub const fn library(name: &'static str, library: Library, macros: &'static str) -> Variant {
        Variant::new(name, Recipe::Library(library, macros))
    }

    pub const fn only(self, formats: &'static [Format]) -> Variant {
        Variant { formats, ..self }
    }

    pub const fn on_gpu_in_float(self) -> Variant {
        Variant { intrinsic: true, ..self.only(&[Format::F32, Format::F16, Format::Bf16]) }
    }

    /// Whether `--ftz` and `--fast-math` reach its arithmetic.
    pub fn has_modes(&self) -> bool {
        !matches!(self.recipe, Recipe::Exact | Recipe::Library(Library::Cublas, _))
    }

    pub fn calls_library(&self) -> bool {
        matches!(self.recipe, Recipe::Library(..))
    }

    fn chooses_determinism(&self) -> bool {
        matches!(self.recipe, Recipe::Library(_, macros) if macros.starts_with("CUB_DETERMINISM"))
    }

    /// Whether it adds in whatever order its threads finish.
    pub(crate) fn is_atomic(&self) -> bool {
        match self.recipe {
            Recipe::Library(_, macros) => macros.ends_with("not_guaranteed"),
            recipe => matches!(recipe, Recipe::Reduce(_, order) if order.is_atomic()),
        }
    }

    /// Whether it leaves most of a device idle.
    pub(crate) fn is_serial(&self) -> bool {
        matches!(
            self.recipe,
            Recipe::Reduce(_, Order::Serial | Order::SingleBlock | Order::LaunchEach)
                | Recipe::HostLoop
        )
    }

    /// Whether [`Spec::launch`] changes its launches on such a device.
    pub(crate) fn follows_launch(&self, on_gpu: bool) -> bool {
        match self.recipe {
            Recipe::Pairs | Recipe::HostLoop | Recipe::Reduce(_, Order::SingleBlock) => false,
            // Only the size of its blocks can change, and on the CPU a block is one thread.
            Recipe::Softmax => on_gpu,
            _ => true,
        }
    }

    /// What its library's documentation says about repeating results.
    pub(crate) fn promise(&self, operation: &Operation) -> Option<String> {
        let Recipe::Library(library, macros) = self.recipe else {
            return None;
        };
        let promise = match library {
            Library::Cub(..) if macros.ends_with("gpu_to_gpu") => "the same bits on every GPU",
            Library::Cub(..) if macros.ends_with("not_guaranteed") => "nothing at this level",
            Library::Cub(..) if operation.truth == Kind::Scan => {
                "nothing for a floating-point scan"
            }
            Library::Cub(..) => {
                "the same bits from run to run on one GPU, but not across architectures"
            }
            Library::Cublas => {
                "the same bits only for one version, architecture and number of multiprocessors, on \
             one stream and without its atomics mode"
            }
            Library::Thrust | Library::Cutlass => return None,
        };
        Some(format!("{} promises {promise}", library.name()))
    }

    /// Why it cannot be built for `spec` on such a device, whatever is installed.
    pub fn obstacle(&self, spec: &Spec, on_gpu: bool) -> Option<String> {
        let Spec { format, accumulator, .. } = *spec;
        let all_half = format == Format::F16 && accumulator == format;
        let accumulates = match self.recipe {
            Recipe::Library(Library::Cublas, _)
                if all_half && matches!(spec.operation.truth, Kind::Gemv | Kind::Gemm) =>
            {
                true
            }
            Recipe::Library(Library::Cublas | Library::Cutlass, _) => {
                accumulator == usual_accumulator(format)
            }
            _ if self.chooses_determinism() => accumulator.bytes() >= 4,
            _ => !(self.intrinsic && accumulator == Format::F64),
        };
        if !on_gpu && (self.intrinsic || self.calls_library()) {
            return Some("it runs only on a GPU".to_owned());
        }
        (!accumulates).then(|| format!("it cannot accumulate {format} in {accumulator}"))
    }

    /// Why it cannot take these inputs, with this version of its library.
    pub(super) fn refusal(&self, problem: &Problem, version: [u32; 3]) -> Option<String> {
        let Recipe::Library(library, _) = self.recipe else { return None };
        let takes_layout = match (library, problem.operation.truth, problem.layout) {
            (Library::Cub(..) | Library::Thrust, ..) => true,
            (_, Kind::Dot | Kind::Norm, layout) => layout != Layout::Transposed,
            (_, Kind::Bfgs, Layout::Transposed) | (_, _, Layout::Strided) => false,
            _ => true,
        };
        if !takes_layout {
            return Some(format!("it does not take {} inputs", problem.layout));
        }
        let counts_in_int =
            (self.chooses_determinism() && version < [3, 2, 0]) || library == Library::Cutlass;
        (counts_in_int && problem.elements() > i32::MAX as u64)
            .then(|| "its 32-bit indices end at 2^31 elements".to_owned())
    }

    /// Whether it takes so long on these inputs that it runs only when it is named.
    pub fn is_too_slow(&self, problem: &Problem) -> bool {
        match self.recipe {
            Recipe::Reduce(_, Order::Serial) | Recipe::HostLoop => problem.elements() > 1 << 28,
            Recipe::Reduce(_, Order::LaunchEach) => problem.outputs() > 1 << 18,
            Recipe::Reduce(Reducer::IN_BIN, Order::Fixed) => {
                problem.elements().saturating_mul(problem.outputs()) > 1 << 36
            }
            _ => false,
        }
    }
}
