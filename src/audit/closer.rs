//! A closer look at a subject: its time, how its results are spread, and where it starts to vary.

use std::time::Duration;

use super::memory::Outputs;
use super::record::{Effort, Record};
use super::rig::Rig;
use super::trial::{Entrant, Trial};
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
const FOR_A_SIZE: Effort = Effort { least: 2, most: 60, patience: Duration::from_millis(500) };

/// Milliseconds for a call; on a GPU, with a cold L2 cache. The results join `repeats`.
pub fn time(trial: &Trial, subject: &dyn Subject, repeats: &mut Record) -> Result<Timing> {
    let device = &trial.rig.tools.device;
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

/// Follows the output whose `exact` value is given, or else the one that spread most in `repeats`.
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
    let outputs = Outputs::new(&trial.rig.tools.device, &repeats.forms(), 0)?;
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
pub fn smallest(rig: &Rig, entrant: &Entrant) -> Option<String> {
    let rows = [Probe::Repeat, Probe::Load].map(|check| entrant.audited.row(check));
    let differed = || rows.iter().flatten().flat_map(|row| row.differences());
    let varied =
        rig.plan.cases.iter().filter(|it| differed().any(|(seen, _)| seen.case == it.case));
    let size = |shape: &str| shape.split(['x', ':']).flat_map(str::parse::<f64>).product::<f64>();
    let start = varied.min_by(|a, b| size(&a.case.shape).total_cmp(&size(&b.case.shape)))?;
    let (mut smallest, mut misses) = (start.case.shape.clone(), 0);
    // A kernel that was given its shapes may not survive others.
    let may_shrink = !entrant.is_fragile() || rig.plan.chose_shapes;
    let subject = entrant.contender.subject();
    for inputs in std::iter::successors(start.shrunk(rig.plan).filter(|_| may_shrink), |it| {
        it.shrunk(rig.plan)
    }) {
        let varies = || -> Result<bool> {
            let tensors = inputs.tensors(rig)?;
            let first = rig.call(subject, &tensors, &rig.outputs(subject, &inputs, &tensors)?)?;
            let mut record = Record::new(&rig.tools, &first)?;
            record.run(subject, (&tensors, 0), FOR_A_SIZE)?;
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
