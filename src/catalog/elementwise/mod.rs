//! The elementwise entries, a file for each family.
//!
//! CUDA's bounds are those of its Programming Guide, and OpenCL's those of its specification.
//! In kernel code, `$` stands for the `f` that names a float function.

mod activation;
mod arithmetic;
mod cast;
mod exponential;
mod parts;
mod relaxed;
mod special;
mod trigonometric;

pub use parts::parts;
pub use relaxed::relaxed;

use super::entry::Entry;

pub fn entries() -> Vec<Entry> {
    let families = [
        ("powers", exponential::powers()),
        ("arithmetic", arithmetic::operations()),
        ("directed", arithmetic::directed()),
        ("rounding", arithmetic::roundings()),
        ("exponential", exponential::exponentials()),
        ("logarithm", exponential::logarithms()),
        ("trig", trigonometric::circular()),
        ("sincos", trigonometric::sincos()),
        ("inverse-trig", trigonometric::inverses()),
        ("hyperbolic", trigonometric::hyperbolic()),
        ("error", special::error_functions()),
        ("gamma-family", special::gammas()),
        ("bessel", special::bessels()),
        ("activation", activation::activations()),
        ("cast", cast::casts()),
    ];
    let placed = |(family, entries): (_, Vec<Entry>)| {
        entries.into_iter().map(move |entry| Entry { family, ..entry })
    };
    families.into_iter().flat_map(placed).collect()
}
