//! Seeded, counter-based generators, corpora and users' files.

mod bands;
mod corpus;
mod edge;
mod landmarks;
mod range;
mod resolve;
mod selection;
mod stream;

pub use bands::ordinary;
pub use range::{Interval, Ranges};
pub use selection::{Origin, Part, Parts, Selection};
pub use stream::{Generator, Indices, Stream};

use crate::device::{Device, DeviceChoice};
use crate::error::{Result, usage};
use crate::request::Shard;

/// The most inputs that [`collect`] holds in memory.
const MOST_COLLECTED: u64 = 1 << 28;

/// A shard's inputs on the CPU device, for results to be computed elsewhere.
pub fn collect(selection: &Selection, shard: Shard) -> Result<Vec<Vec<f64>>> {
    let (function, plan) = (&selection.function, selection.plan(false)?);
    let count: u64 = plan
        .parts
        .iter()
        .map(|part| shard.of(part.stream.count()))
        .map(|range| range.end - range.start)
        .sum();
    if count > MOST_COLLECTED {
        return Err(usage!(
            "{count} inputs are too many to export at once (the limit is 2^28); use --shard or --range"
        ));
    }
    let generator = Generator::new(&Device::open(DeviceChoice::Cpu)?, function);
    let mut arguments = vec![Vec::new(); function.arity];
    for part in &plan.parts {
        let columns =
            generator.values(&part.stream, &Indices::Run(shard.of(part.stream.count())))?;
        arguments.iter_mut().zip(columns).for_each(|(all, column)| all.extend(column));
    }
    Ok(arguments)
}

#[cfg(test)]
mod tests;
