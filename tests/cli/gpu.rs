//! Gates on a GPU.

use mathcheck::catalog;
use mathcheck::format::Format;

use crate::baselines::{gate, plant};
use crate::support::{Done, Sandbox};

#[test]
#[ignore = "needs a GPU"]
fn a_regression_at_one_of_all_inputs_fails_against_the_baseline() {
    let sandbox = Sandbox::new().with_gpus();
    sandbox.write("mathcheck.toml", gate("0..inf"));
    let run = |steps, options: &str| {
        plant(&sandbox, steps);
        sandbox.shell(&format!("mathcheck gate --device cuda --format csv {options}"))
    };
    assert_eq!(run(0, "--out right").exits(0).rows()[0]["exhaustive"], "true");
    run(0, "--baseline right").exits(0);
    run(1, "--baseline right --out one")
        .exits(1)
        .says("at least 1 step off for 2 inputs, up from 1");
    run(2, "--baseline one").exits(1).says("at least 2 steps off for 2 inputs, up from 1");
}

#[test]
#[ignore = "needs a GPU"]
fn checks_score_the_same_side_by_side_as_one_at_a_time() {
    let rows = |jobs: &str| {
        let line = "mathcheck all --variant exp,sin,log,tanh,hypot,add --ftz --accuracy-only";
        let mut command =
            Sandbox::new().with_gpus().command(&format!("{line} --device cuda --format csv"));
        command.current_dir(".").env("MATHCHECK_JOBS", jobs);
        Done::of(&mut command).exits(0).rows()
    };
    let (alone, together) = (rows("1"), rows("4"));
    assert_eq!((alone.len(), &alone), (12, &together));
    for row in alone {
        let is_sampled = ["hypot", "add"].contains(&row["function"].as_str());
        assert_eq!(row["inputs"].parse::<u64>().unwrap().ilog2(), if is_sampled { 28 } else { 32 });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn every_function_runs_and_is_decided() {
    let sandbox = Sandbox::new().with_gpus();
    for format in Format::ALL {
        let line =
            format!("mathcheck all --dtype {format} --samples 5000 --device cuda --format csv");
        let rows = sandbox.shell(&line).exits(0).rows();
        for function in catalog::elementwise(format).iter().map(|listing| listing.name) {
            let mut own = rows.iter().filter(|row| row["function"] == function).peekable();
            assert!(own.peek().is_some(), "{function} in {format}");
            assert!(own.all(|row| row["undecided"] == "0"), "{function} in {format}");
        }
    }
}
