//! Options that cannot take effect in an audit.

use crate::array::catalog::{FORMATS, find};
use crate::error::{Result, usage};
use crate::lists::distinct;
use crate::request::{Check, Declaration, ElementwiseOptions, Picks, Probe, Setting};

const MOST_PROCESSES: u64 = 1000;

pub fn refuse_idle_options(check: &Check) -> Result<()> {
    let Check { audit, array, own, limits, .. } = check;
    let (is_named, is_array) = (!check.function.is_empty(), find(&check.function).is_some());
    let samples = check.elementwise.samples.filter(|_| is_named);
    let sets_flags = audit.vary.iter().any(|setting| matches!(setting, Setting::Flags(_)));
    let is_for_arrays = array.axis.is_some() || array.accumulator.is_some() || !array.p.is_empty();
    let has_tensors = !audit.tensor.is_empty();
    let has_outputs = audit.tensor.iter().any(Declaration::is_output);
    let refusals = [
        (has_tensors && is_named, "--tensor is for audits with no function named"),
        (
            has_tensors && (array.large || !array.n.is_empty() || !array.shape.is_empty()),
            "--tensor gives the shapes, so --n, --shape and --large have no effect",
        ),
        (!is_named && !own.any(), "name a function, or a subject such as --py 'f(x)'"),
        (!is_named && !check.variant.is_empty(), "--variant needs a function to be named"),
        (!is_named && limits.bound_errors(), "a limit on errors needs a function to be named"),
        (
            !is_named && Picks::of(check).modes.len() > 1 && !own.any_with_modes(),
            "--ftz and --fast-math have no effect on these subjects",
        ),
        (!is_array && is_for_arrays, "--axis, --accumulator and --p are for array operations"),
        (!check.recorded.is_empty(), "recorded results cannot be run again"),
        (!array.layout.is_empty(), "--layout has no effect: the layout check tries each one"),
        (limits.repeatable, "--repeatable has no effect: every audit asks for it"),
        (
            check.elementwise != ElementwiseOptions { samples, ..Default::default() },
            "of the elementwise options it takes only --samples, for a named function's accuracy",
        ),
        (array.p.len() > 1, "give one --p"),
        (
            array.runs.is_some_and(|runs| !(2..=1_000_000).contains(&runs)),
            "--runs is from 2 to 1e6",
        ),
        (
            audit.processes.is_some_and(|count| !(1..=MOST_PROCESSES).contains(&count)),
            "--processes is from 1 to 1000",
        ),
        (
            audit.processes.is_some() && !audit.runs(Probe::Process),
            "--processes has no effect with --skip process",
        ),
        (!audit.runs(Probe::Repeat), "repeat cannot be skipped: every other check rests on it"),
        (audit.require.iter().any(|&it| !audit.runs(it)), "a check is both required and skipped"),
        (
            audit.max_diff.is_some() && audit.vary.is_empty(),
            "--max-diff has no effect without --vary",
        ),
        (
            audit.max_diff.is_some_and(|limit| !(limit.is_finite() && limit >= 0.0)),
            "--max-diff must be finite and at least 0",
        ),
        (distinct(&audit.vary).len() < audit.vary.len(), "--vary has the same setting twice"),
        (
            sets_flags && !own.any_with_modes(),
            "--vary flags: needs --expr, --opencl or a --kernel in a .cu file; for built-in \
             variants there are --ftz and --fast-math",
        ),
        (
            !audit.out_shape.is_empty() && (is_named || !own.any_is(|kind| kind.takes_pointers())),
            "--out-shape is for --kernel and --lib, when no function is named",
        ),
        (
            has_outputs
                && (own.any_is(|it| it.is_scalar()) || !own.any_is(|it| it.takes_pointers())),
            "--tensor out=... names an output, which only --kernel and --lib need",
        ),
        (
            has_outputs && !audit.out_shape.is_empty(),
            "give the outputs with --tensor or with --out-shape, not both",
        ),
    ];
    if let Some((_, why)) = refusals.iter().find(|refusal| refusal.0) {
        return Err(usage!("audit: {why}"));
    }
    if !FORMATS.contains(&check.dtype) {
        return Err(usage!("audits take f64, f32, f16 and bf16, not {}", check.dtype));
    }
    own.validate()
}
