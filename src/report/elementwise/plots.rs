//! Error against input, the histogram of errors, and accuracy against speed.

use crate::findings::{Elementwise, Fault, Findings, Measured, Row, Speed, Tally};
use crate::report::{Axis, Mark, Plot, Series};

/// The fewest steps in each bar of the histogram; each is the start of a tally's bin.
const BARS: [(u64, &str); 9] = [
    (0, "0"),
    (1, "1"),
    (2, "2"),
    (3, "3"),
    (4, "4"),
    (5, "5–16"),
    (17, "17–256"),
    (257, "≤ 2^16"),
    (65537, "> 2^16"),
];
/// Smaller errors are drawn at this height, so that exact results show on a logarithmic axis.
const LEAST_ULP: f64 = 0.1;

pub fn plots(results: &Elementwise, findings: &Findings) -> Vec<Plot> {
    let rows = &results.rows[..];
    let subject = format!("{} in {}", findings.check.function, findings.check.dtype);
    let mut plots = vec![
        against_input(results, rows, &subject),
        histogram(rows, &subject),
        against_speed(rows, findings, &subject),
    ];
    // Every plot has a series for every row, so that a row has one colour.
    for (index, _) in rows.iter().enumerate().filter(|(_, it)| results.twin_of(it).is_some()) {
        plots[..2].iter_mut().for_each(|plot| plot.series[index].points.clear());
    }
    plots.retain(|plot| plot.series.iter().any(|series| !series.points.is_empty()));
    plots
}

fn against_input(results: &Elementwise, rows: &[Row], subject: &str) -> Plot {
    let series = |row: &Row| {
        let mut points: Vec<(f64, f64)> = Vec::new();
        for bin in super::profile::bins(results.input_format, &row.tally) {
            let outer = if bin.high > 0.0 { bin.high } else { bin.low };
            if points.last().is_some_and(|last| (last.0 < 0.0) != (outer < 0.0)) {
                points.push((f64::NAN, f64::NAN));
            }
            points.push((outer, bin.error.max(LEAST_ULP)));
        }
        Series { name: row.label.name(), points }
    };
    let mut series: Vec<_> = rows.iter().map(series).collect();
    for (index, row) in rows.iter().enumerate() {
        if rows[..index].iter().any(|earlier| hides(row, earlier)) {
            series[index].points.clear();
        }
    }
    Plot {
        name: "error-by-input",
        title: format!("Largest error by input: {subject}"),
        x: Axis::SignedLog("x".into()),
        y: Axis::Log(format!("ULP (at least {LEAST_ULP})")),
        mark: Mark::Line,
        series,
    }
}

/// Whether a row's line would only cover that of another build of its variant.
fn hides(row: &Row, earlier: &Row) -> bool {
    let near = |(bin, &error): (&u16, &f32)| {
        let other = earlier.tally.profile.get(bin);
        other.is_some_and(|&other| error.max(other) <= 1.25 * error.min(other).max(0.5))
    };
    row.label.variant == earlier.label.variant && row.tally.profile.iter().all(near)
}

fn histogram(rows: &[Row], subject: &str) -> Plot {
    let counts = |tally: &Tally| {
        let mut counts = [0; BARS.len()];
        for (&bin, count) in &tally.measured.steps {
            let fewest = Measured::step_ends(bin)[0];
            counts[BARS.partition_point(|bar| bar.0 <= fewest) - 1] += count;
        }
        counts.into_iter().chain(Fault::ALL.map(|fault| tally[fault].count)).collect::<Vec<_>>()
    };
    let counts: Vec<_> = rows.iter().map(|row| counts(&row.tally)).collect();
    let names = BARS.iter().map(|bar| bar.1).chain(["flushed", "NaN", "inf", "±0", "early inf"]);
    let (used, names): (Vec<_>, Vec<_>) = (names.map(str::to_owned).enumerate())
        .filter(|(bar, _)| counts.iter().any(|counts| counts[*bar] > 0))
        .unzip();
    let series = |(row, counts): (&Row, &Vec<u64>)| Series {
        name: row.label.name(),
        points: (0..).map(f64::from).zip(used.iter().map(|&bar| counts[bar] as f64)).collect(),
    };
    Plot {
        name: "error-histogram",
        title: format!("Histogram of errors: {subject}"),
        x: Axis::Named("steps from the correctly rounded result, or class of fault".into(), names),
        y: Axis::Log("inputs".into()),
        mark: Mark::Bar,
        series: rows.iter().zip(&counts).map(series).collect(),
    }
}

fn against_speed(rows: &[Row], findings: &Findings, subject: &str) -> Plot {
    let (unit, scale) = super::time_unit(findings);
    let speeds = || rows.iter().filter_map(|row| row.speed);
    let streaming = speeds().any(|speed| speed.in_registers.is_none());
    let series = |row: &Row| {
        let time = |speed: Speed| if streaming { speed.streaming } else { speed.per_call() };
        let error = row.tally.measured.ulp.error.max(LEAST_ULP);
        Series {
            name: row.label.name() + if row.wrong() > 0 { " *" } else { "" },
            points: Vec::from_iter(row.speed.map(|speed| (time(speed).median * scale, error))),
        }
    };
    let place = if streaming { "streaming" } else { "in registers" };
    let starred = rows.iter().any(|row| row.wrong() > 0);
    let key = if starred { "   (* has wrong NaNs, infinities or zeros)" } else { "" };
    Plot {
        name: "accuracy-and-speed",
        title: format!("Accuracy against speed: {subject}"),
        x: Axis::Linear(format!("{unit} a call, {place}{key}")),
        y: Axis::Log(format!("largest error in ULP (at least {LEAST_ULP})")),
        mark: Mark::Dot,
        series: rows.iter().map(series).collect(),
    }
}
