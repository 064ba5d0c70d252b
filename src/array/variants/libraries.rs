//! Finds CUB, Thrust, cuBLAS and CUTLASS, and their versions.

use std::path::{Path, PathBuf};

use crate::device::nvcc::{Installed, Nvcc};
use crate::device::{cache, toolkit};
use crate::error::{Result, cannot_run};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Library {
    /// With the oldest major and minor version that will do.
    Cub(u32, u32),
    Thrust,
    Cublas,
    Cutlass,
}

impl Library {
    pub const ALL: [Library; 4] =
        [Library::Cub(2, 0), Library::Thrust, Library::Cublas, Library::Cutlass];

    /// Its name, the header that states its version, and the wheel that holds it.
    fn facts(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Library::Cub(..) => ("CUB", "cub/version.cuh", "nvidia-cuda-cccl"),
            Library::Thrust => ("Thrust", "thrust/version.h", "nvidia-cuda-cccl"),
            Library::Cublas => ("cuBLAS", "cublas_api.h", "nvidia-cublas"),
            Library::Cutlass => ("CUTLASS", "cutlass/version.h", "nvidia-cutlass"),
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// The file under `kernels/array` that calls it.
    pub(super) fn adapter(self) -> &'static str {
        match self {
            Library::Cub(..) | Library::Thrust => "libraries/cccl",
            Library::Cublas => "libraries/cublas",
            Library::Cutlass => "libraries/cutlass",
        }
    }

    /// The folder of its headers in `folder`, which may be a checkout or a wheel's root.
    pub fn within(self, folder: &Path) -> Option<PathBuf> {
        const PLACES: [&str; 8] = [
            "",
            "cub",
            "thrust",
            "cccl",
            "include",
            "include/cccl",
            "nvidia/cu13/include/cccl",
            "cutlass_library/source/include",
        ];
        let mut places = PLACES.iter().map(|place| folder.join(place));
        places.find(|place| place.join(self.facts().1).is_file())?.canonicalize().ok()
    }

    /// The copy in `include_dirs`, or else the first installed one that is new enough.
    pub fn find(self, include_dirs: &[PathBuf]) -> Result<Installed> {
        let (name, _, wheel) = self.facts();
        let oldest = if let Library::Cub(major, minor) = self { [major, minor, 0] } else { [0; 3] };
        let given = include_dirs.iter().find_map(|folder| self.within(folder));
        let folders: Box<dyn Iterator<Item = PathBuf>> = match &given {
            Some(folder) => Box::new([folder.clone()].into_iter()),
            None => Box::new(toolkit::find(".").filter_map(|folder| self.within(&folder))),
        };
        let mut too_old = None;
        for installed in folders.filter_map(|folder| self.installed(&folder, given.is_some())) {
            if installed.version >= oldest {
                return Ok(installed);
            }
            too_old.get_or_insert(installed.version_text());
        }
        let lack = match too_old {
            Some(found) => format!("it needs {name} {}.{}, not {found}", oldest[0], oldest[1]),
            None => format!("{name} was not found"),
        };
        Err(cannot_run!("{lack}; run `pip install -U {wheel}`, or give --include-dir"))
    }

    fn installed(self, folder: &Path, may_be_edited: bool) -> Option<Installed> {
        let header = folder.join(self.facts().1);
        let version = self.version_in(&std::fs::read_to_string(&header).ok()?)?;
        let mut folders = vec![folder.to_owned()];
        // A checkout of CCCL, like the copy in CuPy, keeps its three parts side by side.
        if let Some(root) = folder.parent().filter(|root| root.join("libcudacxx").is_dir()) {
            folders = ["cub", "thrust", "libcudacxx/include", "libcudacxx"]
                .map(|part| root.join(part))
                .into();
        }
        let mut flags: Vec<_> =
            folders.iter().map(|path| format!("-I{}", path.display())).collect();
        let mut files = vec![header.clone()];
        if self == Library::Cublas {
            let name = format!("libcublas.so.{}", version[0]);
            let beside = ["lib", "lib64"].map(|lib| folder.with_file_name(lib).join(&name));
            let mut candidates = beside.into_iter().chain(toolkit::find_library(&name));
            let shared = candidates.find(|path| path.exists())?;
            let place = shared.parent()?.display();
            flags.extend([format!("-L{place}"), format!("-l:{name}")]);
            flags.push(format!("-Xlinker=--disable-new-dtags,-rpath,{place}"));
            files.push(shared);
        }
        for folder in folders.iter().filter(|_| may_be_edited) {
            let pattern = format!("{}/**/*", glob::Pattern::escape(&folder.to_string_lossy()));
            files.extend(glob::glob(&pattern).into_iter().flatten().flatten());
        }
        let identity = files.iter().map(|file| cache::identity(file)).collect();
        Some(Installed { version, header, flags, identity })
    }

    fn version_in(self, header: &str) -> Option<[u32; 3]> {
        let number = |name: &str| {
            header.lines().find_map(|line| {
                let mut words = line.strip_prefix("#define ")?.split_whitespace();
                words.next().filter(|word| *word == name).and(words.next())?.parse::<u32>().ok()
            })
        };
        let packed = |name| number(name).map(|all| [all / 100_000, all / 100 % 1000, all % 100]);
        let apart = |prefix: &str| {
            let [major, minor, patch] =
                ["MAJOR", "MINOR", "PATCH"].map(|part| number(&format!("{prefix}_{part}")));
            Some([major?, minor?, patch?])
        };
        match self {
            Library::Cub(..) => packed("CUB_VERSION"),
            Library::Thrust => packed("THRUST_VERSION"),
            Library::Cublas => apart("CUBLAS_VER"),
            Library::Cutlass => apart("CUTLASS"),
        }
    }
}

/// nvcc and each library: its version and place, or how to get it.
pub fn survey(include_dirs: &[PathBuf]) -> Vec<(&'static str, Result<String>)> {
    let nvcc = Nvcc::get().map(|nvcc| format!("{} ({})", nvcc.version, nvcc.path.display()));
    let describe =
        |found: Installed| format!("{} ({})", found.version_text(), found.header.display());
    let libraries = Library::ALL.map(|each| (each.name(), each.find(include_dirs).map(describe)));
    [("nvcc", nvcc)].into_iter().chain(libraries).collect()
}
