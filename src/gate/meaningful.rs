//! Refuses limits that no kernel can meet, and limits that any kernel meets.

use super::{Score, Status, rules, score};
use crate::catalog::Function;
use crate::elementwise;
use crate::error::{Result, usage};
use crate::findings::{Findings, Label, Tally};
use crate::format::{Rounding, power_of_two};
use crate::inputs::Selection;
use crate::request::{Check, Command, Limits};
use crate::{array, audit};

const VACUOUS: &str = "an output of all zeros would pass these limits: tighten them";

pub fn check(check: &Check) -> Result<()> {
    match check.limits.bound_errors() {
        false => Ok(()),
        true if array::catalog::find(&check.function).is_some() => of_array(check),
        true => of_elementwise(&audit::without_audit(check)),
    }
}

/// Tries the limits on a correctly rounded subject and an all-zero one, over a sample of inputs.
fn of_elementwise(check: &Check) -> Result<()> {
    let limits = &check.limits;
    if limits.max_error_ratio.is_some() {
        return Err(usage!("max-error-ratio is for array operations"));
    }
    if is_plainly_sound(check)? {
        return Ok(());
    }
    let (tallies, bound) = elementwise::yardsticks(&Selection::of(check)?, limits.documented)?;
    let [correct, zero] = tallies.map(|tally: Tally| Score {
        bound: bound.as_ref().map(|bound| bound.text.clone()),
        ..Score::new(&Label::default(), Command(check.clone()), check.dtype, tally)
    });
    between(check, &[[correct, zero]])
}

/// Tries the limits on an array operation's true values, which only its run has worked out.
pub fn check_findings(findings: &Findings) -> Result<()> {
    let yardsticks = score::array::yardsticks(findings);
    between(&findings.check, &yardsticks)
}

/// Correct rounding must pass in every case, and zeros must fail in one.
fn between(check: &Check, yardsticks: &[[Score; 2]]) -> Result<()> {
    let limits = &check.limits;
    let failure =
        |misses: Vec<rules::Miss>| misses.into_iter().find(|miss| miss.status == Status::Failed);
    let too_tight = |[correct, _]: &[Score; 2]| failure(rules::too_large(limits, correct));
    if let Some(miss) = yardsticks.iter().find_map(too_tight) {
        let text = miss.text;
        return Err(usage!("no kernel can meet these limits: even correct rounding {text}"));
    }
    // Only at the very edge of overflow is a zero further off than all the digits of a result.
    let max_ulp = limits.max_ulp.filter(|&limit| limit < all_digits(check));
    let limits = &Limits { max_ulp, ..limits.clone() };
    let zeros = || yardsticks.iter().map(|[_, zero]| zero).filter(|zero| zero.tally.inputs > 0);
    // Zeros in place of NaN fail by class, which says nothing for a limit on the size of errors.
    let has_size = zeros().any(|zero| zero.tally.measured.ulp.error > 0.0);
    let misses = if has_size { rules::too_large } else { rules::misses };
    // Without the documented bound that is asked for, no row passes.
    let keeps_bound = |zero: &Score| {
        limits.documented.is_none() || (zero.bound.is_some() && zero.tally.breaches.count == 0)
    };
    let passes = |zero| keeps_bound(zero) && failure(misses(limits, zero)).is_none();
    if zeros().next().is_some() && zeros().all(passes) {
        return Err(usage!("{VACUOUS}"));
    }
    Ok(())
}

/// Whether the limits are only some ULP or steps, over a whole domain. Most are, and need no MPFR.
fn is_plainly_sound(check: &Check) -> Result<bool> {
    let (limits, options) = (&check.limits, &check.elementwise);
    let least_error_of_zero = all_digits(check) / 2.0;
    Ok(Function::resolve(&check.function, check.dtype)?.rounding == Rounding::Nearest
        && (options.range.is_empty() && options.at.is_empty() && check.data.is_empty())
        && (check.recorded.is_empty() && check.input.is_empty())
        && (limits.max_abs.is_none() && limits.max_rel.is_none())
        && limits.max_ulp.is_none_or(|limit| (0.5..least_error_of_zero).contains(&limit))
        && limits.max_steps.is_none_or(|limit| (limit as f64) < least_error_of_zero))
}

/// An array's results are not known beforehand, so these are the bounds for any results.
fn of_array(check: &Check) -> Result<()> {
    let Limits { max_ulp, max_steps, max_abs, max_rel, max_error_ratio, .. } = check.limits;
    if let Some(limit) = max_ulp.filter(|&limit| limit < 0.5) {
        return Err(usage!(
            "no kernel can meet max-ulp = {limit}: correct rounding is up to 0.5 ULP off, and \
             max-steps = 0 asks for it"
        ));
    }
    let all_digits = all_digits(check);
    let from_zero_to_one = check.dtype.ordinal(1.0) as f64;
    let limits_and_zeros = [
        (max_ulp, all_digits - 1.0),
        (max_error_ratio, all_digits),
        (max_rel, 1.0),
        (max_steps.map(|steps| steps as f64), from_zero_to_one),
        (max_abs, check.dtype.max_finite()),
    ];
    let binds = |(limit, zero): (Option<f64>, f64)| limit.is_some_and(|limit| limit < zero);
    if check.limits.documented.is_none() && !limits_and_zeros.into_iter().any(binds) {
        return Err(usage!("{VACUOUS}"));
    }
    Ok(())
}

/// The largest number of ULP in a result.
fn all_digits(check: &Check) -> f64 {
    let format = Function::resolve(&check.function, check.dtype)
        .map_or(check.dtype, |function| function.output);
    power_of_two(format.precision() as i32)
}
