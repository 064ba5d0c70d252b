//! Tensors in their layouts, between guard bands.

use super::Problem;
use crate::device::{Buffer, Device};
use crate::error::Result;
use crate::tensor::guard::{AROUND_INPUTS, Placing};
use crate::tensor::{Layout, Tensor};

/// The inputs of a problem.
pub struct Operands {
    pub tensors: Vec<Tensor>,
    /// The memory of each, with its gaps and guard bands.
    pub allocations: Vec<Buffer>,
}

impl Operands {
    pub(super) fn is_transposed(problem: &Problem, operand: usize) -> bool {
        problem.layout == Layout::Transposed && problem.geometry().transposed_input() == operand
    }

    /// Inputs that hold only NaN.
    pub(super) fn allocate(device: &Device, problem: &Problem) -> Result<Operands> {
        let mut operands = Operands { tensors: Vec::new(), allocations: Vec::new() };
        let elements = problem.operation.geometry.elements(problem.format);
        for (operand, ((shape, _), element)) in
            problem.inputs().into_iter().zip(elements).enumerate()
        {
            if problem.layout == Layout::Aliased && operand > 0 {
                operands.tensors.push(operands.tensors[0].clone());
                continue;
            }
            let layout = match problem.layout {
                Layout::Transposed if !Self::is_transposed(problem, operand) => Layout::Contiguous,
                layout => layout,
            };
            let shift = problem.offset as usize + usize::from(layout == Layout::Misaligned);
            let (tensor, memory) =
                Placing { layout, shift }.allocate(device, &(element, shape), AROUND_INPUTS)?;
            operands.tensors.push(tensor);
            operands.allocations.push(memory);
        }
        Ok(operands)
    }

    /// Inputs with these dense row-major contents, put in the problem's layout.
    pub fn upload(device: &Device, problem: &Problem, contents: &[Vec<u8>]) -> Result<Operands> {
        let operands = Self::allocate(device, problem)?;
        for (tensor, dense) in operands.tensors.iter().zip(contents) {
            if matches!(problem.layout, Layout::Contiguous | Layout::Misaligned) {
                tensor.buffer.write(dense)?;
                continue;
            }
            let size = tensor.element.bytes();
            let mut placed = vec![AROUND_INPUTS; tensor.buffer.bytes()];
            for (index, item) in dense.chunks(size).enumerate() {
                let axes = tensor.shape.iter().zip(&tensor.strides).rev();
                let (_, place) = axes.fold((index as u64, 0), |(rest, place), (length, stride)| {
                    (rest / length, place + rest % length * stride)
                });
                placed[place as usize * size..][..size].copy_from_slice(item);
            }
            tensor.buffer.write(&placed)?;
        }
        Ok(operands)
    }
}
