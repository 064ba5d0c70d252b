//! Where a table begins in its file, and what parts its cells.

use csv::StringRecord;

use super::numbered::counts_from_zero;
use super::spelling::plain;
use crate::error::{Result, usage};
use crate::format::Format;

/// How far down a file its header may stand.
const MOST_TITLE_ROWS: usize = 100;

/// The rows that are not blank, each with its line.
pub(super) fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // With rows of any length, read from text in memory, no record can be an error.
    let records = reader.from_reader(text.as_bytes()).into_records().flatten();
    records.filter_map(move |row| {
        let (line, byte) = row.position().map_or((0, 0), |at| (at.line(), at.byte() as usize));
        let row = if delimiter == b' ' { words(&row) } else { row };
        let rest = &text.as_bytes()[byte..];
        let blank_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
        // This is how pandas writes a NaN in a table of one column.
        let is_empty_cell = row.len() == 1 && rest[blank_lines..].starts_with(b"\"\"");
        (is_empty_cell || !row.as_slice().is_empty()).then(|| (line + blank_lines as u64, row))
    })
}

/// Any number of spaces part two cells, and the mark of a comment belongs to the word after it.
fn words(row: &StringRecord) -> StringRecord {
    let mut words = row.iter().filter(|word| !word.is_empty()).peekable();
    let mut cells = StringRecord::with_capacity(row.as_slice().len(), row.len());
    if words.next_if_eq(&"#").is_some() {
        cells.push_field(&format!("# {}", words.next().unwrap_or_default()));
    }
    cells.extend(words);
    cells
}

/// A spreadsheet's `#NUM!` is no comment.
pub(super) fn is_comment(row: &StringRecord) -> bool {
    row[0].starts_with("# ")
}

pub(super) fn is_number(cell: &str) -> bool {
    Format::F64.parse(&plain(&cell.replace(',', "."))).is_ok()
}

/// A loop that prints a delimiter after each cell leaves an empty one at the end.
fn without_empty_end<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut cells: Vec<_> = cells.collect();
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(1, |last| last + 1));
    cells
}

fn is_numbered<'a>(names: impl Iterator<Item = &'a str>) -> bool {
    matches!(&without_empty_end(names)[..], ["", names @ ..] if !names.is_empty() && counts_from_zero(names.iter().copied()))
}

/// The rows down to the first of several numbers, and one more. Without such a row, the spaces
/// part words and not columns.
fn spaced_table(mut top: Vec<StringRecord>) -> Option<Vec<StringRecord>> {
    let is_data = |row: &StringRecord| {
        row.len() > 1 && row.iter().all(|cell| !cell.contains(',') && is_number(cell))
    };
    top.truncate(top.iter().position(is_data)? + 2);
    // R and pandas put nothing above their index.
    for above in 0..top.len() - 1 {
        let (header, row) = (&top[above], &top[above + 1]);
        let has_names = counts_from_zero(header.iter()) || !header.iter().any(is_number);
        let has_index = row.len() == header.len() + 1 && ["0", "1"].contains(&&row[0]);
        if has_names && has_index && !is_comment(header) {
            top[above] = [""].into_iter().chain(header).collect();
        }
    }
    Some(top)
}

/// Where a table begins, if its cells are parted by `delimiter`.
pub(super) struct Start {
    pub delimiter: u8,
    pub header: Option<Vec<String>>,
    names_x: bool,
    pub width: usize,
    pub rows_before_body: usize,
}

impl Start {
    pub fn find(text: &str) -> Result<Start> {
        let starts = b";\t, ".map(|delimiter| Start::with(text, delimiter));
        let best = starts.into_iter().flatten().min_by_key(|it| (!it.names_x, it.width == 1));
        let start = best.ok_or_else(|| {
            usage!(
                "it holds no numbers, parted by commas, semicolons, tabs or spaces, in its first \
                 {MOST_TITLE_ROWS} rows"
            )
        })?;
        start.refuse_data_above(text).map(|()| start)
    }

    /// Whether the header is only what pandas writes above its index and columns with no names.
    pub fn is_numbered(&self) -> bool {
        self.header.as_ref().is_some_and(|header| is_numbered(header.iter().map(String::as_str)))
    }

    /// The header is the row that names `x`, or else the one above the first number.
    fn with(text: &str, delimiter: u8) -> Option<Start> {
        let mut top: Vec<_> =
            rows(text, delimiter).take(MOST_TITLE_ROWS).map(|row| row.1).collect();
        if delimiter == b' ' {
            top = spaced_table(top)?;
        }
        // NumPy's `savetxt` writes its header as a comment.
        let names = |row: &StringRecord| -> Vec<String> {
            row.iter().map(|name| name.trim_start_matches('#').trim().to_owned()).collect()
        };
        let has_x = |row: &StringRecord| names(row).iter().any(|n| n.eq_ignore_ascii_case("x"));
        // Among words, a title may have an x too.
        let with_x = if delimiter == b' ' {
            top.iter().rposition(has_x)
        } else {
            top.iter().position(has_x)
        };
        let body = match with_x {
            Some(header) => header + 1,
            None => {
                let first =
                    top.iter().position(|row| !is_comment(row) && row.iter().any(is_number))?;
                first + usize::from(first + 1 < top.len() && is_numbered(top[first].iter()))
            }
        };
        let is_remark = |row: &StringRecord| {
            with_x.is_none()
                && (row[0].starts_with("sep=") || (is_comment(row) && row.len() != top[body].len()))
        };
        let above = body.checked_sub(1).map(|row| &top[row]);
        let header = above.filter(|row| !is_remark(row)).map(names);
        let cells = header.as_ref().map_or_else(|| top[body].len(), Vec::len);
        let width = match above.filter(|_| header.is_some()) {
            Some(row) if !is_numbered(row.iter()) => cells,
            row => without_empty_end(row.unwrap_or_else(|| &top[body]).iter()).len(),
        };
        // With no other delimiter in sight, a comma parts cells rather than digits.
        (cells > 1 || delimiter == b',').then_some(Start {
            delimiter,
            header,
            names_x: with_x.is_some(),
            width,
            rows_before_body: body,
        })
    }

    /// Sorting a file can move rows above its header, where they would be dropped as titles.
    fn refuse_data_above(&self, text: &str) -> Result<()> {
        let named = self.header.iter().flatten().filter(|name| !name.is_empty()).count();
        let is_data = |row: &StringRecord| {
            let cells = || row.iter().filter(|cell| !cell.is_empty());
            cells().count() >= named && cells().all(is_number)
        };
        let mut titles = rows(text, self.delimiter).take(self.rows_before_body.saturating_sub(1));
        match titles.find(|(_, row)| is_data(row)) {
            Some((line, _)) => {
                Err(usage!("line {line} is a row of numbers above the header; move the header up"))
            }
            None => Ok(()),
        }
    }
}
