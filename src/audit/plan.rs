//! Turns an audit's options into the inputs to run on, and refuses those that cannot take effect.

use super::case::{Inputs, Origin};
use super::refusals::refuse_idle_options;
use crate::array::catalog::{Geometry, Operation, find};
use crate::array::inputs::{Data, Problem};
use crate::catalog::Function;
use crate::error::{Result, usage};
use crate::files::{Saved, gather, read_arrays};
use crate::request::{ArrayOptions, AuditOptions, Check};
use crate::tensor::{ARGUMENTS, Computation, Element, Form, Layout, Parameter};
use crate::{array, elementwise};

/// What the subjects are meant to compute.
pub enum Goal {
    Array(Box<array::Job>),
    Elementwise(Box<elementwise::Job>),
    /// Nobody has said; the shapes are those of `--out-shape`.
    Unnamed(Vec<Vec<u64>>),
}

pub struct Plan {
    pub goal: Goal,
    pub computation: Computation,
    pub cases: Vec<Inputs>,
    /// Whether the user left the shapes to the audit.
    pub chose_shapes: bool,
}

impl Plan {
    /// Default shapes are larger on a GPU.
    pub fn new(check: &Check, on_gpu: bool) -> Result<Plan> {
        refuse_idle_options(check)?;
        let ArrayOptions { n, shape, .. } = &check.array;
        let chose_shapes = n.is_empty() && shape.is_empty() && check.input.is_empty();
        let (operation, mut check) = (find(&check.function), check.clone());
        if chose_shapes {
            let shapes = default_shapes(&check, operation, on_gpu);
            check.array.shape = shapes.split(' ').map(str::to_owned).collect();
        }
        let (goal, computation, cases) = match operation {
            Some(operation) => of_operation(&check, operation)?,
            None => of_any_function(&check)?,
        };
        let is_a_sum = match &goal {
            Goal::Array(plan) => plan.spec.operation.is_one_sum() && plan.spec.axis.is_none(),
            _ => !computation.elementwise,
        };
        if check.audit.explain && !is_a_sum {
            return Err(usage!("--explain is for a sum or dot product of whole vectors"));
        }
        Ok(Plan { goal, computation, cases, chose_shapes })
    }
}

/// Libraries change their method with the size: a scan is often stable while it fits in one block.
fn default_shapes(check: &Check, operation: Option<&Operation>, on_gpu: bool) -> &'static str {
    let geometry = operation.map(|operation| operation.geometry);
    let particular =
        geometry.and_then(|geometry| geometry.audit_shapes(check.array.axis.is_some()));
    let [for_gpu, for_cpu] = particular.unwrap_or(match geometry {
        Some(Geometry::Prefixes) | None if on_gpu => ["3490 1048576 4194304"; 2],
        _ if check.own.any() => ["3490 1048576 16777216", "3490 100003 1048576"],
        _ => ["3490 1048576 16777216", "3490 100003"],
    });
    if on_gpu { for_gpu } else { for_cpu }
}

/// The array plan for `operation`, with a dense problem for each shape and kind of data.
fn array_plan(check: &Check, operation: &'static Operation) -> Result<array::Job> {
    let mut check = check.clone();
    check.array.layout = vec![Layout::Contiguous];
    if operation.geometry.takes_power() && check.array.p.is_empty() && !check.own.any() {
        check.array.p = vec![2.0];
    }
    let is_default = check.data.is_empty() && check.input.is_empty();
    if is_default {
        check.data =
            vec![if check.array.condition.is_some() { "cancelling" } else { "uniform" }.into()];
    }
    let mut plan = array::Job::of(&check, operation)?;
    if is_default {
        let signed = operation.terms.signed_data();
        let both = |problem: &Problem| {
            [signed, Data::Uniform].map(|data| Problem { data: Some(data), ..problem.clone() })
        };
        plan.problems = plan.problems.iter().flat_map(both).collect();
    }
    Ok(plan)
}

fn of_operation(
    check: &Check,
    operation: &'static Operation,
) -> Result<(Goal, Computation, Vec<Inputs>)> {
    let plan = array_plan(check, operation)?;
    let cases = plan.problems.iter().map(|problem| Inputs::new(Origin::Problem(problem.clone())));
    let cases = cases.collect();
    Ok((Goal::Array(Box::new(plan)), operation.computation(check.dtype), cases))
}

/// Inputs with these shapes are those of `sum`.
fn sums(check: &Check, n: &[String], shape: &[String]) -> Result<Vec<Problem>> {
    let ArrayOptions { condition, large, .. } = check.array;
    let array =
        ArrayOptions { n: n.into(), shape: shape.into(), condition, large, ..Default::default() };
    let (dtype, seed, data) = (check.dtype, check.seed, check.data.clone());
    let sum = find("sum").expect("the catalog has sum");
    Ok(array_plan(&Check { dtype, seed, data, array, ..Check::new("sum") }, sum)?.problems)
}

fn of_any_function(check: &Check) -> Result<(Goal, Computation, Vec<Inputs>)> {
    let (goal, computation) = if check.function.is_empty() {
        let shape = |text: &String| {
            let problems = sums(&Check::new(""), &[], std::slice::from_ref(text));
            Ok(problems.map_err(|cause| cause.within("--out-shape"))?.swap_remove(0).shape)
        };
        let shapes = check.audit.out_shape.iter().map(shape).collect::<Result<_>>()?;
        let computation = Computation {
            function: "the audited function".to_owned(),
            inputs: Parameter::inputs(vec![Element::Float(check.dtype); arity(check)?]),
            outputs: Parameter::outputs(vec![
                Element::Float(check.dtype);
                check.audit.out_shape.len().max(1)
            ]),
            elementwise: check.own.any_is(|kind| kind.is_scalar()),
        };
        (Goal::Unnamed(shapes), computation)
    } else {
        let function =
            Function::resolve_beside(&check.function, check.dtype, &array::catalog::names())?;
        let job = elementwise::Job::of(&without_audit(check), function.clone())?;
        let computation = function.computation();
        (Goal::Elementwise(Box::new(job)), computation)
    };
    let mut origins = if check.input.is_empty() {
        generated(check, &computation)?
    } else {
        read(check, &computation)?
    };
    if computation.elementwise {
        origins.iter_mut().try_for_each(Origin::flatten)?;
    }
    Ok((goal, computation, origins.into_iter().map(Inputs::new).collect()))
}

/// As many inputs as the user's code names, or as there are shapes or arrays in files.
fn arity(check: &Check) -> Result<usize> {
    let code = check.own.code_texts().chain(check.own.args.iter().map(String::as_str));
    let words = code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let named = words.filter_map(|word| Some(1 + ARGUMENTS.iter().position(|&name| name == word)?));
    let shapes = check.array.shape.iter().map(|shapes| shapes.split(':').count());
    let saved =
        check.input.iter().map(|path| Ok(read_arrays(path)?.len())).sum::<Result<usize>>()?;
    match named.chain(shapes).chain([saved]).fold(1, usize::max) {
        arity if arity <= ARGUMENTS.len() => Ok(arity),
        arity => Err(usage!("there are {arity} inputs, and a subject takes at most x, y and z")),
    }
}

fn generated(check: &Check, computation: &Computation) -> Result<Vec<Origin>> {
    let arity = computation.inputs.len();
    let (apart, shared): (Vec<_>, Vec<_>) =
        check.array.shape.iter().cloned().partition(|shapes| shapes.contains(':'));
    let mut origins = Vec::new();
    if !(shared.is_empty() && check.array.n.is_empty()) {
        let problems = sums(check, &check.array.n, &shared)?.into_iter();
        origins.extend(problems.map(|problem| Origin::Each(vec![problem; arity])));
    }
    for shapes in apart {
        let each = shapes.split(':').map(|shape| sums(check, &[], &[shape.to_owned()]));
        let each = each.collect::<Result<Vec<_>>>()?;
        if each.len() != arity {
            return Err(usage!(
                "--shape {shapes} needs one shape, or one for each of {arity} inputs"
            ));
        }
        let origin = |data: usize| Origin::Each(each.iter().map(|all| all[data].clone()).collect());
        origins.extend((0..each[0].len()).map(origin));
    }
    Ok(origins)
}

fn read(check: &Check, computation: &Computation) -> Result<Vec<Origin>> {
    let array = ArrayOptions { runs: None, ..check.array.clone() };
    if array.any() || !check.data.is_empty() {
        return Err(usage!(
            "the inputs come from files, so --n, --shape and --data have no effect"
        ));
    }
    let arguments = gather(&check.recorded, &check.input, &computation.inputs)?.arguments;
    let load = |(array, &Parameter { element, .. }): (&Saved, &Parameter)| {
        let shape = if array.shape.is_empty() { vec![1] } else { array.shape.clone() };
        Ok(((element, shape), array.bytes(element)?))
    };
    let arrays: Result<Vec<(Form, Vec<u8>)>> =
        arguments.iter().zip(&computation.inputs).map(load).collect();
    Ok(vec![Origin::Files(arrays?)])
}

/// The check that measures the accuracy of an elementwise audit's subjects.
pub fn without_audit(audited: &Check) -> Check {
    let mut check = Check { audit: AuditOptions::default(), ..audited.clone() };
    if audited.audit.audit && find(&audited.function).is_none() {
        (check.array, check.data) = Default::default();
        check.elementwise.accuracy_only = true;
    }
    check
}
