//! What is wrong with each subject, in words.

use super::tables::error;
use super::{Rows, command, reproducer};
use crate::array::catalog::find;
use crate::findings::Findings;
use crate::findings::array::{Array, Faults, Output, Row};
use crate::format::Format;
use crate::lists::distinct;
use crate::report::Sentence;
use crate::words::{count, counted, list, short, value};

/// A kernel that moves this many bytes should keep a GPU's memory busy.
const STREAMING_BYTES: u64 = 32 << 20;
/// One block gets about this fraction of a GPU's bandwidth, at best.
const ONE_BLOCK: f64 = 0.08;

struct Doctor<'a> {
    results: &'a Array,
    findings: &'a Findings,
    rows: &'a Rows<'a>,
}

/// What is said of a row's subject.
type Remark<'a> = (String, &'a Row);

pub fn all(results: &Array, findings: &Findings) -> Vec<Sentence> {
    let subjects = Rows::by_subject(&results.rows);
    let of = |rows| {
        let doctor = Doctor { results, findings, rows };
        let accuracy = doctor.narrowness().or_else(|| doctor.lost_bits());
        [accuracy, doctor.faults(), doctor.variation(), doctor.slowness()]
    };
    let remarks: Vec<_> = subjects.iter().flat_map(of).flatten().collect();
    let sentence = |text: &String| {
        let rows: Vec<_> = remarks.iter().filter(|one| one.0 == *text).map(|one| one.1).collect();
        let each = if rows.len() > 1 { "Each of " } else { "" };
        let names = list(rows.iter().map(|row| row.label.name()));
        // Built-in variants show their known weaknesses, which nobody needs to chase.
        let own = rows.iter().filter(|row| row.label.option.is_some());
        let plain = Sentence::new(format!("{each}{names} {text}."));
        own.fold(plain, |sentence, row| {
            let sentence = sentence.with_command(&command(findings, row));
            // One reproducer for each subject is enough.
            let first = remarks.iter().find(|one| one.1.label == row.label);
            let code =
                first.filter(|first| first.0 == *text).and_then(|_| reproducer(findings, row));
            sentence.with_code(&code.unwrap_or_default())
        })
    };
    distinct(remarks.iter().map(|remark| &remark.0)).into_iter().map(sentence).collect()
}

/// The formats that keep so many bits.
fn formats_with(bits: u32) -> String {
    let named = match bits {
        3 => "fp8 (e5m2)",
        4 => "fp8 (e4m3)",
        7..=8 => "bf16",
        9..=11 => "TF32 or f16",
        12..=16 => "two bf16 parts",
        17..=22 => "two TF32 or f16 parts",
        23..=24 => "f32",
        _ => return format!("a format of {bits} bits"),
    };
    named.to_owned()
}

impl<'a> Doctor<'a> {
    fn shown(&self, output: Output) -> String {
        let [got, want] = [output.got, output.want].map(|one| value(self.results.format, one));
        format!("got {got}, want {want}")
    }

    /// Sparse data has one term in each sum, so the bits of the results are those that survive.
    /// Without it, only many outputs can show that short results are no accident.
    fn narrowness(&self) -> Option<Remark<'a>> {
        let has_probes = self.rows.0.iter().any(|row| row.case.data == "sparse");
        let is_short = |row: &&Row| {
            let score = &row.score;
            let is_telling = match row.case.data.as_str() {
                "uniform" | "file" => !has_probes && score.scored >= 16,
                data => data == "sparse",
            };
            let is_cut = (3..score.wanted_bits.saturating_sub(2)).contains(&score.result_bits);
            is_telling && !row.is_edge && is_cut && score.error_ratio > 4.0
        };
        let short: Vec<_> = self.rows.0.iter().copied().filter(is_short).collect();
        let (&first, bits) = (short.first()?, short.iter().map(|row| row.score.result_bits).max()?);
        let shapes = distinct(short.iter().map(|row| row.case.geometry()));
        let dense = self.rows.0.iter().filter(|row| row.case.data == "uniform");
        let mut dense = dense.filter(|row| shapes.contains(&row.case.geometry()));
        let formats = formats_with(bits);
        let cause = match dense.any(|row| row.score.result_bits > bits) {
            true => format!("rounds its inputs to {formats}, and sums them in something wider"),
            false => format!(
                "has a narrow accumulator, or rounds its results, as in {}",
                formats.replace("TF32 or ", "")
            ),
        };
        let others = self.results.geometries().len() > shapes.len();
        let place = if others {
            format!(", at {} but not at the other shapes", list(shapes))
        } else {
            String::new()
        };
        let text = format!(
            "keeps only {bits} of {} bits{place}: it {cause} ({})",
            self.results.format.precision(),
            self.shown(first.score.ulp?.output)
        );
        Some((text, first))
    }

    fn lost_bits(&self) -> Option<Remark<'a>> {
        let (format, row) = (self.results.format, self.rows.least_accurate());
        // The table has every ratio; a built-in variant gets words only when much is lost.
        let is_built_in = row.label.option.is_none() && row.repeat.is_some();
        let tolerated = match format {
            Format::F64 | Format::F32 if is_built_in => 1024.0,
            Format::F64 | Format::F32 => 64.0,
            _ => 8.0,
        };
        let ratio = Some(row.score.error_ratio).filter(|&ratio| ratio > tolerated)?;
        let bits = (f64::from(format.precision()) - ratio.log2()).max(0.0).floor();
        let text = format!(
            "keeps only {bits} of {} bits at {}: an error ratio of {}, and up to {} ULP ({})",
            format.precision(),
            row.case,
            error(ratio),
            error(row.score.max_ulp()),
            self.shown(row.score.ulp?.output)
        );
        Some((text, row))
    }

    fn faults(&self) -> Option<Remark<'a>> {
        type Class = fn(&Row) -> &Faults;
        let classes: [(Class, &str); 4] = [
            (|row| &row.score.wrong_nan, "gives or loses a NaN"),
            (|row| &row.score.wrong_inf, "gives or loses an infinity"),
            (|row| &row.score.early_inf, "overflows early"),
            (|row| &row.score.flushed, "flushes subnormals"),
        ];
        let expected = usize::from(self.rows.label().mode.flushes());
        let mut first = None;
        let account = |&(class, deed): &(Class, &str)| {
            let faulty = || self.rows.0.iter().filter(|row| class(row).count > 0);
            first = first.or(faulty().next().map(|&row| (row, class(row).first)));
            let data = distinct(faulty().map(|row| &row.case.data));
            let outputs = counted(self.rows.count(class), "output");
            (!data.is_empty()).then(|| format!("{deed} in {outputs}, on {} data", list(data)))
        };
        let accounts: Vec<_> = classes[..4 - expected].iter().filter_map(account).collect();
        let (row, output) = first?;
        let text = format!("{} (at {}: {})", accounts.join("; it "), row.case, self.shown(output?));
        Some((text, row))
    }

    fn variation(&self) -> Option<Remark<'a>> {
        let row = self.rows.least_repeatable();
        let repeat = row.repeat.filter(|repeat| repeat.distinct > 1)?;
        let (results, runs) = (repeat.distinct, count(repeat.runs.into()));
        Some((format!("gave {results} different results in {runs} runs at {}", row.case), row))
    }

    fn slowness(&self) -> Option<Remark<'a>> {
        let geometry = find(&self.results.function)?.geometry;
        let label = self.rows.label();
        // Other built-in variants are slow for reasons of their own.
        let is_suspect = label.option.is_some() || label.variant == "single-block";
        let streams = is_suspect && geometry.streams();
        let row = self.rows.worst(|row| row.cost.map_or(0.0, |cost| cost.bytes as f64));
        let (cost, peak) = (row.cost?, self.results.copy_gb_per_s?);
        let on_gpu = row.label.device == self.findings.device.name;
        let is_slow = cost.bytes >= STREAMING_BYTES && cost.gb_per_s() < ONE_BLOCK * peak;
        let text = format!(
            "moves {} GB/s at {}, where this GPU copies {}: no more than a single block can",
            short(cost.gb_per_s()),
            row.case.geometry(),
            short(peak)
        );
        (streams && on_gpu && is_slow).then_some((text, row))
    }
}
