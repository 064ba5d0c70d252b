//! What cannot be asked for: options that choose inputs in conflict, and inputs with no meaning.

use crate::catalog::Function;
use crate::error::{Result, usage};
use crate::request::Check;
use crate::tensor::ARGUMENTS;

pub fn refuse_conflicts(check: &Check) -> Result<()> {
    let options = &check.elementwise;
    let drawn = check.data.is_empty()
        || check.data.iter().any(|kind| kind == "random" || kind == "subnormal");
    let given = [
        ("--at", !options.at.is_empty()),
        ("--recorded", !check.recorded.is_empty()),
        ("--input", !check.input.is_empty()),
        ("--exhaustive", options.exhaustive),
        ("--samples", options.samples.is_some()),
        ("--brief", options.brief),
        ("--data", !check.data.is_empty()),
        ("--data without random or subnormal", !drawn),
        ("--search", options.search.is_some()),
        ("--range", !options.range.is_empty()),
        ("--shard", options.shard.is_some()),
        ("--also", !options.also.is_empty()),
    ];
    let generated = ["--samples", "--brief", "--data", "--search"].as_slice();
    let conflicts = [
        (
            "--at",
            [generated, &["--recorded", "--input", "--exhaustive", "--range", "--shard", "--also"]]
                .concat(),
        ),
        ("--recorded", [generated, &["--exhaustive", "--also"]].concat()),
        ("--input", [generated, &["--exhaustive"]].concat()),
        ("--exhaustive", generated.into()),
        ("--data without random or subnormal", vec!["--samples", "--brief", "--search"]),
        ("--brief", vec!["--samples", "--search"]),
        ("--shard", vec!["--search"]),
    ];
    let is_given = |name: &&str| given.contains(&(name, true));
    for (option, others) in conflicts.into_iter().filter(|(option, _)| is_given(option)) {
        if let Some(other) = others.into_iter().find(is_given) {
            return Err(usage!("{other} cannot take effect with {option}"));
        }
    }
    Ok(())
}

/// `argument` gives the input's value at a position.
pub fn refuse_outside_domain(function: &Function, argument: impl Fn(usize) -> f64) -> Result<()> {
    let Some(whole) = function.whole() else { return Ok(()) };
    let (name, value) = (ARGUMENTS[whole.position], argument(whole.position));
    if whole.holds(value) {
        return Ok(());
    }
    let (kind, value) = (whole.in_words(), function.input.decimal(value));
    Err(usage!("{name} of {} must be {kind}, and is {value}", function.name))
}
