//! Where among the inputs a row goes wrong.

use crate::findings::{Faults, Span, Tally};
use crate::format::Format;
use crate::words::short;

/// The largest error for `x` in `low..=high`.
pub struct Bin {
    pub low: f64,
    pub high: f64,
    pub error: f64,
}

/// A tally's finite bins, in numeric order.
pub fn bins(format: Format, tally: &Tally) -> Vec<Bin> {
    let bin = |(&bin, &error): (&u16, &f32)| {
        let [near, far] = Tally::profile_ends(format, bin);
        let bin = Bin { low: near.min(far), high: near.max(far), error: error.into() };
        near.is_finite().then_some(bin)
    };
    let mut bins: Vec<_> = tally.profile.iter().filter_map(bin).collect();
    bins.sort_by(|a, b| a.low.total_cmp(&b.low));
    bins
}

/// The widest range in which the error stays far below its maximum, if there is a wide one.
pub fn calm_range(format: Format, tally: &Tally) -> Option<String> {
    let bins = bins(format, tally);
    let widest = |limit: f64| {
        let calm = bins.split(|bin| bin.error > limit).max_by_key(|calm| calm.len())?;
        let telling = 4.0 * limit <= tally.measured.ulp.error && 5 * calm.len() >= bins.len();
        (telling && calm.len() < bins.len()).then_some((limit, calm))
    };
    let ranges: Vec<_> = [1.0, 2.0, 4.0, 16.0, 256.0].into_iter().filter_map(widest).collect();
    // The tightest limit that a looser one would hardly widen.
    let most = ranges.last()?.1.len();
    let (limit, calm) = ranges.into_iter().find(|(_, calm)| 10 * calm.len() >= 9 * most)?;
    let (low, high) = (calm.first()?.low, calm.last()?.high);
    // The outermost bins reach past the inputs, so only an end that has a neighbour is named.
    let range = match (low > bins.first()?.low, high < bins.last()?.high) {
        (true, true) if low == -high => format!("|x| < {}", short(high)),
        (true, true) => format!("{} < x < {}", short(low), short(high)),
        (true, false) => format!("x > {}", short(low)),
        (false, _) => format!("x < {}", short(high)),
    };
    Some(format!("Its measured error is within about {limit} ULP for {range}."))
}

/// Where a class of fault begins and ends, as `for x ≥ 2218.07`; empty if that tells nothing.
pub fn extent(format: Format, faults: &Faults, one_by_one: bool) -> String {
    let text = |value: f64| format.decimal(value);
    let (tiny, huge) = (format.min_subnormal(), format.max_finite());
    let range = |name: &str, span: &Span| match (span.low.0, span.high.0) {
        (low, high) if low == high => format!("{name} = {}", text(low)),
        (low, high) if low == tiny && high >= huge => format!("{name} > 0"),
        (low, high) if low <= -huge && high == -tiny => format!("{name} < 0"),
        (low, high) if high >= huge => format!("{name} ≥ {}", text(low)),
        (low, high) if low <= -huge => format!("{name} ≤ {}", text(high)),
        (low, high) => format!("{} ≤ {name} ≤ {}", text(low), text(high)),
    };
    let spans: Vec<_> = faults.negative.iter().chain(&faults.positive).collect();
    let ranges: Vec<_> = match spans[..] {
        [] => return String::new(),
        [left, right]
            if right.low.0.max(-left.high.0) <= tiny && right.high.0.min(-left.low.0) >= huge =>
        {
            return String::new();
        }
        [left, right] if left.low.0 == -right.high.0 && left.high.0 == -right.low.0 => {
            vec![range("|x|", right)]
        }
        _ => spans.iter().map(|span| range("x", span)).collect(),
    };
    let size = |span: &&Span| format.rank(span.high.0).abs_diff(format.rank(span.low.0)) + 1;
    let every = one_by_one && spans.iter().map(size).sum::<u64>() == faults.count;
    let single = spans.iter().all(|span| span.low == span.high);
    format!(" for {}{}", if every || single { "" } else { "some " }, ranges.join(" and "))
}
