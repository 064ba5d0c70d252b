//! Places values on an axis, and chooses its ticks.
//!
//! plotters' own log axis draws no ticks below 1e-15 and cannot cross zero.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::Axis;
use crate::format::Format;
use crate::words::printable;

const MOST_TICKS: usize = 10;

#[derive(Clone)]
pub struct Scale {
    axis: Axis,
    /// On a signed axis, the power of ten that would lie at the centre.
    floor: f64,
    pub span: Range<f64>,
    ticks: Vec<(f64, String)>,
}

impl Scale {
    pub fn new(axis: &Axis, values: &[f64]) -> Scale {
        let [least, most] = ends(values.iter().map(|value| value.abs().log10()));
        let floor = least - (most - least).max(1.0) * 0.04;
        let mut scale = Scale { axis: axis.clone(), floor, span: 0.0..1.0, ticks: Vec::new() };
        let [low, high] = ends(values.iter().map(|&value| scale.place(value)));
        let margin = if high > low { (high - low) * 0.05 } else { 0.5 };
        scale.span = match axis {
            Axis::Named(_, names) => -0.5..names.len().max(1) as f64 - 0.5,
            Axis::Linear(_) if low >= 0.0 => 0.0..high + margin,
            _ => low - margin..high + margin,
        };
        let labelled = |value: f64| (scale.place(value), tick_text(value));
        let ticks: Vec<_> = match axis {
            Axis::Named(_, names) => {
                let every = names.len().div_ceil(2 * MOST_TICKS).max(1);
                (0..).map(f64::from).zip(names.iter().cloned()).step_by(every).collect()
            }
            Axis::Linear(_) => round_values(scale.span.clone()).into_iter().map(labelled).collect(),
            Axis::Log(_) => {
                powers(scale.span.clone(), MOST_TICKS).into_iter().map(labelled).collect()
            }
            Axis::SignedLog(_) => {
                let sides = 1 + usize::from(low < 0.0 && high > 0.0);
                let magnitudes = powers(least..most, 12 / sides).into_iter();
                magnitudes.flat_map(|magnitude| [-magnitude, magnitude]).map(labelled).collect()
            }
        };
        scale.ticks = ticks.into_iter().filter(|tick| scale.span.contains(&tick.0)).collect();
        scale
    }

    pub fn title(&self) -> &str {
        let (Axis::Linear(title)
        | Axis::Log(title)
        | Axis::SignedLog(title)
        | Axis::Named(title, _)) = &self.axis;
        title
    }

    /// Where `value` lies, which is not finite if it has no place.
    pub fn place(&self, value: f64) -> f64 {
        match self.axis {
            Axis::Linear(_) | Axis::Named(..) => value,
            Axis::Log(_) => value.log10(),
            Axis::SignedLog(_) => (value.abs().log10() - self.floor) * value.signum(),
        }
    }
}

/// The least and the greatest finite value, or 0 and 1.
fn ends(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let each = values.filter(|value| value.is_finite()).map(|value| [value; 2]);
    each.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([0.0, 1.0])
}

fn round_values(span: Range<f64>) -> Vec<f64> {
    if span.end > span.start && (span.end - span.start).is_normal() {
        RangedCoordf64::from(span).key_points(MOST_TICKS)
    } else {
        Vec::new()
    }
}

/// About `most` round numbers whose logarithms lie in `span`.
fn powers(span: Range<f64>, most: usize) -> Vec<f64> {
    let decades = span.end - span.start;
    if decades < 0.8 {
        let values = round_values(10f64.powf(span.start)..10f64.powf(span.end)).into_iter();
        return values.step_by(MOST_TICKS.div_ceil(most)).collect();
    }
    let fits = |step: &i32| decades / f64::from(*step) <= most as f64;
    let step = [1, 2, 3, 5, 10, 15, 20, 50, 100].into_iter().find(fits).unwrap_or(200);
    let leads: &[f64] = if decades * 3.0 <= most as f64 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    (span.start.floor() as i32..=span.end.ceil() as i32)
        .filter(|exponent| exponent % step == 0)
        .flat_map(|exponent| leads.iter().map(move |lead| lead * 10f64.powf(exponent.into())))
        .filter(|value| (span.start..=span.end).contains(&value.log10()))
        .collect()
}

fn tick_text(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded.abs() >= 1e5 { format!("{rounded:e}") } else { Format::F64.decimal(rounded) }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, place: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(place, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let ticks = self.ticks.iter().filter(|_| !hint.weight().allow_light_points());
        ticks.map(|tick| tick.0).collect()
    }

    fn range(&self) -> Range<f64> {
        self.span.clone()
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, place: &f64) -> String {
        let tick = self.ticks.iter().find(|tick| tick.0 == *place);
        tick.map(|tick| printable(&tick.1)).unwrap_or_default()
    }
}
