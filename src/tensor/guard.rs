//! Tensors at chosen addresses and strides, between guard bands.

use super::{Form, Layout, Tensor};
use crate::device::{Buffer, Device};
use crate::error::Result;

pub const GUARD_BYTES: usize = 16 << 10;
/// A NaN in every format, so that reading outside an input spoils the result.
pub const AROUND_INPUTS: u8 = 0xff;
/// Finite and small, so that adding to it changes it.
const AROUND_OUTPUTS: u8 = 0x11;

/// How a tensor lies in memory.
#[derive(Clone, Copy)]
pub struct Placing {
    /// Dense, unless it is `Strided` or `Transposed`.
    pub layout: Layout,
    /// How many elements past an aligned address it starts.
    pub shift: usize,
}

impl Placing {
    pub const ALIGNED: Placing = Placing::shifted(0);

    pub const fn shifted(shift: usize) -> Placing {
        Placing { layout: Layout::Contiguous, shift }
    }

    /// A tensor, and the memory around it. Every byte of both is `fill`.
    pub fn allocate(self, device: &Device, form: &Form, fill: u8) -> Result<(Tensor, Buffer)> {
        let (element, shape) = form;
        let step = if self.layout == Layout::Strided { 2 } else { 1 };
        let start = GUARD_BYTES + self.shift * element.bytes();
        let bytes = ((shape.iter().product::<u64>() - 1) * step + 1) as usize * element.bytes();
        let memory = device.allocate(start + bytes + GUARD_BYTES)?;
        memory.fill(fill)?;
        let buffer = memory.slice(start, bytes);
        let mut tensor =
            Tensor { buffer: buffer.clone(), ..Tensor::dense(&buffer, *element, shape) };
        tensor.strides.iter_mut().for_each(|stride| *stride *= step);
        if self.layout == Layout::Transposed {
            tensor.strides = vec![1, shape[0]];
        }
        Ok((tensor, memory))
    }
}

/// A dense output between guard bands.
pub struct Guarded {
    pub tensor: Tensor,
    guards: [Buffer; 2],
}

impl Guarded {
    pub fn allocate(device: &Device, form: &Form, shift: usize) -> Result<Guarded> {
        let (tensor, memory) = Placing::shifted(shift).allocate(device, form, AROUND_OUTPUTS)?;
        let starts = [shift * form.0.bytes(), memory.bytes() - GUARD_BYTES];
        Ok(Guarded { tensor, guards: starts.map(|start| memory.slice(start, GUARD_BYTES)) })
    }

    /// What a subject that wrote outside the output did.
    pub fn breach(&self) -> Result<Option<String>> {
        for (guard, side) in self.guards.iter().zip(["before", "after"]) {
            if guard.read::<u8>()? != [AROUND_OUTPUTS; GUARD_BYTES] {
                return Ok(Some(format!("it wrote {side} its output")));
            }
        }
        Ok(None)
    }
}
