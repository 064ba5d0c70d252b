//! Recorded numbers as text: which are printings of a format's values, and which have lost digits.

use std::collections::HashSet;
use std::fmt::Display;

use crate::error::{Error, Result, usage};
use crate::format::{Format, LONGEST_NUMBER, Rounding, power_of_two};

/// Shorter numbers are round by nature, as in `0.1 + 0.2`; no program prints so few digits unasked.
const FEWEST_CUT_DIGITS: i64 = 5;
/// A column whose numbers would all be so short by a smaller chance than this was cut short.
const LEAST_CHANCE: f64 = 1e-9;

/// The powers of ten at the first and last nonzero digits of a decimal number.
fn places(text: &str) -> Option<(i64, i64)> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    if !digits.bytes().all(|byte| byte.is_ascii_digit() || b"+-.".contains(&byte)) {
        return None;
    }
    let (exponent, point) =
        (exponent.parse::<i32>().ok()?, digits.find('.').unwrap_or(digits.len()));
    let place = |at: usize| i64::from(exponent) + point as i64 - at as i64 - i64::from(at < point);
    let nonzero = |c: char| ('1'..='9').contains(&c);
    Some((place(digits.find(nonzero)?), place(digits.rfind(nonzero)?)))
}

pub(super) fn not_held(value: impl Display, format: Format) -> Error {
    usage!("{format} cannot hold {value}; give the --dtype that it was computed in")
}

/// A hex float as `%a` prints it, which an `f64` holds exactly.
fn short_hex(text: &str) -> Option<f64> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let (digits, scale) = unsigned.strip_prefix("0x")?.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let scale = scale.parse::<i32>().ok().filter(|scale| (-970..=970).contains(scale))?;
    if !["0", "1"].contains(&whole) || fraction.len() > 13 {
        return None;
    }
    let push = |units: u64, digit: char| Some(units << 4 | u64::from(digit.to_digit(16)?));
    let units = whole.chars().chain(fraction.chars()).try_fold(0, push)?;
    Some(sign * units as f64 * power_of_two(scale - 4 * fraction.len() as i32))
}

/// As [`Format::parse`], which takes a microsecond. Rounding through `f64` gives the same value,
/// except beside a tie or an overflow.
pub(super) fn parse(format: Format, text: &str) -> Result<f64> {
    let is_clear = |near: &f64| {
        let [below, above] = [near.next_down(), near.next_up()].map(|side| format.nearest(side));
        above.is_finite() && below.is_finite() && (format == Format::F64 || below == above)
    };
    let near = text.parse().ok().or_else(|| short_hex(text)).filter(is_clear);
    let near = near.filter(|_| text.len() <= LONGEST_NUMBER);
    near.map_or_else(|| format.parse(text), |near| Ok(format.nearest(near)))
}

/// Reads text that is a value of `format`: exactly, or to within its last decimal digit.
pub(super) fn parse_printed(format: Format, text: &str) -> Result<f64> {
    let value = parse(format, text)?;
    let is_printing = match places(text) {
        Some((first, last)) => is_within_last_digit(value, text, first, last),
        None if text.contains(['x', 'X']) => {
            short_hex(text) == Some(value) || is_exact(format, text)
        }
        None => true,
    };
    if is_printing { Ok(value) } else { Err(not_held(text, format)) }
}

fn is_within_last_digit(value: f64, text: &str, first: i64, last: i64) -> bool {
    let near = text.parse::<f64>().unwrap_or(f64::NAN);
    // Programs print through f64, and pad or garble the digits that f64 does not determine.
    if value == 0.0 || near == value {
        return value != 0.0;
    }
    first - last < 16 && (near - value).abs() < 0.999 * 10f64.powi(last as i32)
}

/// Refuses a column printed as by `%g` or `%f`, whose lost digits would be scored as error.
///
/// The shortest text that names a value is sometimes short too, but not for value after value.
pub(super) fn check_digits<'a>(
    format: Format,
    texts: impl Iterator<Item = &'a str> + Clone,
    values: &[f64],
) -> Result<()> {
    let decimals =
        texts.zip(values).filter_map(|(text, &value)| Some((text, value, places(text)?)));
    let widen = |(digits, finest): (i64, i64), (.., (first, last)): (&str, f64, (i64, i64))| {
        (digits.max(first - last + 1), finest.min(last))
    };
    let (digits, finest) = decimals.clone().fold((0, i64::MAX), widen);
    if digits < FEWEST_CUT_DIGITS {
        return Ok(());
    }
    let (mut chance, mut seen) = (1.0, HashSet::new());
    for (text, value, (first, last)) in decimals {
        let unit = 10f64.powi(finest.max(first + 1 - digits) as i32);
        let spacing = format.ulp_at(value.abs().log2().floor() as i32);
        let is_cut = spacing < unit && first - last + 1 >= FEWEST_CUT_DIGITS.min(digits - 1);
        if is_cut && !is_exact(format, text) && seen.insert(value.to_bits()) {
            chance *= spacing / unit;
        }
        if chance < LEAST_CHANCE {
            let enough = (f64::from(format.precision()) * 2f64.log10()).ceil() + 1.0;
            return Err(usage!(
                "numbers such as {text} have too few digits to tell {format} values apart; \
                 print them with %a or %.{enough}g"
            ));
        }
    }
    Ok(())
}

fn is_exact(format: Format, text: &str) -> bool {
    format.parse_rounded(text, Rounding::Up) == format.parse_rounded(text, Rounding::Down)
}
