//! Which variant to use, and what the others cost.

use super::Rows;
use super::tables::{bytes, error, is_summed_up, measure};
use crate::findings::array::{Array, Row};
use crate::format::{Format, power_of_two};
use crate::lists::distinct;
use crate::report::Sentence;
use crate::words::{count, counted, list, short};

/// An error ratio that a well-ordered sum stays within.
const ORDINARY_RATIO: f64 = 16.0;
/// Times closer than this, and than their own spreads, are not told apart.
const NOISE: f64 = 1.05;
/// The same for subjects that give the same bits, which are often the same code.
const NOISE_OF_TWINS: f64 = 1.5;
/// Waking a thread or launching a kernel varies by this many milliseconds.
const JITTER_MS: f64 = 0.002;

/// A subject at one shape, with its record over all shapes.
struct Candidate<'a> {
    here: Rows<'a>,
    everywhere: &'a Rows<'a>,
    ms: f64,
    spread: f64,
    /// Lower is more accurate.
    inaccuracy: f64,
}

impl Candidate<'_> {
    fn name(&self) -> String {
        self.here.label().name()
    }

    fn ratio(&self) -> f64 {
        self.everywhere.least_accurate().score.error_ratio
    }

    fn max_ulp(&self) -> f64 {
        self.everywhere.worst(|row| row.score.max_ulp()).score.max_ulp()
    }

    fn is_sound(&self) -> bool {
        self.everywhere.faults() == 0 && !self.everywhere.varies()
    }

    fn rank(&self) -> u64 {
        self.inaccuracy.to_bits()
    }

    fn has_bits_of(&self, other: &Candidate) -> bool {
        let [own, theirs] = [self, other].map(|one| one.everywhere.0.iter().map(|row| &row.digest));
        own.eq(theirs)
    }

    /// Whether it is slower by more than noise explains.
    fn trails(&self, other: &Candidate) -> bool {
        let noise = if self.has_bits_of(other) { NOISE_OF_TWINS } else { NOISE };
        self.ms > (noise + 2.0 * (self.spread + other.spread)) * other.ms + JITTER_MS
    }

    /// Why it was passed over.
    fn drawback(&self) -> String {
        match (self.everywhere.varies(), self.everywhere.faults()) {
            (true, _) => "varies from run to run".to_owned(),
            (_, 0) => format!("has an error ratio of up to {}", error(self.ratio())),
            (_, faults) if faults == self.everywhere.count(|row| &row.score.flushed) => {
                "flushes subnormals".to_owned()
            }
            (_, faults) => format!("has {}", counted(faults, "fault")),
        }
    }
}

/// The mean, over a subject's rows, of the share of bits that the worst output loses and the share
/// of outputs that are misrounded. So no one case or output decides it.
fn inaccuracy(rows: &Rows, format: Format) -> f64 {
    let of_row = |row: &&Row| {
        let score = &row.score;
        let lost = (score.error_ratio.max(1.0).log2() / f64::from(format.precision())).min(1.0);
        let wrong = (score.misrounded + score.faults()) as f64 / score.scored.max(1) as f64;
        wrong + if score.faults() > 0 { 1.0 } else { lost }
    };
    rows.0.iter().map(of_row).sum::<f64>() / rows.0.len() as f64
}

/// A recommendation for the largest shape of each layout and power.
pub fn choices(results: &Array) -> Vec<Sentence> {
    let geometries = results.geometries();
    let setting = |row: &Row| (row.case.layout, row.case.power);
    // Data that defeats every subject says nothing about which to choose.
    let hopeless = power_of_two(results.format.precision() as i32 - 2);
    let fails = |row: &Row| row.score.error_ratio > hopeless || Rows(vec![row]).faults() > 0;
    let cases: Vec<_> = results.rows.chunk_by(|a, b| a.case == b.case).collect();
    let choice = |wanted| {
        let shapes = geometries.iter().filter(|rows| setting(&rows[0]) == wanted);
        let largest = shapes.max_by(|a, b| a[0].case.size().total_cmp(&b[0].case.size()))?;
        let own = cases.iter().filter(|rows| setting(&rows[0]) == wanted);
        let lost = own.clone().filter(|rows| rows.len() > 1 && rows.iter().all(fails));
        let lost = distinct(lost.map(|rows| &rows[0].case.data));
        let fair = own.copied().flatten().filter(|row| !lost.contains(&&row.case.data));
        let choice = choose(largest, &Rows::by_subject(fair), results.format)?;
        let caveat = (!lost.is_empty()).then(|| format!(" All fail on {} data.", list(lost)));
        Some(Sentence::new(choice + &caveat.unwrap_or_default()))
    };
    distinct(geometries.iter().map(|rows| setting(&rows[0])))
        .into_iter()
        .filter_map(choice)
        .collect()
}

fn choose<'a>(rows: &'a [Row], records: &'a [Rows<'a>], format: Format) -> Option<String> {
    let candidate = |here: Rows<'a>| {
        let everywhere = records.iter().find(|record| record.label() == here.label())?;
        let (ms, spread) =
            here.lead().cost.map_or((0.0, 0.0), |cost| (cost.ms.median, cost.ms.spread));
        Some(Candidate { here, everywhere, ms, spread, inaccuracy: inaccuracy(everywhere, format) })
    };
    let all: Vec<_> = Rows::by_subject(rows).into_iter().filter_map(candidate).collect();
    let best = all.iter().min_by_key(|one| one.rank())?;
    if all.len() == 1 || all.iter().any(|one| one.here.lead().cost.is_none()) {
        let place = if all.len() == 1 { "" } else { " is the most accurate: it" };
        let (name, ulp, ratio) = (best.name(), error(best.max_ulp()), error(best.ratio()));
        return Some(format!(
            "{name}{place} is up to {ulp} ULP off, with an error ratio of up to {ratio}."
        ));
    }
    let sound = || all.iter().filter(|one| one.is_sound());
    // Being repeatable does not make up for being far less accurate than the best.
    let least = sound()
        .map(Candidate::ratio)
        .fold(ORDINARY_RATIO * best.ratio().max(ORDINARY_RATIO), f64::min);
    // Nor is the best of a bad lot worth using.
    let tolerable = if format.bytes() < 4 { ORDINARY_RATIO } else { 1024.0 };
    let most = (2.0 * least).clamp(ORDINARY_RATIO, tolerable);
    let good = || sound().filter(|one| one.ratio() <= most);
    // Of equals the first is taken, so that noise does not choose.
    let close = good().filter(|one| !good().any(|other| one.trails(other)));
    let Some(pick) = close.min_by_key(|one| one.rank()) else {
        let name = best.name();
        return Some(format!(
            "None is accurate, repeatable and free of faults at once; {name} is the most accurate."
        ));
    };
    let first = format!("At {}, use {}: {}.", rows[0].case.geometry(), pick.name(), price(pick));
    Some([vec![first], alternatives(&all, pick, best)].concat().join(" "))
}

/// The most accurate, the fastest and the hungriest, where they stand out from `pick`.
fn alternatives(all: &[Candidate], pick: &Candidate, best: &Candidate) -> Vec<String> {
    let times = |one: &Candidate| format!("{}× the time", short(one.ms / pick.ms));
    let accurate = match (best.max_ulp(), best.ratio()) {
        (..=0.5, _) if pick.max_ulp() > 0.5 => Some("is correctly rounded throughout".to_owned()),
        (_, ratio) if ratio < pick.ratio() / 2.0 => {
            Some(format!("has an error ratio of at most {}", error(ratio)))
        }
        _ => None,
    };
    let accurate = accurate.map(|how| format!("{} {how}, for {}.", best.name(), times(best)));
    let fastest = all.iter().min_by(|a, b| a.ms.total_cmp(&b.ms));
    let fastest =
        fastest.filter(|one| pick.trails(one) && NOISE * NOISE * one.ms < pick.ms).map(|one| {
            format!(
                "{} is {}× as fast, but {}.",
                one.name(),
                short(pick.ms / one.ms),
                one.drawback()
            )
        });
    let moved = pick.here.lead().cost.map_or(0, |cost| cost.bytes);
    let hungry =
        all.iter().find(|one| extra_bytes(one) > (1 << 20).max(moved / 4).max(extra_bytes(pick)));
    let hungry = hungry.map(|one| {
        format!("{} takes {} and {} more memory.", one.name(), times(one), bytes(extra_bytes(one)))
    });
    [accurate, fastest, hungry].into_iter().flatten().collect()
}

fn extra_bytes(candidate: &Candidate) -> u64 {
    candidate.here.lead().cost.and_then(|cost| cost.extra_bytes).unwrap_or(0)
}

fn price(pick: &Candidate) -> String {
    let runs = pick.here.lead().repeat.map_or(0, |repeat| repeat.runs);
    let repeats =
        if runs > 1 { format!(", and no difference in {runs} runs") } else { String::new() };
    format!("{} ms, an error ratio of at most {}{repeats}", measure(pick.ms), error(pick.ratio()))
}

/// What was scored, and with what.
pub fn about_the_run(results: &Array) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    let undecided = Rows(results.rows.iter().collect()).worst(|row| row.score.undecided as f64);
    if undecided.score.undecided > 0 {
        let (scored, left) = (undecided.score.scored, undecided.score.undecided);
        sentences.push(format!(
            "At {}, only {} of {} outputs were scored: the rest are too close to call.",
            undecided.case,
            count(scored),
            count(scored + left)
        ));
    }
    // Only the last of a scan's outputs is made to cancel.
    let cancels = |row: &&Row| {
        row.case.data == "cancelling" && row.case.size() > 2.0 && results.function != "scan"
    };
    let largest = results
        .rows
        .iter()
        .rev()
        .filter(cancels)
        .max_by(|a, b| a.case.size().total_cmp(&b.case.size()));
    if let Some((row, peak)) = largest.and_then(|row| Some((row, row.score.ulp?))) {
        let (shape, condition) = (row.case.geometry(), error(peak.output.condition));
        sentences
            .push(format!("Cancelling data reached a condition number of {condition} at {shape}."));
    }
    if is_summed_up(results) {
        sentences.push(format!(
            "The error ratio is the error in units of 2^-{} times the size of the terms, which stays \
             fair when they cancel. Ratios, faults and results cover {} kinds of data, and times \
             the first; the CSV has a row for each.",
            results.format.precision(),
            results.data().len()
        ));
    }
    let used = results.libraries.iter().map(|(name, version)| format!("{name} {version}"));
    sentences.extend((!results.libraries.is_empty()).then(|| format!("With {}.", list(used))));
    sentences.into_iter().map(Sentence::new).collect()
}
