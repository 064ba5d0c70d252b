//! Every CUDA variant builds for sm_90 against the real headers, which needs no GPU.

use mathcheck::array::Bench;
use mathcheck::array::catalog::{FORMATS, OPERATIONS};
use mathcheck::array::variants::{Library, Recipe, Spec, Variant};
use mathcheck::device::nvcc::Nvcc;
use mathcheck::device::nvrtc::Nvrtc;
use mathcheck::device::{Mode, Source};
use mathcheck::format::Format;
use rayon::prelude::*;

use crate::support::newer_cccl;

const ARCHITECTURE: &str = "sm_90";

/// Each variant that a GPU can run with this format and accumulator.
fn variants(format: Format, accumulator: Format) -> Vec<(Spec, &'static Variant)> {
    let mut all = Vec::new();
    for operation in &OPERATIONS {
        let spec = Spec { accumulator, ..Spec::new(operation, format) };
        let variants =
            [false, true].into_iter().flat_map(|axis| operation.variants_in(format, axis));
        let runnable = variants.filter(|variant| variant.obstacle(&spec, true).is_none());
        all.extend(runnable.map(|variant| (spec.clone(), variant)));
    }
    all
}

fn assert_none(failures: Vec<String>) {
    let start = |failure: &String| failure.lines().take(16).collect::<Vec<_>>().join("\n");
    assert!(failures.is_empty(), "{}", failures.iter().map(start).collect::<Vec<_>>().join("\n\n"));
}

fn build_kernels(pairs: &[(Format, Format)]) {
    let mut sources: Vec<Source> = Vec::new();
    for &(format, accumulator) in pairs {
        let own = variants(format, accumulator).into_iter().filter(|one| !one.1.calls_library());
        sources.extend(own.flat_map(|(spec, variant)| variant.sources(&spec, Mode::Default)));
        sources.extend(OPERATIONS.iter().flat_map(|operation| Bench::sources(operation, format)));
    }
    sources.sort_by(|a, b| a.text.cmp(&b.text));
    sources.dedup_by(|a, b| a.text == b.text);
    let build = |source: &Source| {
        let cause = Nvrtc::get().unwrap().compile(source, ARCHITECTURE).err()?;
        Some(format!("{}{cause}", source.text))
    };
    assert_none(sources.par_iter().filter_map(build).collect());
}

fn build_libraries(pairs: &[(Format, Format)]) {
    let all: Vec<_> = pairs.iter().flat_map(|&(format, wide)| variants(format, wide)).collect();
    let build = |(spec, variant): &(Spec, &Variant)| {
        let Recipe::Library(library, _) = variant.recipe else { return None };
        let is_recent = matches!(library, Library::Cub(3, _));
        let installed = library.find(&Vec::from_iter(is_recent.then(newer_cccl))).unwrap();
        let source = &variant.sources(spec, Mode::Default)[0];
        let cause = Nvcc::get().unwrap().compile(source, &installed, ARCHITECTURE).err()?;
        Some(format!("{} of {} in {}: {cause}", variant.name, spec.operation.name(), spec.format))
    };
    assert_none(all.par_iter().with_max_len(1).filter_map(build).collect());
}

#[test]
fn kernels_build() {
    build_kernels(&[(Format::F32, Format::F32), (Format::F16, Format::F16)]);
}

#[test]
fn library_variants_build() {
    build_libraries(&[(Format::F32, Format::F32)]);
}

#[test]
#[ignore = "takes many minutes on two cores"]
fn every_format_builds_with_its_own_accumulator_and_another() {
    let wider = |format| if format == Format::F32 { Format::F64 } else { Format::F32 };
    let pairs = FORMATS.map(|format| [(format, format), (format, wider(format))]).concat();
    build_kernels(&pairs);
    build_libraries(&pairs);
}
