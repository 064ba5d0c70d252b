//! What a baseline that was scored by other rules can and cannot show.

use super::rows::Pair;
use crate::catalog::Function;
use crate::elementwise;
use crate::findings::{Case, Fault};
use crate::gate::rules::Miss;
use crate::gate::{ROOM_TO_VARY, Status};
use crate::words::{counted, short};

impl Pair<'_> {
    /// Whether the rules have changed and nothing shows that the subject has, so that its figures
    /// can be worse though it is not.
    pub(super) fn only_rules_changed(&self) -> bool {
        // No digest stands for results that vary.
        let same_results = self.same_inputs
            && self.old.tally.digest == self.new.tally.digest
            && !self.new.varies();
        !self.same_rules && (same_results || self.same_code()) && !self.is_broken_in_other_calls()
    }

    /// Whether calls of other lengths show a gross error. The digest holds none of their results.
    fn is_broken_in_other_calls(&self) -> bool {
        let (old, new) = (&self.old.tally, &self.new.tally);
        let is_from_call = |case: &Case| case.call.is_some();
        let is_new_class = |class: Fault| {
            old[class].count == 0
                && new[class].first.as_ref().is_some_and(|first| is_from_call(&first.case))
        };
        let worst = &new.measured.ulp;
        (worst.case.as_ref().is_some_and(is_from_call)
            && is_far_over(worst.error, old.measured.ulp.error))
            || [Fault::WrongNan, Fault::WrongInf].into_iter().any(is_new_class)
    }

    /// Whether it is scored by other rules on other inputs, and what can be seen of its code is the
    /// same.
    pub(super) fn may_be_new_rules(&self) -> bool {
        let same_text =
            self.old.label.code == self.new.label.code && self.old.name() == self.new.name();
        !self.same_rules && !self.same_inputs && same_text
    }

    /// The class and the ULP error that one of the baseline's cases has today, if the rules differ.
    fn rescored(&self, case: &Case) -> Option<(Option<Fault>, f64)> {
        let (old, flushes) = (self.old, self.old.tally.flushed.count > 0);
        let format = old.input_format.filter(|_| !self.same_rules)?;
        let function = Function::resolve(&old.command.0.function, format);
        Some(function.map_or((None, 0.0), |it| elementwise::rescored(&it, case, flushes)))
    }

    /// Today's ULP error of the baseline's worst result, if the old rules made far more of it.
    pub(super) fn overstated_maximum(&self) -> Option<f64> {
        let worst = &self.old.tally.measured.ulp;
        let (_, today) = self.rescored(worst.case.as_ref()?)?;
        is_far_over(worst.error, today).then_some(today)
    }

    /// Whether the baseline counted in this class a result that is no longer in it.
    fn is_overstated(&self, class: Fault) -> bool {
        let first = self.old.tally[class].first.as_ref();
        first.and_then(|it| self.rescored(&it.case)).is_some_and(|today| today.0 != Some(class))
    }

    /// The figures of a subject that may have changed, whose growth overstated ones would hide.
    pub(super) fn hidden_loss(&self) -> Option<Miss> {
        // A built-in variant's code changes with mathcheck, so only its results tell of a change.
        if !(self.same_inputs || self.new.label.option.is_some()) || self.only_rules_changed() {
            return None;
        }
        let (new, error) = (&self.new.tally, self.new.tally.measured.ulp.error);
        let drift = self.overstated_maximum().filter(|&today| is_far_over(error, today));
        let mut classes = [Fault::WrongNan, Fault::WrongInf, Fault::WrongZeroSign].into_iter();
        let deed = match classes.find(|&it| new[it].count > 0 && self.is_overstated(it)) {
            Some(class) => format!("{} for {}", class.deed(), counted(new[class].count, "input")),
            None => drift.map(|_| format!("is up to {} ULP off", short(error)))?,
        };
        let text =
            format!("{deed}, which the old scoring rules overstated before: make a new baseline");
        Some(Miss::other(Status::Undecided, text))
    }
}

fn is_far_over(error: f64, other: f64) -> bool {
    error > ROOM_TO_VARY * other.max(1.0)
}
