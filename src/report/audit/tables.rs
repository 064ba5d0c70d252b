//! An audit's tables, CSV rows and plot.

use super::{cause, chance_below};
use crate::findings::Findings;
use crate::findings::audit::{Audit, Verdict};
use crate::report::table::timing;
use crate::report::{Axis, Mark, Plot, Series, Sheet, Table};
use crate::request::Probe;
use crate::words::{short, short_count};

pub fn summary(audit: &Audit, findings: &Findings) -> Table {
    let mut table = Table::new(&[
        "<variant",
        "<setting",
        "<check",
        "<verdict",
        ">runs",
        ">distinct",
        ">spread\nULP",
        ">speed-up",
        ">ms",
        ">error\nratio?",
        ">max\nULP?",
    ]);
    // One subject under several settings leaves the room to them.
    let is_one = audit.subjects.len() > 1
        && audit.subjects.iter().all(|it| it.label.name() == audit.subjects[0].label.name());
    for subject in &audit.subjects {
        let variant = if is_one { String::new() } else { subject.label.name() };
        let [ulp, ratio] = audit.errors(findings, subject);
        for row in &subject.rows {
            let (repeat, leads) = (row.repeat(), row.check == Probe::Repeat);
            let spread = row.widest().map(|(_, it)| it.ulp.map_or("inf".into(), short_count));
            let speed_up = audit.speed_up(subject).filter(|_| row.check == Probe::Vary);
            let figures = [
                Some(repeat.runs.to_string()),
                Some(repeat.distinct.to_string()),
                spread,
                speed_up.map(|ratio| format!("{}×", short(ratio))),
                subject
                    .time()
                    .filter(|(case, _)| leads && audit.is_largest(case))
                    .map(|(_, ms)| timing(ms)),
                ratio.filter(|_| leads).map(short),
                ulp.filter(|_| leads && ratio.is_none()).map(short),
            ];
            let (check, verdict) = (row.check.to_string(), row.verdict().to_string());
            let names = [variant.clone(), subject.setting.clone(), check, verdict];
            table.push(names.into_iter().chain(figures.map(Option::unwrap_or_default)));
        }
    }
    table
}

pub fn sheet(audit: &Audit, findings: &Findings) -> Sheet {
    let mut sheet = Sheet::default();
    for subject in &audit.subjects {
        let [ulp, ratio] = audit.errors(findings, subject);
        for row in &subject.rows {
            let (repeat, widest, verdict) = (row.repeat(), row.widest(), row.verdict());
            let (case, difference) = (widest.map(|it| &it.0.case), widest.map(|it| it.1));
            let is_vary = row.check == Probe::Vary;
            let left_out: Vec<_> = row.left_out.iter().map(|(shape, _)| shape.as_str()).collect();
            let cells = [
                ("setting", subject.setting.as_str().into()),
                ("check", row.check.to_string().into()),
                ("runs", repeat.runs.into()),
                ("distinct", repeat.distinct.into()),
                ("verdict", verdict.to_string().into()),
                ("required", (is_vary || findings.check.audit.requires(row.check)).into()),
                (
                    "chance_below",
                    (verdict == Verdict::Stable && !is_vary)
                        .then(|| chance_below(repeat.runs))
                        .into(),
                ),
                ("left_out", left_out.join(" ").into()),
                ("shape", case.map(|case| case.shape.as_str()).into()),
                ("data", case.map(|case| case.data.as_str()).into()),
                (
                    "spread_ulp",
                    difference.map(|it| it.ulp.map_or(f64::INFINITY, |ulp| ulp as f64)).into(),
                ),
                ("first_output", difference.map(|it| it.output as u64).into()),
                ("first_index", difference.map(|it| it.index).into()),
                ("cause", cause(row).into()),
                (
                    "smallest_shape",
                    subject.smallest.as_deref().filter(|_| row.check <= Probe::Load).into(),
                ),
                ("speed_up", audit.speed_up(subject).filter(|_| is_vary).into()),
                ("ms", subject.time().map(|(_, ms)| ms.median).into()),
                ("timed_shape", subject.time().map(|(case, _)| case.shape.as_str()).into()),
                ("max_ulp", ulp.into()),
                ("error_ratio", ratio.into()),
            ];
            sheet.push(findings, &subject.label, cells);
        }
    }
    sheet
}

pub fn every_result(audit: &Audit) -> Table {
    let mut table = Table::new(&["<variant", "<setting", "<shape", "<data", "<digest", ">ms"]);
    for subject in &audit.subjects {
        for outcome in &subject.outcomes {
            let digest = if outcome.steady { outcome.digest.clone() } else { "varies".into() };
            let (case, ms) = (outcome.case.clone(), outcome.ms.map(timing).unwrap_or_default());
            table.push([
                subject.label.name(),
                subject.setting.clone(),
                case.shape,
                case.data,
                digest,
                ms,
            ]);
        }
    }
    table
}

pub fn spread(audit: &Audit) -> Vec<Plot> {
    let sampled = || audit.subjects.iter().filter_map(|it| Some((it, it.sample.as_ref()?)));
    // Subjects that sat out the largest case have samples of another.
    let is_last = |case| audit.is_largest(case) || sampled().all(|(_, it)| &it.case == case);
    let Some((_, lead)) = sampled().find(|(_, it)| is_last(&it.case)).or(sampled().next()) else {
        return Vec::new();
    };
    let shown: Vec<_> = sampled().filter(|(_, sample)| sample.case == lead.case).collect();
    let series = shown.iter().zip(0..).map(|((subject, sample), place)| {
        // Runs stand side by side, so that equal results do not hide one another.
        let offset = |run: usize| 0.6 * ((run as f64 + 0.5) / sample.steps.len() as f64 - 0.5);
        let point = |(run, &steps): (usize, &i64)| (f64::from(place) + offset(run), steps as f64);
        Series {
            name: subject.name(),
            points: sample.steps.iter().enumerate().map(point).collect(),
        }
    });
    let centre = if lead.from_exact { "the exact value" } else { "the first result" };
    vec![Plot {
        name: "spread",
        title: format!("Results around {centre}, at {}", lead.case),
        x: Axis::Named("a dot for each run".into(), shown.iter().map(|it| it.0.name()).collect()),
        y: Axis::Linear(format!("ULP from {centre}")),
        mark: Mark::Dot,
        series: series.collect(),
    }]
}
