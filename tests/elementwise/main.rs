//! Elementwise checks, through the library.

mod compiles;
mod gpu;
mod on_cpu;
mod recordings;
mod repeats;

use mathcheck::Check;
use mathcheck::findings::{Elementwise, Results, Tally};

fn run(check: &Check) -> Elementwise {
    let findings = check.run(&()).unwrap_or_else(|cause| panic!("{}: {cause}", check.function));
    assert_eq!(findings.failed, []);
    match findings.results {
        Results::Elementwise(results) => results,
        other => panic!("{}: {other:?}", check.function),
    }
}

/// The check that these command-line arguments ask for.
fn check(arguments: &str) -> Check {
    arguments.parse().unwrap()
}

/// The tally of the one row that these arguments ask for.
fn tally(arguments: &str) -> Tally {
    let rows = run(&check(arguments)).rows;
    assert_eq!(rows.len(), 1, "{arguments}");
    rows[0].tally.clone()
}
