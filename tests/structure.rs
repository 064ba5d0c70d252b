//! Each top-level module uses only those beneath it.

use std::path::{Path, PathBuf};

/// From the ground up. Modules on one floor do not use each other.
const FLOORS: &[&[&str]] = &[
    &["error", "lists", "threads"],
    &["format", "text_file"],
    &["device", "words"],
    &["tensor"],
    &["request", "files", "truth"],
    &["findings"],
    &["catalog"],
    &["inputs", "subject"],
    &["elementwise", "array", "isolate"],
    &["audit"],
    &["run"],
    &["gate"],
    &["report"],
    &["api", "cli"],
];

fn floor_of(module: &str) -> usize {
    let floor = FLOORS.iter().position(|floor| floor.contains(&module));
    floor.unwrap_or_else(|| panic!("{module} is on no floor"))
}

/// The top-level modules that a file names, outside its comments and its tests.
fn modules_used(text: &str) -> Vec<String> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: String = code.lines().filter(|line| !line.trim().starts_with("//")).collect();
    let first_word = |path: &str| {
        path.trim().split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap().to_owned()
    };
    let used = |path: &str| match path.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').map(first_word).collect(),
        None => vec![first_word(path)],
    };
    code.split("crate::").skip(1).flat_map(used).filter(|name| !name.is_empty()).collect()
}

/// Each use in a file, given by its path below `src`, of a module that is not beneath its own.
fn upward_uses(file: &Path, text: &str) -> Vec<String> {
    let first = Path::new(file.iter().next().unwrap());
    let own = first.file_stem().unwrap().to_str().unwrap();
    let is_upward = |used: &String| used != own && floor_of(used) >= floor_of(own);
    let upward = modules_used(text).into_iter().filter(is_upward);
    upward.map(|used| format!("{} uses {used}", file.display())).collect()
}

#[test]
fn each_module_uses_only_those_beneath_it() {
    let is_product = |path: &PathBuf| {
        let is_other = |part| {
            ["tests", "tests.rs", "testing.rs", "lib.rs", "main.rs"].map(Some).contains(&part)
        };
        !path.iter().any(|part| is_other(part.to_str()))
    };
    let files: Vec<_> = glob::glob("src/**/*.rs").unwrap().flatten().filter(is_product).collect();
    assert!(files.len() > 100);
    let of_file = |path: &PathBuf| {
        upward_uses(path.strip_prefix("src").unwrap(), &std::fs::read_to_string(path).unwrap())
    };
    assert_eq!(files.iter().flat_map(of_file).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn an_upward_use_is_found_however_it_is_written() {
    let text = "use crate::{format, report};\nfn f() { crate::gate::g(); crate::array::h() }";
    let found = upward_uses(Path::new("elementwise/bench.rs"), text);
    assert_eq!(
        found,
        ["report", "gate", "array"].map(|it| format!("elementwise/bench.rs uses {it}"))
    );
}
