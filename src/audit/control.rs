//! The control: an atomic sum on the subjects' device, with and without the load.

use super::context::Context;
use super::load::Load;
use super::memory;
use super::tools::Tools;
use crate::device::{Device, DeviceChoice};
use crate::error::Result;
use crate::findings::Repeat;
use crate::request::Probe;
use crate::tensor::Tensor;

pub struct Control {
    tools: Tools,
    pub load: Option<Load>,
    /// The runs so far, without and with the load.
    pub repeats: [Repeat; 2],
}

impl Control {
    pub fn new(context: &Context, on_cpu: bool) -> Result<Control> {
        let device =
            if on_cpu { Device::open(DeviceChoice::Cpu)? } else { context.tools.device.clone() };
        let load = context.check.audit.runs(Probe::Load).then(|| Load::new(&device)).transpose()?;
        Ok(Control {
            tools: Tools::new(&device),
            load,
            repeats: [Repeat { runs: 0, distinct: 1 }; 2],
        })
    }

    /// Runs the control on `x`, unless it has varied already.
    pub fn run(&mut self, context: &Context, x: &Tensor) -> Result<()> {
        let Control { tools, load, repeats } = self;
        let loads = [Some(None), load.as_ref().map(Some)];
        for (so_far, load) in repeats.iter_mut().zip(loads).filter(|(it, _)| it.distinct < 2) {
            let Some(load) = load else { continue };
            let x = match tools.device.info() == x.buffer.device().info() {
                true => x.clone(),
                false => {
                    memory::upload(&tools.device, &(x.element, x.shape.clone()), &x.buffer.read()?)?
                }
            };
            let run = || tools.control(&x, context.effort().most);
            let Repeat { runs, distinct } = load.map_or_else(run, |load| load.during(run))?;
            *so_far = Repeat { runs: so_far.runs + runs, distinct };
        }
        Ok(())
    }
}
