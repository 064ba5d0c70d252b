//! Runs and scores an array operation.
//!
//! [`Job`] says what to run and builds the subjects, [`Bench`] makes inputs and digests outputs,
//! and a trial scores each subject on one problem.

mod bench;
mod candidate;
pub mod catalog;
mod edges;
mod files;
pub mod inputs;
mod job;
mod readings;
mod runner;
mod score;
mod sizes;
mod trial;
pub mod truth;
pub mod variants;

pub use bench::Bench;
pub use candidate::Candidate;
pub use job::Job;
pub use readings::Readings;
pub use runner::run;
pub use score::Scorer;

use crate::array::inputs::{Generator, Operands, Problem};
use crate::device::{Device, DeviceChoice};
use crate::error::Result;
use crate::tensor::{Layout, Tensor};

/// The inputs of one case, and a name for it such as `uniform-3490`.
pub type Named = (String, Vec<Tensor>);

/// The dense inputs of each case, in host memory.
pub fn collect(job: &Job) -> Result<Vec<Named>> {
    let device = Device::open(DeviceChoice::Cpu)?;
    Bench::require_memory(&device, &job.problems, false)?;
    let generator = Generator::new(&device, job.spec.format)?;
    let mut cases: Vec<(String, _)> = Vec::new();
    for problem in &job.problems {
        let dense = Problem { layout: Layout::Contiguous, ..problem.clone() };
        let name = problem.case().folder_name();
        if cases.iter().all(|(known, _)| *known != name) {
            cases.push((name, job.operands(&device, &generator, &dense)?.tensors));
        }
    }
    Ok(cases)
}

impl Job {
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
