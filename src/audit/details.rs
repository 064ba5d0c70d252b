//! A subject's time, the spread of its results, and the smallest shape at which it varies.

use std::time::Duration;

use super::context::Context;
use super::memory::Outputs;
use super::record::{Effort, Record};
use super::trial::{Auditee, Trial};
use crate::error::Result;
use crate::findings::Timing;
use crate::findings::array::Output;
use crate::findings::audit::Sample;
use crate::request::Probe;
use crate::subject::Subject;
use crate::tensor::{Element, Tensor};

const TIMINGS: usize = 9;
/// Writing this much empties a GPU's L2 cache, and keeps it busy while the host launches.
const EVICTION_BYTES: usize = 256 << 20;
const SAMPLES: u32 = 100;
const EFFORT_AT_A_SIZE: Effort =
    Effort { least: 2, most: 60, time_limit: Duration::from_millis(500) };

/// Milliseconds for a call; on a GPU, with a cold L2 cache. Each result is compared in `repeats`.
pub fn time(trial: &Trial, subject: &dyn Subject, repeats: &mut Record) -> Result<Timing> {
    let device = &trial.context.tools.device;
    let outputs = Outputs::new(device, &repeats.forms(), 0)?;
    let eviction = device.allocate(if device.is_gpu() { EVICTION_BYTES } else { 0 })?;
    let time = |_| {
        eviction.fill(0)?;
        let seconds = subject.time(trial.tensors, &outputs.tensors)?;
        repeats.compare(&outputs.tensors).map(|()| 1e3 * seconds)
    };
    let milliseconds = (0..TIMINGS).map(time).collect::<Result<_>>()?;
    outputs.require_intact_guards().map(|()| Timing::of(milliseconds))
}

/// One element's value over many runs: that of `exact`, or else the one that spread most.
pub fn sample(
    trial: &Trial,
    subject: &dyn Subject,
    repeats: &Record,
    exact: Option<Output>,
) -> Result<Option<Sample>> {
    let extents = repeats.extents()?;
    let widest = (0..extents.len()).max_by_key(|&output| extents[output].steps).unwrap_or(0);
    let Element::Float(format) = repeats.ranges[widest][0].element else { return Ok(None) };
    let index = exact.map_or(extents[widest].widest, |output| output.index) as usize;
    let element = |tensor: &Tensor| {
        let bytes = tensor.buffer.slice(index * format.bytes(), format.bytes()).read()?;
        Ok(format.unpack(&bytes)[0])
    };
    let outputs = Outputs::new(&trial.context.tools.device, &repeats.forms(), 0)?;
    let value = |_| {
        subject.run(trial.tensors, &outputs.tensors)?;
        element(&outputs.tensors[widest])
    };
    // Only a subject that has already varied is run again, so no difference is lost here.
    let values = match repeats.others.is_empty() {
        true => vec![element(&repeats.ranges[widest][0])?],
        false => (0..SAMPLES.min(repeats.runs)).map(value).collect::<Result<Vec<_>>>()?,
    };
    let centre = exact.map_or(values[0], |output| output.want.0);
    let finite = values.into_iter().filter(|value| value.is_finite() && centre.is_finite());
    let steps = finite.map(|value| format.ordinal(value).saturating_sub(format.ordinal(centre)));
    let case = trial.inputs.case.clone();
    Ok(Some(Sample { case, steps: steps.collect(), from_exact: exact.is_some() }))
}

/// The smallest shape at which `repeat` or `load` saw a difference, halved for as long as it shows.
pub fn smallest(context: &Context, auditee: &Auditee) -> Option<String> {
    let rows = [Probe::Repeat, Probe::Load].map(|check| auditee.audited.row(check));
    let differed = || rows.iter().flatten().flat_map(|row| row.differences());
    let varied =
        context.plan.cases.iter().filter(|it| differed().any(|(seen, _)| seen.case == it.case));
    let size = |shape: &str| shape.split(['x', ':']).flat_map(str::parse::<f64>).product::<f64>();
    let start = varied.min_by(|a, b| size(&a.case.shape).total_cmp(&size(&b.case.shape)))?;
    let (mut smallest, mut misses) = (start.case.shape.clone(), 0);
    // A kernel may crash at shapes other than those that the user gave it.
    let may_shrink = !auditee.takes_pointers() || context.plan.chose_shapes;
    let subject = auditee.candidate.subject();
    for inputs in std::iter::successors(start.shrunk(context.plan).filter(|_| may_shrink), |it| {
        it.shrunk(context.plan)
    }) {
        let varies = || -> Result<bool> {
            let tensors = inputs.tensors(context)?;
            let first =
                context.call(subject, &tensors, &context.outputs(subject, &inputs, &tensors)?)?;
            let mut record = Record::new(&context.tools, &first)?;
            record.run(subject, (&tensors, 0), EFFORT_AT_A_SIZE)?;
            Ok(!record.others.is_empty() && record.extents()?.iter().all(|it| it.unwritten == 0))
        };
        match varies() {
            Ok(true) => (smallest, misses) = (inputs.case.shape.clone(), 0),
            Ok(false) if misses < 2 => misses += 1,
            _ => break,
        }
    }
    Some(smallest)
}
