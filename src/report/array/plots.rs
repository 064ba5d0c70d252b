//! Error and bandwidth against size, and error by kind of data.

use super::Rows;
use crate::findings::array::{Array, Row};
use crate::lists::distinct;
use crate::report::{Axis, Mark, Plot, Series};

pub fn all(results: &Array) -> Vec<Plot> {
    let data = results.data();
    let Some(first) = results.rows.first().map(|row| &row.case) else { return Vec::new() };
    let is_sweep = distinct(results.rows.iter().map(|row| &row.case.shape)).len() > 1;
    let against_size = |name, what: &str, y: Axis, measure: fn(&Row) -> Option<f64>| {
        let rows = results.rows.iter().filter(|row| row.case.data == first.data && !row.is_edge);
        Plot {
            name,
            title: format!("{}: {what} on {} data", results.function, first.data),
            x: Axis::Log("size (the product of the shape)".into()),
            y,
            mark: Mark::Line,
            series: lines(rows.collect(), measure),
        }
    };
    let mut plots = Vec::new();
    if is_sweep {
        let (ulp, speed) = (Axis::Log("max ULP".into()), Axis::Log("GB/s".into()));
        plots.push(against_size("error-by-size", "error", ulp, |row| Some(row.score.ulp?.error)));
        plots.push(against_size("bandwidth", "bandwidth", speed, |row| Some(row.cost?.gb_per_s())));
    }
    if data.len() > 1 || !is_sweep {
        plots.push(by_data(results, &data));
    }
    plots.retain(|plot| plot.series.iter().any(|series| series.points.iter().any(|at| at.1 > 0.0)));
    plots
}

/// A line for each subject in each layout and power.
fn lines(rows: Vec<&Row>, measure: fn(&Row) -> Option<f64>) -> Vec<Series> {
    let setting = |row: &Row| {
        let geometry = row.case.geometry();
        geometry.split_once(' ').map_or(String::new(), |(_, rest)| format!(" {rest}"))
    };
    let mut all = Vec::new();
    for wanted in distinct(rows.iter().map(|row| setting(row))) {
        for subject in Rows::by_subject(rows.iter().copied().filter(|row| setting(row) == wanted)) {
            let point = |row: &&Row| Some((row.case.size(), measure(row)?));
            let mut points: Vec<_> = subject.0.iter().filter_map(point).collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            all.push(Series { name: subject.label().name() + &wanted, points });
        }
    }
    all
}

fn by_data(results: &Array, data: &[&str]) -> Plot {
    let series = |subject: &Rows| {
        let point = |(place, &kind): (usize, &&str)| {
            let rows = subject.0.iter().filter(|row| row.case.data == kind);
            Some((place as f64, rows.map(|row| row.score.error_ratio).reduce(f64::max)?))
        };
        let points = data.iter().enumerate().filter_map(point).collect();
        Series { name: subject.label().name(), points }
    };
    Plot {
        name: "error-by-data",
        title: format!("{}: the worst error ratio on each kind of data", results.function),
        x: Axis::Named("data".into(), data.iter().map(|&kind| kind.to_owned()).collect()),
        y: Axis::Log("error ratio".into()),
        mark: Mark::Dot,
        series: Rows::by_subject(&results.rows).iter().map(series).collect(),
    }
}
