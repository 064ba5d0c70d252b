//! What can be known, and built, before an elementwise check runs.

use rayon::prelude::*;

use super::compare::Comparer;
use super::lineup::Lineup;
use super::mpfr_alone::Table;
use super::record::merged;
use super::same_code::SameCode;
use super::score::{Target, Terms};
use super::{Job, causes, screen, search};
use crate::catalog::Function;
use crate::device::{Device, DeviceChoice, Mode, Source};
use crate::error::{Error, Result};
use crate::findings::{Bound, Case, Fault, Metric, Tally};
use crate::inputs::{Generator, Indices, Origin, Selection};
use crate::request::Vendor;
use crate::subject::built_in;
use crate::subject::expression::Expression;

/// The class and the ULP error that a saved result has by today's rules. It has neither if its
/// input is no longer judged.
pub fn rescored(function: &Function, case: &Case, flushes: bool) -> (Option<Fault>, f64) {
    let input: Vec<_> = case.input.iter().map(|value| value.0).collect();
    let takes_input = function.arity == input.len()
        && function.whole().is_none_or(|whole| whole.holds(input[whole.position]));
    let target = takes_input.then(|| Target::new(function, &input)).flatten();
    let score = target.and_then(|target| target.score(case.got.0, flushes));
    let error = score.and_then(|it| it.size).map_or(0.0, |it| it.errors[Metric::Ulp as usize]);
    (score.and_then(|it| it.fault), error)
}

/// The tallies of a correctly rounded subject and of one that gives only zeros, on a sample of
/// the inputs. A limit that the first breaks, or that the second meets, is no test. With
/// them comes the documented bound whose breaches the second counts.
pub fn yardsticks(
    inputs: &Selection,
    documented: Option<Vendor>,
) -> Result<([Tally; 2], Option<Bound>)> {
    let function = &inputs.function;
    let generator = Generator::new(&Device::open(DeviceChoice::Cpu)?, function);
    let parts = match inputs.origin {
        Origin::One(_) | Origin::Files { .. } => inputs.plan(false)?.parts,
        _ => inputs.spot_checks(),
    };
    let bound = documented.and_then(|it| function.bound(it, None, Mode::Default));
    let mut tallies = vec![Tally::default(); 2];
    let terms = [Terms::default(), Terms { bound: bound.clone(), flushes: true }];
    for part in parts {
        let arguments = generator
            .values(&part.stream, &Indices::sample(0..part.stream.count(), 512, inputs.seed))?;
        let mut table = Table {
            positions: (0..arguments[0].len() as u64).collect(),
            arguments,
            results: Vec::new(),
        };
        let want = |line| {
            Target::new(function, &table.input(line)).map_or(0.0, |target| target.answer.want)
        };
        table.results = vec![
            (0..table.positions.len()).into_par_iter().map(want).collect(),
            vec![0.0; table.positions.len()],
        ];
        tallies = merged(tallies, &table.tally(function, &terms, |_, _| Ok::<_, Error>(()))?);
    }
    Ok(([0, 1].map(|which| Tally { undecided: 0, ..tallies[which].clone() }), bound))
}

/// Hands all that a job builds for its built-in variants to `build`, which gives its listing.
pub fn build_ahead(
    job: &Job,
    on_gpu: bool,
    build: &(dyn Fn(&Source) -> Result<String> + Sync),
) -> Result<()> {
    let function = job.function();
    let lineup = Lineup::new(job, on_gpu, &[])?;
    let define = |&(variant, mode): &(_, _)| built_in::define(function, variant, mode);
    let definitions = lineup.built_in.iter().map(define).collect::<Result<Vec<_>>>()?;
    let mut others = vec![Generator::source(function.input), Comparer::source(function.output)];
    for definition in &definitions {
        if definition.mode == Mode::FastMath && job.is_timed {
            others.extend(causes::builds(definition, on_gpu).into_iter().map(|(_, build)| build));
        }
        if job.search.is_some() {
            let fused = search::fused_source(function, definition, on_gpu);
            others.push(fused.unwrap_or_else(|| search::buffered_source(function)));
        }
    }
    let rows_then_screen = || {
        let listings = definitions.par_iter().map(|it| build(&Expression::source(it)));
        let listings = listings.collect::<Result<Vec<_>>>()?;
        let bound = |&(variant, mode): &(_, _)| lineup.bound(Some(variant), mode);
        let bounds: Vec<_> = lineup.built_in.iter().map(bound).collect();
        let rows = listings.iter().zip(&bounds);
        let same_code =
            SameCode::among(rows.map(|(code, bound)| (Some((&**code, &[][..])), bound.as_ref())));
        let screen = screen::source(function, &same_code.distinct(&bounds), on_gpu);
        let needed = !bounds.is_empty() && job.inputs.only_input().is_none();
        screen.iter().filter(|_| needed).try_for_each(|source| build(source).map(drop))
    };
    let rest = || others.par_iter().try_for_each(|source| build(source).map(drop));
    let (rows, rest) = rayon::join(rows_then_screen, rest);
    rows.and(rest)
}
