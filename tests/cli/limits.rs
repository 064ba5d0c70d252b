//! Limits and exit statuses.

use mathcheck::findings::{Absent, Elementwise, Repeat, Results, Speed, Timing};
use mathcheck::gate::{Status, Verdict};
use mathcheck::{Check, Findings};

use crate::support::Sandbox;

#[test]
fn each_limit_passes_at_its_edge_and_fails_past_it() {
    let sandbox = Sandbox::new();
    let off = |status, limit| {
        sandbox.run(status, &format!("sqrt --recorded r.csv --variant off --format csv {limit}"))
    };
    off(0, "");
    for (loose, tight) in [
        ("--max-ulp 0.797", "--max-ulp 0.796"),
        ("--max-steps 1", "--max-steps 0"),
        ("--max-abs 9.51e-8", "--max-abs 9.5e-8"),
        ("--max-rel 2^-23.8", "--max-rel 2^-23.9"),
        ("--documented opencl", "--documented cuda"),
    ] {
        off(0, loose).says("PASS");
        off(1, tight).says("FAIL: off").says("at x = 2");
    }
}

#[test]
fn any_limit_fails_on_a_class_of_fault_unless_it_is_allowed() {
    let sandbox = Sandbox::new();
    let classes = [
        ("flushes", "flushed"),
        ("nan", "wrong_nan"),
        ("inf", "wrong_inf"),
        ("zero", "wrong_zero_sign"),
    ];
    for (column, class) in classes {
        let check = format!("sqrt --recorded r.csv --variant {column} --format csv --max-ulp 100");
        let others: Vec<_> =
            classes.iter().map(|other| other.1).filter(|&other| other != class).collect();
        sandbox.run(1, &format!("{check} --allow {}", others.join(",")));
        sandbox.run(0, &format!("{check} --allow {class}"));
    }
}

#[test]
fn a_row_built_to_flush_may_flush() {
    let check = "sqrt --device cpu --variant sqrt:ftz --samples 1e3 --max-steps 0 --format csv";
    assert_ne!(Sandbox::new().run(0, check).rows()[0]["flushed"], "0");
}

#[test]
fn a_failure_prints_the_command_that_runs_its_row_alone() {
    let sandbox = Sandbox::new();
    let done =
        sandbox.run(1, "pow --device cpu --ftz --samples 1e3 --seed 7 --max-ulp 1 --format csv");
    let alone = done.commands().into_iter().find(|line| line.contains("exp2-log2:ftz")).unwrap();
    let rows = sandbox.shell(&format!("{alone} --format csv")).exits(1).rows();
    assert_eq!(rows.len(), 1);
    assert_eq!(rows[0]["digest"], done.rows().last().unwrap()["digest"]);
}

#[test]
fn limits_that_mean_nothing_are_refused() {
    let sandbox = Sandbox::new();
    for limit in [
        "--max-ulp nan",
        "--max-ulp inf",
        "--max-abs -1",
        "--allow flushed",
        "--max-time-ratio 2",
        "--max-error-ratio 2",
        "--repeatable",
        "--max-time-ratio 2 --relative-to absent",
        "--max-time-ratio 2 --relative-to good",
    ] {
        sandbox.run(2, &format!("sqrt --recorded r.csv --variant good,off --format csv {limit}"));
    }
}

/// The verdict on two good rows, the second of them changed by `change`.
fn verdict(limits: &str, change: impl Fn(&mut Findings)) -> Status {
    let check =
        format!("exp --device cpu --samples 1e3 --expr expf(x) --expr exp(double(x)) {limits}");
    let mut findings = check.parse::<Check>().unwrap().run(&()).unwrap();
    change(&mut findings);
    Verdict::of(&findings).status
}

fn results(findings: &mut Findings) -> &mut Elementwise {
    let Results::Elementwise(results) = &mut findings.results else { panic!("no results") };
    results
}

#[test]
fn what_was_not_settled_is_never_green() {
    let changes: [fn(&mut Findings); 5] = [
        |found| results(found).rows[1].tally.undecided = 1,
        |found| results(found).rows[1].tally.measured.ulp.unranked = Some(1.5),
        |found| results(found).rows[1].tally = Default::default(),
        |found| found.failed.push(Absent { variant: "other".into(), reason: "it hung".into() }),
        |found| found.results = Results::None,
    ];
    for change in changes {
        assert_eq!(verdict("--max-ulp 1", change), Status::Undecided);
    }
    assert_eq!(verdict("--max-ulp 1", |_| ()), Status::Passed);
    assert_eq!(verdict("--max-ulp 2", changes[1]), Status::Passed);
    assert_eq!(verdict("", changes[3]), Status::Undecided);
    assert_eq!(
        verdict("--documented cuda", |found| results(found).rows[1].bound = None),
        Status::Undecided
    );
}

#[test]
fn repeatability_is_a_limit() {
    let varies = |found: &mut Findings| {
        results(found).rows[1].repeat = Some(Repeat { runs: 9, distinct: 2 })
    };
    assert_eq!(verdict("--repeatable", |_| ()), Status::Passed);
    assert_eq!(verdict("--repeatable", varies), Status::Failed);
    assert_eq!(verdict("--max-ulp 1", varies), Status::Undecided);
}

#[test]
fn a_row_of_nothing_but_allowed_faults_meets_no_limit_on_error() {
    let sandbox = Sandbox::new();
    sandbox.write("k.csv", "x,k\n4,nan\n-1,nan\n");
    let check = "sqrt --recorded k.csv --max-ulp 1 --allow wrong_nan --format csv";
    sandbox.run(3, check).says("no error was measured");
}

#[test]
fn a_documented_bound_that_covers_no_input_passes_nothing() {
    let sandbox = Sandbox::new();
    let check = "lgamma --device cpu --expr 42.0f --documented cuda --samples 1e3 --format csv";
    sandbox.run(3, &format!("{check} --range=-9.9..-9.1")).says("no input that its bound");
    sandbox.run(1, &format!("{check} --range=-11..-9.1")).says("breaks its bound");
    let check = "lgamma --device cpu --documented cuda --samples 1e3 --range=-9..-3";
    sandbox.run(3, &format!("{check} --also=inf --also=nan")).says("no input that its bound");
    sandbox.run(0, &format!("{check} --also=7"));
    // The covered inputs give an allowed fault, or overflow.
    let check = check.replace("-9..-3", "-9.9..-9.1");
    let wrong = format!("{check} --expr 'x>8?INFINITY:x>0?NAN:42.0f' --allow wrong_nan");
    sandbox.run(3, &format!("{wrong} --also=7 --also=1e38")).says("no input that its bound");
    let group = "gamma-family --device cpu --documented cuda --samples 1e3 --range=-2.9..-2.3";
    sandbox.run(3, group).says("untested");
}

#[test]
fn a_bound_that_covers_no_input_of_a_shard_is_decided_by_the_merge() {
    let sandbox = Sandbox::new();
    for (name, range, status) in [("none", "-9.01..-9", 3), ("some", "-10.002..-9.99", 0)] {
        let check = format!("lgamma --device cpu --documented cuda --exhaustive --range={range}");
        for shard in 1..=2 {
            sandbox.run(0, &format!("{check} --shard {shard}/2 --out {name}{shard}"));
        }
        sandbox.run(status, &format!("merge {name}1 {name}2 --out {name}"));
    }
}

#[test]
fn a_time_ratio_fails_only_beyond_the_noise() {
    let timed = |median, spread| {
        verdict("--max-time-ratio 1.5 --relative-to expf(x)", |found| {
            let times = [Timing { median: 1.0, spread: 0.01 }, Timing { median, spread }];
            for (row, streaming) in results(found).rows.iter_mut().zip(times) {
                row.speed = Some(Speed { in_registers: None, streaming });
            }
        })
    };
    assert_eq!(
        [timed(1.4, 0.01), timed(1.8, 0.2), timed(1.8, 0.01), timed(3.6, 2.9)],
        [Status::Passed, Status::Passed, Status::Failed, Status::Undecided]
    );
}
