//! An audit's own inputs and outputs, each between guard bands.

use super::tools::{Change, Tools};
use crate::device::Device;
use crate::error::{Result, cannot_run};
use crate::tensor::guard::{AROUND_INPUTS, Guarded, Placing};
use crate::tensor::{Form, Tensor};

pub fn forms(tensors: &[Tensor]) -> Vec<Form> {
    tensors.iter().map(|tensor| (tensor.element, tensor.shape.clone())).collect()
}

/// An input with these dense contents.
pub fn upload(device: &Device, form: &Form, contents: &[u8]) -> Result<Tensor> {
    let (tensor, _) = Placing::ALIGNED.allocate(device, form, AROUND_INPUTS)?;
    tensor.buffer.write(contents).map(|()| tensor)
}

impl Tools {
    /// A new input of this shape, filled with the values of dense `from`.
    pub fn tiled(&self, from: &Tensor, shape: &[u64], placing: Placing) -> Result<Tensor> {
        let form = (from.element, shape.to_vec());
        let (tensor, _) = placing.allocate(&self.device, &form, AROUND_INPUTS)?;
        self.place(from, &tensor, Change::None).map(|()| tensor)
    }

    pub fn copy(&self, from: &Tensor, placing: Placing) -> Result<Tensor> {
        self.tiled(from, &from.shape, placing)
    }
}

/// Dense tensors for a subject to write.
pub struct Outputs {
    pub tensors: Vec<Tensor>,
    guarded: Vec<Guarded>,
}

impl Outputs {
    pub fn new(device: &Device, forms: &[Form], shift: usize) -> Result<Outputs> {
        let guarded = forms.iter().map(|form| Guarded::allocate(device, form, shift));
        let guarded = guarded.collect::<Result<Vec<_>>>()?;
        Ok(Outputs { tensors: guarded.iter().map(|it| it.tensor.clone()).collect(), guarded })
    }

    pub fn poison(&self, byte: u8) -> Result<()> {
        self.tensors.iter().try_for_each(|tensor| tensor.buffer.fill(byte))
    }

    pub fn require_intact_guards(&self) -> Result<()> {
        for output in &self.guarded {
            if let Some(breach) = output.breach()? {
                return Err(cannot_run!("{breach}"));
            }
        }
        Ok(())
    }
}
