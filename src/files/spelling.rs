//! Numbers as Fortran, Julia, C and Microsoft's runtime spell them.

use std::borrow::Cow;

use crate::format::Format;

/// What may follow `inf` or `nan`: Julia's widths, and the quiet and signalling marks of AIX.
const SPECIAL_SUFFIXES: [&str; 7] = ["", "16", "32", "64", "b16", "q", "s"];

/// The same number with the same digits, as [`Format::parse`] reads it. Other text stays as it is.
pub(super) fn plain(cell: &str) -> Cow<'_, str> {
    if is_plain(cell) {
        return Cow::Borrowed(cell);
    }
    let is_number = |text: &String| text.parse::<f64>().is_ok() || Format::F64.parse(text).is_ok();
    respelled(cell).filter(is_number).map_or(Cow::Borrowed(cell), Cow::Owned)
}

/// A quick test, which nearly every cell of a long file passes.
fn is_plain(cell: &str) -> bool {
    let digits = cell.as_bytes().strip_prefix(b"-").unwrap_or(cell.as_bytes());
    match digits {
        [.., b'0'..=b'9' | b'.', b'+' | b'-', _, _, _] => false,
        [b'0', b'x', .., last] => last.is_ascii_digit(),
        _ => {
            digits.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'))
        }
    }
}

fn respelled(cell: &str) -> Option<String> {
    let lower = cell.to_ascii_lowercase().replace('\u{2212}', "-");
    let signed = unwrapped(&lower).unwrap_or(&lower);
    let unsigned = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let sign = if signed.starts_with('-') { "-" } else { "" };
    let magnitude = special(unsigned).map_or_else(|| finite(unsigned), |name| Some(name.into()))?;
    (!magnitude.starts_with(['+', '-'])).then(|| format!("{sign}{magnitude}"))
}

/// The inside of `Float16(0.1)` or `np.float32(0.1)`.
fn unwrapped(text: &str) -> Option<&str> {
    let (kind, inside) = text.strip_suffix(')')?.split_once('(')?;
    let kind = kind.strip_prefix("np.").unwrap_or(kind);
    ["float16", "bfloat16", "float32", "float64"].contains(&kind).then_some(inside)
}

fn special(text: &str) -> Option<&'static str> {
    // Microsoft pads these to the precision that was asked for, as in `1.#INF00e+000`.
    let text = text.strip_prefix("1.#").map_or(text, |name| name.trim_end_matches(['0', 'e', '+']));
    let is = |name| text.strip_prefix(name).is_some_and(|rest| SPECIAL_SUFFIXES.contains(&rest));
    let has_payload = text.starts_with("nan(") && text.ends_with(')');
    if is("inf") || text == "∞" {
        Some("inf")
    } else {
        (is("nan") || has_payload || ["ind", "qnan", "snan"].contains(&text)).then_some("nan")
    }
}

fn finite(text: &str) -> Option<String> {
    let is_hex = text.starts_with("0x");
    let marks: &[char] = if is_hex { &['p'] } else { &['.', 'e'] };
    // C's suffixes follow a fraction or an exponent. Before a `p`, an `f` is a digit.
    let text = text.strip_suffix(['f', 'l']).filter(|bare| bare.contains(marks)).unwrap_or(text);
    Some(match text.as_bytes() {
        _ if is_hex || !text.starts_with(|c: char| c.is_ascii_digit() || c == '.') => text.into(),
        // Fortran drops the letter of an exponent that has three digits.
        [.., b'0'..=b'9' | b'.', b'+' | b'-', _, _, _] if text.contains('.') => {
            let (digits, exponent) = text.split_at_checked(text.len() - 4)?;
            format!("{digits}e{exponent}")
        }
        _ => text.replacen(['d', 'f', 'q'], "e", 1),
    })
}
