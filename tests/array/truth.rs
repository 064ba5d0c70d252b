//! The device's references against MPFR, through formulas written apart from the product's.

use mathcheck::array::Bench;
use mathcheck::array::catalog::{FORMATS, OPERATIONS, find};
use mathcheck::array::inputs::{Data, Operands, Problem};
use mathcheck::array::truth::Kind;
use mathcheck::array::variants::{BuiltIn, Spec};
use mathcheck::device::Mode;
use mathcheck::findings::array::Score;
use mathcheck::format::{Format, Rounding, same_value};
use mathcheck::subject::Subject;
use mathcheck::tensor::guard::Guarded;
use mathcheck::tensor::{Element, Tensor};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use rug::Float;
use rug::ops::Pow;

use crate::support::{on_each_device, open};
use crate::testing::seeded;

on_each_device!(exact_variants_round_correctly, every_output_scores_as_in_mpfr, long_sums_carry);

/// Holds any sum of products of doubles.
const PRECISION: u32 = 4400;

fn real(value: f64) -> Float {
    Float::with_val(PRECISION, value)
}

fn sum(terms: impl IntoIterator<Item = Float>) -> Float {
    terms.into_iter().fold(real(0.0), |total, term| total + term)
}

fn dot(x: &[f64], y: impl IntoIterator<Item = f64>) -> Float {
    sum(x.iter().zip(y).map(|(&x, y)| real(x) * y))
}

fn softmax(row: &[f64], logarithm: bool) -> Vec<Float> {
    let most = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    // A term too small for this precision must still count as more than nothing.
    let floored = |below: Float| if below.is_finite() { below.max(&real(-2500.0)) } else { below };
    let terms: Vec<_> = row.iter().map(|&x| floored(real(x) - most).exp()).collect();
    let total = sum(terms.clone());
    let log = total.clone().ln();
    let value =
        |(&x, term): (&f64, Float)| if logarithm { real(x) - most - &log } else { term / &total };
    row.iter().zip(terms).map(value).collect()
}

fn bfgs(h: &[f64], s: &[f64], y: &[f64]) -> Vec<Float> {
    let hy: Vec<_> = h.chunks(s.len()).map(|row| dot(row, y.to_vec())).collect();
    let (sy, yhy) = (dot(s, y.to_vec()), sum(hy.iter().zip(y).map(|(a, &b)| a.clone() * b)));
    let value = |(at, &h): (usize, &f64)| {
        let (i, j) = (at / s.len(), at % s.len());
        let cross = hy[j].clone() * s[i] + hy[i].clone() * s[j];
        (yhy.clone() / &sy + 1u32) * s[i] * s[j] / &sy + h - cross / &sy
    };
    h.iter().enumerate().map(value).collect()
}

/// The true outputs, for an operation along its last axis.
fn truth(problem: &Problem, inputs: &[Vec<f64>]) -> Vec<Float> {
    let (x, y) = (&inputs[0], &inputs[inputs.len().min(2) - 1]);
    let rows = || x.chunks(problem.length() as usize);
    let sums = || rows().map(|row| sum(row.iter().map(|&x| real(x))));
    let squares = || rows().map(|row| dot(row, row.to_vec()));
    let extremes = |pick: fn(f64, f64) -> f64| {
        let merge =
            move |a: f64, b: f64| if a.is_nan() || b.is_nan() { f64::NAN } else { pick(a, b) };
        rows().map(move |row| real(row.iter().copied().reduce(merge).unwrap()))
    };
    match problem.operation.truth {
        Kind::Sum => sums().collect(),
        Kind::Dot | Kind::Gemv => rows().map(|row| dot(row, y.clone())).collect(),
        Kind::Moments => {
            sums().chain(squares()).chain(extremes(f64::min)).chain(extremes(f64::max)).collect()
        }
        Kind::Norm => squares().map(Float::sqrt).collect(),
        Kind::Scan => {
            let running = |total: &mut Float, &x: &f64| {
                *total += x;
                Some(total.clone())
            };
            x.iter().scan(real(0.0), running).collect()
        }
        Kind::Gemm => {
            let n = problem.shape[1] as usize;
            let column = move |j| y.iter().copied().skip(j).step_by(n);
            rows().flat_map(|row| (0..n).map(move |j| dot(row, column(j)))).collect()
        }
        Kind::Minkowski => {
            let p = problem.power.unwrap();
            let distance = move |a: &[f64], b: &[f64]| {
                let total = sum(a.iter().zip(b).map(|(&a, &b)| (real(a) - b).abs().pow(p)));
                Float::with_val(PRECISION - 100, total.pow(real(p).recip()))
            };
            rows().flat_map(|a| y.chunks(a.len()).map(move |b| distance(a, b))).collect()
        }
        Kind::Softmax => rows().flat_map(|row| softmax(row, false)).collect(),
        Kind::LogSoftmax => rows().flat_map(|row| softmax(row, true)).collect(),
        Kind::Bfgs => bfgs(x, y, &inputs[2]),
        Kind::Scatter => {
            let bin =
                |bin| sum(x.iter().zip(y).filter(|at| *at.1 == bin as f64).map(|at| real(*at.0)));
            (0..problem.outputs()).map(bin).collect()
        }
    }
}

fn values(tensor: &Tensor) -> Vec<f64> {
    match tensor.element {
        Element::Float(format) => format.unpack(&tensor.buffer.read::<u8>().unwrap()),
        Element::Index => {
            tensor.buffer.read::<i64>().unwrap().iter().map(|&at| at as f64).collect()
        }
    }
}

/// Scores `results` as the outputs for these inputs.
pub fn score(bench: &Bench, problem: &Problem, inputs: &[Tensor], results: &[f64]) -> Score {
    let output = Guarded::allocate(&bench.device, &problem.output_form(), 0).unwrap().tensor;
    output.buffer.write(&problem.format.pack(results.iter().copied())).unwrap();
    let contents: Vec<_> =
        inputs.iter().map(|it| bench.inspector.contents(&it.buffer).unwrap()).collect();
    let reference = bench.truth.reference(problem, (inputs, &output), &contents, &bench.inspector);
    bench.scorer.score(&mut reference.unwrap(), &output).unwrap().alone()
}

/// Any bits at all; or values near one exponent, so that they cancel and tie.
fn terms(format: Format) -> impl Strategy<Value = Vec<f64>> {
    let any_bits =
        prop::collection::vec(any::<u64>().prop_map(move |bits| format.decode(bits)), 1..40);
    let near =
        (format.emin() - 2..format.emax(), prop::collection::vec((-9..9, -3..3, 0..3), 1..700));
    let near = near.prop_map(move |(exponent, terms)| {
        let value = |(whole, shift, drop): (i32, i32, i32)| {
            let exponent = exponent + shift - drop * format.precision() as i32;
            format.nearest((real(whole.into()) << exponent).to_f64())
        };
        terms.into_iter().map(value).collect::<Vec<_>>()
    });
    (prop_oneof![any_bits, near], any::<bool>()).prop_map(|(terms, cancels)| {
        let negatives = terms.iter().skip(1).map(|term| -term).filter(|_| cancels);
        terms.iter().copied().chain(negatives).collect()
    })
}

fn exact_variants_round_correctly(device: &str) {
    let device = open(device);
    let names = ["sum", "dot", "scan", "scatter_add"];
    for (format, name) in FORMATS.into_iter().flat_map(|format| names.map(|name| (format, name))) {
        let operation = find(name).unwrap();
        let exact = operation.variants.iter().find(|variant| variant.name == "exact").unwrap();
        let exact =
            BuiltIn::new(&device, &Spec::new(operation, format), exact, Mode::Default).unwrap();
        let check = |(x, other): (Vec<f64>, Vec<f64>)| {
            let shape = operation.geometry.shape_of_length(x.len() as u64);
            let problem = Problem::new(operation, format, &shape, Data::Uniform);
            let y: Vec<_> = other.iter().copied().cycle().take(x.len()).collect();
            let bins: Vec<_> = (0..x.len() as i64).map(|at| at % 3).collect();
            let (y, y_bytes) = match operation.truth {
                Kind::Scatter => (
                    bins.iter().map(|&bin| bin as f64).collect(),
                    bytemuck::cast_slice(&bins).to_vec(),
                ),
                _ => (y.clone(), format.pack(y)),
            };
            let inputs =
                Operands::upload(&device, &problem, &[format.pack(x.clone()), y_bytes]).unwrap();
            let output = [Guarded::allocate(&device, &problem.output_form(), 0).unwrap().tensor];
            exact.run(&inputs.tensors, &output).unwrap();
            for (got, truth) in values(&output[0]).into_iter().zip(truth(&problem, &[x, y])) {
                let want = format.round(&truth, Rounding::Nearest);
                prop_assert!(
                    got == want || same_value(got, want),
                    "{name} in {format}: {got:e}, not {want:e}"
                );
            }
            Ok(())
        };
        TestRunner::new(seeded(100)).run(&(terms(format), terms(format)), check).unwrap();
    }
}

/// More equal terms than a binned double, or a part of a prefix sum, takes.
fn long_sums_carry(device: &str) {
    let (device, format, n) = (open(device), Format::F32, 5_000_011);
    let operation = find("sum").unwrap();
    let mut spec = Spec::new(operation, format);
    spec.launch.blocks = 1;
    let exact = operation.variants.iter().find(|variant| variant.name == "exact").unwrap();
    let exact = BuiltIn::new(&device, &spec, exact, Mode::Default).unwrap();
    // The ends of one bin, with every bit set; the large ones cancel in the end.
    let [large, small] = [0x3fff_ffff, 0x387f_ffff].map(|bits| format.decode(bits));
    let term = |at: u64| {
        if at % 2 == 1 {
            small
        } else if at < n / 2 {
            large
        } else {
            -large
        }
    };
    let problem = Problem::new(operation, format, &[n], Data::Uniform);
    let inputs = Operands::upload(&device, &problem, &[format.pack((0..n).map(term))]).unwrap();
    let output = [Guarded::allocate(&device, &problem.output_form(), 0).unwrap().tensor];
    exact.run(&inputs.tensors, &output).unwrap();
    let count = |value: f64| (0..n).filter(|&at| term(at) == value).count() as f64;
    let truth = real(small) * count(small) + real(large) * (count(large) - count(-large));
    assert_eq!(values(&output[0]), [format.round(&truth, Rounding::Nearest)]);
}

fn small_problems(problem: Problem) -> Vec<Problem> {
    let with = |shape: &[u64], axis, power| Problem {
        shape: shape.to_vec(),
        axis,
        power,
        ..problem.clone()
    };
    match problem.operation.truth {
        Kind::Sum | Kind::Moments | Kind::Norm => {
            vec![with(&[1], None, None), with(&[3, 301], Some(1), None)]
        }
        Kind::Dot | Kind::Scan => vec![with(&[1], None, None), with(&[1030], None, None)],
        Kind::Gemv | Kind::Scatter => vec![with(&[70, 9], None, None)],
        Kind::Gemm => vec![with(&[3, 4, 70], None, None)],
        Kind::Bfgs => vec![with(&[1], None, None), with(&[4], None, None)],
        Kind::Softmax | Kind::LogSoftmax => {
            vec![with(&[2, 1], None, None), with(&[4, 8], None, None)]
        }
        Kind::Minkowski => {
            let shapes = |p| [with(&[2, 2, 1], None, Some(p)), with(&[2, 2, 5], None, Some(p))];
            [1.0, 2.0, 3.0, 0.75].map(shapes).concat()
        }
    }
}

fn every_output_scores_as_in_mpfr(device: &str) {
    let device = open(device);
    for (operation, format) in OPERATIONS.iter().flat_map(|one| FORMATS.map(|format| (one, format)))
    {
        let mut bench = Bench::new(&device, operation, format).unwrap();
        for (turn, data) in operation.data().into_iter().enumerate() {
            bench.truth.window = if turn % 2 == 0 { 1 << 20 } else { 7 };
            for problem in small_problems(Problem::new(operation, format, &[1], data)) {
                let inputs = bench.generator.operands(&problem, data).unwrap().tensors;
                compare(&bench, &problem, &inputs);
            }
        }
    }
}

/// The correctly rounded outputs are no step off, and moved ones as far as MPFR says.
fn compare(bench: &Bench, problem: &Problem, inputs: &[Tensor]) {
    let format = problem.format;
    let place = format!("{} in {format} at {}", problem.operation.name(), problem.case());
    let truths = truth(problem, &inputs.iter().map(values).collect::<Vec<_>>());
    let wants: Vec<_> = truths.iter().map(|truth| format.round(truth, Rounding::Nearest)).collect();
    let is_special = matches!(problem.data, Some(Data::Infinite | Data::Nan | Data::NanEnds | Data::InfEnds))
        // The squares of values that are this far from zero.
        || (problem.operation.truth == Kind::Moments && matches!(problem.data, Some(Data::High | Data::Low)));
    assert!(is_special || wants.iter().all(|want| want.is_finite()), "{place} overflows");
    let is_ordinary =
        |want: f64| (4.0 * format.min_normal()..format.max_finite() / 2.0).contains(&want.abs());
    for steps in [0, 3] {
        let moved = |&want: &f64| {
            if is_ordinary(want) { format.at_rank(format.rank(want) + steps) } else { want }
        };
        let results: Vec<_> = wants.iter().map(moved).collect();
        let error = |(&got, truth): (&f64, &Float)| {
            let ulp = format.ulp_at(format.binade_of(truth));
            got.is_finite().then(|| ((real(got) - truth).abs() / ulp).to_f64())
        };
        let max_ulp = results.iter().zip(&truths).filter_map(error).fold(0.0, f64::max);
        let score = score(bench, problem, inputs, &results);
        let faults =
            [&score.flushed, &score.wrong_nan, &score.wrong_inf].map(|faults| faults.count);
        assert_eq!((score.scored, faults[1], faults[2]), (problem.outputs(), 0, 0), "{place}");
        let max_steps = steps as u64 * u64::from(wants.iter().any(|&want| is_ordinary(want)));
        assert_eq!((faults[0], score.max_steps), (0, max_steps), "{place}: {score:?}");
        assert!((score.max_ulp() - max_ulp).abs() < 1e-7, "{place}: {max_ulp}, {score:?}");
    }
}
