//! With default inputs, one slip fails a limit that the right kernel passes.

use mathcheck::Findings;
use mathcheck::findings::Results;
use mathcheck::gate::{Status, Verdict};

use crate::support::{rows, run, words};

/// Checks these functions of `slips.py`.
fn check(line: &str, functions: &[&str]) -> Findings {
    let options: String =
        functions.iter().map(|it| format!(" --py tests/array/slips.py:{it}")).collect();
    run(&format!("{line} --device cpu{options}"))
}

/// The first function is right.
#[track_caller]
fn assert_only_the_first_passes(line: &str, functions: &[&str]) {
    let objections =
        Verdict::of(&check(&format!("{line} --max-error-ratio 16"), functions)).objections;
    let status = |name: &&str| {
        let own = objections.iter().filter(|it| it.text.contains(&format!(":{name} ")));
        own.map(|it| it.status).max()
    };
    assert_eq!(status(&functions[0]), None, "{line}");
    for name in &functions[1..] {
        assert_eq!(status(name), Some(Status::Failed), "{line}: {name}");
    }
}

#[test]
fn one_term_of_a_sum_matters_in_eight_bits() {
    assert_only_the_first_passes(
        "sum --dtype bf16",
        &[
            "total",
            "wrong_vector_path",
            "drops_the_last",
            "drops_the_first",
            "drops_one_past_a_block",
            "doubles_the_ends_of_blocks",
            "swallows_nan_in_the_tail",
            "overflows_early",
            "saturates",
        ],
    );
}

#[test]
fn a_maximum_or_a_minimum_may_not_start_from_a_number() {
    let softmaxes = ["softmax", "starts_at_zero", "starts_low", "sums_4096_columns"];
    assert_only_the_first_passes("softmax --dtype f16", &softmaxes);
    assert_only_the_first_passes(
        "moments",
        &["moments", "minimum_starts_high", "maximum_starts_at_zero"],
    );
}

#[test]
fn every_axis_of_a_product_has_its_edges() {
    let products = [
        "product",
        "drops_an_odd_term",
        "repeats_a_row_past_a_tile",
        "repeats_a_column_past_a_tile",
    ];
    assert_only_the_first_passes("gemm --dtype bf16 --data normal", &products);
}

#[test]
fn only_python_is_spared_other_numbers_of_bins() {
    assert_only_the_first_passes("scatter_add --data normal", &["scatter"]);
    let rows = rows("scatter_add --data normal --variant exact --device cpu");
    assert!(
        [1, 255, 256, 257, 4097]
            .iter()
            .all(|&bins| rows.iter().any(|row| row.case.shape[1] == bins))
    );
}

#[test]
fn a_kept_answer_fails_on_one_kind_of_data() {
    for data in ["uniform", "nan", "ends"] {
        let line = format!("sum --n 1000 --data {data}");
        assert_only_the_first_passes(&line, &["total", "keeps_by_shape", "keeps_by_address"]);
    }
    let Results::Array(array) = check("sum --n 1000 --data uniform", &["total"]).results else {
        panic!()
    };
    assert_eq!(array.rows.len(), 1);
}

#[test]
fn allowed_flushing_passes_but_zeros_do_not() {
    let limits = "--max-error-ratio 16 --allow flushed --device cpu";
    let status = |line: &str| Verdict::of(&run(&format!("{line} {limits}"))).status;
    assert_eq!(status("sum --variant fixed-order:ftz --ftz"), Status::Passed);
    assert_eq!(
        status("dot --n 1,33,3490 --variant fixed-order:ftz,naive:ftz --ftz"),
        Status::Passed
    );
    let vectors = "dot --dtype bf16 --n 1,33,3490 --py tests/array/slips.py:flushes_whole_vectors";
    assert_eq!(status(vectors), Status::Passed);
    assert_eq!(status("sum --n 3490 --data subnormal --py 'x.sum() * 0'"), Status::Failed);
}

#[test]
fn an_allowance_counts_the_faults_of_all_rows() {
    let line =
        "sum --n 5,6,7 --data nan,normal --py 'np.nansum(x)' --max-error-ratio 16 --device cpu";
    let status = |most| Verdict::of(&run(&format!("{line} --allow wrong_nan:{most}"))).status;
    assert_eq!([2, 3].map(status), [Status::Failed, Status::Passed]);
}

#[test]
fn a_flush_is_told_from_a_lost_term() {
    let flushing = words(&check("dot --dtype bf16 --n 3490", &["flushes_whole_vectors"]));
    assert!(
        flushing.contains("flushes subnormals") && !flushing.contains("keeps only"),
        "{flushing}"
    );
    for line in ["gemm --shape 9x9x3", "gemm --shape 9x9x3 --data subnormal"] {
        let losing = words(&check(line, &["drops_an_odd_term"]));
        assert!(losing.contains("keeps only") && !losing.contains("flushes"), "{losing}");
    }
}

#[test]
fn fp8_inputs_are_called_fp8() {
    let words = words(&check("gemm --shape 8x8x64", &["takes_fp8"]));
    assert!(words.contains("4 of 24 bits: it rounds its inputs to fp8 (e4m3)"), "{words}");
}

/// What is said of these variants, once `change` has had their rows.
fn advice(variants: &str, change: impl Fn(&mut mathcheck::findings::array::Row)) -> String {
    let mut findings = run(&format!("{variants} --device cpu"));
    let Results::Array(array) = &mut findings.results else { panic!() };
    array.rows.iter_mut().for_each(change);
    words(&findings)
}

#[test]
fn advice_follows_neither_noise_nor_one_case() {
    for times in [[1.0, 1.3], [1.3, 1.0]] {
        let words = advice("moments --n 999", |row| {
            let ms = &mut row.cost.as_mut().unwrap().ms;
            (ms.median, ms.spread) = (times[usize::from(row.label.variant == "one-pass")], 0.0);
            row.digest.clear();
        });
        assert!(words.contains("use separate") && !words.contains("as fast"), "{words}");
    }
    let line = "sum --n 3490 --variant serial,compensated";
    let words = advice(line, |row| {
        if row.case.data == "constant" {
            row.score.error_ratio = if row.label.variant == "serial" { 5e5 } else { 6e5 };
        }
    });
    assert!(
        words.starts_with("None is") && words.contains("compensated is the most accurate"),
        "{words}"
    );
}
