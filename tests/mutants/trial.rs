//! Writes a right kernel's gate, and runs it on that kernel and on each mutant.

use std::path::{Path, PathBuf};

use crate::support::{Done, Sandbox};
use crate::table::{Family, Subject};

/// The message of the one fault that is exit 3.
const UNWRITTEN: &str = "unwritten";

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mutants").join(name)
}

/// Builds the library that holds every kernel and every fault.
pub fn build() -> Sandbox {
    let built = Sandbox::new();
    let flags = "-std=c++20 -O2 -march=native -ffp-contract=off -shared -fPIC";
    built
        .shell(&format!("c++ {flags} '{}' -o mutants.so", source("library.cpp").display()))
        .exits(0);
    built
}

struct Trial<'a> {
    family: &'a Family,
    folder: Sandbox,
}

/// What went wrong with the right kernel, or else with each mutant that was not caught.
pub fn complaints(family: &Family, built: &Sandbox) -> Vec<String> {
    let trial = Trial { family, folder: Sandbox::new() };
    let files = ["names.h", "values.h", "through.py"].map(source);
    for file in files.into_iter().chain([built.path("mutants.so")]) {
        std::fs::copy(&file, trial.folder.path("").join(file.file_name().unwrap())).unwrap();
    }
    let complaint = |fault: &str, done: Done| {
        let gate = std::fs::read_to_string(trial.folder.path("mathcheck.toml")).unwrap_or_default();
        format!("{} {fault}: exit {}\n{gate}{}", family.name(), done.status, done.err)
    };
    let right =
        trial.run("RIGHT", &format!("{} && mathcheck gate --format csv", trial.first_command()));
    if right.status != 0 || trial.excuses_faults() {
        return vec![complaint("RIGHT", right)];
    }
    let survivor = |&fault: &&str| {
        let done = trial.run(fault, &format!("{}mathcheck gate --format csv", trial.recording()));
        let is_caught = match fault.starts_with("UNWRITTEN") {
            true => done.status == 3 && done.prose().contains(UNWRITTEN),
            false => done.status == 1 && !done.rows().is_empty(),
        };
        (!is_caught).then(|| complaint(fault, done))
    };
    family.faults.iter().filter_map(survivor).collect()
}

impl Trial<'_> {
    /// A shell that stops on any other failure than mathcheck's does so with 99.
    fn run(&self, fault: &str, line: &str) -> Done {
        let Family { kernel, dtype, .. } = self.family;
        self.folder.write("chosen.h", format!("#define chosen_fault {fault}\n"));
        let choice = [
            ("KERNEL", *kernel),
            ("FAULT", fault),
            ("INPUT", dtype),
            ("OUTPUT", self.family.output()),
        ];
        let variables = choice.map(|(name, value)| (format!("MUTANT_{name}"), value));
        Done::of(self.folder.command(line).envs(variables))
    }

    /// Only one right kernel has a fault of its own.
    fn excuses_faults(&self) -> bool {
        let gate = self.folder.read("mathcheck.toml");
        gate.contains("expect-failure")
            || (gate.contains("allow =") && self.family.kernel != "TANH_OVER_X")
    }

    fn arguments(&self) -> &'static [&'static str] {
        match self.family.kernel {
            "FMA" => &["x", "y", "z"],
            "HYPOT" => &["x", "y"],
            _ => &["x"],
        }
    }

    fn exported(&self, option: &str) -> String {
        self.arguments().iter().map(|name| format!(" {option} inputs/{name}.npy")).collect()
    }

    /// What must run before the gate, each time that the kernel changes.
    fn recording(&self) -> String {
        match self.family.subject {
            Subject::Recorded => format!("python3 through.py {} || exit 99; ", self.exported("")),
            _ => String::new(),
        }
    }

    /// The command that writes the gate.
    fn first_command(&self) -> String {
        let Family { kernel, function, dtype, .. } = self.family;
        let check = format!("'{function}' --dtype {dtype} --device cpu");
        let init = |subject: &str| format!("mathcheck gate --init -- {check} {subject} >/dev/null");
        let arguments = [self.arguments(), &["0", "0"]].concat()[..3].join(", ");
        let formats = format!("LIMITS_{dtype}, LIMITS_{}", self.family.output());
        let call = format!(
            "'planted({kernel}, chosen_fault, {formats}, {arguments})' --include names.h --include values.h"
        );
        match self.family.subject {
            Subject::Lib => init("--lib mutants.so:mutant"),
            Subject::Numpy => init("--py through.py:of_numpy"),
            Subject::Torch => init("--py through.py:of_torch --array torch"),
            Subject::Expr => init(&format!("--expr {call}")),
            Subject::Opencl => init(&format!("--opencl {call} --include chosen.h")),
            Subject::Recorded => format!(
                "mathcheck export {check} --out inputs >/dev/null; {}{}",
                self.recording(),
                init(&format!("{} --recorded results.npy", self.exported("--input")))
            ),
            Subject::Audited => {
                let gate = format!(
                    "[[check]]\naudit = true\nfunction = '{function}'\ndtype = '{dtype}'\ndevice = 'cpu'\n\
                     lib = 'mutants.so:mutant'\nrequire = ['alignment', 'batch']\n"
                );
                self.folder.write("mathcheck.toml", gate);
                "true".to_owned()
            }
        }
    }
}
