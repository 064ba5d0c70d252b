//! A table's cells, kept as text until the format that they stand for is known.

use std::ops::Range;
use std::sync::Arc;

use csv::StringRecord;
use rayon::prelude::*;

use crate::error::{Result, usage};

/// Rows of any length. Short ones are not padded, so that memory follows the size of the file.
#[derive(Default)]
pub(super) struct Grid {
    cells: StringRecord,
    /// The line of the file that each row is on, and where its cells end.
    rows: Vec<(u64, usize)>,
    /// Whether each column holds anything.
    filled: Vec<bool>,
}

/// Some columns of a grid, row by row.
pub(super) struct Cells {
    grid: Arc<Grid>,
    rows: Range<usize>,
    columns: Range<usize>,
    /// Whether the first row could be the numbers that pandas gives columns with no names.
    pub may_have_header: bool,
}

impl Grid {
    pub fn push(&mut self, line: u64, cells: impl Iterator<Item = impl AsRef<str>>) {
        for (column, cell) in cells.enumerate() {
            self.filled.resize(self.filled.len().max(column + 1), false);
            self.filled[column] |= !cell.as_ref().is_empty();
            self.cells.push_field(cell.as_ref());
        }
        self.rows.push((line, self.cells.len()));
    }

    fn cell(&self, row: usize, column: usize) -> &str {
        let at = row.checked_sub(1).map_or(0, |above| self.rows[above].1) + column;
        if at < self.rows[row].1 { &self.cells[at] } else { "" }
    }
}

impl Cells {
    pub fn new(grid: Grid, width: usize) -> Cells {
        let rows = 0..grid.rows.len();
        Cells { grid: Arc::new(grid), rows, columns: 0..width, may_have_header: false }
    }

    pub fn rows(&self) -> u64 {
        self.rows.len() as u64
    }

    fn places(&self) -> Range<usize> {
        0..self.rows.len() * self.columns.len()
    }

    fn text(&self, place: usize) -> &str {
        let width = self.columns.len();
        self.grid.cell(self.rows.start + place / width, self.columns.start + place % width)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.places().map(|place| self.text(place))
    }

    pub fn first_row(&self) -> impl Iterator<Item = &str> {
        self.texts().take(self.columns.len())
    }

    pub fn drop_first_row(&mut self) {
        self.rows.start += 1;
    }

    pub fn drop_first_column(&mut self) {
        self.columns.start += 1;
    }

    pub fn column(&self, position: usize) -> Cells {
        let column = self.columns.start + position;
        let (grid, rows) = (self.grid.clone(), self.rows.clone());
        Cells { grid, rows, columns: column..column + 1, may_have_header: false }
    }

    pub fn parse(&self, parse: impl Fn(&str) -> Result<f64> + Sync) -> Result<Vec<f64>> {
        let cell = |place: usize| match self.text(place) {
            "" => Err(usage!("the cell is empty; if that stands for NaN, write nan")),
            text => parse(text),
        };
        let all = || self.places().into_par_iter();
        all().map(cell).collect::<Result<_>>().map_err(|any| {
            let first = all().find_map_first(|place| Some((place, cell(place).err()?)));
            first.map_or(any, |(place, cause)| {
                let (line, _) = self.grid.rows[self.rows.start + place / self.columns.len()];
                cause.within(format_args!("line {line}"))
            })
        })
    }

    /// Whether the column is blank, or the row numbers that pandas and R put first.
    pub fn is_filler(&self) -> bool {
        let counts_from = |first| self.texts().zip(first..).all(|(text, n)| text.parse() == Ok(n));
        let is_blank = self.grid.filled.get(self.columns.start) != Some(&true);
        is_blank || counts_from(0u64) || counts_from(1)
    }
}
