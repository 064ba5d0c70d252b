//! Every `repr(C)` struct in `src/` is laid out like its twin in device code.
//!
//! `repr(C)` means C's layout, so each struct is spelt in C++, and the compiler compares the two:
//! their sizes, and the place and size of each field that has the same name in both.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use mathcheck::findings::Metric;
use rayon::prelude::*;

/// Each file that has such structs, and the headers that hold their twins.
const TWINS: &[(&str, &str)] = &[
    ("array/inputs/generate.rs", "array/generate.cuh"),
    ("array/inputs/inspect.rs", "array/inspect.cuh"),
    ("array/score.rs", "array/score.cuh"),
    ("array/truth/estimate.rs", "array/truth/ball.cuh"),
    ("array/truth/mod.rs", "array/truth/settle.cuh"),
    ("array/truth/screen.rs", "array/truth/screens.cuh"),
    ("array/truth/sums.rs", "array/truth/sums.cuh"),
    ("array/variants/library.rs", "array/libraries/call.cuh"),
    ("array/variants/lines.rs", "array/lines.cuh"),
    (
        "array/variants/recipe.rs",
        "array/variants/maps.cuh array/variants/pairs.cuh array/variants/scan.cuh \
         array/variants/softmax.cuh",
    ),
    ("array/variants/reduction.rs", "array/variants/reduce.cuh"),
    ("audit/load.rs", "audit/load.cuh"),
    ("audit/tools.rs", "audit/tools.cuh"),
    ("elementwise/compare.rs", "digest.cuh"),
    ("elementwise/screen/layout.rs", "screen/tally.cuh screen/nominate.cuh screen/digest.cuh"),
    ("elementwise/search/scanner.rs", "search/scan.cuh"),
    ("elementwise/search/stretch.rs", "search/scan.cuh"),
    ("inputs/bands.rs", "generate.cuh"),
    ("inputs/stream.rs", "generate.cuh"),
    ("subject/expression.rs", "expression.cuh"),
    ("subject/own/library.rs", "../examples/mathcheck.h"),
];

/// The twins that go by another name.
const RENAMED: &[(&str, &str, &str)] = &[
    ("array/score.rs", "Parameters", "Score"),
    ("array/truth/screen.rs", "Parameters", "Screen"),
    ("array/truth/sums.rs", "Parameters", "Sums"),
    ("elementwise/screen/layout.rs", "List", "List<Lead>"),
    ("inputs/bands.rs", "Axis", "Interval"),
    ("subject/own/library.rs", "Array", "mathcheck_array"),
];

/// What the headers ask of their includer.
const PRELUDE: &str = include_str!("layouts.cuh");

/// The text of each file, by its path below `src`, without comments.
type Files = BTreeMap<String, String>;

struct Struct<'a> {
    name: &'a str,
    /// Names and types.
    fields: Vec<(&'a str, &'a str)>,
}

fn product() -> Files {
    let read = |path: std::path::PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.lines().map(|line| line.split("//").next().unwrap().to_owned() + "\n");
        (path.strip_prefix("src").unwrap().display().to_string(), code.collect())
    };
    let paths = glob::glob("src/**/*.rs").unwrap().flatten();
    paths.filter(|path| !path.ends_with("tests.rs")).map(read).collect()
}

/// The structs that a file declares with `repr(C)` or `mirrored!`.
fn structs(text: &str) -> Vec<Struct<'_>> {
    let mut found = Vec::new();
    // An enum's `repr` is an integer.
    let marked = text.split("#[repr(").skip(1).filter(|rest| !rest.starts_with(['u', 'i']));
    let marked =
        marked.map(|rest| (rest.strip_prefix("C)").expect("only repr(C) is known"), false));
    for (mut rest, is_macro) in marked.chain(text.split("mirrored!").skip(1).map(|it| (it, true))) {
        while let Some((name, after)) = rest.split_once("struct ").unwrap().1.split_once('{') {
            // This is the macro's own definition.
            if name.starts_with('$') {
                break;
            }
            let (body, after) = after.split_once('}').unwrap();
            let fields = body.split(',').filter(|field| !field.trim().is_empty()).map(|field| {
                let (name, kind) = field.split_once(':').expect("a field has a name");
                (name.split_whitespace().last().unwrap(), kind.trim())
            });
            found.push(Struct { name: name.trim(), fields: fields.collect() });
            rest = after;
            if !is_macro || rest.trim_start().starts_with('}') {
                break;
            }
        }
    }
    found
}

/// What `find` finds in `file`, or else in the only other file where it finds anything.
fn look_up<'a, T>(
    files: &'a Files,
    file: &'a str,
    name: &str,
    find: impl Fn(&'a str) -> Option<T>,
) -> (&'a str, T) {
    find(&files[file]).map(|found| (file, found)).unwrap_or_else(|| {
        let mut all: Vec<_> =
            files.iter().filter_map(|(file, text)| Some((&file[..], find(text)?))).collect();
        assert_eq!(all.len(), 1, "definitions of the {name} in {file}");
        all.remove(0)
    })
}

fn number(files: &Files, file: &str, text: &str) -> usize {
    if text == "Metric::ALL.len()" {
        return Metric::ALL.len();
    }
    text.parse().unwrap_or_else(|_| {
        let start = format!("const {text}: usize = ");
        let (file, value) =
            look_up(files, file, text, |it| it.split_once(&start)?.1.split(';').next());
        number(files, file, value)
    })
}

/// The C++ that declares `name` as a Rust type.
fn declaration(files: &Files, file: &str, name: &str, kind: &str) -> String {
    if let Some(array) = kind.strip_prefix('[') {
        let (item, length) = array.strip_suffix(']').unwrap().rsplit_once("; ").unwrap();
        return declaration(files, file, &format!("{name}[{}]", number(files, file, length)), item);
    }
    let kind = match kind {
        "u8" | "u16" | "u32" | "u64" | "i32" | "i64" => kind.to_owned(),
        "f32" => "float".to_owned(),
        "f64" => "double".to_owned(),
        _ if kind.starts_with('*') => "void*".to_owned(),
        _ => {
            let named = |text| structs(text).into_iter().find(|it| it.name == kind);
            let (file, Struct { fields, .. }) = look_up(files, file, kind, named);
            let fields = fields.iter().map(|(name, kind)| declaration(files, file, name, kind));
            format!("struct {{ {}}}", fields.collect::<String>())
        }
    };
    format!("{kind} {name}; ")
}

/// C++ that compiles only if the file's structs are laid out like their twins.
fn assertions(files: &Files, file: &str) -> String {
    let mut code = String::new();
    for Struct { name, fields } in &structs(&files[file]) {
        let renamed = RENAMED.iter().find(|it| (it.0, it.1) == (file, name));
        let twin = renamed.map_or(*name, |it| it.2);
        let host = declaration(files, file, "Host", name);
        code += &format!("namespace of_{name} {{\ntypedef {host}\n");
        code += "template <class Twin> struct Compared {\n";
        code += &format!("static_assert(sizeof(Host) == sizeof(Twin), \"the size of {name}\");\n");
        code +=
            &fields.iter().map(|(field, _)| format!("SAME({name}, {field})\n")).collect::<String>();
        code += &format!("}};\ntemplate struct Compared<::{twin}>;\n}}\n");
    }
    // The host only makes room for these.
    if files[file].contains("const TARGET_BYTES") {
        let bytes = number(files, file, "TARGET_BYTES");
        code += &format!("static_assert(sizeof(Target) == {bytes}, \"the size of Target\");\n");
    }
    code
}

/// What is wrong with a file's structs, if anything is.
fn complaint(files: &Files, file: &str, format: &str) -> Option<String> {
    let assertions = Some(assertions(files, file)).filter(|code| !code.is_empty())?;
    let Some((_, headers)) = TWINS.iter().find(|it| it.0 == file) else {
        return Some(format!("{file} needs a row in TWINS"));
    };
    let includes: String = headers.split(' ').map(|it| format!("#include \"{it}\"\n")).collect();
    let runtime = mathcheck::device::toolkit::find("include/cuda_runtime.h").next().unwrap();
    let mut compiler = Command::new("c++");
    compiler
        .args([format!("-DFORMAT={format}"), format!("-DFOR_{}", file.replace(['/', '.'], "_"))]);
    compiler.args(["-std=c++20", "-fsyntax-only", "-w", "-Ikernels", "-xc++", "-", "-I"]);
    compiler.arg(runtime.parent().unwrap()).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut compiler = compiler.spawn().unwrap();
    write!(compiler.stdin.take().unwrap(), "{PRELUDE}{includes}{assertions}").unwrap();
    let done = compiler.wait_with_output().unwrap();
    let errors = String::from_utf8_lossy(&done.stderr);
    let errors: Vec<_> = errors.lines().filter(|line| line.contains("error")).take(8).collect();
    (!done.status.success()).then(|| format!("{file}:\n{}", errors.join("\n")))
}

#[test]
fn every_struct_is_laid_out_like_its_twin() {
    let files = product();
    for (file, _) in TWINS {
        assert!(files.get(*file).is_some_and(|text| !structs(text).is_empty()), "none in {file}");
    }
    let cases = files.par_iter().flat_map(|(file, _)| ["f32", "f64"].map(|format| (file, format)));
    let complaints: Vec<_> = cases.filter_map(|(file, it)| complaint(&files, file, it)).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n\n"));
}

#[test]
fn planted_mismatches_are_found() {
    let (compare, layout) = ("elementwise/compare.rs", "elementwise/screen/layout.rs");
    for (file, right, wrong, words) in [
        (compare, "total: u64,", "total: u64, more: u64,", "the size of Compare"),
        (compare, "count: u64,\n    total: u64,", "total: u64, count: u64,", "Compare.total"),
        (compare, "total: u64,", "total: u32,", "Compare.total"),
        (compare, "struct Compare", "struct Single", "Single"),
        (layout, "STEP_BINS: usize = ", "STEP_BINS: usize = 1", "the size of Ledger"),
        ("array/truth/mod.rs", "TARGET_BYTES: usize = ", "TARGET_BYTES: usize = 1", "of Target"),
        ("error.rs", "", "#[repr(C)] struct New { word: u64 }", "needs a row"),
        ("error.rs", "", "mirrored! { struct New { word: u64 } }", "needs a row"),
    ] {
        let mut files = product();
        files.insert(file.to_owned(), files[file].replacen(right, wrong, 1));
        let found = complaint(&files, file, "f32").unwrap_or_default();
        assert!(found.contains(words), "{wrong}: {found}");
    }
}
