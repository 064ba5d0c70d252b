//! Turns a check's options into the problems to run, and refuses those that cannot take effect.

use super::catalog::{FORMATS, Geometry, Operation};
use super::files::Files;
use super::inputs::{Data, Problem};
use super::variants::{Library, Spec, Variant};
use super::{edges, sizes};
use crate::device::{Device, Mode};
use crate::error::{Result, usage};
use crate::lists::distinct;
use crate::request::{Check, DEFAULT_SEED, ElementwiseOptions, Fault, Picks};
use crate::subject::own::UserCode;
use crate::tensor::Layout;

const POWERS: [f64; 4] = [1.0, 2.0, 3.0, 4.0];
const MOST_RUNS: u64 = 1_000_000;

pub struct Job {
    /// Its power is unset; each problem has its own.
    pub spec: Spec,
    /// The built-in rows.
    pub rows: Vec<(&'static Variant, Mode)>,
    /// Those of one power are together, and within them those of one shape and layout.
    pub problems: Vec<Problem>,
    /// What takes their place on a GPU, where default shapes are larger.
    problems_on_gpu: Vec<Problem>,
    pub files: Option<Files>,
    pub picks: Picks,
    pub user_code: UserCode,
    /// How many outputs MPFR may compute, and how often each row runs, if the user has said.
    pub budget: Option<u64>,
    pub runs: Option<u64>,
    pub has_limits: bool,
    pub has_limits_on_error: bool,
    pub allows_flushing: bool,
}

impl Job {
    pub fn of(check: &Check, operation: &'static Operation) -> Result<Job> {
        let picks = Picks::of(check);
        refuse_idle_options(check, &picks, operation)?;
        let usual = Spec::new(operation, check.dtype);
        let spec = Spec {
            accumulator: check.array.accumulator.unwrap_or(usual.accumulator),
            axis: check.array.axis,
            include_dirs: check.include_dir.clone(),
            ..usual
        };
        if let Some(format) = [spec.format, spec.accumulator].iter().find(|f| !FORMATS.contains(f))
        {
            return Err(usage!("array operations take f64, f32, f16 and bf16, not {format}"));
        }
        let files = Files::read(check, operation)?;
        let running = Files::running(files.as_ref(), &picks);
        // More options are idle if `--variant` names only recorded results.
        refuse_idle_options(check, &running, operation)?;
        let problems = |on_gpu| problems(check, operation, files.as_ref(), on_gpu);
        Ok(Job {
            rows: rows(check, &running, &spec)?,
            spec,
            problems: problems(false)?,
            problems_on_gpu: problems(true)?,
            files,
            picks,
            user_code: UserCode::of(check)?,
            budget: check.elementwise.budget,
            runs: check.array.runs,
            has_limits: check.limits.any(),
            has_limits_on_error: check.limits.bound_errors(),
            allows_flushing: check.limits.allow.iter().any(|it| it.class == Fault::Flushed),
        })
    }

    pub fn on(mut self, device: &Device) -> Job {
        if device.is_gpu() {
            self.problems = std::mem::take(&mut self.problems_on_gpu);
        }
        self
    }
}

fn refuse_idle_options(check: &Check, picks: &Picks, operation: &Operation) -> Result<()> {
    let (name, array) = (operation.name(), &check.array);
    let budget = check.elementwise.budget;
    let [given, usual] = [&check.elementwise, &ElementwiseOptions { budget, ..Default::default() }]
        .map(|options| serde_json::to_value(options).unwrap_or_default());
    let mut fields = given.as_object().into_iter().flatten();
    let elementwise = fields.find(|(field, value)| usual[field] != **value).map(|field| field.0);
    let documented = check.limits.documented.map(|_| "documented".to_owned());
    if let Some(option) = elementwise.cloned().or(documented) {
        let option = option.replace('_', "-");
        return Err(usage!("--{option} is for elementwise functions, and {name} is not one"));
    }
    let from_files = !check.input.is_empty() || !check.recorded.is_empty();
    let generates = !(array.n.is_empty() && array.shape.is_empty() && check.data.is_empty())
        || array.large
        || array.condition.is_some()
        || check.seed != DEFAULT_SEED;
    let runs_any = picks.has_built_ins() || check.own.any();
    let refusals = [
        (
            budget.is_some() && operation.truth.is_exact(),
            "its truth is exact, and needs no --budget",
        ),
        (array.axis.is_some() && operation.variants_along_axis.is_empty(), "it takes no --axis"),
        (!array.p.is_empty() && !operation.geometry.takes_power(), "--p is for minkowski"),
        (
            array.accumulator.is_some() && !picks.has_built_ins(),
            "--accumulator is for built-in variants; name some with --variant",
        ),
        (
            from_files && generates,
            "the inputs come from files, so --n, --shape, --large, --data, --condition and --seed \
             have no effect",
        ),
        (
            !runs_any
                && (array.runs.is_some() || array.layout.iter().any(|l| *l != Layout::Contiguous)),
            "--runs and --layout have no effect on recorded results",
        ),
        (
            array.runs.is_some_and(|runs| !(1..=MOST_RUNS).contains(&runs)),
            "--runs is from 1 to 1e6",
        ),
        (
            array.condition.is_some_and(|number| !(number > 1.0 && number.is_finite())),
            "--condition must be finite and above 1",
        ),
    ];
    refusals
        .iter()
        .find(|refusal| refusal.0)
        .map_or(Ok(()), |(_, why)| Err(usage!("{name}: {why}")))
}

fn rows(check: &Check, picks: &Picks, spec: &Spec) -> Result<Vec<(&'static Variant, Mode)>> {
    let variants = spec.operation.variants_in(spec.format, spec.axis.is_some());
    let names: Vec<_> = variants.iter().map(|variant| variant.name).collect();
    let mut rows = Vec::new();
    for (variant, mode) in picks.rows(&names)?.into_iter().map(|(at, mode)| (variants[at], mode)) {
        if mode == Mode::Default || variant.has_modes() {
            rows.push((variant, mode));
        } else if picks.names(&format!("{}:{mode}", variant.name)) {
            return Err(usage!("{} has no {mode} build", variant.name));
        }
    }
    let has_modes = check.own.any_with_modes() || rows.iter().any(|row| row.0.has_modes());
    if (check.ftz || check.fast_math) && !has_modes {
        return Err(usage!("--ftz and --fast-math have no effect on these subjects"));
    }
    let calls_library = rows.iter().any(|row| row.0.calls_library());
    for folder in check.include_dir.iter().filter(|_| !check.own.any()) {
        if !calls_library {
            return Err(usage!("--include-dir has no effect: no variant here calls a library"));
        }
        let is_part_of_cccl = folder.join("cuda/std/version").is_file();
        if !is_part_of_cccl && Library::ALL.iter().all(|library| library.within(folder).is_none()) {
            let folder = folder.display();
            return Err(usage!("--include-dir {folder} holds no CUB, Thrust, cuBLAS or CUTLASS"));
        }
    }
    Ok(rows)
}

fn powers(check: &Check, geometry: Geometry) -> Result<Vec<Option<f64>>> {
    if !geometry.takes_power() {
        return Ok(vec![None]);
    }
    let given = distinct(check.array.p.iter().copied());
    if let Some(power) = given.iter().find(|power| !(0.01..=1000.0).contains(*power)) {
        return Err(usage!("--p is from 0.01 to 1000, and {power} is not"));
    }
    if given.len() != 1 && (check.own.any() || !check.recorded.is_empty()) {
        return Err(usage!("give one --p, the power that your own kernel or results use"));
    }
    Ok(if given.is_empty() { POWERS.to_vec() } else { given }.into_iter().map(Some).collect())
}

fn data(check: &Check, operation: &Operation) -> Result<Vec<Data>> {
    let given = check.data.iter().map(|name| Data::parse(name)).collect::<Result<Vec<_>>>()?;
    match given.iter().find(|data| operation.without.contains(data)) {
        Some(data) => Err(usage!("{} has no {data} data", operation.name())),
        None => Ok(distinct(given)),
    }
}

fn problems(
    check: &Check,
    operation: &'static Operation,
    files: Option<&Files>,
    on_gpu: bool,
) -> Result<Vec<Problem>> {
    let given = data(check, operation)?;
    let layouts = match &check.array.layout[..] {
        // A kernel or a library of the user's may well take no strides.
        [] if files.is_some() || check.own.any_on_device() => vec![Layout::Contiguous],
        [] => operation.geometry.default_layouts().to_vec(),
        layouts => distinct(layouts.iter().copied()),
    };
    let sizes = match files {
        Some(files) => {
            vec![sizes::Size { shape: files.shape.clone(), takes_mix: false, is_edge: false }]
        }
        None => sizes::of(check, operation, on_gpu)?,
    };
    let mut problems = Vec::new();
    for (turn, power) in powers(check, operation.geometry)?.into_iter().enumerate() {
        // The built-in variants walk their inputs in the same way at every power.
        let sizes = sizes.iter().filter(|size| turn == 0 || !size.is_edge);
        for (size, &layout) in sizes.flat_map(|size| layouts.iter().map(move |l| (size, l))) {
            let base = Problem {
                layout,
                power,
                seed: check.seed,
                condition: check.array.condition,
                is_edge: size.is_edge,
                ..Problem::new(operation, check.dtype, &size.shape, Data::Uniform)
            };
            let base = sizes::fitted(base, check.array.axis, files.is_some())?;
            let kinds = match &given[..] {
                [] if size.takes_mix => edges::mix(&base),
                [] if check.array.condition.is_some() => vec![Data::Cancelling],
                [] => vec![Data::Uniform],
                given => edges::chosen(&base, given),
            };
            let with = |data| Problem { data: files.is_none().then_some(data), ..base.clone() };
            problems.extend(kinds.into_iter().map(with));
        }
    }
    let cancels = problems.iter().any(|problem| problem.data == Some(Data::Cancelling));
    if check.array.condition.is_some()
        && (!cancels || operation.without.contains(&Data::Cancelling))
    {
        return Err(usage!("--condition has no effect without cancelling data"));
    }
    Ok(problems)
}
