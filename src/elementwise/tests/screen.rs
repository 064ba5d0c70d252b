//! The screen with MPFR deciding, against MPFR alone.

use proptest::prelude::*;
use rayon::prelude::*;

use super::on_a_gpu_in_quarters;
use super::trial::{FORMULAS, Trial};
use crate::catalog;
use crate::device::DeviceChoice;
use crate::elementwise::bench::{Bench, Candidate, Producer};
use crate::elementwise::screen;
use crate::elementwise::sweep::sweep;
use crate::findings::Label;
use crate::format::{Column, Format};
use crate::inputs::{Part, Stream};
use crate::testing::seeded;

fn every_screen_agrees_with_mpfr(
    device: DeviceChoice,
    samples: u64,
    picks: impl Fn(usize) -> bool,
) {
    let in_f32 =
        catalog::elementwise(Format::F32).into_iter().map(|listing| listing.name).chain(FORMULAS);
    let narrow = ["pow", "exp", "fma", "gelu", "to_e4m3", "to_f64"]
        .into_iter()
        .flat_map(|name| [(name, Format::F16), (name, Format::Bf16)]);
    let casts = [("to_f32", Format::F64), ("to_bf16", Format::F64), ("to_e5m2_sat", Format::F64)];
    let all = in_f32.map(|name| (name, Format::F32)).chain(narrow).chain(casts).enumerate();
    let all: Vec<_> = all.filter_map(|(index, case)| picks(index).then_some(case)).collect();
    let trials = all.into_par_iter().map(|(name, format)| Trial::new(name, format, device));
    trials
        .filter(|trial| trial.function.screen().is_some())
        .for_each(|trial| trial.assert_agreement_on_generated_inputs(samples));
}

#[test]
fn every_screen_agrees_with_mpfr_on_the_cpu() {
    every_screen_agrees_with_mpfr(DeviceChoice::Cpu, 1_000, |_| true);
}

on_a_gpu_in_quarters!(every_screen_agrees_with_mpfr_on_a_gpu, |quarter| {
    every_screen_agrees_with_mpfr(DeviceChoice::Cuda(0), 8_000, |index| index % 4 == quarter)
});

#[test]
fn a_screen_that_lies_voids_the_run() {
    let trial = Trial::new("exp", Format::F32, DeviceChoice::Cpu);
    let (stream, inputs) = trial.run_from(0x3f80_0000, 5_000);
    let column = inputs.iter().map(|input| trial.want(input));
    let row = Candidate {
        label: Label::default(),
        producer: Producer::Recorded(Column::new(Format::F32, column).into()),
        terms: Default::default(),
        failure: None,
    };
    let mut source = screen::source(&trial.function, &[None], false).unwrap();
    source.text = source.text.replace("ranged(exp(x), x)", "ranged(exp(x) * (1 + 0x1p-42), x)");
    let program = trial.device.compile(&source).unwrap();
    let mut bench = Bench::new(&trial.function, &trial.device, vec![row], &[&stream]).unwrap();
    let error =
        sweep(&trial.job(), &mut bench, &[Part { name: "given", stream }], Some(&program), &())
            .err()
            .unwrap();
    assert_eq!(error.exit_status(), 3);
    assert!(error.to_string().contains("disagrees with MPFR"), "{error}");
}

#[test]
fn what_the_budget_leaves_over_is_undecided() {
    let mut trial = Trial::new("sin(x)+1e9*exp(x)-1e9*exp(x)", Format::F32, DeviceChoice::Cpu);
    trial.check.elementwise.budget = Some(100);
    let (stream, inputs) = trial.run_from(0x3f80_0000, 5_000);
    let tally = trial
        .tallies(&stream, &[inputs.iter().map(|input| trial.want(input)).collect()], true)
        .unwrap()
        .remove(0);
    assert_eq!((tally.inputs, tally.measured.count, tally.undecided), (5_000, 100, 4_900));
}

#[test]
fn mpfr_tries_one_precision_after_inputs_that_none_settles() {
    let undecided = |budget| {
        let mut trial = Trial::new("atanh(1*tanh(x))", Format::F32, DeviceChoice::Cpu);
        trial.check.elementwise.budget = Some(budget);
        // The first 1,024 are hopeless, and the others need a few hundred bits.
        let inputs: Vec<_> =
            (0..5_000).map(|at| vec![if at < 1_024 { 1e9 } else { 99.0 }]).collect();
        let stream = Stream::of_inputs(&inputs, 1);
        trial.tallies(&stream, &[inputs.concat()], true).unwrap()[0].undecided
    };
    assert_eq!([undecided(1 << 21), undecided(1 << 22)], [5_000, 1_024]);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_sweep_agrees_with_mpfr(name in prop::sample::select(&["exp", "sin", "log", "tanh", "sqrt", "gelu"][..]), binade in 0..511u64, seed: u64) {
        let mut trial = Trial::new(name, Format::F32, DeviceChoice::Cpu);
        (trial.check.seed, trial.rarity) = (seed, [12, 100, 10_000][seed as usize % 3]);
        let (stream, inputs) = trial.run_from(((binade + 1) << 23) - seed % 5_000 - 1, 5_000);
        trial.assert_agreement(&stream, &inputs);
    }

    #[test]
    fn one_planted_step_is_found(name in prop::sample::select(&["exp", "sin", "log", "erfc"][..]), first in 0x0080_0000..0x4100_0000u64, at in 0..10_000usize, up: bool) {
        let trial = Trial::new(name, Format::F32, DeviceChoice::Cpu);
        let (stream, inputs) = trial.run_from(first, 10_000);
        let clean: Vec<f64> = inputs.par_iter().map(|input| trial.want(input)).collect();
        let mut planted = clean.clone();
        planted[at] = Format::F32.at_rank(Format::F32.rank(clean[at]) + if up { 1 } else { -1 });
        let tallies = trial.tallies(&stream, &[clean, planted], true)?;
        let [clean, planted] = [0, 1].map(|row| tallies[row].clone());
        prop_assert_eq!((clean.misrounded, planted.misrounded, planted.measured.max_steps), (0, 1, 1));
        prop_assert_eq!(planted.measured.ulp.case.unwrap().input[0].0, inputs[at][0]);
        prop_assert_ne!(clean.digest, planted.digest);
    }
}
