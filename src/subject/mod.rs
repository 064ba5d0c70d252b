//! The code under test, behind one interface: inputs in, outputs out.

pub mod built_in;
pub mod expression;
pub mod own;

use crate::error::Result;
use crate::findings::Label;
use crate::tensor::{Form, Tensor};

pub trait Subject: Send + Sync {
    /// Names the subject's row.
    fn label(&self) -> &Label;

    /// Computes `outputs` from `inputs`, all on the check's device. Work on a GPU may still be
    /// queued on the default stream when this returns.
    fn run(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()>;

    /// Runs the subject, and gives the seconds that its computation took.
    fn time(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<f64> {
        outputs[0].buffer.device().time(|| self.run(inputs, outputs))
    }

    /// The type and shape of each output for these inputs, if it can tell. It finds out by running,
    /// and the next call, which must have the same inputs, delivers that result.
    fn outputs(&self, _inputs: &[Tensor]) -> Result<Option<Vec<Form>>> {
        Ok(None)
    }

    /// If it uses a GPU from a process of its own: has that launch the `disturb` kernel of `ptx` on
    /// other streams ahead of each call, until `None` is given, and says so.
    fn disturb(&self, _ptx: Option<&str>) -> Result<bool> {
        Ok(false)
    }

    /// Does `work`, which launches the subject's [`Subject::expression`], so that a hang or a
    /// fault in it is reported against this subject.
    fn watched(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        work()
    }

    /// The compiled expression behind the subject, if mathcheck wrote the loop around it. Such a
    /// subject writes every output, makes its own sweep inputs and can be timed in registers.
    fn expression(&self) -> Option<&expression::Expression> {
        None
    }
}

/// The bytes that outputs hold before a run. Each makes an ordinary number in every format, since
/// a NaN would let an unwritten output pass wherever NaN is right.
pub const POISONS: [u8; 2] = [0x5a, 0xa5];
