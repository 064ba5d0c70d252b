//! Times one exhaustive f32 check through the library, beside other ways to its answer.
//!
//! `baselines FUNCTION DEVICE [OPTION...]` prints the seconds of each as JSON.

use std::hint::black_box;
use std::time::Instant;

use mathcheck::catalog::Function;
use mathcheck::device::Mode;
use mathcheck::inputs::{Generator, Indices, Selection};
use mathcheck::subject::expression::Expression;
use mathcheck::subject::{Subject, built_in};
use mathcheck::tensor::Tensor;
use mathcheck::{Check, Result};
use rayon::prelude::*;

/// The slow ways judge this many pieces, spread over the inputs, and their times are scaled up.
const PIECES: u64 = 64;
const COPIED: u64 = 1 << 22;
const SCORED_BY_MPFR: u64 = 1 << 13;

fn libm(function: &str) -> fn(f64) -> f64 {
    match function {
        "exp" => f64::exp,
        "cosh" => f64::cosh,
        "log10" => f64::log10,
        "tan" => f64::tan,
        "atan(x)/(1+x*x)" => |x| x.atan() / (1.0 + x * x),
        _ => panic!("there is no libm baseline for {function}"),
    }
}

fn ulps(got: f32, truth: f64) -> f64 {
    let binade = f64::from_bits(truth.to_bits() & 0x7ff << 52).max(f32::MIN_POSITIVE.into());
    (f64::from(got) - truth).abs() / (binade * f64::from(f32::EPSILON))
}

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (name, device, options) = (&arguments[0], &arguments[1], arguments[2..].join(" "));
    let mut check: Check = format!("'{name}' --device {device} {options}").parse()?;
    let function = Function::resolve(name, check.dtype)?;
    let variant = &function.variants[0];
    check.variant = vec![variant.name.clone()];
    let first = seconds(|| check.run(&()).map(drop))?;
    let library = seconds(|| check.run(&()).map(drop))?;
    let mut times = serde_json::json!({ "first": first, "library": library });

    let device = mathcheck::device::Device::select(check.device, true)?.device;
    let stream = Selection::of(&check)?.plan(device.is_gpu())?.parts.remove(0).stream;
    if let Some(first_bits) = stream.sweeps_from() {
        let definition = built_in::define(&function, variant, Mode::Default)?;
        let subject = Expression::compile(&device, &variant.name, definition)?;
        let generator = Generator::new(&device, &function);
        let (count, piece) = (stream.count(), stream.count() / PIECES);
        let mut floor = 0.0;
        let mut sums = [0.0; 2];
        let output = [Tensor::allocate(&device, function.output, piece)?];
        for start in (0..PIECES).map(|index| index * piece) {
            let inputs = generator.tensors(&stream, &Indices::Run(start..start + piece))?;
            subject.run(&inputs, &output)?;
            floor += subject.time(&inputs, &output)?;
            let judged = |count: u64, truth: &(dyn Fn(f64) -> f64 + Sync)| {
                let time = seconds(|| {
                    let results: Vec<f32> = output[0].buffer.slice(0, 4 * count as usize).read()?;
                    let error = |(offset, &got): (usize, &f32)| {
                        let x = f32::from_bits((first_bits + start + offset as u64) as u32);
                        ulps(got, truth(x.into()))
                    };
                    black_box(results.par_iter().enumerate().map(error).reduce(|| 0.0, f64::max));
                    Ok(())
                });
                time.map(|time| time * piece as f64 / count as f64)
            };
            let mpfr = |x| function.evaluate(&[x]).map_or(f64::NAN, |truth| truth.value.to_f64());
            sums[0] += judged(COPIED.min(piece), &libm(name))?;
            sums[1] += judged(SCORED_BY_MPFR, &mpfr)?;
        }
        for (name, value) in
            [("inputs", count as f64), ("floor", floor), ("libm", sums[0]), ("mpfr", sums[1])]
        {
            times[name] = value.into();
        }
    }
    println!("{times}");
    Ok(())
}
