//! CSV as people save it.

use std::borrow::Cow;

use csv::StringRecord;

use super::cells::{Cells, Grid};
use super::saved::{Content, Saved};
use crate::error::{Result, usage};
use crate::format::Format;
use crate::text_file::TextFile;

pub(super) const CSV: TextFile =
    TextFile { kind: "a file other than .npy, .npz or .safetensors", most_mib: 1024 };
/// How far down a file its header may stand.
const MOST_TITLE_ROWS: usize = 100;

/// A named array for each column; or, where there is no header, the whole table as one array.
pub(super) fn read(mut text: String) -> Result<Vec<Saved>> {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
        text = text.replace('\r', "\n");
    }
    let starts = [b';', b'\t', b','].map(|delimiter| Start::find(&text, delimiter));
    let best = starts.into_iter().flatten().min_by_key(|start| (!start.names_x, start.width == 1));
    let start = best.ok_or_else(|| {
        usage!(
            "it holds no numbers, parted by commas, semicolons or tabs, in its first \
             {MOST_TITLE_ROWS} rows"
        )
    })?;
    start.refuse_data_above(&text)?;
    let cells = start.read_body(&text)?;
    let rows = cells.rows();
    match &start.header {
        _ if rows == 0 => Ok(Vec::new()),
        None => {
            let shape = if start.width == 1 { vec![rows] } else { vec![rows, start.width as u64] };
            Ok(vec![Saved::new("", shape, Content::Text(cells))])
        }
        Some(header) => {
            let columns = header.iter().enumerate().map(|(at, name)| (at, name, cells.column(at)));
            columns
                .filter(|(_, name, column)| !(name.is_empty() && column.is_filler()))
                .map(|(at, name, column)| match name.as_str() {
                    "" => Err(usage!("column {} has no name", at + 1)),
                    _ => Ok(Saved::new(name, vec![rows], Content::Text(column))),
                })
                .collect()
        }
    }
}

/// The rows that are not blank, each with its line.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // With rows of any length, read from text in memory, no record can be an error.
    let records = reader.from_reader(text.as_bytes()).into_records().flatten();
    records.filter_map(move |row| {
        let (line, byte) = row.position().map_or((0, 0), |at| (at.line(), at.byte() as usize));
        let rest = &text.as_bytes()[byte..];
        let blank_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
        // This is how pandas writes a NaN in a table of one column.
        let is_empty_cell = row.len() == 1 && rest[blank_lines..].starts_with(b"\"\"");
        (is_empty_cell || !row.as_slice().is_empty()).then(|| (line + blank_lines as u64, row))
    })
}

fn is_number(cell: &str) -> bool {
    Format::F64.parse(&cell.replace(',', ".")).is_ok()
}

fn may_part_thousands(cell: &str) -> bool {
    let is_group = |digits: &str| digits.len() == 3 && digits.bytes().all(|it| it.is_ascii_digit());
    let mut groups = cell.trim_start_matches(['+', '-']).split(',');
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(is_group)
}

/// Where a table begins, if its cells are parted by `delimiter`.
struct Start {
    delimiter: u8,
    header: Option<Vec<String>>,
    names_x: bool,
    width: usize,
    rows_before_body: usize,
}

impl Start {
    /// The header is the row that names `x`, or else the one above the first number.
    fn find(text: &str, delimiter: u8) -> Option<Start> {
        let top: Vec<_> = rows(text, delimiter).take(MOST_TITLE_ROWS).map(|row| row.1).collect();
        // NumPy's `savetxt` writes its header as a comment.
        let names = |row: &StringRecord| -> Vec<String> {
            row.iter().map(|name| name.trim_start_matches('#').trim().to_owned()).collect()
        };
        let with_x =
            top.iter().position(|row| names(row).iter().any(|n| n.eq_ignore_ascii_case("x")));
        let body = match with_x {
            Some(header) => header + 1,
            None => top.iter().position(|row| row.iter().any(is_number))?,
        };
        let is_remark = |row: &StringRecord| {
            with_x.is_none()
                && (row[0].starts_with("sep=")
                    || (row[0].starts_with("# ") && row.len() != top[body].len()))
        };
        let above = body.checked_sub(1).map(|row| &top[row]);
        let header = above.filter(|row| !is_remark(row)).map(names);
        let width = header.as_ref().map_or_else(|| top[body].len(), Vec::len);
        // With no other delimiter in sight, a comma parts cells rather than digits.
        (width > 1 || delimiter == b',').then_some(Start {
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

    fn read_body(&self, text: &str) -> Result<Cells> {
        let mut body = Grid::default();
        let (mut first_point, mut first_comma) = (None, None);
        // Only those who write a decimal comma part their cells by semicolons.
        let mut commas_are_decimal = self.delimiter == b';';
        for (line, row) in rows(text, self.delimiter).skip(self.rows_before_body) {
            let repeats_header = self.header.as_ref().is_some_and(|header| row == *header);
            // A spreadsheet's `#NUM!` is no comment.
            if repeats_header || row[0].starts_with("# ") {
                continue;
            }
            if row.iter().skip(self.width).any(|cell| !cell.is_empty()) {
                let (found, width) = (row.len(), self.width);
                let model = match &self.header {
                    Some(header) => format!("the header (\"{:.40}\")", header.join(", ")),
                    None => "the first row".to_owned(),
                };
                return Err(usage!("line {line} has {found} cells, but {model} has {width}"));
            }
            let has_comma = |cell: &str| self.delimiter != b',' && cell.contains(',');
            for cell in row.iter().filter(|cell| has_comma(cell)) {
                first_comma.get_or_insert(line);
                commas_are_decimal |= is_number(cell) && !may_part_thousands(cell);
            }
            if row.iter().any(|cell| cell.contains('.') && !cell.contains(['x', 'X'])) {
                first_point.get_or_insert(line);
            }
            let cells = row.iter().take(self.width).map(|cell| match has_comma(cell) {
                true => Cow::Owned(cell.replace(',', ".")),
                false => Cow::Borrowed(cell),
            });
            body.push(line, cells);
        }
        if let (Some(point), Some(comma)) = (first_point, first_comma) {
            return Err(usage!(
                "line {point} has a number with a point and line {comma} one with a comma; use \
                 one decimal mark, and no thousands separator"
            ));
        }
        if let Some(line) = first_comma.filter(|_| !commas_are_decimal) {
            return Err(usage!(
                "the comma on line {line} may be a decimal mark or part thousands; use a point"
            ));
        }
        Ok(Cells::new(body, self.width))
    }
}
