//! Audits, through the binary, of subjects whose behaviour is known.

mod checks;
mod explain;
mod gates;
mod gpu;
mod options;
mod settings;
#[expect(dead_code, reason = "the command line's tests use the rest")]
#[path = "../cli/support.rs"]
mod support;
mod tensors;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use support::{Done, Row, Sandbox};

/// Row sums, small enough to be quick.
const ROWS: &str = "--device cpu --shape 4x601 --out-shape 4";
const VECTOR: &str = "sum --device cpu --n 601";

/// The functions of `subjects.c`, as `s.so`.
fn sandbox() -> Sandbox {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
        let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("audit-subjects.so");
        let mut compiler = std::process::Command::new("cc");
        compiler.args(["-O1", "-shared", "-fPIC", "tests/audit/subjects.c", "-lm", "-o"]);
        Done::of(compiler.arg(&library)).exits(0);
        library
    });
    let sandbox = Sandbox::new();
    std::fs::copy(&*LIBRARY, sandbox.path("s.so")).unwrap();
    sandbox
}

#[track_caller]
fn audit(status: i32, arguments: &str) -> Done {
    sandbox().run(status, &format!("audit {arguments}"))
}

#[track_caller]
fn csv(status: i32, arguments: &str) -> Done {
    audit(status, &format!("{arguments} --format csv"))
}

impl Done {
    /// The only CSV row of this check whose variant ends in `variant`.
    #[track_caller]
    fn row(&self, variant: &str, check: &str) -> Row {
        let mut rows = self.rows();
        let is_named = |name: &str| name == variant || name.ends_with(&format!(":{variant}"));
        rows.retain(|row| {
            (variant.is_empty() || is_named(&row["variant"])) && row["check"] == check
        });
        assert_eq!(rows.len(), 1, "{variant} {check} in\n{}{}", self.out, self.err);
        rows.remove(0)
    }

    /// The checks that have this verdict, in their order.
    fn with_verdict(&self, verdict: &str) -> String {
        let rows = self.rows().into_iter().filter(|row| row["verdict"] == verdict);
        rows.map(|row| row["check"].clone()).collect::<Vec<_>>().join(" ")
    }
}
