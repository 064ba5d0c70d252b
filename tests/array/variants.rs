//! Every built-in variant computes its operation, in every layout.

use std::collections::BTreeSet;

use mathcheck::array::catalog::{OPERATIONS, Operation};
use mathcheck::array::truth::Kind;
use mathcheck::findings::array::Row;

use crate::support::{newer_cccl, on_each_device, rows, run, words};

on_each_device!(
    every_variant_is_near_the_truth,
    layout_changes_neither_the_data_nor_a_fixed_order,
    compensation_survives_cancellation,
    a_narrow_accumulator_is_named,
    flushing_builds_flush
);

/// Options that reach each path of an operation's kernels.
fn settings(operation: &Operation) -> Vec<&'static str> {
    match operation.truth {
        Kind::Sum | Kind::Moments | Kind::Norm => vec![
            "--n 1,20011 --layout contiguous,strided,misaligned,transposed",
            "--shape 3x301x5,2x7x40 --axis 1 --layout contiguous,strided",
            "--shape 5x9001 --axis -1 --layout contiguous,transposed",
        ],
        Kind::Dot => vec!["--n 1,20010 --layout contiguous,strided,misaligned,transposed,aliased"],
        Kind::Scan => vec!["--n 1,20011 --layout contiguous,strided,misaligned"],
        Kind::Gemv => vec![
            "--shape 1x1,1x9,9x1,37x301,64x512 --layout contiguous,transposed,strided,misaligned",
        ],
        Kind::Gemm | Kind::Minkowski => {
            vec![
                "--shape 1x1x1,1x5x3,5x1x3,5x3x1,17x19x35 --layout contiguous,transposed,strided,misaligned",
            ]
        }
        Kind::Bfgs => vec!["--n 1,67 --layout contiguous,transposed,strided,misaligned"],
        Kind::Softmax | Kind::LogSoftmax => {
            vec!["--shape 1x1,3x301 --layout contiguous,transposed", "--shape 3x40x5 --axis 1"]
        }
        Kind::Scatter => vec!["--shape 1x1,20011x5 --layout contiguous,strided"],
    }
}

fn every_variant_is_near_the_truth(device: &str) {
    // Most of the time goes to the compiler, which uses one core.
    std::thread::scope(|scope| {
        for operation in OPERATIONS.iter() {
            scope.spawn(move || variants_are_near_the_truth(operation, device));
        }
    });
}

fn variants_are_near_the_truth(operation: &Operation, device: &str) {
    let on_gpu = device != "cpu";
    for dtype in ["f32", "f64", "bf16"] {
        let mut seen = BTreeSet::new();
        let has_cub = operation.variants.iter().any(|variant| variant.name == "cub");
        let cccl = if has_cub && on_gpu {
            format!("--include-dir {}", newer_cccl().display())
        } else {
            String::new()
        };
        for setting in settings(operation) {
            let name = operation.name();
            let line = format!(
                "{name} {setting} --dtype {dtype} --device {device} --data normal,nan --runs 2 {cccl}"
            );
            for Row { label, case, score, .. } in rows(&line) {
                let limit = match label.variant.as_str() {
                    "exact" => 1.0,
                    "cublas-tf32" => 16_384.0,
                    _ => 200.0,
                };
                let is_right = score.error_ratio <= limit
                    && score.wrong_nan.count + score.wrong_inf.count == 0;
                assert!(
                    is_right && score.undecided == 0,
                    "{line}: {} at {case}: {score:?}",
                    label.variant
                );
                seen.insert(label.variant);
            }
        }
        let format = clap::ValueEnum::from_str(dtype, false).unwrap();
        let all = [false, true].into_iter().flat_map(|axis| operation.variants_in(format, axis));
        let here = all.filter(|variant| {
            on_gpu || !(variant.calls_library() || variant.name == "native_powr")
        });
        assert_eq!(seen, here.map(|variant| variant.name.to_owned()).collect());
    }
}

fn layout_changes_neither_the_data_nor_a_fixed_order(device: &str) {
    let layouts = "--layout contiguous,strided,misaligned,transposed";
    let line = format!("dot --shape 301x67 {layouts} --data cancelling --device {device}");
    for variant in ["fixed-order", "exact"] {
        let digests: Vec<_> = rows(&format!("{line} --variant {variant}"))
            .into_iter()
            .map(|row| row.digest)
            .collect();
        assert_eq!(digests, vec![digests[0].clone(); 4], "{variant}");
    }
}

fn compensation_survives_cancellation(device: &str) {
    let line = "sum --n 100003 --data cancelling --condition 1e5 --variant serial,compensated";
    let [serial, compensated] = &rows(&format!("{line} --device {device}"))[..] else { panic!() };
    assert!(serial.score.max_ulp() > 50.0 && compensated.score.max_ulp() < 1.0);
    let reached = serial.score.ulp.unwrap().output.condition;
    assert!((0.95e5..1.05e5).contains(&reached), "{reached}");
}

fn a_narrow_accumulator_is_named(device: &str) {
    for (accumulator, bits) in [("f16", 11), ("bf16", 8)] {
        let line = format!(
            "gemm --shape 8x8x512 --variant plain --accumulator {accumulator} --device {device}"
        );
        let words = words(&run(&line));
        assert!(
            words.contains(&format!("keeps only {bits} of 24 bits: it has a narrow accumulator")),
            "{words}"
        );
    }
}

fn flushing_builds_flush(device: &str) {
    let rows = rows(&format!(
        "sum --n 999 --data subnormal --variant fixed-order --ftz --device {device}"
    ));
    assert_eq!(rows.iter().map(|row| row.score.flushed.count).collect::<Vec<_>>(), [0, 1]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_makes_the_same_data_and_exact_sums_as_the_cpu() {
    for dtype in ["f64", "f32", "f16", "bf16"] {
        let digests = |device| {
            let line = format!("scan --n 5003 --variant exact --dtype {dtype} --device {device}");
            rows(&line).into_iter().map(|row| row.digest).collect::<Vec<_>>()
        };
        assert_eq!(digests("cuda"), digests("cpu"));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn lengths_past_32_bits_work() {
    for row in
        rows("sum --n 1 --large --data uniform --variant fixed-order,exact,cub --device cuda")
    {
        let Some(peak) = row.score.ulp.filter(|_| row.case.shape[0] > 1) else { continue };
        let mean = peak.output.want.0 / row.case.shape[0] as f64;
        assert!(row.score.error_ratio < 16.0 && (mean - 0.5).abs() < 1e-4, "{row:?}");
    }
}
