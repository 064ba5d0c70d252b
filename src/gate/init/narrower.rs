//! The parts of a subject's inputs where it can be held to a tighter limit than on all of them.

use super::Measurement;
use super::limits::LOOSE;
use crate::findings::Tally;
use crate::format::Format;
use crate::gate::Score;
use crate::inputs::{Interval, Selection};
use crate::lists::distinct;
use crate::request::Check;
use crate::run;

/// Each costs a run, at `--init` and in every gate.
const MOST_RANGES: usize = 3;
const EVERYDAY: Interval = Interval { low: 0.25, high: 4.0 };

impl Measurement<'_> {
    /// Checks that leave out the large errors, each after the words for where it lies.
    pub fn narrower(&self) -> Vec<(String, Check)> {
        let is_calm =
            |score: &Score| score.error_ratio.unwrap_or(score.tally.measured.ulp.error) <= LOOSE;
        if self.rows.iter().all(is_calm) || self.rows.iter().any(Score::has_unscored_runs) {
            return Vec::new();
        }
        if !self.is_array() {
            return self.calm_ranges().unwrap_or_default();
        }
        let kinds_where = |calm: bool| {
            let rows = self.rows.iter().filter(move |score| is_calm(score) == calm);
            distinct(rows.flat_map(|score| score.command.0.data.clone()))
        };
        let (mut data, wild) = (kinds_where(true), kinds_where(false));
        data.retain(|kind| !wild.contains(kind));
        let narrowed = |data| ("on some data".to_owned(), Check { data, ..self.check.clone() });
        Vec::from_iter((!data.is_empty()).then(|| narrowed(data)))
    }

    fn calm_ranges(&self) -> Option<Vec<(String, Check)>> {
        let Selection { function, ranges: asked, .. } = Selection::of(&self.check).ok()?;
        let format = function.input;
        let mut boxes: Vec<Vec<Interval>> = Vec::new();
        if function.arity == 1 {
            let stretches = calm_stretches(format, &self.rows[0].tally).into_iter();
            boxes.extend(stretches.filter_map(|it| Some(vec![it.intersect(asked.of(0))?])));
        }
        if boxes.is_empty() {
            let everyday =
                |argument| EVERYDAY.intersect(asked.of(argument)).unwrap_or(asked.of(argument));
            let everyday: Vec<_> = (0..function.arity).map(everyday).collect();
            let is_narrower = everyday.iter().enumerate().any(|(at, it)| *it != asked.of(at));
            boxes.extend(is_narrower.then_some(everyday));
        }
        let narrowed = |ranges: Vec<Interval>| {
            let text =
                |it: &Interval| format!("{}..{}", format.decimal(it.low), format.decimal(it.high));
            let mut check = self.check.clone();
            check.elementwise.range = ranges.iter().map(text).collect();
            check.elementwise.also.clear();
            let place = format!("in {}", check.elementwise.range.join(","));
            run::resolve(&check).is_ok().then_some((place, check))
        };
        // A file may have no line in the range.
        let is_generated = self.check.recorded.is_empty() && self.check.input.is_empty();
        Some(
            boxes
                .into_iter()
                .filter(|_| is_generated || function.arity == 1)
                .filter_map(narrowed)
                .collect(),
        )
    }
}

/// The longest stretches of `x` in which no error is large, and some is not zero.
fn calm_stretches(format: Format, tally: &Tally) -> Vec<Interval> {
    let bin = |bin: u16| {
        let [near, far] = Tally::profile_ends(format, bin);
        // The top bin of e4m3 ends in its NaN.
        let far = if far.is_nan() { format.max_finite().copysign(near) } else { far };
        let error = tally.profile.get(&bin).map(|&error| f64::from(error));
        near.is_finite().then_some((Interval::between(near, far), error))
    };
    let mut bins: Vec<_> = (0..1 << Tally::profile_bits(format)).filter_map(bin).collect();
    bins.sort_by(|a, b| a.0.low.total_cmp(&b.0.low));
    let mut stretches: Vec<_> = bins.split(|bin| bin.1 > Some(LOOSE)).collect();
    let telling =
        |bins: &[(Interval, Option<f64>)]| bins.iter().filter(|it| it.1 > Some(0.01)).count();
    stretches.retain(|bins| telling(bins) > 1);
    stretches.sort_by_key(|bins| std::cmp::Reverse(telling(bins)));
    let span = |bins: &&[(Interval, _)]| Interval {
        low: bins[0].0.low,
        high: bins[bins.len() - 1].0.high,
    };
    stretches.iter().take(MOST_RANGES).map(span).collect()
}
