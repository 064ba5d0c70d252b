//! Mirrors of the structs in `kernels/screen/`.

use crate::device::mirrored;
use crate::elementwise::bench;
use crate::findings::Metric;
use crate::tensor::Tensor;

pub const MOST_ROWS: usize = 48;
pub const METRICS: usize = Metric::ALL.len();
pub const STEP_BINS: usize = 40;
pub const FAULTS: usize = 6;

mirrored! {
    struct Ball { hi: f64, lo: f64, err: f64, kind: i32, padding: i32 }
    struct Bar { error: f64, input: [u64; 3], cut: f64 }
    struct Batch { arguments: [u64; 3], first: u64, count: u64, flushing: u64, bars: u64, results: [u64; MOST_ROWS] }
    struct Nominee { input: [u64; 3], got: u64, lower: f64, upper: f64, index: u32, row: u16, metric: u16 }
    struct Lead { tile: u32, row: u32, top: [u32; METRICS] }
    struct List { items: u64, length: u64, capacity: u64 }
    struct Ledger {
        measured: u64,
        digest: u64,
        fractions: [u64; 3],
        wholes: [u64; 12],
        farthest: u64,
        spans: [[[u64; 2]; 2]; FAULTS],
        steps: [u64; STEP_BINS],
        faults: [u64; FAULTS],
        undecided: u64,
        firsts: [u64; FAULTS],
        at_nan: [u64; FAULTS],
    }
    struct Tally { batch: Batch, ledgers: u64, profiles: u64, unsettled: List, leads: List }
    struct Nominate { batch: Batch, leads: u64, lead_count: u64, contenders: List }
    struct Show { batch: Batch, swept: u64, balls: u64 }
    struct Digest { batch: Batch, digests: u64 }
}

impl Batch {
    /// All but its bars and its rows that flush.
    pub fn of(batch: &bench::Batch) -> Batch {
        fn addresses<const N: usize>(tensors: &[Tensor]) -> [u64; N] {
            std::array::from_fn(|index| tensors.get(index).map_or(0, |it| it.buffer.address()))
        }
        Batch {
            arguments: addresses(&batch.arguments),
            first: batch.first.unwrap_or(0),
            count: batch.indices.count(),
            flushing: 0,
            bars: 0,
            results: addresses(&batch.results),
        }
    }
}
