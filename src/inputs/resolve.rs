//! Turns a check's options into a [`Selection`], and refuses those that cannot take effect.

use super::Ranges;
use super::selection::{Kind, Origin, Selection};
use crate::catalog::Function;
use crate::error::{Result, usage};
use crate::format::Format;
use crate::request::Check;
use crate::tensor::ARGUMENTS;

const BRIEF_INPUTS: u64 = 1 << 28;
/// A search brings its own inputs, and the others are then only for the counts.
const INPUTS_BESIDE_A_SEARCH: u64 = 1 << 26;
/// Days of work on any device.
const MOST_INPUTS: u128 = 1 << 52;

impl Selection {
    pub fn of(check: &Check) -> Result<Selection> {
        Selection::of_function(check, Function::resolve(&check.function, check.dtype)?)
    }

    pub fn of_function(check: &Check, function: Function) -> Result<Selection> {
        refuse_conflicts(check)?;
        let options = &check.elementwise;
        let kinds = kinds(check, &function)?;
        let asked = Ranges::parse(&options.range, function.arity, function.input)?;
        let ranges = asked.within_domain(&function)?;
        let origin = if !options.at.is_empty() {
            Origin::One(parse_input(&function, "--at", options.at.iter().map(String::as_str))?)
        } else if !check.recorded.is_empty() || !check.input.is_empty() {
            Origin::Files {
                recorded: check.recorded.clone(),
                inputs: check.input.clone(),
                within: asked,
            }
        } else if options.exhaustive {
            Origin::Every
        } else if let Some(samples) = options.samples {
            Origin::Drawn(samples)
        } else if options.search.is_some() {
            Origin::Usual { most: INPUTS_BESIDE_A_SEARCH, may_enumerate: false }
        } else {
            let most = if options.brief { BRIEF_INPUTS } else { u64::MAX };
            Origin::Usual { most, may_enumerate: check.data.is_empty() }
        };
        let also =
            options.also.iter().map(|text| parse_input(&function, "--also", text.split(',')));
        let also = also.collect::<Result<_>>()?;
        if options.search.is_some()
            && function.output == Format::F64
            && function.input != Format::F64
        {
            let name = function.name;
            return Err(usage!(
                "--search cannot take effect on {name}, which is exact; use --exhaustive"
            ));
        }
        let selection = Selection { function, origin, ranges, kinds, seed: check.seed, also };
        selection.refuse_too_many().map(|()| selection)
    }

    fn refuse_too_many(&self) -> Result<()> {
        let (asked, hint) = match self.origin {
            Origin::Every => (self.every_input(), "narrow it with --range, or use --search"),
            Origin::Drawn(samples) => (samples.into(), "lower --samples"),
            _ => return Ok(()),
        };
        if asked > MOST_INPUTS {
            let (Function { name, input, .. }, asked) = (&self.function, asked as f64);
            return Err(usage!(
                "{name} in {input} would take {asked:.1e} inputs, and the limit is 2^52; {hint}"
            ));
        }
        Ok(())
    }
}

fn kinds(check: &Check, function: &Function) -> Result<Vec<Kind>> {
    let kind = |name: &String| {
        Kind::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            let (function, all) = (&function.name, Kind::ALL.map(Kind::name).join(", "));
            usage!("there is no --data {name:?} for {function}; the kinds are {all}")
        })
    };
    if check.data.is_empty() { Ok(Kind::ALL.into()) } else { check.data.iter().map(kind).collect() }
}

fn parse_input<'a>(
    function: &Function,
    option: &str,
    texts: impl Iterator<Item = &'a str>,
) -> Result<Vec<f64>> {
    let (Function { name, arity, .. }, texts) = (function, Vec::from_iter(texts));
    if texts.len() != *arity {
        return Err(usage!("{option} has {} value(s), but {name} takes {arity}", texts.len()));
    }
    let input: Result<Vec<_>> = texts.iter().map(|text| function.input.parse(text)).collect();
    input
        .and_then(|input| refuse_outside_domain(function, |at| input[at]).map(|()| input))
        .map_err(|cause| cause.within(option))
}

fn refuse_conflicts(check: &Check) -> Result<()> {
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
