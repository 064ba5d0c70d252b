//! Runs the binary and reads what it found.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub struct Row(HashMap<String, String>);

impl Row {
    pub fn text(&self, column: &str) -> &str {
        &self.0[column]
    }

    #[track_caller]
    pub fn number(&self, column: &str) -> f64 {
        self.text(column).parse().unwrap_or_else(|_| panic!("{column} in {:?}", self.0))
    }

    /// An exact hex float.
    pub fn value(&self, column: &str) -> f64 {
        mathcheck::format::Format::F64.parse(self.text(column).trim_start_matches('\'')).unwrap()
    }

    #[track_caller]
    pub fn assert_within(&self, ulp: f64) {
        let faults = ["wrong_nan", "wrong_inf", "flushed"].map(|column| self.number(column));
        assert!(self.number("max_ulp") <= ulp && faults == [0.0; 3], "{:?}", self.0);
    }
}

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// The rows of a run with `--format csv`.
    #[track_caller]
    pub fn rows<const N: usize>(&self) -> [Row; N] {
        let mut reader = csv::Reader::from_reader(self.stdout.as_bytes());
        let rows: Vec<_> = reader.deserialize().map(|row| Row(row.unwrap())).collect();
        rows.try_into().unwrap_or_else(|_| panic!("not {N} rows:\n{}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Run {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Looks on both streams, however the lines were wrapped.
    #[track_caller]
    pub fn says(self, words: &str) -> Run {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(
            all.split_whitespace().collect::<Vec<_>>().join(" ").contains(words),
            "no {words:?} in:\n{all}"
        );
        self
    }
}

/// A folder to run in, where `examples` is the project's.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Scratch {
        let folder = tempfile::tempdir().unwrap();
        let examples = std::path::absolute("examples").unwrap();
        std::os::unix::fs::symlink(examples, folder.path().join("examples")).unwrap();
        Scratch(folder)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn with(self, file: &str, text: &str) -> Scratch {
        std::fs::write(self.path().join(file), text).unwrap();
        self
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let program = match &words[0][..] {
            "mathcheck" => std::env::var_os("MATHCHECK_BIN")
                .map_or(env!("CARGO_BIN_EXE_mathcheck").into(), PathBuf::from),
            "nvcc" => mathcheck::device::toolkit::find("bin/nvcc").next().unwrap(),
            other => other.into(),
        };
        let mut command = Command::new(program);
        command.args(&words[1..]).current_dir(self.path());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Runs a check on few inputs, for its CSV.
    pub fn quick(&self, arguments: &str) -> Run {
        self.run(&format!("mathcheck {arguments} --device cpu --samples 2000 --format csv"))
    }

    /// Runs the commands that open an example, the last with `options`.
    pub fn example(&self, file: &str, options: &str) -> Run {
        let text = std::fs::read_to_string(Path::new("examples").join(file)).unwrap();
        let is_command = |line: &&str| {
            ["mathcheck ", "cc ", "nvcc ", "python3 "].iter().any(|start| line.starts_with(start))
        };
        let lines = text.lines().map(|line| line.trim_start_matches("// ").trim_matches('"'));
        let commands: Vec<_> = lines.filter(is_command).collect();
        let (last, before) = commands.split_last().unwrap();
        before.iter().for_each(|line| drop(self.run(line).exits(0)));
        self.run(&format!("{last} {options}"))
    }

    /// Runs the reproducer of the only subject in `arguments`, and sees that it gives what
    /// mathcheck got at `x`.
    #[track_caller]
    pub fn assert_reproduces(self, arguments: &str, x: f64) {
        let x = mathcheck::format::Value(x);
        let line = format!("mathcheck {arguments} --at={x}");
        let json = self.run(&format!("{line} --format json")).exits(0).stdout;
        let reproducer = Some(reproducer_in(&json));
        let label = mathcheck::findings::Label { reproducer, ..Default::default() };
        let code = label.reproducer_at(&[x]).unwrap();
        let (_, got) = json.rsplit_once("\"got\":").unwrap();
        let read = |text: &str| mathcheck::format::Value::try_from(text.to_owned()).unwrap();
        assert_eq!(read(&self.run_code(&code)), read(got.split('"').nth(1).unwrap()), "{code}");
    }

    /// Sees that the reproducer of a matrix-vector product gives its worst result.
    #[track_caller]
    pub fn assert_reproduces_gemv(self, subject: &str) {
        let case = "gemv --shape 7x33 --data uniform";
        self.run(&format!("mathcheck export {case} --out inputs")).exits(0);
        let run = |format| {
            self.run(&format!("mathcheck {case} {subject} --layout contiguous --format {format}"))
                .exits(0)
        };
        let ([row], code) = (run("csv").rows(), reproducer_in(&run("json").stdout));
        let printed = self
            .run_code(&code.replace("{folder}", "inputs/uniform-7x33").replace("{outputs}", "7"));
        let results: Vec<_> =
            printed.split(['[', ']', ',', '\n']).filter(|text| !text.is_empty()).collect();
        let got = mathcheck::format::Format::F64.parse(results[row.number("worst_index") as usize]);
        assert_eq!((results.len(), got), (7, Ok(row.value("worst_got"))), "{code}");
    }

    /// Runs Python, or C++ whose first line says how to build it.
    #[track_caller]
    fn run_code(self, code: &str) -> String {
        let scratch = self.with("bug.py", code).with("bug.cpp", code).with("bug.cu", code);
        let Some(build) = code.lines().next().unwrap().strip_prefix("// ") else {
            return scratch.run("python3 bug.py").exits(0).stdout;
        };
        scratch.run(build).exits(0);
        scratch.run("env ./a.out").exits(0).stdout
    }
}

fn reproducer_in(json: &str) -> String {
    let (_, rest) = json.rsplit_once("\"reproducer\":").unwrap();
    serde_json::Deserializer::from_str(rest).into_iter().next().unwrap().unwrap()
}
