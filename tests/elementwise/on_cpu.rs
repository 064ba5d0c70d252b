//! Whole checks on the CPU device, which runs the same screens as a GPU.

use mathcheck::catalog;
use mathcheck::findings::{Measure, Tally, Vendor};
use mathcheck::format::Format;

use crate::{check, run, tally};

#[test]
fn every_variant_that_a_cpu_has_runs_and_is_decided() {
    for (format, every) in
        [(Format::F32, 1), (Format::F64, 4), (Format::Bf16, 9), (Format::E4m3, 2)]
    {
        let listings = catalog::elementwise(format).into_iter().step_by(every);
        let checks: Vec<_> = listings
            .map(|listing| {
                check(&format!(
                    "{} --dtype {format} --device cpu --data random --samples 200 --accuracy-only",
                    listing.name
                ))
            })
            .collect();
        for check in checks {
            let findings = check.run(&()).unwrap();
            match findings.results {
                mathcheck::findings::Results::Elementwise(results) => assert!(
                    results
                        .rows
                        .iter()
                        .all(|row| row.tally.inputs == 200 && row.tally.undecided == 0)
                ),
                _ => assert!(!findings.unavailable.is_empty(), "{}", check.function),
            }
        }
    }
}

#[test]
fn ftz_is_real_and_stays_with_its_row() {
    let rows = run(&check("mul --ftz --fast-math --samples 1e5 --device cpu")).rows;
    assert_eq!(
        rows.iter().map(|row| row.tally.flushed.count > 0).collect::<Vec<_>>(),
        [false, true, true]
    );
    assert_eq!(rows[2].causes.iter().map(|cause| cause.flag.as_str()).collect::<Vec<_>>(), ["ftz"]);
    assert_eq!(tally("mul --samples 1e5 --device cpu").misrounded, 0);
}

#[test]
fn a_sixteen_bit_function_and_a_cast_are_exhaustive_unasked() {
    for arguments in [
        "sqrt --dtype f16",
        "to_e5m2_sat --dtype bf16",
        "to_f64 --dtype f16",
        "to_f16 --dtype e4m3",
    ] {
        let results = run(&check(&format!("{arguments} --device cpu")));
        let tally = &results.rows[0].tally;
        assert!(
            results.exhaustive && tally.inputs == 1 << results.input_format.width(),
            "{arguments}"
        );
        assert_eq!((tally.misrounded, tally.undecided), (0, 0), "{arguments}");
    }
}

#[test]
fn a_cast_through_f16_rounds_twice() {
    let rows = run(&check("to_e4m3 --range=1..1.1 --device cpu")).rows;
    assert_eq!(rows[0].tally.misrounded, 0);
    let first = &rows[1].tally.measured.farthest.as_ref().unwrap().case;
    assert_eq!([first.input[0].0, first.got.0, first.want.0], [1.062_500_1f32.into(), 1.0, 1.125]);
}

#[test]
fn a_formula_as_written_shows_what_naive_code_loses() {
    let softplus = tally("log(1+exp(x)) --device cpu --range=88..89");
    let everywhere = tally("log(1+exp(x)) --device cpu --samples 1e5");
    assert_eq!(softplus.wrong_inf.positive.unwrap().low.0, f64::from(88.722_84f32));
    assert_eq!(everywhere.undecided, 0);
    assert!(everywhere.measured.ulp.error > 8e6);
}

#[test]
fn nothing_hides_between_the_samples_of_a_sweep() {
    let sweep = |line: &str| tally(&format!("{line} --exhaustive --device cpu --accuracy-only"));
    assert_eq!(sweep("x^x --range=-3.01..-2.99 --expr expf(x*logf(x))").wrong_nan.count, 1);
    let (clamped, domain) = ("max(sin(x),0.99999)", "acos(2-1.00001*sin(x))");
    assert!(sweep(&format!("{clamped} --range=4096..4104 --expr 0.99999f")).misrounded > 10);
    assert!(sweep(&format!("{domain} --range=4096..4104 --expr NAN")).wrong_nan.count > 10);
}

#[test]
fn a_search_counts_only_what_it_judged() {
    let found = tally(
        "sin(x/y) --range=1e30..1e31,3.1..3.2 --samples 8 --data random --search 1e6 --device cpu --accuracy-only",
    );
    assert!((1..1_000).contains(&found.searched), "{}", found.searched);
}

#[test]
fn shards_merge_to_the_whole() {
    for arguments in
        ["sin --exhaustive --range=0.99..1.02", "pow --variant exp2-log2:ftz --samples 1e5"]
    {
        let part = |shard: &str| {
            run(&check(&format!("{arguments} --device cpu --accuracy-only --shard {shard}")))
                .rows
                .remove(0)
                .tally
        };
        let mut merged = Tally::default();
        ["3/3", "1/3", "2/3"].map(part).iter().for_each(|shard| merged.merge(shard));
        assert_eq!(merged.clone(), part("1/1").clone(), "{arguments}");
    }
}

#[test]
fn a_counted_search_repeats_and_beats_sampling() {
    for function in ["exp --dtype f64", "pow --variant pow"] {
        let arguments =
            format!("{function} --device cpu --data random --samples 5000 --accuracy-only");
        let searched = || tally(&format!("{arguments} --search 2e7"));
        let (first, sampled) = (searched(), tally(&arguments));
        assert_eq!(first, searched());
        assert!(first.searched >= 19_000_000 && first.inputs == first.searched + 5_000);
        assert!(first.measured.ulp.error > sampled.measured.ulp.error, "{function}");
    }
}

#[test]
fn a_search_climbs_to_a_zero() {
    // This loses a bit for each halving of the distance to the zero at 1/3.
    let found = tally(
        "3*x-1 --dtype f64 --expr 3*(x-1.0/3) --device cpu --data random --samples 5000 --search 3e7 --accuracy-only",
    );
    assert!(found.measured.ulp.error > 1e15, "{}", found.measured.ulp.error);
}

#[test]
fn opencl_has_its_own_bounds_for_relaxed_math() {
    let at = |name, format, mode, x| {
        let function = catalog::Function::resolve(name, format).unwrap();
        function.bound(Vendor::Opencl, None, mode).unwrap().at(&[x])
    };
    let [usual, _, fast] = mathcheck::device::Mode::ALL;
    assert_eq!(at("exp10", Format::F32, usual, 1.0), Some((Measure::Ulp, 3.0)));
    assert_eq!(at("exp10", Format::F32, fast, 1.0), Some((Measure::Ulp, 8192.0)));
    assert_eq!(at("exp10", Format::F64, fast, 1.0), Some((Measure::Ulp, 3.0)));
    assert_eq!(at("exp", Format::F32, fast, -10.3), Some((Measure::Ulp, 23.0)));
    assert_eq!(at("erf", Format::F32, fast, 1.0), Some((Measure::Ulp, 16.0)));
    assert_eq!(at("sin", Format::F32, fast, 4.0), None);
    assert_eq!(at("rcp", Format::F16, usual, 3.0), Some((Measure::Ulp, 1.0)));
}

#[test]
fn documented_bounds_are_those_of_the_vendors_tables() {
    let bound = |name: &str, vendor, variant: usize| {
        let function = mathcheck::inputs::Selection::of(&check(name)).unwrap().function;
        let variant = &function.variants[variant];
        function.bound(vendor, Some(variant), mathcheck::device::Mode::Default).unwrap()
    };
    assert_eq!(bound("erfc", Vendor::Cuda, 0).at(&[1.0]), Some((Measure::Steps, 4.0)));
    assert_eq!(bound("erfc", Vendor::Opencl, 0).at(&[1.0]), Some((Measure::Ulp, 16.0)));
    assert_eq!(bound("exp", Vendor::Cuda, 1).at(&[-10.0]), Some((Measure::Steps, 13.0)));
    assert_eq!(bound("j1", Vendor::Cuda, 0).at(&[-8192.0]), Some((Measure::Absolute, 2.2e-6)));
    assert_eq!(bound("yn", Vendor::Cuda, 0).at(&[3.0, 1.0]), Some((Measure::Steps, 10.0)));
    assert_eq!(bound("lgamma", Vendor::Cuda, 0).at(&[-2.5]), None);
    let sine = catalog::Function::resolve("sin", Format::Bf16).unwrap();
    let native = sine.variants.iter().find(|variant| variant.name == "native").unwrap();
    assert_eq!(
        mathcheck::device::Mode::ALL.map(|mode| native.cuda_bound(mode).is_some()),
        [true, true, false]
    );
}

#[test]
fn rows_with_the_same_code_score_as_they_do_alone() {
    let options = "--device cpu --samples 2e4 --accuracy-only";
    let rows = run(&check(&format!("sin --ftz --fast-math {options}"))).rows;
    let code: Vec<_> = rows.iter().map(|row| &row.label.code).collect();
    assert!(code[0] != code[1] && code[1] == code[2]);
    for row in rows {
        let alone = run(&check(&format!("sin --variant {} {options}", row.label.name()))).rows;
        assert_eq!((&row.label, row.tally.digest), (&alone[0].label, alone[0].tally.digest));
        assert_eq!(row.tally.flushed, alone[0].tally.flushed);
    }
}
