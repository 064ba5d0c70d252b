//! An elementwise check with its options resolved.

use super::screen::USUAL_BUDGET;
use crate::catalog::Function;
use crate::error::{Result, usage};
use crate::inputs::Selection;
use crate::request::{Check, Effort, Picks, Shard, Vendor};
use crate::subject::own::UserCode;

pub struct Job {
    pub inputs: Selection,
    pub picks: Picks,
    pub user_code: UserCode,
    /// Whose bounds every row is held to.
    pub documented: Option<Vendor>,
    pub shard: Shard,
    pub search: Option<Effort>,
    /// How many results the screen may leave to MPFR.
    pub budget: u64,
    pub is_timed: bool,
    /// Whether every input is run twice.
    pub is_repeated: bool,
}

impl Job {
    /// Raises every usage error but those in the check's files. It needs no device.
    pub fn of(check: &Check, function: Function) -> Result<Job> {
        let (inputs, picks) = (Selection::of_function(check, function)?, Picks::of(check));
        let Function { name, variants, .. } = &inputs.function;
        if check.array.any() {
            return Err(usage!(
                "{name} is elementwise, so the options of array operations cannot take effect"
            ));
        }
        // With recorded results, a name may be that of a column.
        if check.recorded.is_empty() {
            picks
                .rows(&variants.iter().map(|variant| variant.name.as_str()).collect::<Vec<_>>())?;
        }
        if let Some(mode) = picks.modes.get(1)
            && !picks.has_built_ins()
            && !check.own.any_with_modes()
        {
            return Err(usage!(
                "--{mode} cannot take effect, because mathcheck compiles none of these subjects"
            ));
        }
        let options = &check.elementwise;
        Ok(Job {
            inputs,
            picks,
            user_code: UserCode::of(check)?,
            documented: check.limits.documented,
            shard: options.shard.unwrap_or(Shard::WHOLE),
            search: options.search,
            budget: options.budget.unwrap_or(USUAL_BUDGET),
            is_timed: !options.accuracy_only,
            is_repeated: check.limits.repeatable,
        })
    }

    pub fn function(&self) -> &Function {
        &self.inputs.function
    }
}
