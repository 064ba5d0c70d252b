//! A table for people, and its fit to a terminal.

use textwrap::core::display_width;

use super::WIDTH;
use crate::findings::Timing;
use crate::words::{printable, short};

const GAP: usize = 2;
/// Text is wrapped to this width before a column is moved out, and further only after.
const ROOMY_TEXT: usize = 24;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub title: String,
    pub numeric: bool,
    /// Whether a terminal too narrow for all columns may move this one to a second table.
    pub spare: bool,
}

impl Table {
    /// Titles start with `<` for text or `>` for numbers, and end in `?` if the column is spare.
    /// A newline in a title breaks it there.
    pub fn new(titles: &[&str]) -> Table {
        let column = |title: &&str| Column {
            title: title.trim_start_matches(['<', '>']).trim_end_matches('?').to_owned(),
            numeric: title.starts_with('>'),
            spare: title.ends_with('?'),
        };
        Table { columns: titles.iter().map(column).collect(), rows: Vec::new() }
    }

    /// # Panics
    /// Unless there is a cell for each column.
    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        let cells: Vec<_> = cells.into_iter().map(|cell| printable(&cell)).collect();
        assert_eq!(cells.len(), self.columns.len(), "a row needs a cell for each column");
        self.rows.push(cells);
    }

    /// Puts a column first that has the same text in every row.
    pub fn prefixed(mut self, title: &str, text: &str) -> Table {
        self.columns.insert(0, Column { title: title.to_owned(), numeric: false, spare: false });
        self.rows.iter_mut().for_each(|row| row.insert(0, printable(text)));
        self
    }

    /// The table without the columns in which every cell is empty.
    pub fn trimmed(&self) -> Table {
        self.keeping(|index| self.rows.iter().any(|row| !row[index].is_empty()))
    }

    fn keeping(&self, keep: impl Fn(usize) -> bool) -> Table {
        let kept: Vec<_> = (0..self.columns.len()).filter(|&index| keep(index)).collect();
        let cells = |row: &Vec<String>| kept.iter().map(|&index| row[index].clone()).collect();
        Table {
            columns: kept.iter().map(|&index| self.columns[index].clone()).collect(),
            rows: self.rows.iter().map(cells).collect(),
        }
    }

    /// The column widths, with the widest text narrowed towards `narrowest` until they fit.
    fn widths(&self, narrowest: usize) -> Vec<usize> {
        let width = |(index, column): (usize, &Column)| {
            let cells = self.rows.iter().map(|row| row[index].as_str());
            cells.chain(column.title.lines()).map(display_width).max().unwrap_or(0).min(WIDTH)
        };
        let mut widths: Vec<_> = self.columns.iter().enumerate().map(width).collect();
        while total(&widths) > WIDTH {
            let texts = (0..widths.len()).filter(|&index| !self.columns[index].numeric);
            match texts.max_by_key(|&index| widths[index]) {
                Some(widest) if widths[widest] > narrowest => widths[widest] -= 1,
                _ => break,
            }
        }
        widths
    }

    /// The table in at most [`WIDTH`] columns; spare columns that do not fit follow in a second.
    pub fn text(&self) -> String {
        let (first, second) = self.parts(true);
        first.whole() + &second.map(|second| format!("\n{}", second.whole())).unwrap_or_default()
    }

    /// The table without the spare columns that do not fit.
    pub fn first_part(&self) -> String {
        self.parts(false).0.whole()
    }

    fn parts(&self, together: bool) -> (Table, Option<Table>) {
        let table = self.trimmed();
        let mut first: Vec<_> = table.columns.iter().map(|column| !column.spare).collect();
        for spare in (0..first.len()).filter(|&index| table.columns[index].spare) {
            let tried = table.keeping(|index| first[index] || index == spare);
            first[spare] = total(&tried.widths(ROOMY_TEXT)) <= WIDTH;
        }
        // A second table of one or two columns would read as an afterthought.
        if together && first.contains(&false) {
            first = table.columns.iter().map(|column| !column.spare).collect();
        }
        let names =
            table.columns.iter().take_while(|column| !column.numeric && !column.spare).count();
        let second =
            first.contains(&false).then(|| table.keeping(|index| index < names || !first[index]));
        (table.keeping(|index| first[index]), second)
    }

    fn whole(&self) -> String {
        let widths = self.widths(ROOMY_TEXT / 4);
        let height = self.columns.iter().map(|column| column.title.lines().count()).max();
        let sunk = |column: &Column| {
            "\n".repeat(height.unwrap_or(0) - column.title.lines().count()) + &column.title
        };
        let heading = self.columns.iter().map(sunk).collect();
        let rule = widths.iter().map(|&width| "-".repeat(width)).collect();
        let rows = [&heading, &rule].into_iter().chain(&self.rows);
        rows.map(|row| self.lines(row, &widths)).collect()
    }

    fn lines(&self, row: &[String], widths: &[usize]) -> String {
        let wrapped: Vec<_> =
            row.iter().zip(widths).map(|(cell, &width)| textwrap::wrap(cell, width)).collect();
        let line = |number: usize| {
            let cells = wrapped.iter().zip(widths).zip(&self.columns);
            let cells = cells.map(|((lines, width), column)| {
                let cell = lines.get(number).map_or("", AsRef::as_ref);
                let padding = " ".repeat(width.saturating_sub(display_width(cell)));
                if column.numeric { padding + cell } else { format!("{cell}{padding}") }
            });
            cells.collect::<Vec<_>>().join(&" ".repeat(GAP)).trim_end().to_owned() + "\n"
        };
        (0..wrapped.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
    }
}

fn total(widths: &[usize]) -> usize {
    widths.iter().map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
}

/// A time and its spread: `0.242 ±1%`.
pub fn timing(timing: Timing) -> String {
    format!("{} ±{:.0}%", short(timing.median), 100.0 * timing.spread)
}
