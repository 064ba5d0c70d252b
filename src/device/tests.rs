use super::cache::{self, Key};
use super::*;

mirrored! { struct Target { words: u64 } }

fn source(value: u64) -> Source {
    let kernel = format!("KERNEL(store, Target) {{ p.words[grid.block] = {value} + grid.block; }}");
    Source::default().include("portable.cuh").line("struct Target { u64* words; };").line(kernel)
}

#[test]
fn the_cpu_runs_every_block() {
    let device = Device::open(DeviceChoice::Cpu).unwrap();
    let words = device.allocate(3 * 8).unwrap();
    let kernel = device.compile(&source(40)).unwrap().kernel("store").unwrap();
    kernel.launch(Launch::new(3, 1), &Target { words: words.address() }).unwrap();
    assert_eq!(words.read::<u64>().unwrap(), [40, 41, 42]);
}

#[test]
#[cfg(debug_assertions)]
#[should_panic = "must be a struct"]
fn bare_words_are_not_parameters() {
    let device = Device::open(DeviceChoice::Cpu).unwrap();
    let kernel = device.compile(&source(40)).unwrap().kernel("store").unwrap();
    kernel.launch(Launch::new(0, 1), &[0u64]).unwrap();
}

#[test]
fn the_cache_tells_builds_apart_and_mends_a_damaged_file() {
    let unique = tempfile::tempdir().unwrap().path().display().to_string();
    let get = |source: &Source, compiler: &str, flag: &str, built: &str| {
        let key = Key::new(source, &format!("{unique}{compiler}"), &[flag.to_owned()]);
        let [artifact] = cache::get_or_build(&key, ["test"], || Ok([built.into()])).unwrap();
        (artifact.bytes == built.as_bytes(), artifact.path)
    };
    let (_, path) = get(&source(1), "", "", "first");
    assert!(!get(&source(1), "", "", "again").0);
    let others = [
        get(&source(2), "", "", "text"),
        get(&source(1), "b", "", "compiler"),
        get(&source(1), "", "-O", "flag"),
    ];
    assert!(others.iter().all(|(built, _)| *built));
    std::fs::write(&path, [b'x'; 37]).unwrap();
    assert!(get(&source(1), "", "", "mended").0);
    others
        .into_iter()
        .map(|(_, path)| path)
        .chain([path])
        .for_each(|path| std::fs::remove_file(path).unwrap());
}

#[test]
fn headers_are_found_through_other_headers() {
    let source = Source::default().include("screen/ball.cuh").include("the user's own.h");
    assert_eq!(
        source.headers().into_keys().collect::<Vec<_>>(),
        ["format.cuh", "portable.cuh", "screen/ball.cuh"]
    );
}
