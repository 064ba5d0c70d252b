//! Finds each metric's worst case. Only errors that MPFR has confirmed ever raise a bar, so a
//! nominee cannot hide the true maximum behind it.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::layout::{self, Lead, METRICS, Nominee};
use super::self_check::refuted;
use super::{Listed, Screen};
use crate::device::Launch;
use crate::elementwise::answer::LEAST_ERROR;
use crate::elementwise::bench::Batch;
use crate::elementwise::score::Target;
use crate::error::Result;
use crate::findings::{Metric, Tally};
use crate::format::{Format, from_high_word};

/// The first look is only at results this close to the batch's largest bound.
const NEAR_THE_TOP: f64 = 1.0 - 1.0 / 16_384.0;
/// Ranked in each metric even when the budget is spent, so that a clear new maximum is not missed.
const ALWAYS_RANKED: usize = 4;
/// Launches for one batch; only a vast plateau of near ties needs more than a few.
const MOST_ROUNDS: usize = 96;

/// A tile, and a bound in each metric on the results in it that have not been looked at.
struct Pending {
    lead: Lead,
    tops: [f64; METRICS],
}

impl Screen<'_> {
    pub(super) fn rank(
        &mut self,
        batch: &Batch,
        mut leads: Vec<Lead>,
        tallies: &mut [Tally],
    ) -> Result<()> {
        // In a scattered order, few tiles beat all those before them.
        leads.sort_unstable_by_key(|lead| (lead.tile.reverse_bits(), lead.row));
        let mut pending: Vec<_> = leads
            .into_iter()
            .map(|lead| Pending { lead, tops: lead.top.map(from_high_word) })
            .collect();
        let mut cuts = vec![0.0f64; tallies.len() * METRICS];
        for tile in &pending {
            for (cut, top) in cuts[tile.lead.row as usize * METRICS..].iter_mut().zip(tile.tops) {
                *cut = cut.max(top * NEAR_THE_TOP);
            }
        }
        let mut at_once = usize::MAX;
        for _ in 0..MOST_ROUNDS {
            let bars = |tally: &Tally| Metric::ALL.map(|metric| tally.measured[metric].at_most());
            let bars: Vec<_> = tallies.iter().flat_map(bars).collect();
            let exceeds = |tile: &Pending, floors: &[f64]| {
                let first = tile.lead.row as usize * METRICS;
                (0..METRICS).any(|metric| {
                    tile.tops[metric] > bars[first + metric].max(floors[first + metric])
                })
            };
            pending.retain(|tile| exceeds(tile, &bars));
            if pending.is_empty() {
                return Ok(());
            }
            if !pending.iter().any(|tile| exceeds(tile, &cuts)) {
                cuts.fill(0.0);
            }
            let visited: Vec<_> =
                pending.iter_mut().filter(|tile| exceeds(tile, &cuts)).take(at_once).collect();
            self.set_bars(tallies, &cuts)?;
            let Some(contenders) =
                self.nominate(batch, &visited.iter().map(|tile| tile.lead).collect::<Vec<_>>())?
            else {
                at_once = visited.len().div_ceil(16);
                continue;
            };
            self.score_contenders(contenders, tallies)?;
            for tile in visited {
                tile.tops
                    .iter_mut()
                    .zip(&cuts[tile.lead.row as usize * METRICS..])
                    .for_each(|(top, &cut)| *top = top.min(cut));
            }
            at_once = at_once.saturating_mul(16);
        }
        for tile in pending {
            for (metric, top) in Metric::ALL.into_iter().zip(tile.tops) {
                tallies[tile.lead.row as usize].measured[metric].leave_unranked(top);
            }
        }
        Ok(())
    }

    /// The results in these tiles that pass their bar and cut, or `None` if they are too many.
    fn nominate(&self, batch: &Batch, leads: &[Lead]) -> Result<Option<Vec<Nominee>>> {
        self.leads.write(leads)?;
        self.length(Listed::Contenders).fill(0)?;
        let contenders = self.list::<Nominee>(Listed::Contenders);
        let lead_count = leads.len() as u64;
        let parameters = layout::Nominate {
            batch: self.describe(batch),
            leads: self.leads.address(),
            lead_count,
            contenders,
        };
        self.nominate.launch(Launch::tiled(lead_count * u64::from(self.tile), 256), &parameters)?;
        let length = self.length(Listed::Contenders).read::<u64>()?[0];
        (length <= contenders.capacity).then(|| self.fetch(Listed::Contenders, length)).transpose()
    }

    fn score_contenders(
        &mut self,
        mut contenders: Vec<Nominee>,
        tallies: &mut [Tally],
    ) -> Result<()> {
        contenders.sort_unstable_by_key(|one| {
            (one.row, one.metric, Reverse(one.upper.to_bits()), one.input, one.got)
        });
        for mut rest in contenders.chunk_by(|a, b| (a.row, a.metric) == (b.row, b.metric)) {
            let (tally, metric) =
                (&mut tallies[usize::from(rest[0].row)], Metric::ALL[usize::from(rest[0].metric)]);
            let mut allowed = ALWAYS_RANKED;
            for group_size in (0..).map(|round| 1usize << (2 * round).min(14)) {
                let peak = &mut tally.measured[metric];
                let key = |one: &Nominee| {
                    one.input.map(|bits| Format::F64.encode(self.function.input.decode(bits)))
                };
                rest = &rest[..rest.partition_point(|one| peak.yields_to(one.upper, key(one)))];
                let count = rest
                    .len()
                    .min(group_size)
                    .min(allowed.saturating_add(self.ranking_budget as usize));
                if count == 0 {
                    peak.leave_unranked(rest.first().map_or(0.0, |one| one.upper));
                    break;
                }
                self.ranking_budget -= count.saturating_sub(allowed) as u64;
                allowed = allowed.saturating_sub(count);
                self.scored_by_mpfr += count as u64;
                tally.merge(&self.confirm(&rest[..count])?);
                rest = &rest[count..];
            }
        }
        Ok(())
    }

    /// A tally that holds only the worst cases among `contenders`.
    fn confirm(&self, contenders: &[Nominee]) -> Result<Tally> {
        let add = |mut worst: Tally, one: &Nominee| {
            let (input, metric) = (self.input_of(one), Metric::ALL[usize::from(one.metric)]);
            let (target, got) =
                (Target::new(self.function, &input), self.function.output.decode(one.got));
            let flushes = self.terms[usize::from(one.row)].flushes;
            let scored = target.as_ref().and_then(|it| Some((it, it.score(got, flushes)?)));
            let Some((target, score)) = scored else {
                worst.measured[metric].leave_unranked(one.upper);
                return Ok(worst);
            };
            let error = score.size.map(|size| size.errors[metric as usize]);
            // The screen gives the least error that counts where it cannot tell that from none.
            let lower = if one.lower <= LEAST_ERROR { 0.0 } else { one.lower };
            let claimed = lower * (1.0 - 1e-9)..=one.upper * (1.0 + 1e-9);
            if !error.is_some_and(|error| claimed.contains(&error)) {
                let claim = format_args!(
                    "it put the error between {:e} and {:e}, and MPFR at {error:?}",
                    one.lower, one.upper
                );
                return Err(refuted(&target.case(&score), claim));
            }
            worst.offer(&score, || target.case(&score));
            Ok(worst)
        };
        contenders.par_iter().try_fold(Tally::default, add).try_reduce(
            Tally::default,
            |mut all, some| {
                all.merge(&some);
                Ok(all)
            },
        )
    }
}
