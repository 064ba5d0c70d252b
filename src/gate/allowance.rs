//! The faults that a limit lets pass: a class, and how many or where.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::rules::Miss;
use super::{Score, Status};
use crate::error::{Error, Result, usage};
use crate::findings::{Fault, Faults, Span};
use crate::format::Format;
use crate::report::number::{count, counted, list};

/// One item of `--allow`, such as `wrong_nan`, `wrong_nan:3` or `wrong_inf:88.7..inf`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Allowance {
    pub class: Fault,
    pub extent: Extent,
}

/// Which faults of its class an allowance covers. A class's counts all hold, and its places add up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Extent {
    All,
    AtMost(u64),
    /// Those whose `x` lies from one of these to the other.
    Between(f64, f64),
    /// Those whose `x` is NaN.
    AtNan,
}

impl FromStr for Allowance {
    type Err = Error;

    fn from_str(text: &str) -> Result<Allowance> {
        let (name, extent) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
        let class = Fault::ALL.into_iter().find(|it| it.column() == name.replace('-', "_"));
        let classes = || list(Fault::ALL.map(Fault::column));
        let class = class.ok_or_else(|| usage!("the classes are {}", classes()))?;
        let end =
            |text: &str, open| if text.is_empty() { Ok(open) } else { Format::F64.parse(text) };
        let extent = match (extent, extent.split_once("..")) {
            ("", _) if !text.contains(':') => Extent::All,
            ("nan", _) => Extent::AtNan,
            (_, Some((low, high))) => {
                match (end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?) {
                    (low, high) if low <= high => Extent::Between(low, high),
                    _ => return Err(usage!("a range goes from its low end to its high one")),
                }
            }
            (number, None) => match Format::F64.parse(number) {
                Ok(most) if most >= 0.0 && most.fract() == 0.0 => Extent::AtMost(most as u64),
                _ => return Err(usage!("after the colon comes a count, LOW..HIGH or nan")),
            },
        };
        Ok(Allowance { class, extent })
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.class.column())?;
        match self.extent {
            Extent::All => Ok(()),
            Extent::AtMost(most) => write!(out, ":{most}"),
            Extent::Between(low, high) => {
                write!(out, ":{}..{}", Format::F64.decimal(low), Format::F64.decimal(high))
            }
            Extent::AtNan => out.write_str(":nan"),
        }
    }
}

impl TryFrom<String> for Allowance {
    type Error = Error;

    fn try_from(text: String) -> Result<Allowance> {
        text.parse()
    }
}

impl From<Allowance> for String {
    fn from(allowance: Allowance) -> String {
        allowance.to_string()
    }
}

impl Extent {
    /// The places of these faults, if their `x` has this format.
    pub(super) fn places_of(faults: &Faults, format: Format) -> Vec<Extent> {
        // The shortest decimal is easier to read, and rounds back to the same float.
        let short = |end: f64| Format::F64.parse(&format.decimal(end)).unwrap_or(end);
        let spans = faults.negative.iter().chain(&faults.positive);
        let spans = spans.map(|span| Extent::Between(short(span.low.0), short(span.high.0)));
        spans.chain(faults.at_nan.then_some(Extent::AtNan)).collect()
    }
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
