//! The checks that a group such as `all` stands for.

use crate::catalog::{self};
use crate::error::{Result, usage};
use crate::inputs::Selection;
use crate::request::{Check, split_name};
use crate::run;

/// A group's checks. `--variant` picks among them, and `--exhaustive` applies where it can.
pub(super) fn members(group: &Check, functions: &[String]) -> Result<Vec<Check>> {
    let listings = catalog::elementwise(group.dtype);
    let has = |function: &str, request: &str| {
        let listing = listings.iter().find(|listing| listing.name == function);
        listing.is_some_and(|it| it.variants.iter().any(|name| name == split_name(request).0))
    };
    let unknown = |request: &&String| !functions.iter().any(|function| has(function, request));
    if let Some(request) = group.variant.iter().find(unknown) {
        return Err(usage!("no function of {} has a variant {request:?}", group.function));
    }
    let mut members = Vec::new();
    for function in functions {
        let mut check = Check { function: function.clone(), ..group.clone() };
        check.variant.retain(|request| has(function, request));
        if check.variant.is_empty() == group.variant.is_empty() {
            check.elementwise.exhaustive =
                group.elementwise.exhaustive && run::resolve(&check).is_ok();
            run::resolve(&check).map_err(|error| error.within(function))?;
            let mut brief = check.clone();
            brief.elementwise.brief = true;
            let is_sampled =
                |it: Selection| it.function.arity as u32 * it.function.input.width() > 32;
            check.elementwise.brief |= Selection::of(&brief).is_ok_and(is_sampled);
            members.push(check);
        }
    }
    if group.elementwise.exhaustive && !members.iter().any(|check| check.elementwise.exhaustive) {
        return Err(usage!("--exhaustive cannot apply to any function of {}", group.function));
    }
    Ok(members)
}
