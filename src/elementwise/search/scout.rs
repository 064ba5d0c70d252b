//! Chooses where to look next: widely at first, and then ever closer to the largest errors.
//! It knows nothing about the function but the errors that it is told.

use std::collections::HashSet;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::leads::{Lead, Leaders};
use super::stretch::Site;
use crate::catalog::Function;
use crate::format::Format;
use crate::inputs::Ranges;

/// Keeps memory flat in a long search, at the price of combing some stretches twice.
const MOST_REMEMBERED: usize = 1 << 21;

pub struct Scout<'a> {
    format: Format,
    arity: usize,
    /// The argument that stands for an integer.
    whole: Option<usize>,
    ranges: &'a Ranges,
    /// Inputs from all over the domain.
    starts: &'a [[f64; 3]],
    started: usize,
    longest: u32,
    /// The best of each half binade, and of each 128th: one hill does not crowd out the others.
    hills: [Leaders; 2],
    /// The best at each `x`. They gather where large errors are most frequent.
    elite: Leaders,
    combed: HashSet<[u64; 3]>,
    random: ChaCha8Rng,
}

impl<'a> Scout<'a> {
    pub fn new(
        function: &Function,
        ranges: &'a Ranges,
        starts: &'a [[f64; 3]],
        longest: u32,
        seed: u64,
    ) -> Scout<'a> {
        let (format, arity) = (function.input, function.arity);
        Scout {
            format,
            arity,
            whole: function.whole().map(|whole| whole.position),
            ranges,
            starts,
            started: 0,
            longest,
            hills: [Leaders::new(format, 13, 12), Leaders::new(format, 19, 14)],
            elite: Leaders::new(format, 64, 0),
            combed: HashSet::new(),
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    pub fn learn(&mut self, leads: &[Lead]) {
        self.hills.iter_mut().chain([&mut self.elite]).for_each(|leaders| leaders.learn(leads));
    }

    /// The next site, when a share `progress` of the search is done.
    pub fn propose(&mut self, progress: f64) -> Site {
        let exploring = (0.9 - 20.0 * progress).max(0.2 - 0.3 * progress).max(0.02);
        let rising = self.hills[1].best(0.0).first().copied().filter(|lead| lead.advance > 0);
        let site = if let Some(lead) = rising.filter(|_| self.random.random_bool(0.5)) {
            Some(self.close_in(&lead))
        } else if self.random.random_bool(exploring) {
            None
        } else if self.random.random_bool((0.2 + 1.5 * progress).min(0.8)) {
            self.comb(progress)
        } else {
            self.climb(progress)
        };
        let mut site = site.unwrap_or_else(|| self.explore());
        for (argument, value) in
            site.input.iter_mut().enumerate().take(self.arity).filter(|(_, value)| !value.is_nan())
        {
            *value = self.ranges.nearest(argument, *value);
        }
        if Some(site.axis) == self.whole {
            site.axis = (site.axis + 1) % self.arity;
        }
        site
    }

    /// The next start. Once all have been tried as they are, they are tried from farther off.
    fn explore(&mut self) -> Site {
        let start = self.starts[self.started % self.starts.len()];
        self.started += 1;
        let input = if self.started > self.starts.len() { self.moved(start) } else { start };
        Site { input, axis: self.random.random_range(0..self.arity), length: self.longest }
    }

    /// Looks for higher ground from one of the hills, favouring the best ever more.
    fn climb(&mut self, progress: f64) -> Option<Site> {
        let leaders =
            self.hills[usize::from(self.random.random_bool(0.6))].best(1.0 - 0.6 * progress);
        let lead =
            *leaders.get((leaders.len() as f64 + 1.0).powf(self.random.random()) as usize - 1)?;
        if lead.advance > 0 && self.random.random_bool(0.8) {
            return Some(self.close_in(&lead));
        }
        let input = self.moved(lead.input);
        Some(self.near(&lead, input))
    }

    /// A peak is about as near as the last steep advance was long, or nearer.
    fn close_in(&mut self, lead: &Lead) -> Site {
        let (reach, [x, y, z]) = ((lead.advance as f64).log2(), lead.input);
        let x = self.nudged(x, reach - 8.0..reach + 2.0);
        self.near(lead, [x, y, z])
    }

    fn near(&mut self, lead: &Lead, input: [f64; 3]) -> Site {
        let length = lead.length.saturating_mul(64).min(self.longest);
        Site { input, axis: self.random.random_range(0..self.arity), length }
    }

    /// A stretch that has not been scanned, beside one of the elite.
    fn comb(&mut self, progress: f64) -> Option<Site> {
        let leaders = self.elite.best(if self.arity == 1 { 0.9 - 0.25 * progress } else { 1.0 });
        let lead =
            *leaders.get((leaders.len() as f64 * self.random.random::<f64>().powi(2)) as usize)?;
        let (fraction, length) = (
            f64::from(self.format.precision() - 1),
            1u32 << lead.length.saturating_mul(2).min(self.longest).ilog2(),
        );
        let axis = self.random.random_range(0..self.arity);
        let nearest =
            if self.arity == 1 { f64::from(length).log2() + 3.0 } else { fraction - 12.0 };
        for widening in [0.0, 3.0, 6.0, 9.0] {
            let mut input = lead.input;
            let farthest = if self.arity == 1 { nearest + 17.0 } else { fraction - 3.0 };
            // Part of an error often comes from `x` alone, so along another axis `x` stays.
            for argument in (usize::from(axis > 0)..self.arity)
                .filter(|&argument| Some(argument) != self.whole)
                .collect::<Vec<_>>()
            {
                let value = self.nudged(
                    input[argument],
                    (nearest + widening).min(fraction - 2.0)..(farthest + widening).min(fraction),
                );
                input[argument] =
                    if argument > 0 && self.random.random_bool(0.15) { -value } else { value };
            }
            let mut bits = input.map(|value| self.format.encode(value));
            bits[axis] = bits[axis] / u64::from(length) * u64::from(length) + u64::from(length / 2);
            if self.combed.len() >= MOST_REMEMBERED {
                self.combed.clear();
            }
            if self.combed.insert(bits) {
                return Some(Site {
                    input: bits.map(|bits| self.format.decode(bits)),
                    axis,
                    length,
                });
            }
        }
        self.climb(progress)
    }

    /// Moves some arguments, at least one, by a distance of any size.
    fn moved(&mut self, mut input: [f64; 3]) -> [f64; 3] {
        let fraction = f64::from(self.format.precision() - 1);
        let chosen = self.random.random_range(1..1 << self.arity);
        for argument in (0..self.arity).filter(|argument| chosen >> argument & 1 == 1) {
            // Errors mostly vary over long distances, and short moves only narrow a peak down.
            let shortest =
                if self.random.random_bool(0.85) { (fraction - 16.0).max(0.0) } else { 0.0 };
            let (value, few) = (input[argument], self.random.random_range(-6..=6));
            input[argument] = match self.random.random_range(0..40) {
                _ if Some(argument) == self.whole => self.format.nearest(value + f64::from(few)),
                0 => -value,
                1 => self.shifted(value, i64::from(few) << (self.format.precision() - 1)),
                _ => self.nudged(value, shortest..fraction + 2.0),
            };
        }
        input
    }

    /// Moves `value` either way by up to a number of floats whose logarithm is drawn from `powers`.
    fn nudged(&mut self, value: f64, powers: std::ops::Range<f64>) -> f64 {
        let floats = self.random.random_range(powers).exp2() * self.random.random_range(-1.0..1.0);
        self.shifted(value, floats as i64)
    }

    fn shifted(&self, value: f64, floats: i64) -> f64 {
        let last = self.format.rank(self.format.max_finite());
        self.format.at_rank(self.format.rank(value).saturating_add(floats).clamp(!last, last))
    }
}
