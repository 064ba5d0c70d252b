//! Holds a row's faults to their allowances.

use super::rules::Miss;
use super::{Score, Status};
use crate::findings::{Fault, Faults, Span};
use crate::format::Format;
use crate::request::Extent;
use crate::words::{count, counted};

/// The places of these faults, if their `x` has this format.
pub(super) fn places_of(faults: &Faults, format: Format) -> Vec<Extent> {
    // The shortest decimal is easier to read, and rounds back to the same float.
    let short = |end: f64| Format::F64.parse(&format.decimal(end)).unwrap_or(end);
    let spans = faults.negative.iter().chain(&faults.positive);
    let spans = spans.map(|span| Extent::Between(short(span.low.0), short(span.high.0)));
    spans.chain(faults.at_nan.then_some(Extent::AtNan)).collect()
}

/// How a row's faults of one class go beyond the `allowed` extents, of which there may be none.
pub(super) fn miss(score: &Score, fault: Fault, allowed: &[Extent]) -> Option<Miss> {
    let faults = &score.tally[fault];
    let done = format!("{} for {}", score.deed(fault), counted(faults.count, "input"));
    let failed = |text| Miss::failed(text, faults.first.as_ref().map(|first| &first.case));
    let (counts, places): (Vec<_>, Vec<_>) = (allowed.iter().filter(|&&it| it != Extent::All))
        .partition(|extent| matches!(extent, Extent::AtMost(_)));
    if !places.is_empty() && score.input_format.is_none() {
        return Some(Miss::other(
            Status::Refused,
            "has no x for an allowance's range; give a count",
        ));
    }
    if faults.count == 0 {
        return None;
    }
    if allowed.is_empty() {
        return Some(failed(done));
    }
    for extent in counts {
        if let &Extent::AtMost(most) = extent
            && let in_all = score.faults_in_all(fault)
            && in_all > most
        {
            let others =
                (in_all > faults.count).then(|| format!(" and {} in all its rows", count(in_all)));
            let (others, most) = (others.unwrap_or_default(), count(most));
            return Some(failed(format!("{done}{others}, over the {most} allowed")));
        }
    }
    let format = score.input_format.filter(|_| !places.is_empty())?;
    let range_with = |x: f64| {
        places.iter().copied().filter(move |place| {
            matches!(place, Extent::Between(low, high)
                if (format.nearest(*low)..=format.nearest(*high)).contains(&x))
        })
    };
    let spans = || faults.negative.iter().chain(&faults.positive);
    let mut ends = spans().flat_map(|span| [span.low.0, span.high.0]);
    let stray = ends.find(|&x| range_with(x).next().is_none());
    let stray = stray.or((faults.at_nan && !places.contains(&&Extent::AtNan)).then_some(f64::NAN));
    if let Some(x) = stray {
        let text = format!("{done}, one at x = {} where none is allowed", format.decimal(x));
        let first = faults.first.as_ref().map(|first| &first.case);
        let is_stray = |x: f64| range_with(x).next().is_none();
        return Some(Miss::failed(
            text,
            first.filter(|it| it.input.first().is_some_and(|x| is_stray(x.0))),
        ));
    }
    // A tally keeps only the lowest and the highest x of each sign.
    let is_held = |span: &Span| {
        range_with(span.low.0).any(|it| range_with(span.high.0).any(|other| other == it))
    };
    let text =
        format!("{done}, which may lie between its allowed ranges; allow one range for each sign");
    (!spans().all(is_held)).then(|| Miss::other(Status::Undecided, text))
}
