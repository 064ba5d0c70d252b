//! Short C++ and CUDA programs that call a subject.
//!
//! An elementwise one has its input where `{x}` stands. One for an array operation reads exported
//! inputs from `{folder}`, and `{outputs}` stands for the lengths of its result's axes.

use super::BuildOrder;
use crate::format::Format;
use crate::tensor::{ARGUMENTS, Element, Parameter};

const SAVED_ARRAY: &str =
    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/own/saved_array.cuh"));

/// The user's code, spaced so that none of it is taken for a place to fill.
pub(super) fn quoted(request: &BuildOrder, code: &str) -> String {
    let space =
        |code: String, name: &&str| code.replace(&format!("{{{name}}}"), &format!("{{ {name} }}"));
    let names = request.computation.input_names();
    ARGUMENTS.iter().chain(&names).chain(&["folder", "outputs"]).fold(code.to_owned(), space)
}

/// The C++ type and the header that defines it.
fn cpp_type(element: Element, on_gpu: bool) -> (&'static str, Option<&'static str>) {
    match element {
        Element::Index => ("long long", None),
        Element::Float(Format::F64) => ("double", None),
        Element::Float(Format::F32) => ("float", None),
        Element::Float(Format::F16) if !on_gpu => ("_Float16", None),
        Element::Float(Format::F16) => ("__half", Some("cuda_fp16.h")),
        Element::Float(Format::Bf16) => ("__nv_bfloat16", Some("cuda_bf16.h")),
        Element::Float(Format::E4m3) => ("__nv_fp8_e4m3", Some("cuda_fp8.h")),
        Element::Float(Format::E5m2) => ("__nv_fp8_e5m2", Some("cuda_fp8.h")),
    }
}

/// A program whose `main` makes the inputs and outputs, runs `call` and prints `out`.
pub(super) fn program(
    request: &BuildOrder,
    linked: &str,
    declarations: &str,
    call: &str,
) -> String {
    let (on_gpu, elementwise) = (request.device.is_gpu(), request.computation.elementwise);
    let mut lines = vec![format!("// {}", build_command(request, linked))];
    let mut headers = vec!["math.h", "stdio.h", "stdlib.h"];
    headers.extend(
        request.computation.parameters().filter_map(|array| cpp_type(array.element, on_gpu).1),
    );
    headers.dedup();
    lines.extend(headers.iter().map(|header| format!("#include <{header}>")));
    if !on_gpu && !request.code.options.include.is_empty() {
        lines.push("#define __device__\n#define __host__\n#define __forceinline__ inline".into());
    }
    lines.push(quoted(request, declarations));
    if !elementwise {
        let allocate = match on_gpu {
            true => "void* p; cudaMallocManaged(&p, bytes); return memset(p, 0, bytes);",
            false => "return calloc(bytes, 1);",
        };
        lines
            .push(format!("void* zeroed(long bytes) {{ {allocate} }}\n{}", SAVED_ARRAY.trim_end()));
    }
    let make = if elementwise { make_one_element } else { make_array };
    let is_output = |array| request.computation.outputs.contains(array);
    let mut body: Vec<_> = request
        .computation
        .parameters()
        .map(|array| make(array, is_output(array), on_gpu))
        .collect();
    let flushes_cpu = !on_gpu && request.label.mode.flushes() && cfg!(target_arch = "x86_64");
    let flush = |set| flushes_cpu.then(|| format!("__builtin_ia32_ldmxcsr({set});"));
    body.extend(flush("0x9fc0 /* flush subnormals */"));
    body.extend(format!("{};", quoted(request, call)).lines().map(str::to_owned));
    body.extend(flush("0x1f80").or(on_gpu.then(|| "cudaDeviceSynchronize();".into())));
    body.push(match elementwise {
        true => r#"printf("%a\n", (double)*out);"#.into(),
        false => r#"for (long i = 0; i < out.size; i++) printf("%a\n", (double)out[i]);"#.into(),
    });
    format!("{}\nint main() {{\n    {}\n}}", lines.join("\n"), body.join("\n    "))
}

fn build_command(request: &BuildOrder, linked: &str) -> String {
    let (mode, device) = (request.label.mode, request.device);
    let (compiler, file, mode_flags) = match device.is_gpu() {
        true => (format!("nvcc -arch={}", device.info().architecture), "bug.cu", mode.cuda_flags()),
        false => ("c++ -O2 -march=native".to_owned(), "bug.cpp", mode.host_flags()),
    };
    let mode_flags = mode_flags.iter().filter(|flag| !flag.starts_with("-D"));
    let folders = request.code.include_dirs.iter().map(|folder| format!("-I{}", folder.display()));
    let mut command = vec![compiler];
    command.extend(mode_flags.map(ToString::to_string).chain(folders));
    command.extend(request.code.options.flags.iter().cloned().chain([file.into(), linked.into()]));
    command.join(" ").trim_end().replace('\n', " ")
}

fn make_one_element(array: &Parameter, is_output: bool, on_gpu: bool) -> String {
    let (name, kind) = (&array.name, cpp_type(array.element, on_gpu).0);
    let memory = match on_gpu {
        true => format!("{kind}* {name}; cudaMallocManaged(&{name}, sizeof *{name});"),
        false => format!("{kind} {name}[1];"),
    };
    let value = if is_output { "0.0".into() } else { format!("strtod(\"{{{name}}}\", 0)") };
    format!("{memory} *{name} = ({kind}){value};")
}

fn make_array(array: &Parameter, is_output: bool, on_gpu: bool) -> String {
    let (name, kind) = (&array.name, cpp_type(array.element, on_gpu).0);
    let saved = if array.element == Element::Float(Format::Bf16) { ", float" } else { "" };
    match is_output {
        true => format!("Array<{kind}> {name}(std::vector<long>{{{{outputs}}}});"),
        false => format!("Array<{kind}{saved}> {name}(fopen(\"{{folder}}/{name}.npy\", \"rb\"));"),
    }
}

/// `#include` for each of the user's headers, as they named them.
pub(super) fn includes(request: &BuildOrder) -> String {
    let line = |file: &std::path::PathBuf| format!("#include \"{}\"\n", file.display());
    request.code.options.include.iter().map(line).collect()
}

pub(super) fn of_expression(request: &BuildOrder) -> String {
    let on_gpu = request.device.is_gpu();
    let [input, output] = [&request.computation.inputs, &request.computation.outputs]
        .map(|arrays| cpp_type(arrays[0].element, on_gpu).0);
    let each = |prefix: &str| -> String {
        request.computation.input_names().iter().map(|name| format!("{prefix}{name}, ")).collect()
    };
    let (place, launch) =
        if on_gpu { ("__global__", "<<<1, 1>>>") } else { ("[[gnu::noipa]]", "") };
    let (headers, parameters, code) = (includes(request), each(&format!("{input} ")), request.text);
    let function = format!(
        "{headers}{place} void call({parameters}{output}* out) {{ *out = {output}({code}); }}"
    );
    program(request, "", &function, &format!("call{launch}({}out)", each("*")))
}
