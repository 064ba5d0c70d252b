//! The table and the CSV.

use crate::findings::{Case, Elementwise, Findings, Row, Timing};
use crate::gate::Score;
use crate::report::table::timing;
use crate::report::{Sheet, Table};
use crate::words::{count, percent, short, short_count};

pub fn table(results: &Elementwise, findings: &Findings) -> Table {
    let (unit, scale) = super::time_unit(findings);
    let time = |time: Timing| timing(Timing { median: time.median * scale, ..time });
    let mut table = Table::new(&[
        "<variant",
        "<mode",
        ">max\nULP",
        ">max\nsteps",
        ">flushed",
        ">wrong\nNaN",
        ">wrong\ninf",
        ">early\ninf",
        ">wrong\n±0",
        ">unde-\ncided",
        ">results\n/ runs",
        &format!(">{unit}/call"),
        "<documented?",
        ">mis-\nrounded?",
        ">mean\nULP?",
        ">max\nabsolute?",
        ">max\nrelative?",
        &format!(">{unit}/call\nstreaming?"),
    ]);
    for row @ Row { tally, .. } in &results.rows {
        let measured = |text: String| if tally.measured.count > 0 { text } else { "-".into() };

        let varies = row.repeat.filter(|repeat| repeat.distinct > 1);
        let broken = if tally.breaches.count > 0 { "BROKEN: " } else { "" };
        table.push([
            row.label.variant.clone(),
            row.label.mode.to_string(),
            measured(short(tally.measured.ulp.error)),
            measured(short_count(tally.measured.max_steps)),
            any(tally.flushed.count),
            any(tally.wrong_nan.count),
            any(tally.wrong_inf.count),
            any(tally.early_inf.count),
            any(tally.wrong_zero_sign.count),
            any(tally.undecided),
            varies.map(|repeat| format!("{}/{}", repeat.distinct, repeat.runs)).unwrap_or_default(),
            row.speed.map(|speed| time(speed.per_call())).unwrap_or_default(),
            row.bound.as_ref().map(|bound| format!("{broken}{}", bound.text)).unwrap_or_default(),
            percent(tally.misrounded, tally.inputs - tally.searched),
            measured(short(tally.measured.mean_ulp())),
            measured(short(tally.measured.absolute.error)),
            measured(short(tally.measured.relative.error)),
            row.speed.map(|speed| time(speed.streaming)).unwrap_or_default(),
        ]);
    }
    table
}

/// The table with its classes of wrong result summed, to make room for the documented bound.
pub fn brief(results: &Elementwise, findings: &Findings) -> Table {
    const SHORT_BOUND: usize = 9;
    let mut table = table(results, findings);
    let column =
        |title| table.columns.iter().position(|column| column.title == title).unwrap_or_default();
    let [nan, inf, early, zero, bound] =
        ["wrong\nNaN", "wrong\ninf", "early\ninf", "wrong\n±0", "documented"].map(column);
    table.columns[nan].title = "wrong\nNaN,∞,0".into();
    (table.columns[bound].title, table.columns[bound].spare) = ("documented\nbound".into(), false);
    for (cells, row) in table.rows.iter_mut().zip(&results.rows) {
        cells[nan] = any(row.wrong());
        (cells[inf], cells[early], cells[zero]) = Default::default();
        if cells[bound].len() > SHORT_BOUND {
            let unbroken = if row.bound_is_idle { "untested" } else { "kept" };
            cells[bound] = if row.tally.breaches.count > 0 { "BROKEN" } else { unbroken }.into();
        }
    }
    table
}

/// A count, or nothing for none, so that the eye finds the faults.
fn any(count: u64) -> String {
    if count > 0 { short_count(count) } else { String::new() }
}

pub fn sheet(results: &Elementwise, findings: &Findings) -> Sheet {
    let mut sheet = Sheet::default();
    for (index, row @ Row { tally, .. }) in results.rows.iter().enumerate() {
        let (measured, speed) = (&tally.measured, row.speed);
        // The one input of `--at` is the worst, whatever its class.
        let explained = results.explained.as_ref().map(|account| {
            let (input, reading) = (account.input.clone(), &account.readings[index]);
            reading.want.map(|want| Case { input, got: reading.got, want, call: None })
        });
        let worst = measured.ulp.case.as_ref().or(explained.as_ref().and_then(Option::as_ref));
        let argument = |index: usize| worst.and_then(|case| case.input.get(index).copied());
        let cells = [
            ("inputs", tally.inputs.into()),
            ("max_ulp", measured.ulp.error.into()),
            ("max_steps", measured.max_steps.into()),
            ("mean_ulp", measured.mean_ulp().into()),
            ("misrounded", tally.misrounded.into()),
            ("flushed", tally.flushed.count.into()),
            ("wrong_nan", tally.wrong_nan.count.into()),
            ("wrong_inf", tally.wrong_inf.count.into()),
            ("wrong_zero_sign", tally.wrong_zero_sign.count.into()),
            ("undecided", tally.undecided.into()),
            ("worst_x", argument(0).into()),
            ("worst_y", argument(1).into()),
            ("worst_z", argument(2).into()),
            ("worst_got", worst.map(|case| case.got).into()),
            ("worst_want", worst.map(|case| case.want).into()),
            ("runs", row.repeat.map(|repeat| repeat.runs).into()),
            ("distinct", row.repeat.map(|repeat| repeat.distinct).into()),
            ("ns_per_call", speed.map(|speed| speed.per_call().median).into()),
            ("spread", speed.map(|speed| speed.per_call().spread).into()),
            ("ns_streaming", speed.map(|speed| speed.streaming.median).into()),
            ("streaming_spread", speed.map(|speed| speed.streaming.spread).into()),
            ("max_abs", measured.absolute.error.into()),
            ("max_rel", measured.relative.error.into()),
            ("max_ulp_ceiling", measured.ulp.at_most().into()),
            ("searched", tally.searched.into()),
            ("exhaustive", results.exhaustive.into()),
            ("documented", row.bound.as_ref().map(|bound| bound.text.as_str()).into()),
            ("breaches", row.bound.as_ref().map(|_| tally.breaches.count).into()),
            ("digest", format!("{:#018x}", tally.digest).into()),
            ("early_inf", tally.early_inf.count.into()),
        ];
        sheet.push(findings, &row.label, cells);
    }
    sheet
}

pub fn worst_cases(scores: &[Score]) -> Table {
    let mut table = Table::new(&["<row", "<kind", ">size or count", "<case", "<replay"]);
    for score in scores {
        for (kind, size, case) in score.cases() {
            let replay = score.replay(case).map(|command| command.to_string()).unwrap_or_default();
            let size =
                if size.fract() == 0.0 && size < 1e15 { count(size as u64) } else { short(size) };
            table.push([score.name(), kind.to_owned(), size, score.describe(case), replay]);
        }
    }
    table
}
