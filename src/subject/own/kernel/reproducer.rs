//! A CUDA program that launches the kernel. `--args` and the launch shape are already C++.

use super::launcher::{Launcher, real_constant};
use super::signature::Kind;
use crate::request::file_name::file_and_name;
use crate::subject::own::{BuildOrder, reproducer};
use crate::tensor::Parameter;

const ARITHMETIC: [(&str, &str); 3] = [
    ("cdiv(", "((a) + (b) - 1) / (b)"),
    ("min(", "(a) < (b) ? (a) : (b)"),
    ("max(", "(a) > (b) ? (a) : (b)"),
];

pub fn write(request: &BuildOrder, launcher: &Launcher, symbol: &str) -> String {
    let (file, name) = file_and_name(request.text).unwrap_or((request.text.as_ref(), symbol));
    let (file, elementwise) = (file.display(), request.computation.elementwise);
    let spell = |text: &str| match elementwise {
        true => request.computation.parameters().fold(
            text.to_owned(),
            |text, Parameter { name, .. }| {
                let fields = ["size", "shape[0]", "stride[0]"];
                fields
                    .iter()
                    .fold(text, |text, field| text.replace(&format!("{name}.{field}"), "1"))
            },
        ),
        false => text.to_owned(),
    };
    let (block, shared) = (format!("dim3({})", spell(&launcher.block)), spell(&launcher.shared));
    let grid = match &launcher.grid {
        Some(grid) => spell(grid),
        None if elementwise => "1".into(),
        None => {
            let x = &request.computation.inputs[0].name;
            format!("cdiv(out.size == 1 ? {x}.size : out.size, block.x * block.y * block.z)")
        }
    };
    let arguments = launcher.arguments.iter().map(|text| spell(text.trim_end_matches("=0")));
    let (mut declarations, launch) = match request.kind.has_modes(request.text) {
        true => (
            format!(
                "{}#define main own_main\n#include \"{file}\"\n#undef main",
                reproducer::includes(request)
            ),
            format!(
                "{name}<<<grid, block, {shared}>>>({})",
                arguments.collect::<Vec<_>>().join(", ")
            ),
        ),
        false => {
            let addresses = arguments
                .zip(&launcher.parameters)
                .map(|(text, &parameter)| address(request, &text, parameter));
            let launch = format!(
                "cudaLibrary_t module; cudaLibraryLoadFromFile(&module, \"{file}\", 0, 0, 0, 0, 0, 0);\n\
                 cudaKernel_t kernel; cudaLibraryGetKernel(&kernel, module, \"{symbol}\");\n\
                 void* arguments[] = {{{}}};\n\
                 cudaLaunchKernel((void*)kernel, grid, block, arguments, {shared})",
                addresses.collect::<Vec<_>>().join(", ")
            );
            (String::new(), launch)
        }
    };
    let call = format!("{}\ndim3 block = {block}, grid = dim3({grid});\n{launch}", sizes(request));
    for (start, value) in ARITHMETIC.iter().filter(|(start, _)| call.contains(start)) {
        declarations += &format!("\n#define {start}a, b) ({value})");
    }
    reproducer::program(request, "", &declarations, &call)
}

fn sizes(request: &BuildOrder) -> String {
    let (x, second) = (&request.computation.inputs[0].name, request.computation.inputs.get(1));
    let grid = match second.map(|input| &input.name) {
        _ if request.computation.elementwise => {
            return "[[maybe_unused]] long m = 1, n = 1, k = 1;".into();
        }
        None => x.clone(),
        Some(y) => format!("{x}.rank == 2 && {y}.rank == 2 && out.rank == 2 ? (Sizes&)out : {x}"),
    };
    format!(
        "Sizes& whole = {grid};\n\
         [[maybe_unused]] long n = whole.shape[whole.rank - 1], m = whole.size / n, k = {x}.shape[{x}.rank - 1];"
    )
}

/// Where the value of an argument lies. The start of a `long` is any narrower integer.
fn address(request: &BuildOrder, text: &str, (kind, bytes): (Kind, usize)) -> String {
    let is_array = request.computation.parameters().any(|array| array.name == text);
    match kind == Kind::Float || real_constant(text).is_some() {
        _ if is_array && request.computation.elementwise => format!("&{text}"),
        _ if is_array => format!("&{text}.data"),
        _ if bytes > 8 => format!("calloc({bytes}, 1)"),
        true => format!("new {}({text})", if bytes == 4 { "float" } else { "double" }),
        false => format!("new long({text})"),
    }
}
