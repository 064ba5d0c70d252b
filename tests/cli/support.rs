//! The one harness of the tests that run the binary.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

/// Results of `sqrt`: right; one step off at 2; and with each class of fault.
pub const RECORDING: &str = "\
x,good,off,flushes,nan,inf,zero
4,2,2,2,nan,inf,2
2,0x1.6a09e6p+0,0x1.6a09e8p+0,0x1.6a09e6p+0,0x1.6a09e6p+0,0x1.6a09e6p+0,0x1.6a09e6p+0
0x1p-140,0x1p-70,0x1p-70,0,0x1p-70,0x1p-70,0x1p-70
-0,-0,-0,-0,-0,-0,0
";

/// A folder to run mathcheck in, which holds [`RECORDING`] as `r.csv`.
pub struct Sandbox {
    folder: tempfile::TempDir,
    sees_gpus: bool,
}

pub struct Done {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// A row of CSV, by the names of its columns.
#[derive(Debug, Clone, PartialEq)]
pub struct Row(BTreeMap<String, String>);

fn binary() -> PathBuf {
    let path = std::env::var_os("MATHCHECK_BIN").unwrap_or(env!("CARGO_BIN_EXE_mathcheck").into());
    std::path::absolute(path).unwrap()
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let sandbox = Sandbox { folder: tempfile::tempdir().unwrap(), sees_gpus: false };
        sandbox.write("r.csv", RECORDING);
        sandbox
    }

    pub fn with_gpus(self) -> Sandbox {
        Sandbox { sees_gpus: true, ..self }
    }

    pub fn with(self, name: &str, text: &str) -> Sandbox {
        self.write(name, text);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn files(&self, folder: &str) -> Vec<String> {
        let name = |entry: std::fs::DirEntry| entry.file_name().into_string().unwrap();
        let mut names: Vec<_> = self.path(folder).read_dir().unwrap().flatten().map(name).collect();
        names.sort();
        names
    }

    /// A shell command, with mathcheck on the PATH and no GPU in sight unless it was asked for.
    pub fn command(&self, line: &str) -> Command {
        let path =
            format!("{}:{}", binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(self.folder.path()).env("PATH", path);
        if !self.sees_gpus {
            command.env("CUDA_VISIBLE_DEVICES", "");
        }
        command
    }

    pub fn shell(&self, line: &str) -> Done {
        Done::of(&mut self.command(line))
    }

    /// Runs mathcheck, which must exit with `status`.
    #[track_caller]
    pub fn run(&self, status: i32, arguments: &str) -> Done {
        self.shell(&format!("mathcheck {arguments}")).exits(status)
    }

    /// Runs mathcheck until a subject has made the file `started`, and then presses Ctrl-C.
    #[track_caller]
    pub fn interrupt(&self, arguments: &str) -> Done {
        let mut command = self.command(&format!("exec mathcheck {arguments} >out.txt 2>err.txt"));
        let mut child = command.spawn().unwrap();
        while !self.path("started").exists() {
            assert_eq!(child.try_wait().unwrap(), None, "{}", self.read("err.txt"));
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        self.shell(&format!("kill -INT {}", child.id())).exits(0);
        let status = child.wait().unwrap().code().unwrap_or(-1);
        Done { status, out: self.read("out.txt"), err: self.read("err.txt") }.exits(130)
    }

    /// Runs a gate with this text, and prints CSV, so that nothing is saved unasked.
    #[track_caller]
    pub fn gate(&self, status: i32, text: &str, options: &str) -> Done {
        self.write("mathcheck.toml", text);
        self.run(status, &format!("gate --format csv {options}"))
    }
}

impl Done {
    pub fn of(command: &mut Command) -> Done {
        let output = command.output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Done { status: output.status.code().unwrap_or(-1), out, err }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Done {
        assert_eq!(self.status, status, "\n{}{}", self.out, self.err);
        self
    }

    /// All output, with wrapped lines joined.
    pub fn prose(&self) -> String {
        format!("{} {}", self.out, self.err).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn says(self, phrase: &str) -> Done {
        assert!(self.prose().contains(phrase), "no {phrase:?} in\n{}{}", self.out, self.err);
        self
    }

    /// The commands that the output offers.
    pub fn commands(&self) -> Vec<&str> {
        let lines =
            self.out.lines().chain(self.err.lines()).filter_map(|line| line.strip_prefix("    "));
        lines.filter(|line| line.starts_with("mathcheck ") || line.starts_with("(cd ")).collect()
    }

    /// The rows of a run with `--format csv`.
    pub fn rows(&self) -> Vec<Row> {
        let mut reader = csv::Reader::from_reader(self.out.as_bytes());
        reader.deserialize().map(|row| Row(row.unwrap())).collect()
    }

    #[track_caller]
    pub fn table<const N: usize>(&self) -> [Row; N] {
        let rows = self.rows().try_into();
        rows.unwrap_or_else(|_| panic!("not {N} rows:\n{}{}", self.out, self.err))
    }
}

impl std::ops::Deref for Row {
    type Target = BTreeMap<String, String>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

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
