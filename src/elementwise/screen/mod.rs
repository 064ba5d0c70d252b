//! The wider-type screen: the device settles nearly every input with an f64 ball, and nominates
//! the rest, and whatever may be the worst case, for MPFR to score.

mod digest;
mod layout;
mod ledger;
mod ranking;
mod self_check;
mod source;

pub use digest::Digester;
pub use layout::MOST_ROWS;
pub use source::{RUN, reference, source};

use bytemuck::Pod;
use rayon::prelude::*;

use super::bench::Batch;
use super::record::merged;
use super::score::{Target, Terms};
use crate::catalog::Function;
use crate::device::{Buffer, Device, Kernel, Launch, Program};
use crate::error::Result;
use crate::findings::{Metric, Tally};
use crate::format::from_high_word;
use layout::{Bar, Lead, Ledger, METRICS, Nominee};

/// How many unsettled results MPFR may be given, unless `--budget` says otherwise.
pub const USUAL_BUDGET: u64 = 1 << 21;
/// The most of them in one batch.
const MOST_UNSETTLED: u64 = 1 << 21;
/// About how many ordinary inputs MPFR settles in the time that it takes to give up on one.
const COST_OF_GIVING_UP: u64 = 1 << 11;
/// How many inputs MPFR is given before its failures are counted again.
const INPUTS_AT_ONCE: usize = 1 << 10;

pub struct Screen<'a> {
    function: &'a Function,
    terms: Vec<Terms>,
    tile: u32,
    tally: Kernel,
    nominate: Kernel,
    show: Kernel,
    /// The lengths of the three lists, then a ledger for each row: one copy fetches them all.
    counters: Buffer,
    bars: Buffer,
    profiles: Buffer,
    unsettled: Buffer,
    leads: Buffer,
    contenders: Buffer,
    /// The last batch's unsettled results, with their positions. MPFR scores them while the
    /// device has the next batch.
    waiting: Vec<(u64, Nominee)>,
    /// How many more results MPFR may settle, and how many more it may rank.
    settling_budget: u64,
    ranking_budget: u64,
    /// How many more inputs MPFR may give up on. With none left, it tries only one precision.
    failures_left: u64,
    pub scored_by_mpfr: u64,
}

/// The lists, by the place of their lengths among the counters.
#[derive(Clone, Copy)]
enum Listed {
    Unsettled = 0,
    Leads = 1,
    Contenders = 2,
}
const LENGTHS_BYTES: usize = 3 * size_of::<u64>();

impl<'a> Screen<'a> {
    /// `program` was built from [`source`], and batches hold at most `capacity` inputs.
    pub fn new(
        function: &'a Function,
        terms: Vec<Terms>,
        device: &Device,
        program: &Program,
        capacity: u64,
        budget: u64,
    ) -> Result<Screen<'a>> {
        let (rows, tile) = (terms.len(), source::tile(device.is_gpu()));
        let profiles =
            device.allocate((rows * size_of::<u32>()) << Tally::profile_bits(function.input))?;
        profiles.fill(0)?;
        let results = capacity * rows as u64;
        Ok(Screen {
            function,
            terms,
            tile,
            tally: program.kernel("tally")?,
            nominate: program.kernel("nominate")?,
            show: program.kernel("show")?,
            counters: device.allocate(LENGTHS_BYTES + rows * size_of::<Ledger>())?,
            bars: device.allocate(rows * METRICS * size_of::<Bar>())?,
            profiles,
            unsettled: device
                .allocate(results.min(MOST_UNSETTLED) as usize * size_of::<Nominee>())?,
            leads: device.allocate(results.div_ceil(tile.into()) as usize * size_of::<Lead>())?,
            contenders: device.allocate(4 * tile as usize * size_of::<Nominee>())?,
            waiting: Vec::new(),
            settling_budget: budget,
            ranking_budget: budget / 32,
            failures_left: u64::MAX,
            scored_by_mpfr: 0,
        })
    }

    /// Adds a batch to each row's tally.
    pub fn judge(&mut self, batch: &Batch, tallies: &mut [Tally]) -> Result<()> {
        let leads = self.count(batch, tallies, true)?;
        self.rank(batch, leads, tallies)
    }

    /// Does all but find the worst cases, and gives the tiles that may hold one.
    fn count(&mut self, batch: &Batch, tallies: &mut [Tally], for_real: bool) -> Result<Vec<Lead>> {
        self.counters.fill(0)?;
        self.set_bars(tallies, &vec![0.0; tallies.len() * METRICS])?;
        let mut unsettled = self.list::<Nominee>(Listed::Unsettled);
        if for_real {
            unsettled.capacity = unsettled.capacity.min(self.settling_budget);
        }
        let parameters = layout::Tally {
            batch: self.describe(batch),
            ledgers: self.counters.address() + LENGTHS_BYTES as u64,
            profiles: self.profiles.address(),
            unsettled,
            leads: self.list::<Lead>(Listed::Leads),
        };
        self.tally.launch(Launch::tiled(batch.indices.count(), self.tile), &parameters)?;
        self.settle_waiting(tallies);
        let counters: Vec<u64> = self.counters.read()?;
        let (lengths, ledgers) = counters.split_at(LENGTHS_BYTES / size_of::<u64>());
        for (row, (ledger, tally)) in
            bytemuck::cast_slice::<_, Ledger>(ledgers).iter().zip(&mut *tallies).enumerate()
        {
            ledger.add_to(tally, self.function, &batch.of_row(row), self.terms[row].flushes)?;
        }
        let nominees: Vec<Nominee> = self.fetch(
            Listed::Unsettled,
            lengths[Listed::Unsettled as usize].min(unsettled.capacity),
        )?;
        self.waiting = nominees
            .into_iter()
            .map(|nominee| (batch.position(nominee.index.into()), nominee))
            .collect();
        if for_real {
            self.settling_budget -= self.waiting.len() as u64;
            self.scored_by_mpfr += self.waiting.len() as u64;
        } else {
            self.settle_waiting(tallies);
        }
        self.fetch(Listed::Leads, lengths[Listed::Leads as usize])
    }

    fn settle_waiting(&mut self, tallies: &mut [Tally]) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.sort_unstable_by_key(|(position, _)| *position);
        let inputs: Vec<_> = waiting.chunk_by(|a, b| a.0 == b.0).collect();
        for inputs in inputs.chunks(INPUTS_AT_ONCE) {
            let settled = self.settle(inputs);
            let given_up = settled.iter().map(|tally| tally.undecided).max();
            self.failures_left = self.failures_left.saturating_sub(given_up.unwrap_or(0));
            tallies.iter_mut().zip(&settled).for_each(|(tally, settled)| tally.merge(settled));
        }
    }

    /// Scores the unsettled results of each input.
    fn settle(&self, inputs: &[&[(u64, Nominee)]]) -> Vec<Tally> {
        let tries = if self.failures_left > 0 { usize::MAX } else { 1 };
        let empty = || vec![Tally::default(); self.terms.len()];
        let add_input = |mut tallies: Vec<Tally>, rows: &&[(u64, Nominee)]| {
            let input = self.input_of(&rows[0].1);
            let target = Target::in_tries(self.function, &input, tries);
            for (position, nominee) in *rows {
                let (row, got) =
                    (usize::from(nominee.row), self.function.output.decode(nominee.got));
                tallies[row].settle(target.as_ref(), got, *position, &self.terms[row]);
            }
            tallies
        };
        inputs.par_iter().fold(empty, add_input).reduce(empty, |a, b| merged(a, &b))
    }

    /// Adds the last unsettled results, and the error by input range over all batches.
    pub fn finish(&mut self, tallies: &mut [Tally]) -> Result<()> {
        self.settle_waiting(tallies);
        let profiles: Vec<u32> = self.profiles.read()?;
        for (profile, tally) in profiles.chunks(profiles.len() / tallies.len()).zip(tallies) {
            for (bin, &top) in profile.iter().enumerate().filter(|(_, top)| **top != 0) {
                tally.raise_profile(bin as u16, from_high_word(top).min(f32::MAX.into()) as f32);
            }
        }
        Ok(())
    }

    fn input_of(&self, nominee: &Nominee) -> Vec<f64> {
        nominee.input[..self.function.arity]
            .iter()
            .map(|&bits| self.function.input.decode(bits))
            .collect()
    }

    fn set_bars(&self, tallies: &[Tally], cuts: &[f64]) -> Result<()> {
        let peaks = tallies.iter().flat_map(|tally| Metric::ALL.map(|it| &tally.measured[it]));
        let mut bars = Vec::new();
        for (peak, &cut) in peaks.zip(cuts) {
            let mut bar = Bar { error: peak.at_most(), input: [0; 3], cut };
            let case = peak.case.iter().filter(|_| peak.error == peak.at_most());
            for (bits, value) in bar.input.iter_mut().zip(case.flat_map(|case| &case.input)) {
                *bits = self.function.input.encode(value.0);
            }
            bars.push(bar);
        }
        self.bars.write(&bars)
    }

    fn describe(&self, batch: &Batch) -> layout::Batch {
        let flushing = self.terms.iter().rfold(0, |bits, row| bits << 1 | u64::from(row.flushes));
        layout::Batch { bars: self.bars.address(), flushing, ..layout::Batch::of(batch) }
    }

    fn items(&self, which: Listed) -> &Buffer {
        [&self.unsettled, &self.leads, &self.contenders][which as usize]
    }

    fn length(&self, which: Listed) -> Buffer {
        self.counters.slice(which as usize * size_of::<u64>(), size_of::<u64>())
    }

    fn list<Item>(&self, which: Listed) -> layout::List {
        let items = self.items(which);
        layout::List {
            items: items.address(),
            length: self.length(which).address(),
            capacity: (items.bytes() / size_of::<Item>()) as u64,
        }
    }

    fn fetch<Item: Pod>(&self, which: Listed, length: u64) -> Result<Vec<Item>> {
        if length == 0 {
            Ok(Vec::new())
        } else {
            self.items(which).slice(0, length as usize * size_of::<Item>()).read()
        }
    }
}
