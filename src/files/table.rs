//! CSV as people save it.

use std::borrow::Cow;

use super::cells::{Cells, Grid};
use super::numbered::counts_from_zero;
use super::saved::{Content, Saved};
use super::spelling::plain;
use super::start::{Start, is_comment, is_number, rows};
use crate::error::{Result, usage};
use crate::text_file::TextFile;

pub(super) const CSV: TextFile =
    TextFile { kind: "a file other than .npy, .npz or .safetensors", most_mib: 1024 };

/// A named array for each column; or, where there is no header, the whole table as one array.
pub(super) fn read(mut text: String) -> Result<Vec<Saved>> {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
        text = text.replace('\r', "\n");
    }
    let start = Start::find(&text)?;
    let mut cells = start.read_body(&text)?;
    let rows = cells.rows();
    let whole = |cells, width: usize| {
        let shape = if width == 1 { vec![rows] } else { vec![rows, width as u64] };
        Ok(vec![Saved::new("", shape, Content::Text(cells))])
    };
    match &start.header {
        _ if rows == 0 => Ok(Vec::new()),
        None => {
            cells.may_have_header = rows > 1 && counts_from_zero(cells.first_row());
            whole(cells, start.width)
        }
        Some(_) if start.is_numbered() => {
            cells.drop_first_column();
            whole(cells, start.width - 1)
        }
        Some(header) => {
            let columns = header.iter().enumerate().map(|(at, name)| (at, name, cells.column(at)));
            columns
                .filter(|(_, name, column)| !(may_be_index(name) && column.is_filler()))
                .map(|(at, name, column)| match name.as_str() {
                    "" => Err(usage!(
                        "column {} has no name in the header (\"{:.40}\")",
                        at + 1,
                        header.join(", ")
                    )),
                    _ => Ok(Saved::new(name, vec![rows], Content::Text(column))),
                })
                .collect()
        }
    }
}

/// pandas names its index so once a file has been read and saved again, or the index is reset.
fn may_be_index(name: &str) -> bool {
    name.is_empty() || name.starts_with("Unnamed: ") || name == "index"
}

fn may_part_thousands(cell: &str) -> bool {
    let is_group = |digits: &str| digits.len() == 3 && digits.bytes().all(|it| it.is_ascii_digit());
    let mut groups = cell.trim_start_matches(['+', '-']).split(',');
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(is_group)
}

impl Start {
    fn read_body(&self, text: &str) -> Result<Cells> {
        let mut body = Grid::default();
        let (mut first_point, mut first_comma) = (None, None);
        // Only those who write a decimal comma part their cells by semicolons.
        let mut commas_are_decimal = self.delimiter == b';';
        for (line, row) in rows(text, self.delimiter).skip(self.rows_before_body) {
            let repeats_header = self.header.as_ref().is_some_and(|header| row == *header);
            if repeats_header || is_comment(&row) {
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
            let has_point = |cell: &str| cell.contains('.') && !cell.contains(['x', 'X']);
            if first_point.is_none() && self.delimiter != b',' && row.iter().any(has_point) {
                first_point = Some(line);
            }
            let cells = row.iter().take(self.width).map(|cell| match has_comma(cell) {
                true => Cow::Owned(plain(&cell.replace(',', ".")).into_owned()),
                false => plain(cell),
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
