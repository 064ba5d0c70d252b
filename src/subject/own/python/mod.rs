//! `--py`: a Python callable, run by the worker in `python/` in the user's own interpreter.

mod transport;
mod worker;

use std::sync::Mutex;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use self::transport::Transport;
use self::worker::Worker;
use super::staging::Layout;
use super::{BuildOrder, reproducer, watch};
use crate::device::DeviceChoice;
use crate::error::{Result, cannot_run};
use crate::findings::Label;
use crate::format::Format;
use crate::request::file_name::{existing_file_and_name, script_and_name};
use crate::subject::Subject;
use crate::tensor::{Element, Form, Parameter, Tensor};
use crate::threads::lock;

struct Python {
    label: Label,
    /// The worker goes first, since it has the transport's memory open.
    link: Mutex<(Worker, Transport)>,
}

#[derive(Deserialize)]
struct Loaded {
    /// The name of the GPU that the arrays are on.
    gpu: Option<String>,
    /// The array library and its version.
    library: String,
    reproducer: String,
}

/// The name that NumPy, PyTorch and JAX all give the type.
fn dtype(element: Element) -> &'static str {
    match element {
        Element::Index => "int64",
        Element::Float(Format::F64) => "float64",
        Element::Float(Format::F32) => "float32",
        Element::Float(Format::F16) => "float16",
        Element::Float(Format::Bf16) => "bfloat16",
        Element::Float(Format::E4m3) => "float8_e4m3fn",
        Element::Float(Format::E5m2) => "float8_e5m2",
    }
}

pub(super) fn build(request: &BuildOrder) -> Result<Box<dyn Subject>> {
    let (code, computation) = (request.code, request.computation);
    let in_file = script_and_name(request.text);
    if in_file.is_some() || request.text.ends_with(".py") {
        existing_file_and_name(request.text)?;
    }
    let (gpu, needs_gpu) = match code.device {
        DeviceChoice::Auto => (Some(0), false),
        DeviceChoice::Cuda(ordinal) => (Some(ordinal), true),
        DeviceChoice::Cpu => (None, false),
    };
    let typed = |arrays: &[Parameter]| -> Vec<_> {
        arrays.iter().map(|array| (array.name.clone(), dtype(array.element))).collect()
    };
    let has_default_names =
        computation.inputs == Parameter::inputs(computation.inputs.iter().map(|it| it.element));
    let load = json!({
        "file": in_file.map(|(file, _)| file.to_string_lossy()),
        "code": in_file.map_or(request.text, |(_, name)| name),
        "quoted": reproducer::quoted(request, request.text),
        "inputs": typed(&computation.inputs),
        "outputs": typed(&computation.outputs),
        "by_name": !has_default_names,
        "elementwise": computation.elementwise,
        "array": code.options.array,
        "gpu": gpu,
        "needs_gpu": needs_gpu,
    });
    let (ours, theirs) = transport::shared_file()?;
    let mut worker = Worker::start(code.options.python.as_deref(), theirs)?;
    let loaded: Loaded = watch::loading(&request.label, || worker.load(load))?;
    let transport = match loaded.gpu.is_some() && request.device.is_gpu() {
        true => Transport::on_gpu(request.device)?,
        false => Transport::on_host(ours)?,
    };
    let label = Label {
        device: loaded.gpu.unwrap_or_else(|| "cpu".to_owned()),
        flags: vec![loaded.library],
        reproducer: Some(loaded.reproducer),
        ..request.label.clone()
    };
    Ok(Box::new(Python { label, link: Mutex::new((worker, transport)) }))
}

impl Subject for Python {
    fn label(&self) -> &Label {
        &self.label
    }

    fn run(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()> {
        self.time(inputs, outputs).map(drop)
    }

    /// The worker times the call itself, from its start until the result is ready.
    fn time(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<f64> {
        self.ask("call", inputs, outputs)
    }

    fn outputs(&self, inputs: &[Tensor]) -> Result<Option<Vec<Form>>> {
        let form = |(name, shape): (String, _)| match Element::all().find(|&it| dtype(it) == name) {
            Some(element) => Ok((element, shape)),
            None => Err(cannot_run!("it returned {name}; return floats, or integers as int64")),
        };
        let returned: Vec<_> = self.ask("describe", inputs, &[])?;
        returned.into_iter().map(form).collect::<Result<_>>().map(Some)
    }

    fn disturb(&self, ptx: Option<&str>) -> Result<bool> {
        let (worker, _) = &mut *lock(&self.link);
        worker.ask("disturb", json!({ "ptx": ptx }))
    }
}

impl Python {
    /// Calls a method of the worker that takes the places of these tensors.
    fn ask<T: DeserializeOwned>(
        &self,
        method: &str,
        inputs: &[Tensor],
        outputs: &[Tensor],
    ) -> Result<T> {
        let (worker, transport) = &mut *lock(&self.link);
        let tensors: Vec<_> = inputs.iter().chain(outputs).collect();
        let layout = Layout::of(&tensors);
        transport.make_room(layout.bytes, worker)?;
        transport.send(inputs, &layout.offsets)?;
        let describe = |(tensor, offset): (&&Tensor, &usize)| {
            json!({
                "offset": offset,
                "size": tensor.buffer.bytes(),
                "dtype": dtype(tensor.element),
                "shape": tensor.shape,
                "strides": tensor.strides,
            })
        };
        let slots: Vec<_> = tensors.iter().zip(&layout.offsets).map(describe).collect();
        let (given, wanted) = slots.split_at(inputs.len());
        let answer = worker.ask(method, json!({ "inputs": given, "outputs": wanted }))?;
        transport.receive(outputs, &layout.offsets[inputs.len()..])?;
        Ok(answer)
    }
}
