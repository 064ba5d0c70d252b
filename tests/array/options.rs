//! Requests that cannot be met are refused, with their cause.

use mathcheck::findings::Results;

use crate::support::{rows, run, try_run};

#[track_caller]
fn assert_refused(line: &str, status: u8, cause: &str) {
    let error =
        try_run(&format!("{line} --device cpu")).err().unwrap_or_else(|| panic!("{line} ran"));
    assert!(error.exit_status() == status && error.to_string().contains(cause), "{line}: {error}");
}

#[test]
fn options_that_cannot_take_effect_are_usage_errors() {
    for (line, cause) in [
        ("sum --samples 10", "--samples is for elementwise"),
        ("sum --accuracy-only", "--accuracy-only is for elementwise"),
        ("sum --documented cuda", "--documented is for elementwise"),
        ("sum --dtype e4m3", "not e4m3"),
        ("sum --data random", "not a kind of array data"),
        ("softmax --data cancelling", "has no cancelling data"),
        ("sum --data uniform --condition 1e3", "without cancelling data"),
        ("sum --condition 0.5", "above 1"),
        ("sum --budget 9", "needs no --budget"),
        ("sum --p 2", "--p is for minkowski"),
        ("minkowski --p 0", "--p is from"),
        ("minkowski --py x", "give one --p"),
        ("dot --axis 0", "takes no --axis"),
        ("sum --shape 4x4 --axis 2", "has no axis 2"),
        ("gemm --shape 4x4", "is MxNxK"),
        ("sum --shape 4x0", "not a positive whole number"),
        ("sum --n 1e5..1e3", "backwards"),
        ("sum --shape 1e9x1e9x1e9", "past the limit"),
        ("gemv --layout aliased", "aliased is for dot"),
        ("scan --layout transposed", "needs a matrix"),
        ("sum --variant exact --ftz", "have no effect"),
        ("sum --variant exact:ftz", "has no ftz build"),
        ("sum --variant tree", "it has serial, atomic, fixed-order"),
        ("softmax --include-dir .", "no variant here calls a library"),
        ("sum --include-dir src", "holds no CUB"),
        ("sum --input x.npy --n 5", "come from files"),
    ] {
        assert_refused(line, 2, cause);
    }
}

#[test]
fn what_does_not_fit_or_is_not_here_cannot_run() {
    assert_refused("sum --n 1e14", 3, "needs 363.80 TiB of memory");
    assert_refused("sum --variant cub", 3, "runs only on a GPU");
    let findings = run("dot --n 9 --data uniform --device cpu");
    let absent: Vec<_> = findings.unavailable.iter().map(|absent| &absent.variant).collect();
    assert_eq!(absent, ["cub", "cublas"]);
}

#[test]
fn a_missing_or_old_library_says_how_to_get_it() {
    use mathcheck::array::variants::Library;
    let cause = Library::Cub(99, 1).find(&[]).err().unwrap().to_string();
    assert!(
        cause.contains("needs CUB 99.1, not") && cause.contains("pip install -U nvidia-cuda-cccl")
    );
    assert!(Library::Cub(3, 2).find(&[crate::support::newer_cccl()]).unwrap().version >= [3, 2, 0]);
}

#[test]
fn a_sweep_is_plotted_against_its_sizes() {
    let findings = run("sum --n 1e1..1e3 --variant serial,exact --device cpu");
    let plots = findings.view().unwrap().plots(&findings);
    assert_eq!(
        plots.iter().map(|plot| plot.name).collect::<Vec<_>>(),
        ["error-by-size", "bandwidth"]
    );
    let sizes: Vec<_> = plots[1].series[1].points.iter().map(|point| point.0).collect();
    assert_eq!(sizes, [10.0, 30.0, 100.0, 300.0, 1000.0]);
}

#[test]
fn each_rows_command_runs_that_row_alone() {
    for line in [
        "gemv --shape 3x70 --data wide,cancelling --condition 100 --variant plain --ftz --seed 7",
        "minkowski --n 3 --p 1,2.5 --data normal --variant pow",
        "sum --n 12 --layout transposed --data normal --variant serial",
    ] {
        let findings = run(&format!("{line} --device cpu"));
        let Results::Array(array) = &findings.results else { panic!() };
        for (row, score) in array.rows.iter().zip(findings.scores()) {
            let command = score.command.to_string();
            let [again] = &rows(command.trim_start_matches("mathcheck "))[..] else {
                panic!("{command}")
            };
            assert_eq!(
                (&again.label, &again.case, &again.score),
                (&row.label, &row.case, &row.score)
            );
        }
    }
}

#[test]
fn findings_survive_json() {
    let findings = run("sum --n 5 --dtype f64 --device cpu");
    let json = serde_json::to_string(&findings).unwrap();
    assert_eq!(serde_json::from_str::<mathcheck::Findings>(&json).unwrap(), findings);
}
