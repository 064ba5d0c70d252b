//! The largest errors found so far, at most one for each cell of the inputs.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::format::Format;

const MOST_LEADERS: usize = 1_024;

#[derive(Debug, Clone, Copy)]
pub struct Lead {
    pub error: f64,
    pub input: [f64; 3],
    /// Of the stretch that it was found in.
    pub length: u32,
    /// If its cell's error has been rising steeply, the floats that `x` moved in the last rise.
    pub advance: u64,
}

pub struct Leaders {
    format: Format,
    /// The leading bits of each argument, as an f64, that make a cell.
    cell_bits: [u32; 3],
    cells: HashMap<[u64; 3], Lead>,
    ranked: Vec<Lead>,
}

impl Leaders {
    pub fn new(format: Format, bits_of_x: u32, bits_of_others: u32) -> Leaders {
        Leaders {
            format,
            cell_bits: [bits_of_x, bits_of_others, bits_of_others],
            cells: HashMap::new(),
            ranked: Vec::new(),
        }
    }

    pub fn learn(&mut self, leads: &[Lead]) {
        let least = self.ranked.get(MOST_LEADERS - 1).map_or(0.0, |last| last.error);
        for lead in leads.iter().filter(|lead| lead.error > least) {
            let cell = [0, 1, 2].map(|argument| {
                lead.input[argument].to_bits().unbounded_shr(64 - self.cell_bits[argument])
            });
            let held = self.cells.entry(cell).or_insert(*lead);
            if lead.error > held.error {
                let steep = lead.error > 1.5 * held.error && held.error > 16.0;
                let advance = if steep {
                    self.format.steps(held.input[0], lead.input[0])
                } else {
                    held.advance
                };
                *held = Lead { advance, ..*lead };
            }
        }
        self.cells.retain(|_, lead| lead.error >= least);
        self.ranked = self.cells.values().copied().collect();
        self.ranked.sort_unstable_by_key(|lead| {
            (Reverse(lead.error.to_bits()), lead.input.map(f64::to_bits))
        });
        self.ranked.truncate(MOST_LEADERS);
    }

    /// The best in order: all at a `breadth` of 1, and geometrically fewer down to one at 0.
    pub fn best(&self, breadth: f64) -> &[Lead] {
        &self.ranked[..self.ranked.len().min((MOST_LEADERS as f64).powf(breadth) as usize)]
    }
}
