//! One set of inputs: where it comes from, and smaller ones like it.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::context::Context;
use super::memory;
use super::plan::{Goal, Plan};
use super::tools::Change;
use crate::array::inputs::{Data, Generator, Problem};
use crate::error::{Result, usage};
use crate::findings::audit::Case;
use crate::format::Format;
use crate::lists::{distinct, shape_text};
use crate::request::Lengths;
use crate::tensor::{Computation, Element, Form, Tensor};

/// The terms of a narrow format cancel almost wholly, so that an error in a wider accumulator
/// survives the rounding of the result.
const NARROW_CONDITION: f64 = 1e9;

pub enum Origin {
    /// The inputs of an array operation.
    Problem(Problem),
    /// A problem of `sum` for each input, which generates that input.
    Each(Vec<Problem>),
    Files(Vec<(Form, Vec<u8>)>),
}

pub struct Inputs {
    pub case: Case,
    pub origin: Origin,
    /// Of the named axes of `--tensor`.
    pub lengths: Lengths,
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
        Inputs { case: Case { shape: shapes.join(":"), data }, origin, lengths: Lengths::new() }
    }

    /// The same inputs as the vectors that an elementwise subject takes.
    pub fn flattened(mut self) -> Result<Inputs> {
        for shape in self.origin.shapes_mut() {
            *shape = vec![shape.iter().product()];
        }
        match distinct(self.origin.shapes()).len() {
            1 => Ok(Inputs { lengths: self.lengths, ..Inputs::new(self.origin) }),
            _ => Err(usage!("the inputs of an elementwise function must be of one size")),
        }
    }

    pub fn problem(&self) -> Option<&Problem> {
        if let Origin::Problem(problem) = &self.origin { Some(problem) } else { None }
    }

    /// The same kind of inputs, with their longest axes cut to the next lower power of two.
    /// Of declared inputs, only the named axes are cut.
    pub fn shrunk(&self, plan: &Plan) -> Option<Inputs> {
        let mut origin = match &self.origin {
            Origin::Problem(problem) if problem.data.is_some() => Origin::Problem(problem.clone()),
            Origin::Each(problems) => Origin::Each(problems.clone()),
            _ => return None,
        };
        let mut lengths = self.lengths.clone();
        if plan.declared.is_empty() {
            shorten(origin.shapes_mut().into_iter().flatten().collect())?;
        } else {
            shorten(lengths.values_mut().collect())?;
            for (shape, input) in origin.shapes_mut().into_iter().zip(&plan.declared) {
                *shape = input.shape(&lengths);
            }
        }
        let inputs = Inputs { lengths, ..Inputs::new(origin) };
        if plan.computation.elementwise { inputs.flattened().ok() } else { Some(inputs) }
    }

    /// Dense tensors, each at an aligned address.
    pub fn tensors(&self, context: &Context) -> Result<Vec<Tensor>> {
        let device = &context.tools.device;
        let is_narrow = |format: Format| format.bytes() < Format::F32.bytes();
        let make = |problem: &Problem| {
            let condition =
                problem.condition.or(is_narrow(problem.format).then_some(NARROW_CONDITION));
            let problem = Problem { condition, ..problem.clone() };
            let generator = Generator::new(device, problem.format)?;
            let operands = match (&context.plan.goal, problem.data) {
                (Goal::Array(plan), _) => plan.operands(device, &generator, &problem),
                (_, data) => generator.operands(&problem, data.unwrap_or(Data::Uniform)),
            };
            operands.map(|operands| operands.tensors)
        };
        let tensors = match &self.origin {
            Origin::Problem(problem) => make(problem)?,
            Origin::Each(problems) => {
                let with_own_seed = |(operand, problem): (usize, &Problem)| {
                    let seed = problem.seed ^ (operand as u64) << 32;
                    let problem = Problem { seed, ..problem.clone() };
                    match context.plan.computation.inputs[operand].element {
                        Element::Float(_) => make(&problem),
                        Element::Index => Ok(vec![self.indices(context, &problem)?]),
                    }
                };
                problems.iter().enumerate().map(with_own_seed).collect::<Result<Vec<_>>>()?.concat()
            }
            Origin::Files(arrays) => {
                let upload = |(form, bytes): &(Form, Vec<u8>)| memory::upload(device, form, bytes);
                arrays.iter().map(upload).collect::<Result<_>>()?
            }
        };
        // A few bits at a few exponents add up exactly in f32, in any order. So x is spread over
        // more exponents, and so is every declared input, since any of them may be summed.
        for tensor in &tensors[..context.plan.declared.len().max(1)] {
            if tensor.element.format().is_some_and(is_narrow)
                && self.origin.data() == Some(Data::Cancelling)
            {
                context.tools.place(tensor, tensor, Change::SpreadOut)?;
            }
        }
        Ok(tensors)
    }

    /// Random positions that lie within every axis longer than 1, of any input or output.
    fn indices(&self, context: &Context, problem: &Problem) -> Result<Tensor> {
        let outputs =
            if let Goal::Unnamed(outputs) = &context.plan.goal { &outputs[..] } else { &[] };
        let axes =
            context.plan.declared.iter().chain(outputs).flat_map(|it| it.shape(&self.lengths));
        let shortest = axes.filter(|&length| length > 1).min().unwrap_or(1);
        let mut random = ChaCha8Rng::seed_from_u64(problem.seed);
        let indices =
            (0..problem.elements()).flat_map(|_| random.random_range(0..shortest).to_le_bytes());
        let form = (Element::Index, problem.shape.clone());
        memory::upload(&context.tools.device, &form, &indices.collect::<Vec<_>>())
    }

    /// How far another order may move a result, in rounding errors of the sum of its terms'
    /// magnitudes. Errors add up like a random walk; where terms of random signs are seen to
    /// cancel, the partial sums shrink by as much as the walk grows.
    pub fn reordering(&self, terms: u64, cancels: bool) -> f64 {
        let walk = 8.0 * (self.problem().map_or(terms, Problem::length) as f64).sqrt();
        let is_signed = matches!(self.origin.data(), Some(Data::Cancelling | Data::Normal));
        if is_signed && cancels { walk.min(32.0) } else { walk }
    }

    /// The bytes of the inputs and of the outputs. Unknown outputs are taken to be as large as the
    /// inputs.
    pub fn bytes(&self, computation: &Computation) -> [u64; 2] {
        let each = self.origin.shapes().into_iter().zip(&computation.inputs);
        let each =
            each.map(|(shape, input)| shape.iter().product::<u64>() * input.element.bytes() as u64);
        match self.problem() {
            Some(problem) => [problem.input_bytes(), problem.output_bytes()],
            None => [each.fold(0, u64::saturating_add); 2],
        }
    }
}

/// Cuts the longest of `lengths` to the next lower power of two; `None` if all are 1.
fn shorten(lengths: Vec<&mut u64>) -> Option<()> {
    let longest = lengths.iter().map(|length| **length).max().filter(|&length| length > 1)?;
    for length in lengths.into_iter().filter(|length| **length == longest) {
        *length = longest.next_power_of_two() / 2;
    }
    Some(())
}
