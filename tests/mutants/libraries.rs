//! NumPy's and PyTorch's own functions, which must pass the gates that `--init` writes for them.

use rand::seq::IndexedRandom;

use crate::support::Sandbox;
use crate::{asked, is_named, random, try_each};

const SAMPLE: usize = 2;

/// A real fault: its class, and the words of the findings that name it.
type Fault = Option<(&'static str, &'static str)>;

/// `exp(-x)` overflows inside sigmoid and SiLU, and terms cancel in GELU and erf.
const FALSE_ZEROS: Fault = Some(("flushed", "gives zero for a tiny answer"));

/// What is computed, by what, and in which formats.
const FUNCTIONS: &[(&str, &str, &str, Fault)] = &[
    ("exp", "np.exp(x)", "f64 f32 f16", None),
    ("log", "np.log(x)", "f32 bf16", None),
    ("tanh", "np.tanh(x)", "f32", None),
    ("hypot", "np.hypot(x,y)", "f32", None),
    ("pow", "np.power(x,y)", "f32", None),
    ("to_f16", "x.astype(np.float16)", "f32", None),
    ("max(x,0)", "np.maximum(x,0)", "f32 f16", None),
    ("exp(x)-1", "np.expm1(x)", "f32", None),
    ("sum", "x.sum()", "f64 f32 f16", None),
    ("dot", "np.dot(x,y)", "f32", None),
    ("scan", "np.cumsum(x)", "f32", None),
    ("gemv", "np.matmul(x,y)", "f64", None),
    ("sin", "torch.sin(x)", "f32", None),
    ("erf", "torch.erf(x)", "bf16", FALSE_ZEROS),
    ("to_bf16", "x.to(torch.bfloat16)", "f32", None),
    ("max(x,0)", "torch.relu(x)", "f32 bf16", None),
    ("sigmoid", "torch.sigmoid(x)", "f32", FALSE_ZEROS),
    ("gelu", "F.gelu(x)", "f32", FALSE_ZEROS),
    ("gelu", "F.gelu(x)", "f16", None),
    ("silu", "F.silu(x)", "f32 bf16", FALSE_ZEROS),
    ("softplus", "F.softplus(x)", "f32", None),
    ("sum", "torch.sum(x)", "bf16", None),
    ("dot", "torch.dot(x,y)", "bf16", None),
    ("gemm", "torch.matmul(x,y)", "f32", None),
    ("softmax", "torch.softmax(x,-1)", "f32 f16", None),
];

#[derive(Clone, Copy)]
struct Case {
    function: &'static str,
    code: &'static str,
    dtype: &'static str,
    fault: Fault,
}

impl Case {
    fn name(&self) -> String {
        format!("Library {} {} {}", self.function, self.code, self.dtype)
    }

    fn complaints(&self) -> Vec<String> {
        let (Case { function, code, dtype, fault }, folder) = (*self, Sandbox::new());
        let check = format!("'{function}' --dtype {dtype} --py '{code}' --device cpu");
        let done = folder.shell(&format!("mathcheck gate --init -- {check} && mathcheck gate"));
        if done.status != 0 {
            return vec![format!("exit {}\n{}{}", done.status, done.out, done.err)];
        }
        let gate = folder.read("mathcheck.toml");
        let lines = gate.lines().filter(|line| line.starts_with("allow"));
        let allowed: Vec<_> = lines.flat_map(|line| line.split('"').skip(1).step_by(2)).collect();
        let is_known = |allowance: &&str| {
            allowance
                .split_once(':')
                .zip(fault)
                .is_some_and(|(bounded, known)| bounded.0 == known.0)
        };
        if gate.contains("expect-failure") || !allowed.iter().all(is_known) {
            return vec![gate];
        }
        // Another processor or release may take a path that lacks the fault.
        let Some((_, words)) = fault.filter(|_| !allowed.is_empty()) else { return Vec::new() };
        let found = folder.shell(&format!("mathcheck {check}"));
        Vec::from_iter((!found.prose().contains(words)).then_some(found.out))
    }
}

#[test]
fn real_functions_pass_their_gates_with_no_unbounded_allowance() {
    let each = |&(function, code, dtypes, fault): &(_, _, &'static str, _)| {
        dtypes.split(' ').map(move |dtype| Case { function, code, dtype, fault })
    };
    let all: Vec<_> = FUNCTIONS.iter().flat_map(each).collect();
    let cases: Vec<_> = match asked() {
        Some(words) => all.into_iter().filter(|case| is_named(&case.name(), &words)).collect(),
        None => all.sample(&mut random(), SAMPLE).copied().collect(),
    };
    try_each(&cases, Case::name, Case::complaints);
}
