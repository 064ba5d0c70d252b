//! `--kernel`: a `__global__` function with its own arguments and launch shape.

mod launcher;
mod reproducer;
mod signature;
mod size;

use std::path::Path;

use self::launcher::Launcher;
use self::signature::{Kind, Signature};
use self::size::Call;
pub(crate) use self::size::split_list;
use super::{BuildOrder, source, staging};
use crate::device::{Device, Kernel, Program, Source};
use crate::error::{Error, Result, cannot_run, usage};
use crate::findings::Label;
use crate::request::SubjectKind;
use crate::request::file_name::existing_file_and_name;
use crate::subject::Subject;
use crate::tensor::{Computation, Parameter, Tensor};

struct OwnKernel {
    label: Label,
    kernel: Kernel,
    launcher: Launcher,
    computation: Computation,
}

pub(super) fn build(request: &BuildOrder) -> Result<Box<dyn Subject>> {
    let (path, name) = existing_file_and_name(request.text)?;
    if !request.device.is_gpu() {
        return Err(cannot_run!(
            "a __global__ function needs a GPU; --expr and --lib run on the CPU"
        ));
    }
    let (program, signature) = match SubjectKind::Kernel.has_modes(request.text) {
        true => {
            let program = source::compile(request.device, &wrap(request, &path, name)?)?;
            let signature = Signature::of_source(&program.listing)?;
            (program, signature)
        }
        false => load(request.device, &path, name)?,
    };
    let kernel = program.kernel(&signature.symbol)?;
    let kinds = signature.kinds.iter().copied().chain(std::iter::repeat(Kind::Unknown));
    let options = request.code.options.launch_of(request.position);
    let launcher = Launcher::new(
        options,
        &request.computation.input_names(),
        kinds.zip(kernel.parameter_sizes().unwrap_or_default()).collect(),
    )?;
    if request.computation.elementwise {
        find_mistakes(request, &launcher)?;
    }
    let reproducer = Some(reproducer::write(request, &launcher, &signature.symbol));
    let label = Label { flags: program.flags, reproducer, ..request.label.clone() };
    let computation = request.computation.clone();
    Ok(staging::guarded(OwnKernel { label, kernel, launcher, computation }, request.computation))
}

fn wrap(request: &BuildOrder, path: &Path, name: &str) -> Result<Source> {
    let files = [request.headers()?, vec![path.into()]].concat();
    Ok(source::include_all(request.empty_source(true)?, &files)
        .line("#line 1 \"--kernel\"")
        .define("MATHCHECK_KERNEL", name)
        .include("own/signature.cuh"))
}

fn load(device: &Device, path: &Path, name: &str) -> Result<(Program, Signature)> {
    let image = std::fs::read(path).map_err(|cause| usage!("{}: {cause}", path.display()))?;
    let signature = match str::from_utf8(&image) {
        Ok(ptx) => Signature::of_ptx(ptx, name)?,
        Err(_) => Signature::of_cubin(&image, name)?,
    };
    Ok((device.load(&image)?, signature))
}

/// Works a launch out ahead of the run. What rests on the length is left for the run to find.
fn find_mistakes(request: &BuildOrder, launcher: &Launcher) -> Result<()> {
    let memory = request.device.allocate(8)?;
    let one = |array: &Parameter| Tensor::dense(&memory, array.element, &[1]);
    let tensors: Vec<_> = request.computation.parameters().map(one).collect();
    let (inputs, outputs) = tensors.split_at(request.computation.inputs.len());
    let call = Call { names: &request.computation.inputs, inputs, outputs };
    match launcher.encode(call).and(launcher.launch(call)) {
        Err(mistake @ Error::Usage(_)) => Err(mistake),
        _ => Ok(()),
    }
}

impl OwnKernel {
    /// All the host's work is done before the returned launch is called, so that it is not timed.
    fn prepare<'a>(&'a self, call: Call<'a>) -> Result<impl FnOnce() -> Result<()> + 'a> {
        let (launch, arguments) = (self.launcher.launch(call)?, self.launcher.encode(call)?);
        Ok(move || {
            self.launcher.zeroed(call).try_for_each(|output| output.buffer.fill(0))?;
            self.kernel
                .launch_with(launch, &arguments.iter().map(Vec::as_slice).collect::<Vec<_>>())
        })
    }
}

impl Subject for OwnKernel {
    fn label(&self) -> &Label {
        &self.label
    }

    fn run(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()> {
        self.prepare(Call { names: &self.computation.inputs, inputs, outputs })?()
    }

    fn time(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<f64> {
        outputs[0].buffer.device().time(self.prepare(Call {
            names: &self.computation.inputs,
            inputs,
            outputs,
        })?)
    }
}

#[cfg(test)]
mod tests;
