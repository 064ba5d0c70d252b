//! Takes fast math apart: which of its flags changes a result, and which approximate
//! instructions the code holds.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::bench::{Bench, Candidate};
use super::compare::Comparer;
use crate::catalog::Function;
use crate::device::{Device, Mode, Source};
use crate::error::Result;
use crate::findings::{Cause, Row};
use crate::inputs::{Indices, Part};
use crate::subject::Subject;
use crate::subject::expression::{self, Expression};
use crate::tensor::Tensor;

/// Inputs of each kind on which the flags are told apart.
const SAMPLE: u64 = 1 << 15;

/// A flag's name, and the mode and options that turn it alone on. Both compilers contract by
/// default, so `fmad` is shown by turning it off.
type Flag = (&'static str, Mode, &'static [&'static str]);

const CUDA_FLAGS: [Flag; 5] = [
    ("ftz", Mode::Ftz, &[]),
    ("prec-div", Mode::Default, &["--prec-div=false"]),
    ("prec-sqrt", Mode::Default, &["--prec-sqrt=false"]),
    ("fmad", Mode::Default, &[]),
    ("intrinsics", Mode::FastMath, &["--ftz=false", "--prec-div=true", "--prec-sqrt=true"]),
];
const HOST_FLAGS: [Flag; 4] = [
    ("ftz", Mode::Ftz, &[]),
    ("fmad", Mode::Default, &[]),
    ("finite-math", Mode::Default, &["-ffinite-math-only"]),
    ("unsafe-math", Mode::Default, &["-funsafe-math-optimizations"]),
];

/// The default build of `definition`, then one for each single flag.
pub fn builds(definition: &Source, on_gpu: bool) -> Vec<(&'static str, Source)> {
    let flags = if on_gpu { CUDA_FLAGS.as_slice() } else { &HOST_FLAGS };
    let build = |&(name, mode, options): &Flag| {
        let flags = definition
            .flags
            .iter()
            .cloned()
            .chain(options.iter().map(ToString::to_string))
            .collect();
        let definition = Source { mode, flags, contract: name != "fmad", ..definition.clone() };
        (name, Expression::plain_source(&definition))
    };
    [("", Mode::Default, [].as_slice())].iter().chain(flags).map(build).collect()
}

/// Gives each fast-math row its causes. A subject that cannot be run for them has failed.
pub fn add(
    bench: &Bench,
    parts: &[Part],
    seed: u64,
    candidates: &mut [Candidate],
    rows: &mut [Row],
) -> Result<()> {
    let is_fast = |row: &Candidate| row.label.mode == Mode::FastMath && row.subject().is_some();
    if !candidates.iter().any(is_fast) {
        return Ok(());
    }
    let sample = |Part { stream, .. }: &Part| {
        bench.generator.tensors(stream, &Indices::sample(0..stream.count(), SAMPLE, seed))
    };
    let samples = parts.iter().map(sample).collect::<Result<Vec<_>>>()?;
    for (candidate, row) in candidates.iter_mut().zip(rows).filter(|(row, _)| is_fast(row)) {
        let found =
            candidate.subject().map(|it| causes(bench.function, &bench.device, it, &samples));
        candidate.failure = found.and_then(|found| found.map(|causes| row.causes = causes).err());
    }
    Ok(())
}

/// The flags that alone change some result of `subject` on the `samples` of inputs.
fn causes(
    function: &Function,
    device: &Device,
    subject: &dyn Subject,
    samples: &[Vec<Tensor>],
) -> Result<Vec<Cause>> {
    let Some(expression) = subject.expression() else { return Ok(Vec::new()) };
    let builds = builds(&expression.definition, device.is_gpu());
    let listings = builds.par_iter().map(|(_, source)| device.precompile(source));
    // Text that only the user's own compiler can build is not taken apart.
    let Ok(listings) = listings.collect::<Result<Vec<_>>>() else { return Ok(Vec::new()) };
    let results = |source: &Source| -> Result<Vec<Tensor>> {
        let kernel = device.compile(source)?.kernel("map")?;
        let run = |arguments: &Vec<Tensor>| {
            let output = Tensor::allocate(device, function.output, arguments[0].count())?;
            subject.watched(&mut || expression::map(&kernel, arguments, &output))?;
            Ok(output)
        };
        samples.iter().map(run).collect()
    };
    let (comparer, usual) = (Comparer::new(device, function.output)?, results(&builds[0].1)?);
    let mut causes = Vec::new();
    for ((flag, source), _) in
        builds.iter().zip(&listings).filter(|(_, code)| **code != listings[0])
    {
        let flagged = results(source)?;
        let changed = flagged.iter().zip(&usual).map(|(a, b)| comparer.differences(a, b));
        causes.push(Cause {
            flag: flag.to_string(),
            changed: changed.sum::<Result<_>>()?,
            inputs: usual.iter().map(Tensor::count).sum(),
        });
    }
    causes.retain(|cause| cause.changed > 0);
    Ok(causes)
}

/// The instructions in PTX that NVIDIA does not round correctly.
pub fn approximations(listing: &str) -> Vec<String> {
    let instructions = listing.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let approximate =
        instructions.filter(|word| word.contains(".approx.") || word.starts_with("div.full."));
    approximate.map(String::from).collect::<BTreeSet<_>>().into_iter().collect()
}
