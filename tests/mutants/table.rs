//! Which faults are planted in which kernels, in which formats, through which subjects.

use Deal::*;
use Subject::*;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Subject {
    Lib,
    Numpy,
    Torch,
    Expr,
    Opencl,
    Recorded,
    /// `--lib`, in an audit.
    Audited,
}

/// A right kernel in one format through one subject, and the faults that its gate must catch.
#[derive(Debug, Clone)]
pub struct Family {
    pub subject: Subject,
    /// Its name in names.h.
    pub kernel: &'static str,
    pub function: &'static str,
    pub dtype: &'static str,
    pub faults: Vec<&'static str>,
}

/// Faults that can change any elementwise kernel.
const ANY_VALUE: &str = "NEAR_BAND FAR_BAND NAN_BAND SENTINEL_MINUS_ONE SENTINEL_9999 SENTINEL_LOWEST \
                         SWALLOWS_NAN FLUSHES SHORT_RESULT";
const ANY_CALL: &str = "ZERO_TAIL ODD_LAST LENGTH_ONE VECTOR_LANE WHOLE_BLOCKS ONE_PAST_BLOCKS BLOCK_EDGE \
                        LONG_CALL CACHED ONE_CALL_LATE FIRST_CALL FLICKERS UNWRITTEN_TAIL UNWRITTEN_LAST";
const ANY_SUM: &str = "DROPS_FIRST DROPS_LAST DROPS_ODD_LAST DROPS_TAIL DROPS_LANE DROPS_WHOLE_BLOCK \
                       DROPS_BLOCK_EDGE STOPS_AT_4096 NARROW_ACCUMULATOR SHORT_INPUTS SWALLOWS_NAN CACHED \
                       ONE_CALL_LATE FIRST_CALL";
const ONE_VECTOR: &str = "STOPS_AT_65536 EARLY_OVERFLOW FLUSHES";
const MANY_OUTPUTS: &str =
    "ZERO_TAIL ODD_LAST VECTOR_LANE WHOLE_BLOCKS UNWRITTEN_TAIL UNWRITTEN_LAST";
const SHIFTS: &str = "MAXIMUM_FROM_ZERO MAXIMUM_FROM_MASK NO_SHIFT WRONG_PITCH";
const CASTS: &str =
    "EARLY_OVERFLOW LARGEST_OVERFLOWS SATURATES TRUNCATES ROUNDS_TWICE LOSES_ZERO_SIGN";

/// A kernel, what it computes, and the faults that can change its results.
const KERNELS: [(&str, &str, &[&str]); 20] = [
    ("EXP", "exp", &[ANY_VALUE, ANY_CALL, "EARLY_OVERFLOW SATURATES TRUNCATES"]),
    ("HYPOT", "hypot", &[ANY_VALUE, ANY_CALL, "LARGEST_OVERFLOWS SQUARE_OVERFLOWS SATURATES"]),
    ("FMA", "fma", &[ANY_VALUE, ANY_CALL, "LARGEST_OVERFLOWS ROUNDS_TWICE LOSES_ZERO_SIGN"]),
    ("SILU", "silu", &[ANY_VALUE, ANY_CALL, "EARLY_OVERFLOW LARGEST_OVERFLOWS TRUNCATES"]),
    ("RELU", "max(x,0)", &[ANY_VALUE, ANY_CALL, "LARGEST_OVERFLOWS SATURATES"]),
    ("TANH_OVER_X", "tanh(x)/x", &[ANY_VALUE, ANY_CALL, "TRUNCATES"]),
    ("CAST", "to_f32", &[ANY_VALUE, ANY_CALL, CASTS]),
    ("CAST", "to_f16", &[ANY_VALUE, ANY_CALL, CASTS]),
    ("CAST", "to_bf16", &[ANY_VALUE, ANY_CALL, CASTS]),
    ("CAST", "to_e4m3", &[ANY_VALUE, ANY_CALL, CASTS]),
    ("CAST", "to_e5m2", &[ANY_VALUE, ANY_CALL, CASTS]),
    ("SUM", "sum", &[ANY_SUM, ONE_VECTOR]),
    ("DOT", "dot", &[ANY_SUM, ONE_VECTOR]),
    ("NORM", "norm", &[ANY_SUM, ONE_VECTOR, "SQUARE_OVERFLOWS"]),
    ("SCAN", "scan", &[ANY_SUM, ONE_VECTOR, MANY_OUTPUTS, "BLOCK_EDGE"]),
    ("SCATTER_ADD", "scatter_add", &[ANY_SUM, ONE_VECTOR, "UNWRITTEN_LAST"]),
    ("GEMV", "gemv", &[ANY_SUM, MANY_OUTPUTS, "EARLY_OVERFLOW WRONG_PITCH"]),
    ("GEMM", "gemm", &[ANY_SUM, MANY_OUTPUTS, "EARLY_OVERFLOW WRONG_PITCH BLOCK_EDGE"]),
    ("SOFTMAX", "softmax", &[ANY_SUM, MANY_OUTPUTS, SHIFTS]),
    ("LOG_SOFTMAX", "log_softmax", &[ANY_SUM, SHIFTS]),
];

enum Deal {
    /// The whole product would take hours, so the faults are dealt out: a kernel in one format gets
    /// one in so many, and its next format the next ones.
    OneIn(usize),
    These(&'static str),
}

const ALL: &str = "f64 f32 f16 bf16";

/// A subject, its functions, its formats and its faults.
const PLANS: &[(Subject, &str, &str, Deal)] = &[
    (Lib, "exp hypot fma silu max(x,0) tanh(x)/x", ALL, OneIn(5)),
    (Lib, "to_f32", "f64", OneIn(5)),
    (Lib, "to_f16 to_bf16", "f32", OneIn(5)),
    (Lib, "to_e4m3 to_e5m2", "f16 bf16", OneIn(5)),
    (Lib, "sum dot norm scan scatter_add gemv gemm softmax log_softmax", ALL, OneIn(4)),
    (Numpy, "exp", ALL, OneIn(4)),
    (Numpy, "to_e4m3", "f16", OneIn(8)),
    (Numpy, "sum", "f32 bf16", OneIn(4)),
    // Only Python is handed a column-major matrix unasked.
    (Numpy, "gemv", "f32", These("IGNORES_STRIDES DROPS_ODD_LAST CACHED")),
    (Torch, "silu", "f32 bf16", OneIn(8)),
    (Torch, "softmax", "f16", OneIn(8)),
    (Expr, "exp", ALL, OneIn(4)),
    (Expr, "hypot", "f32", OneIn(4)),
    (Opencl, "exp", "f32", OneIn(4)),
    (Opencl, "fma", "f64 f32", OneIn(4)),
    (Recorded, "exp", "f64 f16 bf16", OneIn(4)),
    (Recorded, "hypot", "f64", OneIn(4)),
    (Audited, "gemv", "f32", These("FLICKERS BY_PROCESS BY_ALIGNMENT BY_BATCH")),
];

/// Real faults that default inputs do not find, as docs/robustness.md says. They run only by name.
pub const UNFOUND: [&str; 2] = ["f64,f32 SENTINEL_9999", "log_softmax FIRST_CALL"];

impl Family {
    pub fn name(&self) -> String {
        format!("{:?} {} {}", self.subject, self.function, self.dtype)
    }

    pub fn output(&self) -> &'static str {
        self.function.strip_prefix("to_").unwrap_or(self.dtype)
    }

    /// Whether the fault changes any result of this kernel here.
    fn can_have(&self, fault: &str) -> bool {
        let is_of_call = ANY_CALL.split_whitespace().any(|other| other == fault);
        match (self.subject, fault) {
            (Expr | Opencl | Recorded, _) if is_of_call => false,
            // Python returns whole arrays.
            (subject, "UNWRITTEN_TAIL" | "UNWRITTEN_LAST") => subject == Lib,
            // The kernels compute in f64, so there is nothing to cut off.
            (_, "TRUNCATES") => self.output() != "f64",
            _ => true,
        }
    }
}

/// With `deals`, each family has its share of the faults; without, all that it can have.
pub fn families(deals: bool) -> Vec<Family> {
    let mut families = Vec::new();
    for &(subject, functions, dtypes, ref deal) in PLANS {
        for (first, function) in functions.split(' ').enumerate() {
            let &(kernel, _, lists) = KERNELS.iter().find(|it| it.1 == function).unwrap();
            let (lists, share) = match deal {
                OneIn(share) => (lists, if deals { *share } else { 1 }),
                These(list) => (std::slice::from_ref(list), 1),
            };
            for (turn, dtype) in (first..).zip(dtypes.split(' ')) {
                let family = Family { subject, kernel, function, dtype, faults: Vec::new() };
                let all = lists.iter().flat_map(|list| list.split_whitespace());
                let possible = all.filter(|fault| family.can_have(fault));
                let faults = possible.skip(turn % share).step_by(share).collect();
                families.push(Family { faults, ..family });
            }
        }
    }
    families
}
