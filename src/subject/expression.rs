//! An elementwise C++ expression, compiled into the loops of `kernels/expression.cuh`.

use bytemuck::{Pod, Zeroable};

use super::Subject;
use crate::device::{Device, Kernel, Launch, Program, Source};
use crate::error::{Result, usage};
use crate::findings::Label;
use crate::tensor::{ARGUMENTS, Computation, Tensor};

/// Items that the kernels move at once, and so what an output buffer of a sweep is padded to.
pub const PACK: u64 = 4;
const PACKS_PER_BLOCK: u32 = 1024;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Map {
    arguments: [u64; 3],
    results: u64,
    count: u64,
    packed_or_first: u64,
    packs_per_block: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Spin {
    map: Map,
    rounds: u32,
    zero: u32,
}

pub struct Expression {
    label: Label,
    /// The source up to the loops: it defines `Input`, `Output` and `evaluate`.
    pub definition: Source,
    /// PTX on a GPU, assembly on the CPU.
    pub listing: String,
    map: Kernel,
    spin: Kernel,
    sweep: Option<Kernel>,
}

impl Expression {
    /// Defines `evaluate` as `expression`, over the inputs. `prelude` gives the mode and
    /// flags, and any text that the expression needs before it.
    pub fn define(computation: &Computation, prelude: Source, expression: &str) -> Result<Source> {
        let (input, output) = computation.scalar_formats()?;
        let source = Source { text: String::new(), contract: true, ..prelude.clone() }
            .define(&format!("USES_{input}"), 1)
            .define(&format!("USES_{output}"), 1)
            .define("ARITY", computation.inputs.len())
            .include("scalars.cuh")
            .line(format_args!("typedef scalar_{input} Input;"))
            .line(format_args!("typedef scalar_{output} Output;"))
            .line(prelude.text);
        // The loops always pass three arguments, and those past the inputs have no name.
        let parameters =
            (0..ARGUMENTS.len()).map(|position| match computation.inputs.get(position) {
                Some(input) => format!("Input {}", input.name),
                None => "Input".into(),
            });
        let parameters = parameters.collect::<Vec<_>>().join(", ");
        Ok(source.line(format_args!(
            "INLINE Output evaluate({parameters}) {{ return Output(\n{expression}\n); }}"
        )))
    }

    /// The whole translation unit for a [`Expression::define`]d expression.
    pub fn source(definition: &Source) -> Source {
        definition.clone().include("expression.cuh")
    }

    /// The same with only a plain `map` kernel, for [`map`]. It builds several times faster.
    pub fn plain_source(definition: &Source) -> Source {
        Self::source(&definition.clone().define("PLAIN_MAP", 1))
    }

    pub fn compile(device: &Device, variant: &str, definition: Source) -> Result<Expression> {
        let program = device.compile(&Self::source(&definition))?;
        Self::load(device, variant, definition, program)
    }

    /// Takes a `program` that was built from the definition's [`Expression::source`].
    pub fn load(
        device: &Device,
        variant: &str,
        definition: Source,
        program: Program,
    ) -> Result<Expression> {
        let label = Label {
            flags: program.flags.clone(),
            code: Some(Label::digest(&program.listing)),
            ..Label::new(variant, definition.mode, device)
        };
        let (map, spin, sweep) =
            (program.kernel("map")?, program.kernel("spin")?, program.kernel("sweep").ok());
        Ok(Expression { label, definition, listing: program.listing, map, spin, sweep })
    }

    /// Computes `output` for the consecutive inputs whose bits start at `first`. The memory
    /// behind `output` must have room for a whole number of [`PACK`]s.
    pub(crate) fn sweep(&self, first: u64, output: &Tensor) -> Result<()> {
        let kernel = self.sweep.as_ref().ok_or_else(|| usage!("only one argument can be swept"))?;
        let map = Map { packed_or_first: first, ..Map::over(&[], output) };
        kernel.launch(map.launch(), &map)
    }

    /// Calls the expression `rounds` times on each input from registers. `scratch` gets junk.
    pub(crate) fn spin(&self, inputs: &[Tensor], scratch: &Tensor, rounds: u32) -> Result<()> {
        let map = Map { packs_per_block: Launch::THREADS.into(), ..Map::over(inputs, scratch) };
        self.spin.launch(map.launch(), &Spin { map, rounds, zero: 0 })
    }
}

/// Launches the `map` kernel of an expression.
pub(crate) fn map(kernel: &Kernel, inputs: &[Tensor], output: &Tensor) -> Result<()> {
    let map = Map::over(inputs, output);
    kernel.launch(map.launch(), &map)
}

impl Map {
    fn over(inputs: &[Tensor], output: &Tensor) -> Map {
        let count = output.count();
        let mut arguments = [0; 3];
        for (address, input) in arguments.iter_mut().zip(inputs) {
            assert!(
                input.count() == count && input.strides == output.strides,
                "mismatched tensors"
            );
            *address = input.buffer.address();
        }
        let results = output.buffer.address();
        let aligned = arguments.iter().chain([&results]).all(|address| address % 16 == 0);
        let packed_or_first = if aligned { count } else { 0 };
        Map { arguments, results, count, packed_or_first, packs_per_block: PACKS_PER_BLOCK.into() }
    }

    fn launch(&self) -> Launch {
        Launch::tiled(self.count.div_ceil(PACK), self.packs_per_block as u32)
    }
}

impl Subject for Expression {
    fn label(&self) -> &Label {
        &self.label
    }

    fn run(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()> {
        map(&self.map, inputs, &outputs[0])
    }

    fn expression(&self) -> Option<&Expression> {
        Some(self)
    }
}
