//! Exact sums on the device, with `kernels/array/truth/sums.cuh`.

use std::collections::HashMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Estimate;
use crate::array::variants::{LaunchShape, Lines, Split, over_blocks, over_threads, prelude};
use crate::device::{Device, Kernel, Launch, Program, Scratch, Source};
use crate::error::Result;
use crate::format::Format;
use crate::tensor::Element;

/// The most terms that one thread adds between carries, and into one of its binned doubles.
const UNCARRIED_TERMS: u64 = 1 << 27;
const BINNED_TERMS: u64 = 1 << 14;
/// The most accumulators in memory at once.
const BATCH: u64 = 1 << 14;
/// The outputs of a prefix sum that one thread computes.
const PREFIX_SPAN: u64 = 1024;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    lines: Lines,
    split: Split,
    first: u64,
    count: u64,
    accumulators: u64,
    estimates: u64,
    results: u64,
}

/// The address that the first sum goes to, and its form.
#[derive(Clone, Copy)]
pub(crate) enum Destination {
    Estimates(u64),
    /// Correctly rounded values.
    Results(u64),
}

/// Each method gives the bytes of `scratch` that it used.
pub struct Sums {
    pub(crate) launch: LaunchShape,
    device: Device,
    format: Format,
    factors: u32,
    kernels: HashMap<&'static str, Kernel>,
}

fn factors(inputs: &[Element]) -> u32 {
    inputs.iter().filter(|element| **element != Element::Index).count().min(2) as u32
}

/// The 32-bit digits that hold 2^64 terms, and one to spare.
fn digits(factors: u32, format: Format) -> u32 {
    let term = if format == Format::F64 { format } else { Format::F32 };
    let bits = (term.emax() - term.emin()) as u32 + term.precision();
    (factors * bits + 64).div_ceil(32) + 1
}

impl Sums {
    /// Sums the one float input, or the products of two.
    pub fn source(inputs: &[Element], format: Format) -> Source {
        prelude(inputs, format, format)
            .define("FACTORS", factors(inputs))
            .define("DIGITS", digits(factors(inputs), format))
            .include("array/truth/sums.cuh")
    }

    pub(crate) fn new(
        device: &Device,
        program: &Program,
        inputs: &[Element],
        format: Format,
    ) -> Result<Sums> {
        let special: &[_] = match inputs {
            [_] => &["binned_parts", "sum_parts", "scan_sums", "scan_parts"],
            [_, Element::Index] => &["into_bins"],
            _ => &[],
        };
        let names = ["whole_lines", "parts_of_lines", "finish"].iter().chain(special);
        let kernels =
            names.map(|&name| Ok((name, program.kernel(name)?))).collect::<Result<_>>()?;
        let (device, launch) = (device.clone(), LaunchShape::default());
        Ok(Sums { launch, device, format, factors: factors(inputs), kernels })
    }

    fn words(&self) -> u64 {
        2 * u64::from(digits(self.factors, self.format)) + 3
    }

    /// Parameters for each run of at most `most` outputs.
    fn batches(
        &self,
        lines: Lines,
        outputs: Range<u64>,
        to: Destination,
        most: u64,
    ) -> impl Iterator<Item = Parameters> {
        outputs.clone().step_by(most as usize).map(move |first| {
            let done = first - outputs.start;
            let (estimates, results) = match to {
                Destination::Estimates(start) => (start + done * size_of::<Estimate>() as u64, 0),
                Destination::Results(start) => (0, start + done * self.format.bytes() as u64),
            };
            let count = most.min(outputs.end - first);
            Parameters { lines, first, count, estimates, results, ..Zeroable::zeroed() }
        })
    }

    fn by_threads(&self, name: &str, count: u64, parameters: &Parameters) -> Result<()> {
        self.kernels[name].launch(over_threads(&self.device, count), parameters)
    }

    /// Has `gather` fill cleared accumulators, and rounds them.
    fn gathered(
        &self,
        mut batches: impl Iterator<Item = Parameters>,
        scratch: &Scratch,
        gather: impl Fn(Parameters) -> Result<()>,
    ) -> Result<u64> {
        batches.try_fold(0, |used, batch| {
            let accumulators = scratch.take(&self.device, batch.count * self.words() * 8)?;
            accumulators.fill(0)?;
            let batch = Parameters { accumulators: accumulators.address(), ..batch };
            gather(batch)?;
            self.by_threads("finish", batch.count, &batch)?;
            Ok(used.max(accumulators.bytes() as u64))
        })
    }

    pub(crate) fn lines(
        &self,
        lines: Lines,
        outputs: Range<u64>,
        to: Destination,
        scratch: &Scratch,
    ) -> Result<u64> {
        let (device, count) = (&self.device, outputs.end - outputs.start);
        let fills_device = count >= if device.is_gpu() { BATCH } else { 64 };
        if lines.length <= 64 || (fills_device && lines.length <= UNCARRIED_TERMS) {
            let mut all = self.batches(lines, outputs, to, count);
            return all
                .try_fold(0, |_, all| self.by_threads("whole_lines", count, &all).and(Ok(0)));
        }
        // The truth keeps to the integer path, so that it is a check on the faster one.
        let binned = matches!(to, Destination::Results(_))
            && self.factors == 1
            && self.format != Format::F64;
        let threads = if device.is_gpu() { self.launch.threads.min(Launch::THREADS) } else { 1 };
        let (name, per_thread, blocks) = match binned {
            true => ("binned_parts", BINNED_TERMS, self.launch.blocks),
            false => ("parts_of_lines", UNCARRIED_TERMS, 8 * device.info().processors),
        };
        let needed = lines.length.div_ceil(per_thread * u64::from(threads));
        let parts = needed.max(u64::from(blocks.min(self.launch.blocks)) / count);
        let split = Split::new(lines.length, Split::tile(device, self.format, threads), parts);
        self.gathered(self.batches(lines, outputs, to, BATCH), scratch, |batch| {
            let launch = over_blocks(device, batch.count * split.parts, threads);
            self.kernels[name].launch(launch, &Parameters { split, ..batch })
        })
    }

    /// Sums the terms whose y is each output's index.
    pub(crate) fn bins(
        &self,
        lines: Lines,
        outputs: Range<u64>,
        to: Destination,
        scratch: &Scratch,
    ) -> Result<u64> {
        let gather = |batch| self.by_threads("into_bins", lines.length, &batch);
        self.gathered(self.batches(lines, outputs, to, 16 * BATCH), scratch, gather)
    }

    /// Prefix sums. `outputs` starts at 0, or where the last call with this `scratch` ended.
    pub(crate) fn prefixes(
        &self,
        lines: Lines,
        outputs: Range<u64>,
        to: Destination,
        scratch: &Scratch,
    ) -> Result<u64> {
        let (size, most) = (self.words() * 8, BATCH.min(lines.length.div_ceil(PREFIX_SPAN)));
        let accumulators = scratch.take(&self.device, (most + 1) * size)?;
        if outputs.start == 0 {
            accumulators.slice(0, size as usize).fill(0)?;
        }
        for batch in self.batches(lines, outputs, to, most * PREFIX_SPAN) {
            let split = Split::new(batch.count, PREFIX_SPAN, most);
            let batch = Parameters { split, accumulators: accumulators.address(), ..batch };
            self.by_threads("sum_parts", split.parts, &batch)?;
            self.by_threads("scan_sums", self.words(), &batch)?;
            self.by_threads("scan_parts", split.parts, &batch)?;
        }
        Ok(accumulators.bytes() as u64)
    }
}
