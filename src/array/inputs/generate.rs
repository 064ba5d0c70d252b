//! Fills inputs on the device, with `kernels/array/generate.cuh`.

use bytemuck::{Pod, Zeroable};

use super::{Data, Operands, Problem};
use crate::array::catalog::Geometry;
use crate::array::variants::over_threads;
use crate::device::{Device, Kernel, Source};
use crate::error::Result;
use crate::format::Format;
use crate::tensor::{Element, Layout};

/// The kind that draws `scatter_add`'s indices.
const BIN: u64 = Data::Low as u64 + 1;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Generate {
    address: u64,
    count: u64,
    length: u64,
    inner: u64,
    step: u64,
    rows: u64,
    kind: u64,
    seed: u64,
    operand: u64,
    symmetric: u64,
    role: u64,
    amplitude: f64,
    extra: f64,
    lowest: i64,
    highest: i64,
}

pub struct Generator {
    device: Device,
    kernel: Kernel,
}

impl Generator {
    pub fn source(format: Format) -> Source {
        Source::default().define("FORMAT", format).include("array/generate.cuh")
    }

    pub fn new(device: &Device, format: Format) -> Result<Generator> {
        let kernel = device.compile_once(&Self::source(format))?.kernel("generate")?;
        Ok(Generator { device: device.clone(), kernel })
    }

    /// The inputs of `problem`, filled with `data`. Their layout does not change their values.
    pub fn operands(&self, problem: &Problem, data: Data) -> Result<Operands> {
        let operands = Operands::allocate(&self.device, problem)?;
        self.fill(&operands, problem, data).map(|()| operands)
    }

    /// Puts `data` in inputs that have the shape and layout of `problem`.
    pub fn fill(&self, operands: &Operands, problem: &Problem, data: Data) -> Result<()> {
        let distinct = if problem.layout == Layout::Aliased { 1 } else { usize::MAX };
        let inputs = operands.tensors.iter().zip(problem.inputs()).enumerate().take(distinct);
        for (operand, (tensor, (shape, axis))) in inputs {
            let magnitudes = data.magnitudes(problem, operand);
            let is_index = tensor.element == Element::Index;
            let is_transposed = Operands::is_transposed(problem, operand);
            let parameters = Generate {
                address: tensor.buffer.address(),
                count: tensor.count(),
                length: problem.length(),
                inner: axis.map_or(1, |axis| shape[axis + 1..].iter().product()),
                step: if problem.layout == Layout::Strided { 2 } else { 1 },
                rows: if is_transposed { shape[0] } else { 0 },
                kind: if is_index { BIN } else { data as u64 },
                // Each operand draws from two streams.
                seed: problem.seed.wrapping_mul(6).wrapping_add(2 * operand as u64),
                operand: operand as u64,
                symmetric: (problem.geometry() == Geometry::Update && operand == 0).into(),
                role: if is_index { data.is_pointed().into() } else { magnitudes.role as u64 },
                amplitude: magnitudes.amplitude,
                extra: if is_index { problem.outputs() as f64 } else { magnitudes.extra },
                lowest: magnitudes.exponents.0.into(),
                highest: magnitudes.exponents.1.into(),
            };
            self.kernel.launch(over_threads(&self.device, tensor.count()), &parameters)?;
        }
        Ok(())
    }
}
