//! Runs and scores an array operation.
//!
//! [`Plan`] says what to run and builds the subjects, [`Bench`] makes inputs and digests outputs,
//! and a trial scores each subject on one problem.

mod bench;
pub mod catalog;
mod contender;
mod contest;
mod edges;
mod files;
pub mod inputs;
mod plan;
mod readings;
mod score;
mod sizes;
mod trial;
pub mod truth;
pub mod variants;

pub use bench::Bench;
pub use contender::Contender;
pub use plan::Plan;
pub use readings::Readings;
pub use score::Scorer;

use crate::array::catalog::find;
use crate::array::inputs::{Generator, Operands, Problem};
use crate::device::{Device, DeviceChoice};
use crate::error::Result;
use crate::findings::{Findings, Observer};
use crate::request::Check;
use crate::tensor::{Layout, Tensor};

/// Runs `check`, or gives `None` if its function is not an array operation.
pub fn run(check: &Check, observer: &dyn Observer) -> Option<Result<Findings>> {
    find(&check.function).map(|operation| contest::run(check, operation, observer))
}

/// Raises the usage errors of an array check, without opening a device.
pub fn validate(check: &Check) -> Option<Result<()>> {
    find(&check.function).map(|operation| Plan::new(check, operation, false).map(drop))
}

/// The inputs of one case, and a name for it such as `uniform-3490`.
pub type Named = (String, Vec<Tensor>);

/// The dense inputs of each case, in host memory.
pub fn collect(check: &Check) -> Option<Result<Vec<Named>>> {
    let collect = |operation| {
        let (plan, device) =
            (Plan::new(check, operation, false)?, Device::open(DeviceChoice::Cpu)?);
        Bench::require_memory(&device, &plan.problems, false)?;
        let generator = Generator::new(&device, check.dtype)?;
        let mut cases: Vec<(String, _)> = Vec::new();
        for problem in &plan.problems {
            let dense = Problem { layout: Layout::Contiguous, ..problem.clone() };
            let name = problem.case().folder_name();
            if cases.iter().all(|(known, _)| *known != name) {
                cases.push((name, plan.operands(&device, &generator, &dense)?.tensors));
            }
        }
        Ok(cases)
    };
    find(&check.function).map(collect)
}

impl Plan {
    /// The inputs of one of its problems, or of a rearrangement of one.
    pub fn operands(
        &self,
        device: &Device,
        generator: &Generator,
        problem: &Problem,
    ) -> Result<Operands> {
        match (problem.data, &self.files) {
            (None, Some(files)) => Operands::upload(device, problem, &files.inputs),
            (data, _) => {
                generator.operands(problem, data.expect("only files have no kind of data"))
            }
        }
    }
}
