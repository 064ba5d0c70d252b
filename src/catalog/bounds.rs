//! The words in which an entry states a vendor's bound.

use crate::findings::{Bound, Measure, Piece, Quantity};
use crate::format::{Format, Value};
use crate::request::Vendor;

/// One piece of a bound, with how it reads.
#[derive(Clone)]
pub struct Promise {
    piece: Piece,
    text: String,
}

fn everywhere(measure: Measure, base: Option<f64>, text: String) -> Promise {
    let (low, high) = (Value(f64::NEG_INFINITY), Value(f64::INFINITY));
    Promise { piece: Piece { on: Quantity::X, low, high, measure, base, slope: 0.0 }, text }
}

pub fn steps(count: u32) -> Promise {
    let text = format!("{count} step{}", if count == 1 { "" } else { "s" });
    everywhere(Measure::Steps, Some(count.into()), text)
}

/// `floor(base + slope * |x|)` steps.
pub fn growing(base: f64, slope: f64) -> Promise {
    let mut promise =
        everywhere(Measure::Steps, Some(base), format!("floor({base} + {slope}|x|) steps"));
    promise.piece.slope = slope;
    promise
}

pub fn absolute(limit: f64) -> Promise {
    everywhere(Measure::Absolute, Some(limit), format!("{limit:.2e} absolute"))
}

pub fn relative(limit: f64) -> Promise {
    everywhere(Measure::Relative, Some(limit), format!("{limit:.2e} relative"))
}

pub fn nothing() -> Promise {
    everywhere(Measure::Steps, None, "none".into())
}

pub fn ulps(limit: f64) -> Promise {
    everywhere(Measure::Ulp, Some(limit), format!("{limit} ULP"))
}

/// `floor(base + slope * |x|)` ULP.
pub fn growing_ulps(base: f64, slope: f64) -> Promise {
    let piece = Piece { slope, ..ulps(base).piece };
    Promise { piece, text: format!("floor({base} + {slope}|x|) ULP") }
}

/// OpenCL counts ULP from the true value, and writes 0 for a correctly rounded result.
pub fn opencl(limit: f64) -> Bound {
    let promise = if limit == 0.0 { steps(0) } else { ulps(limit) };
    bound(Vendor::Opencl, "OpenCL C specification, full profile", &[promise])
}

pub fn opencl_relaxed(promises: &[Promise]) -> Bound {
    bound(Vendor::Opencl, "OpenCL C specification, with unsafe math optimizations", promises)
}

pub fn cuda(format: Format, promises: &[Promise]) -> Bound {
    let source = if format.width() == 16 {
        "CUDA Programming Guide, after 13.0"
    } else {
        "CUDA C++ Programming Guide 13.0"
    };
    bound(Vendor::Cuda, source, promises)
}

fn bound(vendor: Vendor, source: &str, promises: &[Promise]) -> Bound {
    let texts: Vec<_> = promises.iter().map(|promise| promise.text.as_str()).collect();
    let pieces = promises.iter().map(|promise| promise.piece).collect();
    Bound { vendor, text: texts.join(", else "), source: source.into(), pieces }
}

impl Promise {
    /// Limits the promise to where a quantity lies in `low..=high`.
    pub fn on(self, on: Quantity, low: f64, high: f64) -> Promise {
        let name = ["x", "|x|", "|y|", "|y/x|"][on as usize];
        let [from, to] = [low, high].map(|end| Format::F32.decimal(Format::F32.nearest(end)));
        let range =
            if high.is_finite() { format!("in [{from}, {to}]") } else { format!(">= {from}") };
        let piece = Piece { on, low: Value(low), high: Value(high), ..self.piece };
        Promise { piece, text: format!("{} for {name} {range}", self.text) }
    }
}
