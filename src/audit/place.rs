//! The control and the load of the subjects that compute on one device.

use super::load::Load;
use super::memory;
use super::rig::Rig;
use super::tools::Tools;
use crate::device::{Device, DeviceChoice};
use crate::error::Result;
use crate::findings::Repeat;
use crate::request::Probe;
use crate::tensor::Tensor;

pub struct Place {
    tools: Tools,
    pub load: Option<Load>,
    /// What the control has done so far, without and with the load.
    pub controls: [Repeat; 2],
}

impl Place {
    pub fn new(rig: &Rig, on_cpu: bool) -> Result<Place> {
        let device =
            if on_cpu { Device::open(DeviceChoice::Cpu)? } else { rig.tools.device.clone() };
        let load = rig.check.audit.runs(Probe::Load).then(|| Load::new(&device)).transpose()?;
        Ok(Place {
            tools: Tools::new(&device),
            load,
            controls: [Repeat { runs: 0, distinct: 1 }; 2],
        })
    }

    /// Runs the control on `x`, unless it has varied already.
    pub fn control(&mut self, rig: &Rig, x: &Tensor) -> Result<()> {
        let Place { tools, load, controls } = self;
        let loads = [Some(None), load.as_ref().map(Some)];
        for (control, load) in controls.iter_mut().zip(loads).filter(|(it, _)| it.distinct < 2) {
            let Some(load) = load else { continue };
            let x = match tools.device.info() == x.buffer.device().info() {
                true => x.clone(),
                false => {
                    memory::upload(&tools.device, &(x.element, x.shape.clone()), &x.buffer.read()?)?
                }
            };
            let run = || tools.control(&x, rig.effort().most);
            let Repeat { runs, distinct } = load.map_or_else(run, |load| load.during(run))?;
            *control = Repeat { runs: control.runs + runs, distinct };
        }
        Ok(())
    }
}
