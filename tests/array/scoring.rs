//! Each class of result, on sums whose answers can be worked out by hand.

use mathcheck::array::Bench;
use mathcheck::array::catalog::find;
use mathcheck::array::inputs::{Data, Operands, Problem};
use mathcheck::findings::array::Score;
use mathcheck::format::{Format, power_of_two};

use crate::support::{on_each_device, open, rows};
use crate::truth::score;

on_each_device!(errors_have_their_sizes, faults_have_their_classes, ties_are_decided);

const INFINITY: f64 = f64::INFINITY;

/// Scores a result for each row of two terms.
fn judged(device: &str, name: &str, format: Format, rows: &[([f64; 2], f64)]) -> Score {
    let (device, operation) = (open(device), find(name).unwrap());
    let shape = [rows.len() as u64, 2];
    let problem =
        Problem { axis: Some(1), ..Problem::new(operation, format, &shape, Data::Uniform) };
    let terms = format.pack(rows.iter().flat_map(|row| row.0));
    let inputs = Operands::upload(&device, &problem, &[terms]).unwrap().tensors;
    let results: Vec<_> = rows.iter().map(|row| row.1).collect();
    score(&Bench::new(&device, operation, format).unwrap(), &problem, &inputs, &results)
}

fn errors_have_their_sizes(device: &str) {
    let sum = |format, rows: &[_]| judged(device, "sum", format, rows);
    let cancelled = sum(Format::F32, &[([1.0, 1.0], 2.0), ([1025.0, -1023.0], 2.5)]);
    let worst = cancelled.ulp.unwrap();
    assert_eq!((worst.error, worst.output.index), (power_of_two(21), 1));
    assert_eq!((worst.output.condition, cancelled.error_ratio), (1024.0, 4096.0));
    assert_eq!(
        [cancelled.absolute, cancelled.relative].map(|peak| peak.unwrap().error),
        [0.5, 0.25]
    );
    assert_eq!(cancelled.max_steps, 1 << 21);

    // Just under a power of two, the ULP is the smaller one.
    let under = sum(Format::F64, &[([1.0, -power_of_two(-600)], 1.0 + f64::EPSILON)]);
    assert_eq!((under.max_ulp(), under.max_steps), (2.0, 1));

    let vast = sum(Format::F64, &[([power_of_two(1000), -power_of_two(1000)], power_of_two(950))]);
    assert_eq!((vast.max_ulp(), vast.error_ratio), (f64::MAX, 4.0));
}

fn faults_have_their_classes(device: &str) {
    let sum = |rows: &[_]| judged(device, "sum", Format::F32, rows);
    let counts = |score: Score| [score.flushed.count, score.wrong_nan.count, score.wrong_inf.count];
    let (least, normal, most) = (power_of_two(-149), power_of_two(-126), f64::from(f32::MAX));
    let right =
        [([INFINITY, -INFINITY], f64::NAN), ([INFINITY, 1.0], INFINITY), ([1.0, -1.0], -0.0)];
    assert_eq!(counts(sum(&right)), [0, 0, 0]);
    assert_eq!(counts(sum(&[([1.0, 1.0], f64::NAN), ([f64::NAN, 1.0], 1.0)])), [0, 2, 0]);
    let infinite = [([1.0, 1.0], INFINITY), ([INFINITY, 1.0], most), ([most, most], -INFINITY)];
    assert_eq!(counts(sum(&infinite)), [0, 0, 3]);

    let early = sum(&[([most, 1.0], INFINITY)]);
    assert_eq!((early.early_inf.count, early.max_steps, counts(early)), (1, 1, [0, 0, 0]));

    let saturated = sum(&[([most, most], most)]);
    assert_eq!((saturated.max_steps, counts(saturated.clone())), ((1 << 24) - 1, [0, 0, 0]));
    assert_eq!(saturated.max_ulp(), power_of_two(24) - 1.0);

    let (zeroed, ignored) =
        (([4.0 * least, 0.0], 0.0), ([4.0 * normal, normal / 2.0], 4.0 * normal));
    assert_eq!(counts(sum(&[zeroed, ignored])), [2, 0, 0]);
    // One step is a rounding error, unless the row flushes elsewhere.
    let one_step = ([least, 0.0], 0.0);
    assert_eq!((sum(&[one_step]).max_ulp(), counts(sum(&[one_step]))), (1.0, [0, 0, 0]));
    assert_eq!(counts(sum(&[one_step, zeroed])), [2, 0, 0]);
    // So is a zero that is within the rounding of the terms.
    let cancelled = sum(&[([8.0 * normal + 16.0 * least, -8.0 * normal], 0.0)]);
    assert_eq!((cancelled.max_ulp(), counts(cancelled)), (16.0, [0, 0, 0]));
}

/// The norms of these rows are exactly halfway between two values of f16, or just past that.
fn ties_are_decided(device: &str) {
    let rows = [([1233.0, 1644.0], 2056.0), ([1239.0, 1652.0], 2064.0), ([2047.0, 64.0], 2048.0)];
    let score = judged(device, "norm", Format::F16, &rows);
    assert_eq!((score.scored, score.max_steps, score.max_ulp()), (3, 0, 0.5));
}

/// The distance between single values is exact, so some are ties that only MPFR can settle.
#[test]
fn outputs_past_the_budget_are_undecided_and_not_scored() {
    let line = "minkowski --shape 40x40x1 --p 3 --data normal --variant pow --device cpu";
    let [full, cut] =
        ["", "--budget 1"].map(|budget| rows(&format!("{line} {budget}")).remove(0).score);
    assert_eq!((full.scored, full.undecided), (1600, 0));
    assert!(cut.undecided > 100 && cut.scored + cut.undecided == 1600, "{cut:?}");
}

/// Every output is within 2^-1000 of a power of two, on one side of it or the other.
#[test]
fn a_softmax_of_tiny_values_is_settled_on_the_device() {
    let line = "softmax --dtype f64 --shape 3x64 --data tiny,subnormal --variant stable --budget 1";
    for row in rows(&format!("{line} --device cpu")) {
        assert_eq!((row.score.scored, row.score.max_steps), (192, 0));
    }
}
