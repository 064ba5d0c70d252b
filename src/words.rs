//! Numbers, lists and commands as people read them.

use crate::format::{Format, Value};

/// About three significant digits: `0.500`, `4.49`, `196`, `8.39e6`.
pub fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        0.01..0.9995 => format!("{value:.3}"),
        0.9995..9.995 => format!("{value:.2}"),
        9.995..99.95 => format!("{value:.1}"),
        99.95..99_999.5 => format!("{value:.0}"),
        _ => format!("{value:.2e}"),
    }
}

/// Seven significant digits, or all that it takes to tell `value` from `other`.
pub fn apart_from(value: f64, other: f64) -> String {
    let rounded = |value: f64| format!("{value:.6e}").parse().unwrap_or(value);
    Format::F64.decimal(if rounded(value) == rounded(other) { value } else { rounded(value) })
}

/// Every digit, in groups of three: `4,294,967,296`.
pub fn count(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// A count in at most seven characters, for a table: `3490`, `4.29e9`.
pub fn short_count(count: u64) -> String {
    if count < 1_000_000 { count.to_string() } else { format!("{:.2e}", count as f64) }
}

/// `1 input`, `2,048 inputs`.
pub fn counted(how_many: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(how_many), if how_many == 1 { "" } else { "s" })
}

/// `part` of `whole` in percent, which reads 0% or 100% only if it is.
pub fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        0.0 => "0".to_owned(),
        ..0.001 => "<0.001%".to_owned(),
        99.9.. if part < whole => ">99.9%".to_owned(),
        share @ ..0.01 => format!("{share:.3}%"),
        share => format!("{}%", short(share)),
    }
}

/// A value in decimal, with its exact hex float beside it unless the decimal says it all.
pub fn value(format: Format, value: Value) -> String {
    let decimal = format.decimal(value.0);
    if !value.0.is_finite() || (value.0.fract() == 0.0 && value.0.abs() < 256.0) {
        decimal
    } else {
        format!("{decimal} ({value})")
    }
}

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// Words as a shell reads them back.
pub fn shell_line(words: &[String]) -> String {
    let quoted = |word: &String| {
        let plain = |c: char| c.is_ascii_alphanumeric() || "+,-./:=@_".contains(c);
        if word.starts_with(|c| plain(c) && c != '=') && word.chars().all(plain) {
            word.clone()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// `text` on one line, with any control character spelt out so that it cannot act on a terminal.
pub fn printable(text: &str) -> String {
    // XML has no way to hold the last two.
    let unprintable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let spelt = |c: char| if unprintable(c) { c.escape_default().collect() } else { c.to_string() };
    if text.contains(unprintable) { text.chars().map(spelt).collect() } else { text.into() }
}
