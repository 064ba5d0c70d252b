//! A variant, compiled and ready to run.

use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use rayon::prelude::*;

use super::recipe::{Parts, Passes};
use super::{Lines, Recipe, Spec, Variant, library};
use crate::array::catalog::Geometry;
use crate::array::inputs::Problem;
use crate::device::{Device, DeviceChoice, Mode, Scratch};
use crate::error::{Result, cannot_run};
use crate::findings::Label;
use crate::subject::Subject;
use crate::tensor::Tensor;
use crate::threads::lock;

pub struct BuiltIn {
    pub variant: &'static Variant,
    /// The libraries and compilers behind it, with their versions.
    pub versions: Vec<(&'static str, String)>,
    library_version: [u32; 3],
    label: Label,
    /// Where it computes.
    device: Device,
    geometry: Geometry,
    axis: Option<i32>,
    passes: Passes,
    last: Mutex<Usage>,
    /// Host memory for each tensor of a variant that runs away from its inputs, and for the way there.
    copies: ([Scratch; 4], Mutex<Vec<u8>>),
}

/// What one call cost.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub host_seconds: f64,
    pub extra_bytes: Option<u64>,
}

impl BuiltIn {
    pub fn new(
        device: &Device,
        spec: &Spec,
        variant: &'static Variant,
        mode: Mode,
    ) -> Result<BuiltIn> {
        if let Some(obstacle) = variant.obstacle(spec, device.is_gpu()) {
            return Err(cannot_run!("{obstacle}"));
        }
        let device = match variant.recipe {
            Recipe::HostLoop => Device::open(DeviceChoice::Cpu)?,
            _ => device.clone(),
        };
        let mut label = Label::new(variant.name, mode, &device);
        let sources = variant.sources(spec, mode);
        let (passes, library_version, versions) = if let Recipe::Library(which, _) = variant.recipe
        {
            let loaded = library::load(&device, which, &sources[0], &spec.include_dirs)?;
            let headers = sources[0].headers().into_values().collect::<String>();
            let tools = format!("{:?} {:?}", loaded.versions, loaded.flags);
            label.code = Some(digest(variant, [&sources[0].text, &headers, &tools]));
            label.flags = loaded.flags;
            (loaded.passes, loaded.version, loaded.versions)
        } else {
            let programs = sources.par_iter().map(|source| device.compile(source));
            let programs = programs.collect::<Result<Vec<_>>>()?;
            label.code = Some(digest(variant, programs.iter().map(|program| &program.listing)));
            label.flags = programs[0].flags.clone();
            let parts = Parts { device: device.clone(), spec, programs: &programs };
            (parts.assemble(variant.recipe)?, [0; 3], Vec::new())
        };
        Ok(BuiltIn {
            variant,
            versions,
            library_version,
            label,
            device,
            geometry: spec.operation.geometry,
            axis: spec.axis,
            passes,
            last: Mutex::default(),
            copies: Default::default(),
        })
    }

    /// Why it cannot take these inputs.
    pub fn refusal(&self, problem: &Problem) -> Option<String> {
        self.variant.refusal(problem, self.library_version)
    }

    /// Of the latest call.
    pub fn usage(&self) -> MutexGuard<'_, Usage> {
        lock(&self.last)
    }

    fn launch(&self, inputs: &[Tensor], output: &Tensor) -> Result<()> {
        let lines = Lines::of(self.geometry, self.axis, inputs, output)?;
        let start = Instant::now();
        let extra_bytes = (self.passes)(lines, inputs, output)?;
        *self.usage() = Usage { host_seconds: start.elapsed().as_secs_f64(), extra_bytes };
        Ok(())
    }

    fn is_beside(&self, tensor: &Tensor) -> bool {
        tensor.buffer.device().info().id == self.device.info().id
    }

    /// Computes on copies in host memory, and gives the seconds taken without the copying.
    fn time_on_copies(&self, inputs: &[Tensor], output: &Tensor) -> Result<f64> {
        let (homes, on_the_way) = &self.copies;
        let mut bytes = lock(on_the_way);
        let mut copy = |(tensor, home): (&Tensor, &Scratch)| {
            let size = tensor.buffer.bytes();
            let (buffer, room) = (home.take(&self.device, size as u64)?, size.max(bytes.len()));
            bytes.resize(room, 0);
            tensor.buffer.read_into(&mut bytes[..size])?;
            buffer.write(&bytes[..size])?;
            Ok(Tensor { buffer, ..tensor.clone() })
        };
        let inputs = inputs.iter().zip(homes).map(&mut copy).collect::<Result<Vec<_>>>()?;
        let results = copy((output, &homes[3]))?;
        let seconds = self.device.time(|| self.launch(&inputs, &results))?;
        output.buffer.write(&results.buffer.read::<u8>()?)?;
        Ok(seconds)
    }
}

/// Variants may launch one program in different ways, so the name counts too.
fn digest<'a>(variant: &Variant, code: impl IntoIterator<Item = &'a String>) -> String {
    let text = code.into_iter().fold(variant.name.to_owned(), |text, part| text + part);
    Label::digest(&text)
}

impl Subject for BuiltIn {
    fn label(&self) -> &Label {
        &self.label
    }

    fn run(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()> {
        match self.is_beside(&outputs[0]) {
            true => self.launch(inputs, &outputs[0]),
            false => self.time_on_copies(inputs, &outputs[0]).map(drop),
        }
    }

    fn time(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<f64> {
        match self.is_beside(&outputs[0]) {
            true => self.device.time(|| self.launch(inputs, &outputs[0])),
            false => self.time_on_copies(inputs, &outputs[0]),
        }
    }
}
