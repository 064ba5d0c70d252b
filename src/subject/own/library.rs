//! `--lib`: a function in a shared library, with the signature of `examples/mathcheck.h`.

use std::ffi::{CString, c_char, c_int};

use libloading::Library;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{BuildOrder, reproducer, staging, watch};
use crate::device::{Device, DeviceChoice};
use crate::error::{Result, cannot_run, usage};
use crate::findings::Label;
use crate::request::file_name::existing_file_and_name;
use crate::subject::Subject;
use crate::tensor::{Parameter, Tensor};

/// `mathcheck_array`.
#[repr(C)]
struct Array {
    data: u64,
    size: i64,
    dtype: *const c_char,
    device: i32,
    rank: i32,
    shape: *const u64,
    strides: *const u64,
}

type Function = unsafe extern "C" fn(*const Array, *const Array) -> c_int;

struct SharedLibrary {
    label: Label,
    device: Device,
    function: Function,
    /// A library linked with `-ffast-math` turns flushing on for the thread that loads it. On a
    /// thread of its own it flushes as it would for its user, and the judge does not.
    thread: ThreadPool,
    _library: Library,
}

pub(super) fn build(request: &BuildOrder) -> Result<Box<dyn Subject>> {
    let (path, name) = existing_file_and_name(request.text)?;
    let thread = ThreadPoolBuilder::new().num_threads(1).stack_size(8 << 20).build();
    let thread = thread.map_err(|cause| cannot_run!("cannot start a thread: {cause}"))?;
    let library = watch::loading(&request.label, || {
        // Resolving every symbol now makes a missing one an error rather than a crash. Libraries
        // that start threads do not survive unloading.
        let flags = libc::RTLD_NOW | libc::RTLD_LOCAL | libc::RTLD_NODELETE;
        // SAFETY: the user asked for this library's code to run.
        let open = || unsafe { libloading::os::unix::Library::open(Some(&path), flags) };
        thread.install(open).map(Library::from).map_err(|cause| usage!("{}", explain(&cause)))
    })?;
    // SAFETY: the type is the documented one, and the library stays loaded.
    let function = unsafe { library.get::<Function>(name.as_bytes()) }
        .map(|symbol| *symbol)
        .map_err(|_| usage!("the library exports no {name}; in C++, declare it extern \"C\""))?;
    let reproducer = Some(write_reproducer(request, name));
    let label = Label { reproducer, ..request.label.clone() };
    let subject = SharedLibrary {
        label,
        device: request.device.clone(),
        function,
        thread,
        _library: library,
    };
    Ok(staging::guarded(subject, request.computation))
}

fn explain(error: &dyn std::error::Error) -> String {
    error.source().unwrap_or(error).to_string()
}

fn ordinal(device: &Device) -> i32 {
    if let DeviceChoice::Cuda(ordinal) = device.info().id { ordinal as i32 } else { -1 }
}

fn write_reproducer(request: &BuildOrder, function: &str) -> String {
    let elementwise = request.computation.elementwise;
    let describe = |Parameter { name, element }: &Parameter| {
        let kind = format!("\"{}\", {}", element.name(), ordinal(request.device));
        match elementwise {
            true => format!("{{{name}, 1, {kind}, 1, one, one}}"),
            false => format!(
                "{{{name}.data, {name}.size, {kind}, (int){name}.rank, {name}.shape, {name}.stride}}"
            ),
        }
    };
    let arrays: Vec<_> = request.computation.parameters().map(describe).collect();
    let declarations = format!(
        "struct View {{ void* data; long size; const char* dtype; int device, rank; long *shape, *strides; }};\n\
         extern \"C\" int {function}(View*, View*);"
    );
    let (one, inputs) =
        (if elementwise { "long one[] = {1};\n" } else { "" }, request.computation.inputs.len());
    let call = format!(
        "{one}View views[] = {{{}}};\n{function}(views, views + {inputs})",
        arrays.join(", ")
    );
    let file = request.text.rsplit_once(':').map_or(request.text, |(file, _)| file);
    let file = std::path::Path::new(".").join(file);
    reproducer::program(request, &file.to_string_lossy(), &declarations, &call)
}

impl SharedLibrary {
    fn call(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()> {
        let tensors = || inputs.iter().chain(outputs);
        let dtypes: Vec<_> =
            tensors().flat_map(|tensor| CString::new(tensor.element.name())).collect();
        let describe = |(tensor, dtype): (&Tensor, &CString)| Array {
            data: tensor.buffer.address(),
            size: tensor.count() as i64,
            dtype: dtype.as_ptr(),
            device: ordinal(&self.device),
            rank: tensor.shape.len() as i32,
            shape: tensor.shape.as_ptr(),
            strides: tensor.strides.as_ptr(),
        };
        let arrays: Vec<_> = tensors().zip(&dtypes).map(describe).collect();
        self.device.bind()?;
        // SAFETY: the arrays, and all that they point to, outlive the call.
        match unsafe { (self.function)(arrays.as_ptr(), arrays[inputs.len()..].as_ptr()) } {
            0 => Ok(()),
            status => Err(cannot_run!("it returned {status}, where 0 means success")),
        }
    }
}

impl Subject for SharedLibrary {
    fn label(&self) -> &Label {
        &self.label
    }

    fn run(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()> {
        self.time(inputs, outputs).map(drop)
    }

    fn time(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<f64> {
        // The library may use streams that are not ordered with the default one.
        self.device.synchronize()?;
        let seconds = self.thread.install(|| self.device.time(|| self.call(inputs, outputs)))?;
        self.device.synchronize().map(|()| seconds)
    }
}
