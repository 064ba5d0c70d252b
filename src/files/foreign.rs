//! Kinds of file that are not read, each with the command that converts it.

use std::path::Path;

use crate::error::{Error, usage};
use crate::words::shell_line;

pub(super) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

enum Cure {
    /// A program that takes the file.
    Run(&'static str),
    /// A Python module, and an expression that reads the file `f` into `a`: an array, or a
    /// mapping of names to arrays. Then an expression that makes each array `v` fit for NumPy.
    Python(&'static str, &'static str, &'static str),
}

/// f64 holds every value of bf16 and fp8, which NumPy lacks.
const TORCH: Cure = Cure::Python("torch", "torch.load(f, \"cpu\")", "v.detach().double().numpy()");
const HDF5: Cure = Cure::Python("h5py", "h5py.File(f)", "v[()]");
const MATLAB: Cure = Cure::Python(
    "scipy.io",
    "{k: v for k, v in scipy.io.loadmat(f).items() if k[0] != \"_\"}",
    "v",
);

const fn pandas(read: &'static str) -> Cure {
    Cure::Python("pandas", read, "v")
}

/// How a file starts, what else stands near its start, its kind and the cure. The first fit counts.
const KINDS: [(&[u8], &[u8], &str, Cure); 16] = [
    (ZIP_MAGIC, b"/data.pkl", "a file of torch.save", TORCH),
    (b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46", b"", "a file of torch.save", TORCH),
    (ZIP_MAGIC, b".xml", "a spreadsheet", pandas("pandas.read_excel(f)")),
    (b"\xd0\xcf\x11\xe0", b"", "a spreadsheet", pandas("pandas.read_excel(f)")),
    (ZIP_MAGIC, b"", "a zip archive", Cure::Run("unzip")),
    (b"\x1f\x8b", b"", "compressed by gzip", Cure::Run("gzip -dk")),
    (b"BZh", b"1AY&SY", "compressed by bzip2", Cure::Run("bzip2 -dk")),
    (b"\xfd7zXZ\0", b"", "compressed by xz", Cure::Run("xz -dk")),
    (b"\x28\xb5\x2f\xfd", b"", "compressed by zstd", Cure::Run("zstd -d")),
    (b"\x89HDF", b"", "an HDF5 file", HDF5),
    (
        b"MATLAB 7.3 MAT-file",
        b"",
        "a MATLAB file in HDF5",
        Cure::Python("h5py", "h5py.File(f)", "v[()].T"),
    ),
    (b"MATLAB 5.0 MAT-file", b"", "a MATLAB file", MATLAB),
    (b"PAR1\x15", b"", "a Parquet file", pandas("pandas.read_parquet(f)")),
    (b"ARROW1\0", b"", "an Arrow file", pandas("pandas.read_feather(f)")),
    (b"\x80\x04\x95", b"", "a pickle", PICKLE),
    (b"\x80\x05\x95", b"", "a pickle", PICKLE),
];
const PICKLE: Cure = Cure::Python("pickle", "pickle.load(open(f, \"rb\"))", "v");

pub(super) fn holds(bytes: &[u8], part: &[u8]) -> bool {
    part.is_empty() || bytes.windows(part.len()).any(|window| window == part)
}

/// The refusal of a file that begins with `start`, if it is of a known kind.
pub(super) fn refusal(path: &Path, start: &[u8]) -> Option<Error> {
    let (.., kind, cure) =
        KINDS.iter().find(|(magic, mark, ..)| start.starts_with(magic) && holds(start, mark))?;
    let word = |path: &Path| shell_line(&[Path::new(".").join(path).display().to_string()]);
    let command = match cure {
        Cure::Run(program) => format!("{program} {}", word(path)),
        Cure::Python(module, read, array) => format!(
            "python3 -c 'import sys, pathlib, numpy, {module}; f = sys.argv[1]; a = {read}; \
             a = a if hasattr(a, \"items\") else {{pathlib.Path(f).stem: a}}; \
             numpy.savez(sys.argv[2], **{{str(k): {array} for k, v in a.items()}})' {} {}",
            word(path),
            word(&path.with_added_extension("npz"))
        ),
    };
    Some(usage!("it is {kind}, which mathcheck does not read. Convert it with:\n    {command}"))
}
