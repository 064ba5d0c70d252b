//! A first row or column of 0, 1, 2: numbers, or the labels that pandas gives where it has no names.

use std::collections::HashSet;

use super::cells::Cells;
use super::saved::{Content, Saved, long_axes};
use crate::error::{Result, usage};

/// Whether the cells are 0, 1, 2 and so on.
pub(super) fn counts_from_zero<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    cells.enumerate().all(|(place, cell)| cell == place.to_string())
}

fn may_have_header(array: &Saved) -> bool {
    matches!(&array.content, Content::Text(cells) if cells.may_have_header)
}

/// Refuses results with no header, whose first column is the index that pandas writes.
pub(super) fn refuse_index(cells: &Cells) -> Result<()> {
    let has_fractions = || cells.texts().any(|cell| cell.contains('.'));
    if cells.rows() > 2 && counts_from_zero(cells.column(0).texts()) && has_fractions() {
        return Err(usage!(
            "its first column may be numbers, or the index that pandas writes; write 0 as 0.0, or \
             save with index=False"
        ));
    }
    Ok(())
}

/// Drops each first row that the lengths of the other arrays show to be a header, and refuses those
/// that stay in doubt.
pub(super) fn settle(inputs: &mut [Saved], recorded: &mut [Saved]) -> Result<()> {
    let has_results = !recorded.is_empty();
    let (doubtful, sure): (Vec<_>, Vec<_>) =
        inputs.iter_mut().chain(recorded).partition(|array| may_have_header(array));
    let lengths = |array: &Saved| long_axes(&[&array.shape[..], &[array.count()]].concat());
    let known: HashSet<u64> = sure.iter().flat_map(|array| lengths(array)).collect();
    for array in doubtful {
        let (rows, width) = (array.shape[0], array.count() / array.shape[0]);
        let Content::Text(cells) = &mut array.content else { continue };
        let fits = |rows: u64| known.contains(&rows) || known.contains(&(rows * width));
        // pandas gives every float a point or an exponent. Among inputs alone, a wrong guess
        // would only add a row, which is then judged like any other.
        let is_typed = || cells.texts().skip(width as usize).any(|it| it.parse::<i64>().is_ok());
        match (fits(rows), fits(rows - 1)) {
            (true, false) => {}
            _ if !has_results && is_typed() => {}
            (false, true) => {
                cells.drop_first_row();
                array.shape[0] -= 1;
            }
            _ => {
                let row = cells.first_row().take(4).collect::<Vec<_>>().join(",");
                return Err(usage!(
                    "{array}: its first row ({row}) may be numbers, or the header that pandas gives \
                     columns with no names; write 0 as 0.0, or save with header=False"
                ));
            }
        }
    }
    Ok(())
}
