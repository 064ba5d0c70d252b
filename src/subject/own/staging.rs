//! Private copies of a call's tensors, so that no subject can touch the inputs it is judged on.

use std::ops::Range;

use crate::device::{Buffer, Scratch};
use crate::error::{Result, cannot_run};
use crate::findings::Label;
use crate::subject::Subject;
use crate::tensor::guard::GUARD_BYTES;
use crate::tensor::{Computation, Tensor};

const GUARD: u8 = 0xa5;
/// Copies keep their address modulo this, since libraries choose their code by alignment.
const ALIGNMENT: usize = 256;

/// Where each tensor's copy lies in one block of memory, with a guard band on either side.
pub(super) struct Layout {
    pub offsets: Vec<usize>,
    pub bytes: usize,
}

impl Layout {
    /// Tensors that share their memory share their copy.
    pub fn of(tensors: &[&Tensor]) -> Layout {
        let place = |tensor: &Tensor| (tensor.buffer.address(), tensor.buffer.bytes());
        let mut layout = Layout { offsets: Vec::new(), bytes: GUARD_BYTES };
        for tensor in tensors {
            let twin = tensors
                .iter()
                .zip(&layout.offsets)
                .find(|(other, _)| place(other) == place(tensor));
            let misalignment = tensor.buffer.address() as usize % ALIGNMENT;
            let fresh = layout.bytes.next_multiple_of(ALIGNMENT) + misalignment;
            let offset = twin.map_or(fresh, |(_, &offset)| offset);
            layout.bytes = layout.bytes.max(offset + tensor.buffer.bytes() + GUARD_BYTES);
            layout.offsets.push(offset);
        }
        layout
    }

    /// Views of `block` with the shapes of `tensors`.
    pub fn views(&self, block: &Buffer, tensors: &[&Tensor]) -> Vec<Tensor> {
        let view = |(tensor, &offset): (&&Tensor, _)| Tensor {
            buffer: block.slice(offset, tensor.buffer.bytes()),
            ..Tensor::clone(tensor)
        };
        tensors.iter().zip(&self.offsets).map(view).collect()
    }
}

/// Consecutive parts of `whole`, none longer than `length`.
pub(super) fn pieces(whole: Range<u64>, length: u64) -> impl Iterator<Item = Range<u64>> {
    whole.clone().step_by(length as usize).map(move |start| start..whole.end.min(start + length))
}

/// The same part of each dense vector.
pub(super) fn cut(vectors: &[Tensor], part: &Range<u64>) -> Vec<Tensor> {
    vectors.iter().map(|vector| vector.rows(part.clone())).collect()
}

pub(super) fn duplicate(tensor: &Tensor) -> Result<Tensor> {
    let buffer = tensor.buffer.device().allocate(tensor.buffer.bytes())?;
    buffer.copy_from(&tensor.buffer)?;
    Ok(Tensor { buffer, ..tensor.clone() })
}

/// Gives an elementwise subject that takes raw pointers copies between guard bands. Array
/// operations have their bands already.
pub(super) fn guarded(
    subject: impl Subject + 'static,
    computation: &Computation,
) -> Box<dyn Subject> {
    if !computation.elementwise {
        return Box::new(subject);
    }
    Box::new(OnCopies { subject, computation: computation.clone(), scratch: Scratch::default() })
}

struct OnCopies<S> {
    subject: S,
    computation: Computation,
    scratch: Scratch,
}

impl<S: Subject> OnCopies<S> {
    fn on_copies<T>(
        &self,
        (inputs, outputs): (&[Tensor], &[Tensor]),
        call: impl FnOnce(&S, &[Tensor], &[Tensor]) -> Result<T>,
    ) -> Result<T> {
        let originals: Vec<_> = inputs.iter().chain(outputs).collect();
        let layout = Layout::of(&originals);

        let block = self.scratch.take(outputs[0].buffer.device(), layout.bytes as u64)?;
        let copies = layout.views(&block, &originals);
        let names = self.computation.parameters().map(|parameter| &parameter.name);
        let mut bands = Vec::new();
        for (((copy, original), &offset), name) in
            copies.iter().zip(&originals).zip(&layout.offsets).zip(names)
        {
            copy.buffer.copy_from(&original.buffer)?;
            // Each gap is shared by the tensors on either side of it.
            let (half, end) = (GUARD_BYTES / 2, offset + copy.buffer.bytes());
            bands.push((block.slice(offset - half, half), "before the start", name));
            bands.push((block.slice(end, half), "past the end", name));
        }
        bands.iter().try_for_each(|(band, ..)| band.fill(GUARD))?;
        let (input_copies, output_copies) = copies.split_at(inputs.len());
        let result = call(&self.subject, input_copies, output_copies)?;
        for (band, side, name) in bands {
            if band.read::<u8>()? != [GUARD; GUARD_BYTES / 2] {
                return Err(cannot_run!("it wrote {side} of {name}"));
            }
        }
        for (output, copy) in outputs.iter().zip(output_copies) {
            output.buffer.copy_from(&copy.buffer)?;
        }
        Ok(result)
    }
}

impl<S: Subject> Subject for OnCopies<S> {
    fn label(&self) -> &Label {
        self.subject.label()
    }

    fn run(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()> {
        self.on_copies((inputs, outputs), S::run)
    }

    fn time(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<f64> {
        self.on_copies((inputs, outputs), S::time)
    }
}
