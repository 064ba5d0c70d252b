//! Compares one row with its earlier self.

use crate::findings::{Case, Fault, Measured, Metric, STEP_BINS, Tally};
use crate::gate::rules::{self, Miss};
use crate::gate::{Objection, ROOM_TO_VARY, Score, Status};
use crate::words::{apart_from, count, counted, short};

pub struct Pair<'a> {
    pub old: &'a Score,
    pub new: &'a Score,
    pub same_inputs: bool,
    /// Whether the device, its driver and compiler, and the user's options are all the same.
    pub same_setup: bool,
    /// Whether the subject varied in any of its rows in the baseline. If so, one of them that
    /// gave a single result may have done so by chance.
    pub varied: bool,
    /// Whether both were scored by the same rules.
    pub same_rules: bool,
}

impl Pair<'_> {
    pub fn objection(&self) -> Option<Objection> {
        let mut misses = self.losses();
        if let Some(repeat) = self.new.repeat.filter(|_| self.new.varies() && !self.same_code())
            && self.old.repeat.is_some()
            && !self.varied
        {
            let (distinct, runs) = (repeat.distinct, repeat.runs);
            let text = format!("gave {distinct} different results in {runs} runs (it gave one)");
            misses.push(Miss::failed(text, None));
        }
        let (before, after) = (self.old.tally.undecided, self.new.tally.undecided);
        if after > before && !self.only_rules_changed() {
            let text =
                format!("has {}, up from {}", counted(after, "undecided input"), count(before));
            misses.push(Miss::other(Status::Undecided, text));
        }
        misses.extend(self.hidden_loss());
        let objection = rules::objection(self.new, misses)?;
        Some(Objection { text: format!("Against the baseline, {}", objection.text), ..objection })
    }

    /// What changed, other than for the worse.
    pub fn changes(&self) -> Vec<String> {
        let (old, new) = (self.old, self.new);
        let mut changes = Vec::new();
        if self.only_rules_changed() {
            let name = new.label.name();
            return vec![format!("{name} seems unchanged, so its figures were not compared.")];
        }
        if self.overstated_maximum().is_some() {
            let name = new.name();
            return vec![format!("{name} had a largest error that today's rules do not give.")];
        }
        if !self.steady() {
            let name = new.label.name();
            return vec![format!(
                "{name} varies from run to run, so only gross changes were looked for."
            )];
        }
        if !self.identical() && self.losses().is_empty() && self.hidden_loss().is_none() {
            let [before, after] = [old, new].map(|score| score.tally.measured.ulp.error);
            let gains = Pair { old: new, new: old, ..*self }.losses();
            let errors = format!(
                "at most {} ULP, from {}",
                apart_from(after, before),
                apart_from(before, after)
            );
            if !gains.is_empty() {
                changes.push(format!("is more accurate: {errors}"));
            } else if after > before && !self.same_inputs && self.same_code() {
                changes
                    .push(format!("has the same code, and on its new inputs is off by {errors}"));
            } else if self.same_inputs || before != after {
                changes.push(format!("gives other results, and is no less accurate: {errors}"));
            }
        }
        if old.label.flags != new.label.flags {
            let [before, after] = [old, new].map(|score| score.label.flags.join(" "));
            changes.push(format!("is built with {after:?}, and was with {before:?}"));
        }
        // Two runs never share their clocks and neighbours, so a time is told and never failed.
        if let Some((ratio, noise)) = new.time_ratio(old).filter(|_| !self.same_code())
            && ratio.max(1.0 / ratio) > 1.2 + noise
        {
            changes.push(format!("takes {}× as long as in the baseline", short(ratio)));
        }
        changes.into_iter().map(|change| format!("{} {change}.", new.name())).collect()
    }

    pub(super) fn same_code(&self) -> bool {
        self.same_setup
            && self.new.label.kind().is_none_or(|kind| kind.has_whole_digest())
            && self.old.label.code.is_some()
            && self.old.label.code == self.new.label.code
    }

    /// Whether a change is more than chance. A baseline that was not repeated vouches for no
    /// variation.
    fn steady(&self) -> bool {
        let unvouched = self.old.repeat.is_none() && !self.same_code();
        !self.varied && (!self.new.varies() || unvouched)
    }

    fn identical(&self) -> bool {
        let (old, new) = (&self.old.tally, &self.new.tally);
        let same_counts = old.misrounded == new.misrounded || old.undecided != new.undecided;
        self.same_inputs && old.digest == new.digest && same_counts
    }

    /// Every way in which the new row is less accurate.
    fn losses(&self) -> Vec<Miss> {
        let (old, new) = (&self.old.tally, &self.new.tally);
        let steady = self.steady();
        // With other inputs, the same code can show a larger error and be no worse.
        if (!self.same_inputs && self.same_code()) || self.only_rules_changed() {
            return Vec::new();
        }
        if !(self.old.has_truth && self.new.has_truth) {
            let text = "gives other bits, and has no true value to show that they are no worse";
            return Vec::from_iter(
                (steady && self.same_inputs && !self.identical())
                    .then(|| Miss::failed(text.into(), None)),
            );
        }
        let mut misses = if steady { self.larger_errors() } else { self.far_larger_error() };
        // Correct rounding is no loss, though new inputs may lie nearer to a tie.
        if self.new.input_format.is_some() && !self.same_inputs && new.measured.max_steps == 0 {
            misses.clear();
        }
        for miss in misses.iter_mut().filter(|it| self.may_be_luck(it) && !self.may_be_new_rules())
        {
            miss.status = Status::Undecided;
            miss.text += ", which its new inputs may explain: compare it on the baseline's";
        }
        if self.new.has_only_faults() && old.measured.count > 0 {
            misses.push(Miss::failed("has only faults, and no error to measure".into(), None));
        }
        let comparable = steady && self.same_inputs;
        // The first rules did not count early infinities.
        let classes = Fault::ALL.into_iter().filter(|&it| self.same_rules || it != Fault::EarlyInf);
        let classes = classes.map(|fault| (self.new.deed(fault), &old[fault], &new[fault]));
        let bounds = (self.old.bound == self.new.bound).then_some((
            "breaks its documented bound",
            &old.breaches,
            &new.breaches,
        ));
        for (deed, before, after) in classes.chain(bounds) {
            let is_worse = comparable || self.beyond_chance(before.count, after.count);
            if after.count > before.count && is_worse {
                let (now, then) = (counted(after.count, "input"), count(before.count));
                let text = if old.inputs == new.inputs || before.count == 0 {
                    format!("{deed} for {now}, up from {then}")
                } else {
                    let [of_old, of_new] = [old.inputs, new.inputs].map(count);
                    format!("{deed} for {now} of {of_new}, up from {then} of {of_old}")
                };
                misses.push(Miss::failed(text, after.first.as_ref().map(|first| &first.case)));
            }
        }
        if comparable && misses.is_empty() && !self.identical() {
            let text = more_errors(old, new).or_else(|| self.more_steps());
            misses.extend(text.map(|text| Miss::failed(text, None)));
        }
        if self.may_be_new_rules() {
            for miss in &mut misses {
                miss.status = Status::Undecided;
                miss.text +=
                    ", which the new scoring rules and inputs may explain: make a new baseline";
            }
        }
        misses
    }

    /// Whether a larger maximum may come from a new input alone, in code that may not have changed.
    fn may_be_luck(&self, miss: &Miss) -> bool {
        let is_unseen = self.new.label.kind().is_some_and(|kind| !kind.has_whole_digest());
        let is_new = |case: &Case| self.old.cases().iter().all(|old| old.2.input != case.input);
        let is_modest = self.far_larger_error().is_empty();
        is_unseen && !self.same_inputs && is_modest && miss.case.as_ref().is_some_and(is_new)
    }

    /// Whether a class of fault is more common than other inputs or another run would explain.
    fn beyond_chance(&self, before: u64, after: u64) -> bool {
        const DEVIATIONS: f64 = 5.0;
        let growth = self.new.tally.inputs as f64 / self.old.tally.inputs.max(1) as f64;
        let expected = before as f64 * growth;
        // The faults of a race come in bursts, and not one by one as those of sampled inputs do.
        let room = if self.steady() { 1.0 } else { ROOM_TO_VARY };
        after as f64 > room * expected + DEVIATIONS * (expected * (1.0 + growth)).sqrt()
    }

    fn more_steps(&self) -> Option<String> {
        let (before, after) = self.old.total_steps.zip(self.new.total_steps)?;
        // A cured fault adds its steps to the sum, and is no loss.
        let same_results = self.old.tally.measured.count == self.new.tally.measured.count;
        (same_results && after > before)
            .then(|| format!("is {} off in all, up from {}", counted(after, "step"), count(before)))
    }

    /// A maximum that grew by more than variation explains. An array's is its error ratio, since
    /// its ULP swing widely where terms cancel.
    fn far_larger_error(&self) -> Vec<Miss> {
        let (old, new) = (&self.old.tally.measured.ulp, &self.new.tally.measured.ulp);
        let (name, before, after, case) = match self.old.error_ratio.zip(self.new.error_ratio) {
            Some((before, after)) => ("an error ratio", before, after, None),
            None => (Metric::Ulp.name(), old.at_most(), new.error, new.case.as_ref()),
        };
        let text = || format!("has {name} of {}, up from {}", short(after), short(before));
        let has_grown = after > ROOM_TO_VARY * before.max(1.0) && !self.same_code();
        Vec::from_iter(has_grown.then(|| Miss::failed(text(), case)))
    }

    /// The first of the maxima that grew; the others mostly tell of the same input.
    fn larger_errors(&self) -> Vec<Miss> {
        let (old, new) = (&self.old.tally.measured, &self.new.tally.measured);
        let grown = |name: &str, before: f64, after: f64, case| {
            let text = || {
                format!(
                    "has {name} of {}, up from {}",
                    apart_from(after, before),
                    apart_from(before, after)
                )
            };
            (after > before).then(|| Miss::failed(text(), case))
        };
        let peaks = Metric::ALL.map(|metric| {
            grown(
                metric.name(),
                old[metric].at_most(),
                new[metric].error,
                new[metric].case.as_ref(),
            )
        });
        let farthest = new.farthest.as_ref().map(|farthest| &farthest.case);
        let steps =
            grown("an error in steps", old.max_steps as f64, new.max_steps as f64, farthest);
        let ratios = self.old.error_ratio.zip(self.new.error_ratio);
        let ratio = ratios.and_then(|(before, after)| grown("an error ratio", before, after, None));
        peaks.into_iter().chain([steps, ratio]).flatten().take(1).collect()
    }
}

/// How the errors grew in number, which shows a change at one input far below the maximum.
fn more_errors(old: &Tally, new: &Tally) -> Option<String> {
    // A fault counts as farther off than any step, so that curing one is no loss.
    let at_least = |tally: &Tally, bin: u8| {
        // An early infinity is among the measured results already.
        let faults = Fault::ALL.map(|it| if it == Fault::EarlyInf { 0 } else { tally[it].count });
        tally.measured.steps.range(bin..).map(|(_, count)| count).chain(&faults).sum::<u64>()
    };
    let counts = (1..STEP_BINS as u8).map(|bin| (bin, at_least(old, bin), at_least(new, bin)));
    if let Some((bin, before, after)) = counts.into_iter().find(|(_, before, after)| after > before)
    {
        let steps = counted(Measured::step_ends(bin)[0], "step");
        return Some(format!(
            "is at least {steps} off for {}, up from {}",
            counted(after, "input"),
            count(before)
        ));
    }
    if new.misrounded > old.misrounded {
        return Some(format!(
            "misrounds {}, up from {}",
            counted(new.misrounded, "result"),
            count(old.misrounded)
        ));
    }
    let (before, after) = (&old.measured, &new.measured);
    (after.count == before.count && after.sum > before.sum).then(|| {
        let (was, is) = (before.mean_ulp(), after.mean_ulp());
        format!("has a mean error of {} ULP, up from {}", apart_from(is, was), apart_from(was, is))
    })
}
