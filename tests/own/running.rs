//! What the tests of users' kernels add to the harness.

use std::path::Path;

use crate::support::{Done, Sandbox};

impl Sandbox {
    /// A sandbox where `examples` is the project's.
    pub fn with_examples() -> Sandbox {
        let (sandbox, examples) = (Sandbox::new(), std::path::absolute("examples").unwrap());
        std::os::unix::fs::symlink(examples, sandbox.path("examples")).unwrap();
        sandbox
    }

    /// Runs a command that must succeed, with the toolkit's nvcc if it starts with that.
    #[track_caller]
    pub fn build(&self, line: &str) -> Done {
        let with_nvcc = line.strip_prefix("nvcc ").map(|arguments| {
            let nvcc = mathcheck::device::toolkit::find("bin/nvcc").next().unwrap();
            format!("'{}' {arguments}", nvcc.display())
        });
        self.shell(with_nvcc.as_deref().unwrap_or(line)).exits(0)
    }

    /// Runs a check on few inputs, for its CSV.
    pub fn quick(&self, arguments: &str) -> Done {
        self.shell(&format!("mathcheck {arguments} --device cpu --samples 2000 --format csv"))
    }

    /// Runs the commands that open an example, the last with `options`.
    pub fn example(&self, file: &str, options: &str) -> Done {
        let text = std::fs::read_to_string(Path::new("examples").join(file)).unwrap();
        let is_command = |line: &&str| {
            ["mathcheck ", "cc ", "nvcc ", "python3 "].iter().any(|start| line.starts_with(start))
        };
        let lines = text.lines().map(|line| line.trim_start_matches("// ").trim_matches('"'));
        let commands: Vec<_> = lines.filter(is_command).collect();
        let (last, before) = commands.split_last().unwrap();
        before.iter().for_each(|line| drop(self.build(line)));
        self.shell(&format!("{last} {options}"))
    }

    /// Runs the reproducer of the only subject in `arguments`, and sees that it gives what
    /// mathcheck got at `x`.
    #[track_caller]
    pub fn assert_reproduces(self, arguments: &str, x: f64) {
        let x = mathcheck::format::Value(x);
        let line = format!("mathcheck {arguments} --at={x}");
        let json = self.shell(&format!("{line} --format json")).exits(0).out;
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
        self.shell(&format!("mathcheck export {case} --out inputs")).exits(0);
        let run = |format| {
            self.shell(&format!("mathcheck {case} {subject} --layout contiguous --format {format}"))
                .exits(0)
        };
        let ([row], code) = (run("csv").table(), reproducer_in(&run("json").out));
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
        let sandbox = self.with("bug.py", code).with("bug.cpp", code).with("bug.cu", code);
        let Some(build) = code.lines().next().unwrap().strip_prefix("// ") else {
            return sandbox.shell("python3 bug.py").exits(0).out;
        };
        sandbox.build(build);
        sandbox.shell("./a.out").exits(0).out
    }
}

fn reproducer_in(json: &str) -> String {
    let (_, rest) = json.rsplit_once("\"reproducer\":").unwrap();
    serde_json::Deserializer::from_str(rest).into_iter().next().unwrap().unwrap()
}
