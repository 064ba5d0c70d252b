//! `launch`: other grids and blocks, as another GPU might be given.

use super::{Arranger, Way};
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
    pub(super) fn launches(&self) -> Result<Vec<Way>> {
        let fixed = || usage!("it chooses its own grid and blocks");
        let Some(built_in) = self.contender.built_in() else {
            let is_kernel = self.contender.subject().label().kind() == Some(SubjectKind::Kernel);
            return if is_kernel { self.launches_of_kernel() } else { Err(fixed()) };
        };
        if !built_in.variant.follows_launch(self.rig.tools.device.is_gpu()) {
            return Err(fixed());
        }
        let way = |launch: LaunchShape| {
            let rebuilt = self.rebuilt(|spec| Spec { launch, ..spec })?.ok_or_else(fixed)?;
            let how = format!("with up to {} blocks of {} threads", launch.blocks, launch.threads);
            Ok(Way { rebuilt: Some(rebuilt), ..self.way(how) })
        };
        LAUNCHES.into_iter().map(way).collect()
    }

    /// Blocks only shrink, since a kernel's shared arrays are sized for those it was given.
    fn launches_of_kernel(&self) -> Result<Vec<Way>> {
        let label = self.contender.subject().label();
        let alone =
            Check { own: self.rig.check.own.only(label.option.as_ref()), ..self.rig.check.clone() };
        let block = alone.own.block.first().cloned().unwrap_or(Launch::THREADS.to_string());
        if alone.own.grid.iter().chain([&block]).any(|axes| own::split_list(axes).len() > 1) {
            return Err(usage!("its launch has several axes"));
        }
        let way = |factor: u32| {
            let mut check = alone.clone();
            check.own.block = vec![format!("max(({block})/{factor},1)")];
            check.own.grid.iter_mut().for_each(|grid| *grid = format!("{factor}*({grid})"));
            let built = own::UserCode::of(&check)?
                .build(&self.rig.plan.computation, &self.rig.tools.device)?;
            let rebuilt = built.into_iter().find(|subject| subject.label().mode == label.mode);
            let rebuilt = rebuilt.ok_or_else(|| cannot_run!("it could not be built again"))?;
            let how = format!("with {factor} times the blocks, of 1/{factor} the threads");
            Ok(Way { rebuilt: Some(rebuilt), ..self.way(how) })
        };
        [2, 4].into_iter().map(way).collect()
    }
}
