//! Array rows as tables and as CSV.

use super::Rows;
use crate::findings::Findings;
use crate::findings::array::{Array, Row};
use crate::lists::distinct;
use crate::report::{Sheet, Table};
use crate::words::{short, short_count, value};

/// With more kinds of data than this, the terminal's table sums them up.
const MOST_LISTED: usize = 3;

pub fn is_summed_up(results: &Array) -> bool {
    results.data().len() > MOST_LISTED
}

/// An error, which may be past the range of an `f64`.
pub fn error(value: f64) -> String {
    if value == f64::MAX { ">1e308".to_owned() } else { short(value) }
}

/// A time or a rate, with no exponent.
pub fn measure(value: f64) -> String {
    if value < 0.1 { format!("{value:.4}") } else { short(value) }
}

pub fn bytes(count: u64) -> String {
    match count {
        0..1000 => format!("{count} B"),
        1000..999_500 => format!("{} kB", short(count as f64 / 1e3)),
        999_500..999_500_000 => format!("{} MB", short(count as f64 / 1e6)),
        _ => format!("{} GB", short(count as f64 / 1e9)),
    }
}

fn max_ulp(row: &Row) -> String {
    row.score.ulp.map_or("-".to_owned(), |peak| error(peak.error))
}

fn cells(rows: &Rows) -> [String; 10] {
    let (lead, worst) = (rows.lead(), rows.least_accurate());
    let faults = rows.faults();
    let repeat = rows.least_repeatable().repeat;
    let cost = lead.cost;
    // A name that will be wrapped would leave its indent on a line of its own.
    let name = rows.label().name();
    let indent = if name.len() <= 22 { "  " } else { "" };
    [
        format!("{indent}{name}"),
        max_ulp(lead),
        error(worst.score.error_ratio),
        worst.case.data.clone(),
        if faults > 0 { short_count(faults) } else { String::new() },
        repeat.map(|repeat| format!("{}/{}", repeat.distinct, repeat.runs)).unwrap_or_default(),
        cost.map(|cost| measure(cost.ms.median)).unwrap_or_default(),
        cost.map(|cost| measure(cost.gb_per_s())).unwrap_or_default(),
        cost.and_then(|cost| cost.host_us).map(short).unwrap_or_default(),
        cost.and_then(|cost| cost.extra_bytes).map(bytes).unwrap_or_default(),
    ]
}

pub fn summary(results: &Array) -> Table {
    let summed_up = is_summed_up(results);
    let first = format!(">ULP on\n{}", results.data().first().unwrap_or(&""));
    let [ulp, ratio, data] = match summed_up {
        true => [&first, ">worst\nratio", "<on data"],
        false => [">max\nULP", ">error\nratio", "<data"],
    };
    let mut table = Table::new(&[
        "<shape and variant",
        ulp,
        ratio,
        data,
        ">faults",
        ">results\n/runs",
        ">ms",
        ">GB/s",
        ">host\nµs?",
        ">extra\nmemory?",
    ]);
    for rows in results.geometries() {
        let mut heading: [String; 10] = Default::default();
        heading[0] = rows[0].case.geometry();
        table.push(heading);
        let groups = match summed_up {
            true => Rows::by_subject(rows),
            false => rows.iter().map(|row| Rows(vec![row])).collect(),
        };
        groups.iter().for_each(|group| table.push(cells(group)));
    }
    let edges: Vec<_> = results.rows.iter().filter(|row| row.is_edge).collect();
    if !edges.is_empty() {
        let mut heading: [String; 10] = Default::default();
        heading[0] =
            format!("{} edge shapes", distinct(edges.iter().map(|row| &row.case.shape)).len());
        table.push(heading);
    }
    for subject in Rows::by_subject(edges) {
        let (mut cells, worst) = (cells(&subject), subject.least_accurate());
        let place = format!("at {}", worst.case.shape_text());
        if summed_up {
            cells[1] = place;
        } else {
            cells[1] = max_ulp(subject.worst(|row| row.score.max_ulp()));
            cells[3] += &format!(" {place}");
        }
        table.push(cells);
    }
    table
}

pub fn every_row(results: &Array) -> Table {
    let mut table = Table::new(&[
        "<shape",
        "<data",
        "<variant",
        ">max ULP",
        ">error ratio",
        ">condition",
        ">got",
        ">want",
        ">ms",
    ]);
    for row in &results.rows {
        let example = row.score.example();
        table.push([
            row.case.geometry(),
            row.case.data.clone(),
            row.label.name(),
            max_ulp(row),
            error(row.score.error_ratio),
            example.map(|output| error(output.condition)).unwrap_or_default(),
            example.map(|output| value(results.format, output.got)).unwrap_or_default(),
            example.map(|output| value(results.format, output.want)).unwrap_or_default(),
            row.cost.map(|cost| measure(cost.ms.median)).unwrap_or_default(),
        ]);
    }
    table
}

pub fn sheet(results: &Array, findings: &Findings) -> Sheet {
    let mut sheet = Sheet::default();
    for Row { label, case, score, digest, repeat, cost, .. } in &results.rows {
        let worst = score.ulp.map(|peak| peak.output).or(score.example());
        let is_built_in = label.option.is_none() && repeat.is_some();
        let cells = [
            ("shape", case.shape_text().into()),
            ("axis", case.axis.map(|axis| axis as u64).into()),
            ("layout", case.layout.to_string().into()),
            ("p", case.power.into()),
            ("accumulator", is_built_in.then_some(results.accumulator.name()).into()),
            ("data", case.data.as_str().into()),
            ("scored", score.scored.into()),
            ("undecided", score.undecided.into()),
            ("max_ulp", score.max_ulp().into()),
            ("max_steps", score.max_steps.into()),
            ("error_ratio", score.error_ratio.into()),
            ("condition", worst.map(|output| output.condition).into()),
            ("flushed", score.flushed.count.into()),
            ("wrong_nan", score.wrong_nan.count.into()),
            ("wrong_inf", score.wrong_inf.count.into()),
            ("worst_index", worst.map(|output| output.index).into()),
            ("worst_got", worst.map(|output| output.got).into()),
            ("worst_want", worst.map(|output| output.want).into()),
            ("runs", repeat.map(|repeat| u64::from(repeat.runs)).into()),
            ("distinct", repeat.map(|repeat| u64::from(repeat.distinct)).into()),
            ("ms", cost.map(|cost| cost.ms.median).into()),
            ("ms_spread", cost.map(|cost| cost.ms.spread).into()),
            ("host_us", cost.and_then(|cost| cost.host_us).into()),
            ("gb_per_s", cost.map(|cost| cost.gb_per_s()).into()),
            ("extra_bytes", cost.and_then(|cost| cost.extra_bytes).into()),
            ("digest", digest.as_str().into()),
            ("early_inf", score.early_inf.count.into()),
        ];
        sheet.push(findings, label, cells);
    }
    sheet
}
