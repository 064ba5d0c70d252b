//! One set of inputs: where it comes from, and smaller ones like it.

use super::memory;
use super::plan::Goal;
use super::rig::Rig;
use super::tools::Change;
use crate::array::inputs::{Data, Problem};
use crate::error::{Result, usage};
use crate::findings::audit::Case;
use crate::format::Format;
use crate::lists::{distinct, shape_text};
use crate::tensor::{Form, Tensor};

/// The terms of a narrow format cancel almost wholly, so that an error in a wider accumulator
/// survives the rounding of the result.
const NARROW_CONDITION: f64 = 1e9;

pub enum Origin {
    /// The inputs of an array operation.
    Problem(Problem),
    /// Each input is that of a sum of its own.
    Each(Vec<Problem>),
    Files(Vec<(Form, Vec<u8>)>),
}

pub struct Inputs {
    pub case: Case,
    pub origin: Origin,
}

impl Origin {
    fn shapes(&self) -> Vec<Vec<u64>> {
        match self {
            Origin::Problem(problem) => vec![problem.shape.clone()],
            Origin::Each(problems) => problems.iter().map(|each| each.shape.clone()).collect(),
            Origin::Files(arrays) => arrays.iter().map(|((_, shape), _)| shape.clone()).collect(),
        }
    }

    fn shapes_mut(&mut self) -> Vec<&mut Vec<u64>> {
        match self {
            Origin::Problem(problem) => vec![&mut problem.shape],
            Origin::Each(problems) => problems.iter_mut().map(|each| &mut each.shape).collect(),
            Origin::Files(arrays) => arrays.iter_mut().map(|((_, shape), _)| shape).collect(),
        }
    }

    /// Makes the inputs the vectors that an elementwise subject takes.
    pub fn flatten(&mut self) -> Result<()> {
        self.shapes_mut().into_iter().for_each(|shape| *shape = vec![shape.iter().product()]);
        match distinct(self.shapes()).len() {
            1 => Ok(()),
            _ => Err(usage!("the inputs of an elementwise function must be of one size")),
        }
    }

    fn data(&self) -> Option<Data> {
        match self {
            Origin::Problem(problem) => problem.data,
            Origin::Each(problems) => problems[0].data,
            Origin::Files(_) => None,
        }
    }
}

impl Inputs {
    pub fn new(origin: Origin) -> Inputs {
        let mut shapes: Vec<_> = origin.shapes().iter().map(|shape| shape_text(shape)).collect();
        if distinct(&shapes).len() == 1 {
            shapes.truncate(1);
        }
        let data = origin.data().map_or("file".to_owned(), |data| data.to_string());
        Inputs { case: Case { shape: shapes.join(":"), data }, origin }
    }

    pub fn problem(&self) -> Option<&Problem> {
        if let Origin::Problem(problem) = &self.origin { Some(problem) } else { None }
    }

    /// The same kind of inputs, with their longest axes cut to the next lower power of two.
    pub fn shrunk(&self) -> Option<Inputs> {
        let mut origin = match &self.origin {
            Origin::Problem(problem) if problem.data.is_some() => Origin::Problem(problem.clone()),
            Origin::Each(problems) => Origin::Each(problems.clone()),
            _ => return None,
        };
        let longest = origin.shapes().into_iter().flatten().max().filter(|&length| length > 1)?;
        let lengths = origin.shapes_mut().into_iter().flatten();
        lengths.filter(|length| **length == longest).for_each(|n| *n = n.next_power_of_two() / 2);
        Some(Inputs::new(origin))
    }

    /// Dense tensors, each at an aligned address.
    pub fn tensors(&self, rig: &Rig) -> Result<Vec<Tensor>> {
        let (device, is_narrow) =
            (&rig.tools.device, rig.check.dtype.bytes() < Format::F32.bytes());
        let make = |problem: &Problem| {
            let condition = problem.condition.or(is_narrow.then_some(NARROW_CONDITION));
            let problem = Problem { condition, ..problem.clone() };
            let operands = match (&rig.plan.goal, problem.data) {
                (Goal::Array(plan), _) => plan.operands(device, &rig.generator, &problem),
                (_, data) => rig.generator.operands(&problem, data.unwrap_or(Data::Uniform)),
            };
            operands.map(|operands| operands.tensors)
        };
        let tensors = match &self.origin {
            Origin::Problem(problem) => make(problem)?,
            Origin::Each(problems) => {
                let own_seed = |(problem, operand): (&Problem, u64)| {
                    make(&Problem { seed: problem.seed ^ operand << 32, ..problem.clone() })
                };
                problems.iter().zip(0..).map(own_seed).collect::<Result<Vec<_>>>()?.concat()
            }
            Origin::Files(arrays) => {
                let upload = |(form, bytes): &(Form, Vec<u8>)| memory::upload(device, form, bytes);
                arrays.iter().map(upload).collect::<Result<_>>()?
            }
        };
        // A few bits at a few exponents add up exactly in f32, in any order.
        if is_narrow && self.origin.data() == Some(Data::Cancelling) {
            rig.tools.place(&tensors[0], &tensors[0], Change::SpreadOut)?;
        }
        Ok(tensors)
    }

    /// How far another order may move a result, in rounding errors of the sum of its terms'
    /// magnitudes. Errors add up like a random walk; where terms of random signs are seen to
    /// cancel, the partial sums shrink by as much as the walk grows.
    pub fn reordering(&self, terms: u64, cancels: bool) -> f64 {
        let walk = 8.0 * (self.problem().map_or(terms, Problem::length) as f64).sqrt();
        let is_signed = matches!(self.origin.data(), Some(Data::Cancelling | Data::Normal));
        if is_signed && cancels { walk.min(32.0) } else { walk }
    }

    /// Of the inputs, and of the outputs, which if no function is named may be as large.
    pub fn bytes(&self, format: Format) -> [u64; 2] {
        let elements = self.origin.shapes().into_iter().map(|shape| shape.iter().product::<u64>());
        match self.problem() {
            Some(problem) => [problem.input_bytes(), problem.output_bytes()],
            None => [elements.sum::<u64>() * format.bytes() as u64; 2],
        }
    }
}
