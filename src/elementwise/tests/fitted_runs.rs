//! The screen with fitted runs, against the same screen without.

use rayon::prelude::*;

use super::on_a_gpu_in_quarters;
use super::trial::{FORMULAS, Trial};
use crate::catalog;
use crate::device::{DeviceChoice, Source};
use crate::elementwise::bench::Bench;
use crate::elementwise::lineup::Lineup;
use crate::elementwise::screen;
use crate::elementwise::sweep::sweep;
use crate::format::Format;
use crate::inputs::{Part, Stream};

/// Formulas that are flat at most inputs, however `sin` swings.
const PERIODIC: [&str; 2] = ["x-sin(x)", "1+exp(-40+40/(1+1000*(1-sin(x))))"];

/// The same screen, evaluating its reference at every input.
fn without_fitted_runs(mut source: Source) -> Source {
    source.text = source.text.replace("#define FITS_RUNS true", "#define FITS_RUNS false");
    source
}

/// Sweeps each one-argument function's own variants over `streams`, with and without fitted runs.
fn fitted_runs_change_nothing(device: DeviceChoice, names: &[&str], streams: &[Stream]) {
    let parts: Vec<_> =
        streams.iter().map(|stream| Part { name: "given", stream: stream.clone() }).collect();
    let prepared = names
        .par_iter()
        .map(|name| Trial::new(name, Format::F32, device))
        .filter(|trial| trial.function.arity == 1)
        .filter_map(|mut trial| {
            // Which inputs a spent budget leaves undecided differs from run to run.
            trial.check.elementwise.budget = Some(1 << 24);
            let on_gpu = trial.device.is_gpu();
            let rows = Lineup::new(&trial.job(), on_gpu, &[])
                .unwrap()
                .build(&trial.device, Vec::new())
                .unwrap();
            let bounds: Vec<_> = rows.iter().map(|row| row.terms.bound.clone()).collect();
            let source = screen::source(&trial.function, &bounds, on_gpu)?;
            let programs = [source.clone(), without_fitted_runs(source)]
                .map(|source| trial.device.compile(&source).unwrap());
            Some((trial, rows, programs))
        });
    for (trial, rows, programs) in prepared.collect::<Vec<_>>() {
        let name = &trial.function.name;
        let mut bench =
            Bench::new(&trial.function, &trial.device, rows, &streams.iter().collect::<Vec<_>>())
                .unwrap();
        let [fitted, direct] = programs.map(|program| {
            sweep(&trial.job(), &mut bench, &parts, Some(&program), &())
                .unwrap_or_else(|cause| panic!("{name}: {cause}"))
                .tallies
        });
        fitted
            .iter()
            .zip(&direct)
            .for_each(|(fitted, direct)| trial.assert_same_tally(fitted, direct));
    }
}

#[test]
fn fitted_runs_change_nothing_on_the_cpu() {
    let names = [
        "exp",
        "cos",
        "tan",
        "sinpi",
        "round",
        "tgamma",
        "lgamma",
        "j1",
        "gelu",
        "logsigmoid",
        "log(1+exp(x))",
        "x*x/(1+x*x)",
        "to_e4m3_sat",
        "sin(x-1.5)/(x-1.5)",
        "1+exp(-1e14*(x-1.3)^2)",
        "1+sin(x)^1e15",
    ];
    let each_binade = (0..512)
        .step_by(3)
        .chain(120..160)
        .chain(376..416)
        .map(|binade| (binade << 23) + 0x3f_e001);
    let starts =
        each_binade.chain([0x3fa6_5000, 0x3fc9_0000, 0x42b1_7000, 0xc2ae_9000, 0xc2cf_e000]);
    fitted_runs_change_nothing(
        DeviceChoice::Cpu,
        &names,
        &starts.map(|first| Stream::Grid(vec![(first, 12_500)])).collect::<Vec<_>>(),
    );
}

#[test]
fn no_cubic_joins_samples_that_are_whole_periods_apart() {
    // From 2^49 on, 65 inputs span almost a whole number of periods.
    let inputs = Stream::Grid(vec![(0x5800_0000, 1 << 20)]);
    fitted_runs_change_nothing(DeviceChoice::Cpu, &PERIODIC, &[inputs]);
}

on_a_gpu_in_quarters!(fitted_runs_change_nothing_on_a_gpu, |quarter| {
    let names: Vec<_> = catalog::elementwise(Format::F32)
        .into_iter()
        .map(|listing| listing.name)
        .chain(FORMULAS[..4].iter().copied())
        .chain(PERIODIC)
        .skip(quarter)
        .step_by(4)
        .collect();
    fitted_runs_change_nothing(DeviceChoice::Cuda(0), &names, &[Stream::Grid(vec![(0, 1 << 32)])]);
});
