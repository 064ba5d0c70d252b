//! Estimates each operation's outputs on the device, with `kernels/array/truth/screens.cuh`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::{Destination, Estimate, Kind, Sums};
use crate::array::catalog::Operation;
use crate::array::variants::{Lines, Walk, over_blocks, over_threads, prelude};
use crate::device::{Device, Launch, Program, Scratch, Source};
use crate::error::Result;
use crate::format::Format;
use crate::tensor::Element;

const ESTIMATE: u64 = size_of::<Estimate>() as u64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    lines: Lines,
    first: u64,
    count: u64,
    estimates: u64,
    common: u64,
    power: f64,
}

/// One reading of a problem's inputs. Its outputs are estimated in order, starting from 0.
pub(super) struct Reading {
    pub lines: Lines,
    /// BFGS's s.
    pub step: Walk,
    pub power: f64,
    pub accumulators: Scratch,
    pub common: Scratch,
}

pub(super) struct Screen {
    device: Device,
    kind: Kind,
    /// One for each of [`summed`].
    sums: Vec<Sums>,
    bounded: Option<Program>,
}

/// The inputs of each kind of exact sum that an operation's truth is made from.
fn summed(operation: &Operation, format: Format) -> Vec<Vec<Element>> {
    let floats = |count| vec![Element::Float(format); count];
    match operation.truth {
        Kind::Moments => vec![floats(1), floats(2)],
        Kind::Norm | Kind::Bfgs => vec![floats(2)],
        Kind::Minkowski | Kind::Softmax | Kind::LogSoftmax => Vec::new(),
        _ => vec![operation.geometry.elements(format)],
    }
}

impl Screen {
    /// The exact sums, and then any bounded screen.
    pub fn sources(operation: &Operation, format: Format) -> Vec<Source> {
        let bounded = match operation.truth {
            Kind::Moments => Some("SCREEN_EXTREMES"),
            Kind::Norm => Some("SCREEN_NORM"),
            Kind::Bfgs => Some("SCREEN_BFGS"),
            Kind::Minkowski => Some("SCREEN_MINKOWSKI"),
            Kind::Softmax | Kind::LogSoftmax => Some("SCREEN_SOFTMAX"),
            _ => None,
        };
        let usual = prelude(&operation.geometry.elements(format), format, format);
        let bounded = bounded.map(|name| usual.define(name, 1).include("array/truth/screens.cuh"));
        let sums = summed(operation, format);
        sums.iter().map(|inputs| Sums::source(inputs, format)).chain(bounded).collect()
    }

    pub fn new(device: &Device, operation: &Operation, format: Format) -> Result<Screen> {
        let sources = Self::sources(operation, format);
        let programs = sources.par_iter().map(|source| device.compile(source));
        let mut programs = programs.collect::<Result<Vec<_>>>()?.into_iter();
        let sums = summed(operation, format).into_iter().zip(&mut programs);
        let sums = sums.map(|(inputs, program)| Sums::new(device, &program, &inputs, format));
        let sums = sums.collect::<Result<_>>()?;
        Ok(Screen { device: device.clone(), kind: operation.truth, sums, bounded: programs.next() })
    }

    fn launch(&self, name: &str, launch: Launch, parameters: &Parameters) -> Result<()> {
        let program = self.bounded.as_ref().expect("the operation has a bounded screen");
        program.kernel(name)?.launch(launch, parameters)
    }

    /// Writes an [`Estimate`] for each of `outputs`, from the address `estimates` on.
    pub fn estimate(&self, reading: &Reading, outputs: Range<u64>, estimates: u64) -> Result<()> {
        let Reading { lines, power, ref accumulators, .. } = *reading;
        let (first, count) = (outputs.start, outputs.end - outputs.start);
        let parameters = Parameters { lines, first, count, estimates, common: 0, power };
        let (to, each) = (Destination::Estimates(estimates), over_threads(&self.device, count));
        match self.kind {
            Kind::Sum | Kind::Dot | Kind::Gemv | Kind::Gemm => {
                self.sums[0].lines(lines, outputs, to, accumulators).map(drop)
            }
            Kind::Scan => self.sums[0].prefixes(lines, outputs, to, accumulators).map(drop),
            Kind::Scatter => self.sums[0].bins(lines, outputs, to, accumulators).map(drop),
            Kind::Norm => {
                self.sums[0].lines(lines, outputs, to, accumulators)?;
                self.launch("estimate", each, &parameters)
            }
            Kind::Minkowski => self.launch("estimate", each, &parameters),
            Kind::Moments => self.moments(reading, parameters),
            Kind::Softmax | Kind::LogSoftmax => {
                let common = reading.common.take(&self.device, lines.outputs * ESTIMATE)?.address();
                let power = f64::from(self.kind == Kind::LogSoftmax);
                let parameters = Parameters { common, power, ..parameters };
                if first == 0 {
                    let launch = over_blocks(&self.device, lines.outputs, Launch::THREADS);
                    self.launch("prepare", launch, &parameters)?;
                }
                self.launch("estimate", each, &parameters)
            }
            Kind::Bfgs => {
                let common = reading.common.take(&self.device, (lines.length + 2) * ESTIMATE)?;
                let parameters = Parameters { common: common.address(), ..parameters };
                if first == 0 {
                    self.prepare_bfgs(reading, parameters)?;
                }
                let lines = Lines { y: reading.step, ..lines };
                self.launch("estimate", each, &Parameters { lines, ..parameters })
            }
        }
    }

    fn prepare_bfgs(&self, reading: &Reading, parameters: Parameters) -> Result<()> {
        let (lines, n) = (reading.lines, reading.lines.length);
        let at = |index: u64| Destination::Estimates(parameters.common + index * ESTIMATE);
        let sy = Lines { x: reading.step, outputs: 1, ..lines };
        self.sums[0].lines(lines, 0..n, at(0), &reading.accumulators)?;
        self.sums[0].lines(sy, 0..1, at(n), &reading.accumulators)?;
        self.launch("prepare", Launch::new(1, 32), &parameters)
    }

    /// The outputs are four planes: sums, sums of squares, minima and maxima.
    fn moments(&self, reading: &Reading, all: Parameters) -> Result<()> {
        let size = all.lines.outputs;
        for plane in 0..4 {
            let start = all.first.max(plane * size);
            let count = (all.first + all.count).min((plane + 1) * size).saturating_sub(start);
            let first = start - plane * size;
            let estimates = all.estimates + (start - all.first) * ESTIMATE;
            match self.sums.get(plane as usize) {
                _ if count == 0 => {}
                Some(sums) => {
                    let to = Destination::Estimates(estimates);
                    sums.lines(all.lines, first..first + count, to, &reading.accumulators)?;
                }
                None => {
                    let power = if plane == 2 { -1.0 } else { 1.0 };
                    let parameters = Parameters { first, count, estimates, power, ..all };
                    self.launch("estimate", over_blocks(&self.device, count, 1024), &parameters)?;
                }
            }
        }
        Ok(())
    }
}
