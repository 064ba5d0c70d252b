//! Right kernels must pass the gates that `--init` writes for them, and every mutant must fail.
//!
//! A seeded sample runs by default. `MATHCHECK_MUTANTS=all` runs the suite, and `all Torch f32` the
//! part of it with those words in its names. Without `all`, as in `Lib sum,dot bf16`, the kernels
//! get every fault that they can have.

mod libraries;
#[expect(dead_code, reason = "the command line's tests use the rest")]
#[path = "../cli/support.rs"]
mod support;
mod table;
mod trial;

use std::collections::HashSet;
use std::time::Instant;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;

use table::{Family, UNFOUND, families};

/// The sample: so many mutants of each of so many families.
const SAMPLE: (usize, usize) = (2, 6);

fn asked() -> Option<String> {
    std::env::var("MATHCHECK_MUTANTS").ok()
}

fn is_named(name: &str, words: &str) -> bool {
    let is_in_name =
        |word: &str| word.split(',').any(|one| name.split(' ').any(|part| part == one));
    words.split(' ').all(|word| word == "all" || is_in_name(word))
}

fn random() -> ChaCha8Rng {
    let seed = std::env::var("MATHCHECK_FUZZ_SEED").map_or(1, |seed| seed.parse().unwrap());
    ChaCha8Rng::seed_from_u64(seed)
}

fn keeping(mut families: Vec<Family>, keeps: impl Fn(&str) -> bool) -> Vec<Family> {
    for family in &mut families {
        let name = family.name();
        family.faults.retain(|fault| keeps(&format!("{name} {fault}")));
    }
    families.retain(|family| !family.faults.is_empty());
    families
}

fn suite() -> Vec<Family> {
    keeping(families(true), |name| !UNFOUND.iter().any(|words| is_named(name, words)))
}

fn chosen() -> Vec<Family> {
    match asked().as_deref() {
        Some(words) if words.starts_with("all") => keeping(suite(), |name| is_named(name, words)),
        Some(words) => keeping(families(false), |name| is_named(name, words)),
        None => {
            let mut random = random();
            let mut sample: Vec<_> = suite().sample(&mut random, SAMPLE.1).cloned().collect();
            for family in &mut sample {
                family.faults.shuffle(&mut random);
                family.faults.truncate(SAMPLE.0);
            }
            sample
        }
    }
}

/// Tries the cases side by side, tells of each as it ends, and fails if any has a complaint.
fn try_each<T: Sync>(
    cases: &[T],
    name: fn(&T) -> String,
    complaints: impl Fn(&T) -> Vec<String> + Sync,
) {
    let count = |case: &T| {
        let start = Instant::now();
        let found = complaints(case);
        let verdict = if found.is_empty() { "ok" } else { "FAILED" };
        println!("{}: {verdict} in {:.1?}", name(case), start.elapsed());
        found.iter().for_each(|complaint| println!("{complaint}"));
        found.len()
    };
    assert_eq!(cases.par_iter().with_max_len(1).map(count).sum::<usize>(), 0);
}

#[test]
fn every_mutant_fails_the_gate_of_its_right_kernel() {
    let (families, built) = (chosen(), trial::build());
    let mutants: usize = families.iter().map(|family| family.faults.len()).sum();
    println!("{mutants} mutants of {} right kernels", families.len());
    let name = |family: &Family| format!("{} with {} mutants", family.name(), family.faults.len());
    try_each(&families, name, |family| trial::complaints(family, &built));
}

#[test]
fn the_suite_plants_every_fault_and_over_300_mutants() {
    let each = |it: Family| it.faults.into_iter().map(move |fault| (it.function, it.dtype, fault));
    let [planted, possible]: [HashSet<_>; 2] =
        [suite(), families(false)].map(|families| families.into_iter().flat_map(each).collect());
    println!("{} differ in their kernel, format or fault", planted.len());
    assert!(planted.len() > 300);
    assert!(possible.iter().all(|one| planted.iter().any(|other| other.2 == one.2)));
}
