//! `--opencl`: an OpenCL C expression, on any vendor's device.

mod device;

use self::device::{Found, Kernel, LONGEST_LAUNCH, Queue};
use super::{BuildOrder, reproducer, staging, watch};
use crate::device::{DeviceChoice, Mode};
use crate::error::{Result, usage};
use crate::findings::Label;
use crate::format::Format;
use crate::subject::Subject;
use crate::tensor::Tensor;

struct OpenCl {
    label: Label,
    kernel: Kernel,
}

pub(super) fn build(request: &BuildOrder) -> Result<Box<dyn Subject>> {
    let own = &request.code.options;
    let evaluate = define(request)?;
    let mut flags = own.flag_words()?;
    flags.extend(request.code.include_dirs.iter().map(|folder| format!("-I{}", folder.display())));
    flags.extend(match request.label.mode {
        Mode::Default => None,
        Mode::Ftz => Some("-cl-denorms-are-zero".to_owned()),
        Mode::FastMath => Some("-cl-fast-relaxed-math".to_owned()),
    });
    let (platform, name) = (own.opencl_platform.as_deref(), own.opencl_device.as_deref());
    // A device that is named outranks --device, which then only says where to judge.
    let gpu = match request.code.device {
        DeviceChoice::Cuda(_) if platform.or(name).is_none() => Some(true),
        _ => None,
    };
    let (found, kernel) = watch::loading(&request.label, || {
        let found = Found::choose(platform, name, gpu)?;
        let kernel =
            Queue::open(&found)?.build(&kernel_source(request, &evaluate)?, &flags.join(" "))?;
        Ok((found, kernel))
    })?;
    let about = format!("{}, {}, driver {}", found.name, found.platform, found.driver);
    let label = Label {
        device: if found.is_gpu { found.name } else { "cpu".to_owned() },
        reproducer: Some(write_reproducer(request, &about, &flags)?),
        flags: [flags, vec![format!("OpenCL: {about}")]].concat(),
        ..request.label.clone()
    };
    Ok(Box::new(OpenCl { label, kernel }))
}

/// The OpenCL C types of the arguments and of the result, and the lines that enable them.
fn types(request: &BuildOrder) -> Result<(&'static str, &'static str, String)> {
    let (input, output) = request.computation.scalar_formats()?;
    let name = |format| match format {
        Format::F64 => Ok("double"),
        Format::F32 => Ok("float"),
        Format::F16 => Ok("half"),
        _ => Err(usage!("OpenCL C has no {format}")),
    };
    let extensions = [(Format::F64, "fp64"), (Format::F16, "fp16")].into_iter();
    let used = extensions.filter(|(format, _)| [input, output].contains(format));
    let lines = used.map(|(_, name)| format!("#pragma OPENCL EXTENSION cl_khr_{name} : enable\n"));
    Ok((name(input)?, name(output)?, lines.collect()))
}

fn each(request: &BuildOrder, spell: impl Fn(&str) -> String) -> String {
    request.computation.input_names().iter().map(|name| spell(name)).collect::<Vec<_>>().join(", ")
}

/// The user's headers, and their expression as a function. The headers' text is pasted in, since
/// drivers cache a program by its text alone.
fn define(request: &BuildOrder) -> Result<String> {
    let (input, output, mut source) = types(request)?;
    for header in request.headers()? {
        let text = std::fs::read_to_string(&header)
            .map_err(|cause| usage!("{}: {cause}", header.display()))?;
        source += &format!("#line 1 {header:?}\n{}\n", text.trim_start_matches('\u{feff}'));
    }
    let (parameters, code) = (each(request, |name| format!("{input} {name}")), request.text);
    Ok(format!(
        "{source}{output} mathcheck_expression({parameters}) {{ return (\n#line 1 \"--opencl\"\n{code}\n); }}\n"
    ))
}

fn kernel_source(request: &BuildOrder, definition: &str) -> Result<String> {
    let (input, output, _) = types(request)?;
    let parameters = each(request, |name| format!("global const {input}* {name}"));
    let arguments = each(request, |name| format!("{name}[get_global_id(0)]"));
    Ok(format!(
        "{definition}kernel void mathcheck({parameters}, global {output}* out) {{\n\
         out[get_global_id(0)] = mathcheck_expression({arguments});\n}}\n"
    ))
}

/// The input goes through volatile variables, or the compiler would work the result out itself.
fn write_reproducer(request: &BuildOrder, about: &str, flags: &[String]) -> Result<String> {
    let (input, output, extensions) = types(request)?;
    let values = each(request, |name| format!("{name} = {{{name}}}"));
    let (headers, code) =
        (reproducer::includes(request), reproducer::quoted(request, request.text));
    Ok(format!(
        "// OpenCL C on {about}; build options: \"{}\"\n{extensions}{headers}\
         kernel void bug(global {output}* out) {{\n    \
         const {input} inf = INFINITY, nan = NAN;\n    \
         volatile {input} {values};\n    *out = {code};\n}}",
        flags.join(" ")
    ))
}

impl Subject for OpenCl {
    fn label(&self) -> &Label {
        &self.label
    }

    fn run(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()> {
        self.time(inputs, outputs).map(drop)
    }

    fn time(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<f64> {
        let run = |piece| {
            self.kernel.run(&staging::cut(inputs, &piece), &staging::cut(outputs, &piece)[0])
        };
        staging::pieces(0..outputs[0].count(), LONGEST_LAUNCH).map(run).sum()
    }
}
