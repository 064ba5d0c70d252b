//! Times a subject, and checks that it repeats its results.

use std::collections::HashSet;

use super::bench::poison;
use super::compare::Comparer;
use crate::catalog::Function;
use crate::device::Device;
use crate::error::Result;
use crate::findings::{Repeat, Speed, Timing};
use crate::inputs::{self, Generator, Indices, Ranges, Stream};
use crate::subject::{POISONS, Subject};
use crate::tensor::Tensor;

const RUNS: u32 = 10;
const SPINS: usize = 5;
const MOST_ROUNDS: u32 = 1 << 16;

pub struct Stopwatch<'a> {
    device: &'a Device,
    generator: &'a Generator,
    comparer: Comparer,
    stream: Stream,
    arguments: Vec<Tensor>,
    output: Tensor,
}

impl<'a> Stopwatch<'a> {
    pub fn new(
        function: &Function,
        ranges: &Ranges,
        seed: u64,
        device: &'a Device,
        generator: &'a Generator,
    ) -> Result<Stopwatch<'a>> {
        let count = if !device.is_gpu() {
            1 << 18
        } else if function.takes_an_order() {
            1 << 22
        } else {
            // Several times the L2 cache.
            (1 << 27) / function.input.bytes().max(function.output.bytes()) as u64
        };
        let stream = inputs::ordinary(function, ranges, count, seed);
        Ok(Stopwatch {
            device,
            generator,
            comparer: Comparer::new(device, function.output)?,
            arguments: generator.tensors(&stream, &Indices::Run(0..count))?,
            stream,
            output: Tensor::allocate(device, function.output, count)?,
        })
    }

    /// The length of each timed call.
    pub fn length(&self) -> u64 {
        self.output.count()
    }

    pub fn measure(&self, subject: &dyn Subject) -> Result<(Speed, Repeat)> {
        self.device.alone(|| self.measure_alone(subject))
    }

    fn measure_alone(&self, subject: &dyn Subject) -> Result<(Speed, Repeat)> {
        let count = self.output.count();
        let (mut times, mut digests) = (Vec::new(), HashSet::new());
        for _ in 0..RUNS {
            poison(subject, &self.output, POISONS[0])?;
            times.push(
                subject.time(&self.arguments, std::slice::from_ref(&self.output))? * 1e9
                    / count as f64,
            );
            digests.insert(self.comparer.digest(&self.output)?);
            if subject.expression().is_none() {
                self.generator.fill(&self.stream, &Indices::Run(0..count), &self.arguments)?;
            }
        }
        // The first run warms up.
        let speed = Speed {
            in_registers: self.in_registers(subject)?,
            streaming: Timing::of(times.split_off(1)),
        };
        Ok((speed, Repeat { runs: RUNS, distinct: digests.len() as u32 }))
    }

    fn in_registers(&self, subject: &dyn Subject) -> Result<Option<Timing>> {
        let Some(expression) = subject.expression() else { return Ok(None) };
        // Whole waves of blocks, long enough for the launch itself not to count.
        let (per_processor, least_seconds) =
            if self.device.is_gpu() { (24 * 1024, 1.5e-4) } else { (8 * 1024, 1e-3) };
        let count =
            (u64::from(self.device.info().processors) * per_processor).min(self.output.count());
        let shorten = |tensor: &Tensor| Tensor::dense(&tensor.buffer, tensor.element, &[count]);
        let (arguments, scratch) =
            (self.arguments.iter().map(shorten).collect::<Vec<_>>(), shorten(&self.output));
        let spin = |rounds| -> Result<f64> {
            let mut seconds = 0.0;
            subject.watched(&mut || {
                self.device
                    .time(|| expression.spin(&arguments, &scratch, rounds))
                    .map(|taken| seconds = taken)
            })?;
            Ok(seconds)
        };
        let mut rounds = 4;
        while rounds < MOST_ROUNDS {
            let shortfall = least_seconds / spin(rounds)?;
            if shortfall <= 1.0 {
                break;
            }
            rounds = ((f64::from(rounds) * shortfall * 1.2).ceil() as u32).min(MOST_ROUNDS);
        }
        let samples =
            (0..SPINS).map(|_| Ok(spin(rounds)? * 1e9 / (count * u64::from(rounds)) as f64));
        Ok(Some(Timing::of(samples.collect::<Result<_>>()?)))
    }
}
