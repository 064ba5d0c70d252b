//! The subjects of a check, of whatever origin.

use rayon::prelude::*;

use super::Job;
use super::files::Recorded;
use super::inputs::Problem;
use super::variants::{BuiltIn, Spec};
use crate::device::Device;
use crate::error::{Result, cannot_run};
use crate::findings::Absent;
use crate::request::Picks;
use crate::subject::Subject;

pub enum Candidate {
    BuiltIn(Box<BuiltIn>),
    Own(Box<dyn Subject>),
    Recorded(Recorded),
}

impl Candidate {
    pub fn subject(&self) -> &dyn Subject {
        match self {
            Candidate::BuiltIn(subject) => &**subject,
            Candidate::Own(subject) => &**subject,
            Candidate::Recorded(subject) => subject,
        }
    }

    pub fn built_in(&self) -> Option<&BuiltIn> {
        if let Candidate::BuiltIn(subject) = self { Some(subject) } else { None }
    }

    /// Why it sits this problem out.
    pub fn excuse(&self, picks: &Picks, problem: &Problem) -> Option<String> {
        let subject = self.built_in()?;
        let is_slow = !picks.are_named() && subject.variant.is_too_slow(problem);
        let slow = || "it is slow at the largest shapes, and runs there only if --variant names it";
        subject.refusal(problem).or_else(|| is_slow.then(|| slow().to_owned()))
    }
}

impl Job {
    /// Builds every subject for `spec`, and lists the variants that cannot run here. One that
    /// `--variant` names and that cannot run every problem is an error.
    pub fn candidates(
        &self,
        spec: &Spec,
        device: &Device,
    ) -> Result<(Vec<Candidate>, Vec<Absent>)> {
        let are_named = self.picks.are_named();
        let build = |&(variant, mode): &_| {
            let subject = BuiltIn::new(device, spec, variant, mode)?;
            let mut required = self.problems.iter().filter(|_| are_named);
            let refusal = required.find_map(|problem| subject.refusal(problem));
            refusal.map_or(Ok(subject), |reason| Err(cannot_run!("{reason}")))
        };
        let built: Vec<_> = self.rows.par_iter().with_max_len(1).map(build).collect();
        let (mut candidates, mut unavailable) = (Vec::new(), Vec::new());
        for ((variant, _), built) in self.rows.iter().zip(built) {
            let may_be_absent =
                variant.calls_library() || variant.obstacle(spec, device.is_gpu()).is_some();
            match built {
                Ok(subject) => candidates.push(Candidate::BuiltIn(Box::new(subject))),
                Err(cause) if may_be_absent && !are_named => unavailable
                    .push(Absent { variant: variant.name.to_owned(), reason: cause.to_string() }),
                Err(cause) => return Err(cause.within(format!("{} cannot run", variant.name))),
            }
        }
        if let Some(files) = &self.files {
            let recorded =
                files.recorded(&self.picks, spec.format, &self.problems[0].output_shape())?;
            candidates.extend(recorded.into_iter().map(Candidate::Recorded));
        }
        let own = self.user_code.build(&spec.operation.computation(spec.format), device)?;
        candidates.extend(own.into_iter().map(Candidate::Own));
        Ok((candidates, unavailable))
    }
}
