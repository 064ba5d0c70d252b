//! `--explain`: finds the order of a sum from outside.
//!
//! Among ones stand a huge number and its negative. Each swallows the ones that are added to it
//! until the two meet, so the result counts the terms outside the smallest partial sum that holds
//! both. The method is FPRev's (Xie, Gao, Wang and Xue, arXiv:2411.00442).

mod tree;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::context::Context;
use super::memory::{self, Outputs};
use super::trial::Auditee;
use crate::error::{Result, cannot_run};
use crate::findings::audit::Tree;
use crate::format::{Format, power_of_two, same_value};
use crate::request::Probe;
use crate::subject::Subject;
use crate::tensor::{Element, Form, Tensor};

const TERMS: u64 = 1024;
const MOST_TERMS: u64 = 1 << 16;
const REPLAYS: usize = 16;

/// A subject whose terms can be set. Any other input holds ones.
struct Prober<'a> {
    subject: &'a dyn Subject,
    format: Format,
    inputs: Vec<Tensor>,
    outputs: Outputs,
    /// What stands for one, and what swallows any number of those in any accumulator.
    unit: f64,
    huge: f64,
}

pub fn find(context: &Context, auditee: &Auditee) -> Result<Tree> {
    let formats = context.plan.computation.inputs.iter().map(|input| input.element.format());
    let formats: Vec<_> = formats
        .collect::<Option<_>>()
        .ok_or_else(|| cannot_run!("it takes indices, and a sum does not"))?;
    let (format, outcomes) = (formats[0], &auditee.audited.outcomes);
    let element = Element::Float(format);
    let is_a_sum = |forms: &[Form]| matches!(forms, [(own, shape)] if *own == element && shape.iter().all(|&n| n == 1));
    let Some(first) = outcomes.first().filter(|outcome| is_a_sum(&outcome.outputs)) else {
        return Err(cannot_run!("it does not give one number, as a sum does"));
    };
    if auditee.audited.row(Probe::Repeat).is_some_and(|row| row.widest().is_some()) {
        return Err(cannot_run!("it varies from run to run, so it has no one order"));
    }
    // The result must count the ones exactly.
    let most = MOST_TERMS.min(1 << format.precision());
    let given = first
        .case
        .shape
        .parse()
        .ok()
        .filter(|n| (3..=most).contains(n) && !context.plan.chose_shapes);
    let terms = given.unwrap_or(TERMS.min(most)) as usize;
    let device = &context.tools.device;
    let ones = |&format: &Format| {
        let form = (Element::Float(format), vec![terms as u64]);
        memory::upload(device, &form, &format.pack(vec![1.0; terms]))
    };
    let prober = Prober {
        subject: auditee.candidate.subject(),
        format,
        inputs: formats.iter().map(ones).collect::<Result<_>>()?,
        outputs: Outputs::new(device, &first.outputs, 0)?,
        unit: if format == Format::F16 { format.min_subnormal() } else { 1.0 },
        huge: power_of_two(format.emax() - 1),
    };
    if prober.sum_of(&vec![prober.unit; terms])? != prober.unit * terms as f64 {
        return Err(cannot_run!("it does not add up {terms} equal terms to their sum"));
    }
    let additions = tree::discover(terms, &mut |first, second| prober.meeting(first, second))?;
    let mut tree = Tree { terms, additions, bits: None, confirmed: false };
    tree.bits = prober.precision(&tree)?;
    tree.confirmed = prober.confirms(&tree)?;
    Ok(tree)
}

impl Prober<'_> {
    fn sum(&self) -> Result<f64> {
        self.subject.run(&self.inputs, &self.outputs.tensors)?;
        Ok(self.format.unpack(&self.outputs.tensors[0].buffer.read()?)[0])
    }

    fn sum_of(&self, terms: &[f64]) -> Result<f64> {
        self.inputs[0].buffer.write(&self.format.pack(terms.iter().copied()))?;
        self.sum()
    }

    fn set(&self, term: usize, value: f64) -> Result<()> {
        self.inputs[0].rows(term as u64..term as u64 + 1).buffer.write(&self.format.pack([value]))
    }

    /// How many terms the smallest partial sum with both of these has. All others must be ones.
    fn meeting(&self, first: usize, second: usize) -> Result<usize> {
        self.set(first, self.huge).and(self.set(second, -self.huge))?;
        let (terms, outside) = (self.inputs[0].count() as f64, self.sum()? / self.unit);
        self.set(first, self.unit).and(self.set(second, self.unit))?;
        match outside.fract() == 0.0 && (0.0..=terms - 2.0).contains(&outside) {
            true => Ok((terms - outside) as usize),
            false => Err(cannot_run!("a huge pair does not cancel in it as in a sum")),
        }
    }

    /// The widest sum of two terms that the first addition holds, which a third term then shows.
    fn precision(&self, tree: &Tree) -> Result<Option<u32>> {
        let Some(&[large, small]) = tree.additions.first().map(|first| &first[..]) else {
            return Ok(None);
        };
        let outsider = (0..3).find(|term| ![large, small].contains(term)).unwrap_or(0);
        let mut terms = vec![0.0; tree.terms];
        for bits in 1..=(self.huge / self.unit).log2() as u32 {
            let value = self.unit * power_of_two(bits as i32);
            (terms[large], terms[small], terms[outsider]) = (value, self.unit, -value);
            if self.sum_of(&terms)? != self.unit {
                return Ok(Some(bits).filter(|&bits| bits > 1));
            }
        }
        Ok(None)
    }

    fn confirms(&self, tree: &Tree) -> Result<bool> {
        let (Some(bits), mut random) = (tree.bits, ChaCha8Rng::seed_from_u64(1)) else {
            return Ok(false);
        };
        for _ in 0..REPLAYS {
            let mut draw =
                |_| random.random_range(-1.0..1.0) * power_of_two(random.random_range(-8..4));
            let terms: Vec<_> =
                (0..tree.terms).map(|term| self.format.nearest(draw(term))).collect();
            let replayed = self.format.round(&tree::replay(tree, &terms, bits), Default::default());
            if !same_value(self.sum_of(&terms)?, replayed) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
