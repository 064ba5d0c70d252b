//! `launch`: other grids and blocks, as another GPU might be given.

use super::{Arrangement, Arranger};
use crate::array::variants::{LaunchShape, Spec};
use crate::device::Launch;
use crate::error::{Result, cannot_run, usage};
use crate::request::{Check, SubjectKind};
use crate::subject::own;

const LAUNCHES: [LaunchShape; 3] = [
    LaunchShape { blocks: 4096, threads: 128 },
    LaunchShape { blocks: 216, threads: 512 },
    LaunchShape { blocks: 12, threads: 256 },
];

impl Arranger<'_> {
    pub(super) fn launches(&self) -> Result<Vec<Arrangement>> {
        let fixed = || usage!("it chooses its own grid and blocks");
        let Some(built_in) = self.candidate.built_in() else {
            let is_kernel = self.candidate.subject().label().kind() == Some(SubjectKind::Kernel);
            return if is_kernel { self.launches_of_kernel() } else { Err(fixed()) };
        };
        if !built_in.variant.follows_launch(self.context.tools.device.is_gpu()) {
            return Err(fixed());
        }
        let arrangement = |launch: LaunchShape| {
            let rebuilt = self.rebuilt(|spec| Spec { launch, ..spec })?.ok_or_else(fixed)?;
            let how = format!("with up to {} blocks of {} threads", launch.blocks, launch.threads);
            Ok(Arrangement { rebuilt: Some(rebuilt), ..self.arrangement(how) })
        };
        LAUNCHES.into_iter().map(arrangement).collect()
    }

    /// Blocks only shrink, since a kernel's shared arrays are sized for those it was given.
    fn launches_of_kernel(&self) -> Result<Vec<Arrangement>> {
        let label = self.candidate.subject().label();
        let alone = Check {
            own: self.context.check.own.only(label.option.as_ref()),
            ..self.context.check.clone()
        };
        let block = alone.own.block.first().cloned().unwrap_or(Launch::THREADS.to_string());
        if alone.own.grid.iter().chain([&block]).any(|axes| own::split_list(axes).len() > 1) {
            return Err(usage!("its launch has several axes"));
        }
        let arrangement = |factor: u32| {
            let mut check = alone.clone();
            check.own.block = vec![format!("max(({block})/{factor},1)")];
            check.own.grid.iter_mut().for_each(|grid| *grid = format!("{factor}*({grid})"));
            let built = own::UserCode::of(&check)?
                .build(&self.context.plan.computation, &self.context.tools.device)?;
            let rebuilt = built.into_iter().find(|subject| subject.label().mode == label.mode);
            let rebuilt = rebuilt.ok_or_else(|| cannot_run!("it could not be built again"))?;
            let how = format!("with {factor} times the blocks, of 1/{factor} the threads");
            Ok(Arrangement { rebuilt: Some(rebuilt), ..self.arrangement(how) })
        };
        [2, 4].into_iter().map(arrangement).collect()
    }
}
