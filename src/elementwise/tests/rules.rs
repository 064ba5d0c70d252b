//! Each scoring rule, on a case that comes out otherwise without it.

use crate::catalog::Function;
use crate::elementwise::flushing::Evidence;
use crate::elementwise::mpfr_alone::Table;
use crate::elementwise::score::{Target, Terms};
use crate::error::Error;
use crate::findings::{Fault, Tally};
use crate::format::{Format, Value, power_of_two};

const INFINITY: f64 = f64::INFINITY;
const MAX: f64 = f32::MAX as f64;
const NORMAL: f64 = f32::MIN_POSITIVE as f64;
const TINY: f64 = NORMAL / 8_388_608.0;
const STEP: f64 = f32::EPSILON as f64;

/// Each line is the arguments, then the result. The lines show whether the row flushes.
fn tally(name: &str, lines: &[&[f64]]) -> Tally {
    let function = Function::resolve(name, Format::F32).unwrap();
    let column = |index: usize| lines.iter().map(|line| line[index]).collect();
    let arguments = (0..function.arity).map(column).collect();
    let table = Table {
        arguments,
        results: vec![column(function.arity)],
        positions: (0..lines.len() as u64).collect(),
    };
    let terms = Terms { bound: None, flushes: Evidence::of_table(&function, &table)[0].flushes() };
    table.tally(&function, &[terms], |_, _| Ok::<_, Error>(())).unwrap().remove(0)
}

/// As [`verdict`], in a row that is known to flush.
fn verdict_if_flushing(name: &str, line: &[f64]) -> (Option<Fault>, Option<u64>) {
    let function = Function::resolve(name, Format::F32).unwrap();
    let (input, got) = line.split_at(function.arity);
    let score = Target::new(&function, input).unwrap().score(got[0], true).unwrap();
    (score.fault, score.size.map(|size| size.steps))
}

/// The class of one result, and its ULP and steps if it was measured.
fn verdict(name: &str, line: &[f64]) -> (Option<Fault>, Option<(f64, u64)>) {
    let tally = tally(name, &[line]);
    let size =
        (tally.measured.count == 1).then_some((tally.measured.ulp.error, tally.measured.max_steps));
    (Fault::ALL.into_iter().find(|&fault| tally[fault].count == 1), size)
}

#[test]
fn bits_decide_misrounding_and_all_nans_are_equal() {
    assert_eq!(
        tally("sqrt", &[&[-1.0, -f64::NAN], &[4.0, 2.0], &[INFINITY, INFINITY]]).misrounded,
        0
    );
    assert_eq!(tally("sqrt", &[&[-0.0, 0.0], &[4.0, 2.0 + 2.0 * STEP]]).misrounded, 2);
}

#[test]
fn ties_round_to_even() {
    assert_eq!(verdict("add", &[1.0, STEP / 2.0, 1.0]), (None, Some((0.5, 0))));
    assert_eq!(verdict("add", &[1.0 + STEP, STEP / 2.0, 1.0 + STEP]), (None, Some((0.5, 1))));
}

#[test]
fn a_zero_of_either_sign_for_a_tiny_value_is_a_flush() {
    assert_eq!(verdict("mul", &[NORMAL, 0.5, 0.0]), (Some(Fault::Flushed), None));
    assert_eq!(verdict("mul", &[NORMAL, 0.5, -0.0]), (Some(Fault::Flushed), None));
    assert_eq!(verdict("mul", &[NORMAL, 2.0, 0.0]), (None, Some((8_388_608.0, 1 << 24))));
}

#[test]
fn a_flushed_normal_value_is_also_measured_from_the_smallest_normal() {
    assert_eq!(
        verdict("mul", &[NORMAL, 1.0 + 3.0 * STEP, 0.0]),
        (Some(Fault::Flushed), Some((3.0, 3)))
    );
    assert_eq!(
        verdict("mul", &[-NORMAL, 1.0 + 3.0 * STEP, 0.0]),
        (Some(Fault::Flushed), Some((3.0, 3)))
    );
}

#[test]
fn the_right_result_for_flushed_inputs_is_a_flush() {
    assert_eq!(verdict("log", &[NORMAL / 2.0, -INFINITY]), (Some(Fault::Flushed), None));
    assert_eq!(verdict("log", &[NORMAL, -INFINITY]), (Some(Fault::WrongInf), None));
    assert_eq!(verdict("div", &[1.0, -NORMAL / 2.0, -INFINITY]), (Some(Fault::Flushed), None));
    assert_eq!(verdict("div", &[1.0, -NORMAL / 2.0, INFINITY]), (Some(Fault::WrongInf), None));
    // The flushed input explains this zero wholly, so it says nothing about rounding.
    assert_eq!(verdict("mul", &[NORMAL / 2.0, 3.0, 0.0]), (Some(Fault::Flushed), None));
}

#[test]
fn one_step_is_a_flush_only_beside_other_flushes() {
    let (one_step, flush): (&[f64], &[f64]) = (&[NORMAL, STEP, 0.0], &[NORMAL, 0.5, 0.0]);
    assert_eq!(verdict("mul", one_step), (None, Some((1.0, 1))));
    assert_eq!(verdict("add", &[NORMAL * 2.0, 2.0 * TINY, NORMAL * 2.0]), (None, Some((1.0, 1))));
    let both = tally("mul", &[one_step, flush]);
    assert_eq!((both.flushed.count, both.measured.count), (2, 0));
}

#[test]
fn a_row_that_flushes_is_measured_against_the_nearer_reading() {
    let (subnormal, flushed) = (NORMAL / 2.0, Some(Fault::Flushed));
    let line = |got| [subnormal, power_of_two(127), 1.0, got];
    assert_eq!(verdict_if_flushing("fma", &line(1.0)), (flushed, None));
    assert_eq!(verdict_if_flushing("fma", &line(1.0 + 3.0 * STEP)), (flushed, Some(3)));
    assert_eq!(verdict_if_flushing("fma", &line(2.0 - 3.0 * STEP)), (None, Some(3)));
    assert_eq!(verdict_if_flushing("fma", &line(f64::NAN)), (Some(Fault::WrongNan), None));
    // With no other sign of flushing, a result near that for flushed inputs is an error.
    assert_eq!(verdict("fma", &line(1.0 + 3.0 * STEP)).0, None);
}

#[test]
fn a_row_that_flushes_may_flush_any_subnormal_to_either_zero() {
    let (subnormal, flushed) = (NORMAL / 2.0, (Some(Fault::Flushed), None));
    // The input, and then the result for it.
    assert_eq!(verdict_if_flushing("fma", &[subnormal, 8.0, -TINY, 0.0]), flushed);
    assert_eq!(verdict_if_flushing("div", &[1.0, -subnormal, INFINITY]), flushed);
    assert_eq!(verdict_if_flushing("div", &[subnormal, subnormal, INFINITY]), flushed);
    assert_eq!(verdict_if_flushing("mul", &[-NORMAL, NORMAL, 0.0]), flushed);
    assert_eq!(verdict_if_flushing("mul", &[-0.0, 1.0, 0.0]), (Some(Fault::WrongZeroSign), None));
}

#[test]
fn real_numbers_have_one_zero_and_no_infinite_input() {
    let is_right = |name, line: &[f64]| tally(name, &[line]).misrounded == 0;
    assert!(is_right("exp(x)-1", &[-0.0, -0.0]) && is_right("exp(x)-1", &[-0.0, 0.0]));
    assert!(is_right("gelu", &[-100.0, 0.0]) && !is_right("expm1", &[-0.0, 0.0]));
    assert!(is_right("gelu", &[INFINITY, f64::NAN]) && is_right("gelu", &[INFINITY, INFINITY]));
    assert!(!is_right("gelu", &[MAX, f64::NAN]) && !is_right("exp", &[INFINITY, f64::NAN]));
}

#[test]
fn the_larger_of_two_zeros_is_either() {
    for name in ["fmax", "fmin"] {
        assert_eq!(tally(name, &[&[0.0, -0.0, 0.0], &[0.0, -0.0, -0.0]]).misrounded, 0);
    }
    assert_eq!(verdict("fmax", &[-0.0, -1.0, 0.0]), (Some(Fault::WrongZeroSign), None));
}

#[test]
fn a_nan_on_one_side_is_wrong() {
    assert_eq!(verdict("pow", &[-4.0, 2.0, f64::NAN]), (Some(Fault::WrongNan), None));
    assert_eq!(verdict("log", &[-1.0, INFINITY]), (Some(Fault::WrongNan), None));
    assert_eq!(verdict("powr", &[1.0, f64::NAN, 1.0]), (Some(Fault::WrongNan), None));
}

#[test]
fn infinities_are_wrong_away_from_the_overflow_edge() {
    let top = power_of_two(127);
    for line in
        [[top, 0.99, INFINITY], [top, 4.0, MAX], [top, 2.0, -INFINITY], [INFINITY, 1.0, MAX]]
    {
        assert_eq!(verdict("mul", &line), (Some(Fault::WrongInf), None), "{line:?}");
    }
}

#[test]
fn the_overflow_edge_is_measured_to_the_true_value() {
    assert_eq!(verdict("mul", &[MAX, 1.0, INFINITY]), (Some(Fault::EarlyInf), Some((1.0, 1))));
    let saturated = 8_388_609;
    assert_eq!(
        verdict("mul", &[power_of_two(127), 3.0, MAX]),
        (None, Some((saturated as f64, saturated)))
    );
    assert_eq!(verdict("mul", &[power_of_two(127), 3.0, INFINITY]), (None, None));
}

#[test]
fn zeros_of_different_sign_are_wrong() {
    assert_eq!(verdict("mul", &[-TINY, TINY, 0.0]), (Some(Fault::WrongZeroSign), None));
    assert_eq!(verdict("rsqrt", &[-0.0, -INFINITY]), (None, None));
    assert_eq!(verdict("add_rd", &[1.0, -1.0, 0.0]), (Some(Fault::WrongZeroSign), None));
}

#[test]
fn a_ulp_is_that_of_the_true_values_binade_and_steps_count_floats() {
    // Just under 1 a ULP is half of what it is at 1, which is where this value rounds to.
    assert_eq!(verdict("add", &[1.0, -STEP / 8.0, 1.0 + STEP]), (None, Some((2.25, 1))));
    assert_eq!(verdict("sub", &[1.0, 1.0, 3.0 * TINY]), (None, Some((3.0, 3))));
    assert_eq!(verdict("mul", &[NORMAL, 2.0 * STEP, -2.0 * TINY]), (None, Some((4.0, 4))));
}

#[test]
fn directed_rounding_and_saturation_change_what_is_wanted() {
    assert_eq!(verdict("add_ru", &[1.0, STEP / 4.0, 1.0 + STEP]), (None, Some((0.75, 0))));
    assert_eq!(verdict("mul_rz", &[MAX, MAX, MAX]), (None, None));
    assert_eq!(verdict("to_e4m3", &[500.0, 448.0]), (Some(Fault::WrongNan), None));
    assert_eq!(verdict("to_e4m3_sat", &[500.0, 448.0]), (None, None));
    assert_eq!(verdict("to_e5m2_sat", &[62_000.0, INFINITY]), (Some(Fault::WrongInf), None));
}

#[test]
fn the_worst_of_a_tie_has_the_lowest_input_bits() {
    let lines: [&[f64]; 3] =
        [&[-1.0, 1.0 + STEP], &[4.0, 4.0 + 4.0 * STEP], &[2.0, 2.0 + 2.0 * STEP]];
    assert_eq!(tally("fabs", &lines).measured.ulp.case.unwrap().input, [Value(2.0)]);
}

#[test]
fn the_mean_covers_correct_finite_results_and_no_faults() {
    let tally = tally(
        "sqrt",
        &[&[4.0, 2.0], &[4.0, 2.0 + 6.0 * STEP], &[4.0, f64::NAN], &[-4.0, f64::NAN]],
    );
    assert_eq!(tally.measured.mean_ulp(), 1.5);
    assert_eq!(tally.measured.absolute.error, 6.0 * STEP);
    assert_eq!(tally.measured.relative.error, 3.0 * STEP);
}
