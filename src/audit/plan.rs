//! Turns an audit's options into the inputs to run on, and refuses those that cannot take effect.

use super::case::{Inputs, Origin};
use super::declared;
use super::refusals::refuse_idle_options;
use crate::array::catalog::{Geometry, Operation, find};
use crate::array::inputs::{Data, Problem};
use crate::catalog::Function;
use crate::error::{Result, usage};
use crate::files::{Saved, gather, read_arrays};
use crate::findings::audit::Audit;
use crate::format::Format;
use crate::lists::shape_text;
use crate::request::{ArrayOptions, AuditOptions, Check, Declaration};
use crate::tensor::{ARGUMENTS, Computation, Element, Layout, Parameter, Tensor};
use crate::{array, elementwise};

/// What the subjects are meant to compute.
pub enum Goal {
    Array(Box<array::Job>),
    Elementwise(Box<elementwise::Job>),
    /// No function is named. These are the outputs of `--tensor` or `--out-shape`, if any.
    Unnamed(Vec<Declaration>),
}

pub struct Plan {
    pub goal: Goal,
    pub computation: Computation,
    /// Empty unless the inputs have names and types of their own.
    pub declared: Vec<Declaration>,
    pub cases: Vec<Inputs>,
    /// Whether the user left the shapes to the audit.
    pub chose_shapes: bool,
}

impl Plan {
    /// Default shapes are larger on a GPU.
    pub fn new(check: &Check, on_gpu: bool) -> Result<Plan> {
        refuse_idle_options(check)?;
        let ArrayOptions { n, shape, .. } = &check.array;
        let (operation, mut check) = (find(&check.function), check.clone());
        let declared =
            if check.function.is_empty() { declared::inputs(&check)? } else { Vec::new() };
        let chose_shapes = n.is_empty()
            && shape.is_empty()
            && check.input.is_empty()
            && (declared.is_empty() || declared.iter().any(|it| it.axis_names().next().is_some()));
        if chose_shapes && declared.is_empty() {
            let shapes = default_shapes(&check, operation, on_gpu);
            check.array.shape = shapes.split(' ').map(str::to_owned).collect();
        }
        let (goal, computation, cases) = match operation {
            Some(operation) => of_operation(&check, operation)?,
            None => of_any_function(&check, &declared, on_gpu)?,
        };
        let is_a_sum = match &goal {
            Goal::Array(plan) => plan.spec.operation.is_one_sum() && plan.spec.axis.is_none(),
            _ => !computation.elementwise,
        };
        if check.audit.explain && !is_a_sum {
            return Err(usage!("--explain is for a sum or dot product of whole vectors"));
        }
        Ok(Plan { goal, computation, declared, cases, chose_shapes })
    }

    /// Findings with no subjects yet.
    pub fn empty_audit(&self) -> Audit {
        let inputs = self.declared.iter().map(|input| input.parameter.clone()).collect();
        Audit { inputs, ..Audit::default() }
    }

    /// The input that the control adds up: `x`, or the largest float among declared inputs.
    pub fn main_input<'t>(&self, tensors: &'t [Tensor]) -> &'t Tensor {
        let floats = tensors.iter().filter(|it| it.element.format().is_some());
        let largest = floats.rev().max_by_key(|it| it.count());
        largest.filter(|_| !self.declared.is_empty()).unwrap_or(&tensors[0])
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

/// The problems of `sum` at these sizes, whose data serves for any other function.
fn sums(check: &Check, n: &[String], shape: &[String]) -> Result<Vec<Problem>> {
    let ArrayOptions { condition, large, .. } = check.array;
    let array =
        ArrayOptions { n: n.into(), shape: shape.into(), condition, large, ..Default::default() };
    let (dtype, seed, data) = (check.dtype, check.seed, check.data.clone());
    let sum = find("sum").expect("the catalog has sum");
    Ok(array_plan(&Check { dtype, seed, data, array, ..Check::new("sum") }, sum)?.problems)
}

fn of_any_function(
    check: &Check,
    declared: &[Declaration],
    on_gpu: bool,
) -> Result<(Goal, Computation, Vec<Inputs>)> {
    let (goal, computation) = if check.function.is_empty() {
        unnamed(check, declared)?
    } else {
        let function =
            Function::resolve_beside(&check.function, check.dtype, &array::catalog::names())?;
        let job = elementwise::Job::of(&without_audit(check), function.clone())?;
        let computation = function.computation();
        (Goal::Elementwise(Box::new(job)), computation)
    };
    let mut cases = match (&check.input[..], declared) {
        ([], []) => generated(check, &computation)?.into_iter().map(Inputs::new).collect(),
        ([], declared) => generated_as_declared(check, declared, on_gpu)?,
        _ => vec![read(check, &computation, declared)?],
    };
    if computation.elementwise {
        cases = cases.into_iter().map(Inputs::flattened).collect::<Result<_>>()?;
    }
    for output in check.audit.tensor.iter().filter(|it| it.is_output()) {
        for case in &cases {
            let shape = shape_text(&output.shape(&case.lengths));
            checked_shape(&shape).map_err(|cause| cause.within(output))?;
        }
    }
    Ok((goal, computation, cases))
}

/// Reads a shape, and refuses one that is too large.
fn checked_shape(text: &str) -> Result<Vec<u64>> {
    Ok(sums(&Check::new(""), &[], &[text.to_owned()])?.swap_remove(0).shape)
}

/// Unless the user says otherwise, there is one output, of the type of the first input of floats.
fn unnamed(check: &Check, declared: &[Declaration]) -> Result<(Goal, Computation)> {
    let parameters = |all: &[Declaration]| all.iter().map(|it| it.parameter.clone()).collect();
    let inputs: Vec<_> = match declared {
        [] => Parameter::inputs(vec![Element::Float(check.dtype); arity(check)?]),
        declared => parameters(declared),
    };
    let format = inputs.iter().find_map(|input| input.element.format()).unwrap_or(check.dtype);
    let usual =
        Parameter::outputs(vec![Element::Float(format); check.audit.out_shape.len().max(1)]);
    let mut outputs =
        Vec::from_iter(check.audit.tensor.iter().filter(|it| it.is_output()).cloned());
    for (text, output) in check.audit.out_shape.iter().zip(&usual) {
        let shape = checked_shape(text).map_err(|cause| cause.within("--out-shape"))?;
        outputs.push(Declaration::fixed(output.clone(), &shape));
    }
    let computation = Computation {
        function: "the audited function".to_owned(),
        inputs,
        outputs: if outputs.is_empty() { usual } else { parameters(&outputs) },
        elementwise: check.own.any_is(|kind| kind.is_scalar()),
    };
    if computation.elementwise {
        computation.scalar_formats()?;
    }
    Ok((Goal::Unnamed(outputs), computation))
}

/// As many inputs as the user's code names, or as there are shapes or arrays in files.
fn arity(check: &Check) -> Result<usize> {
    let words = declared::words_of_code(check);
    let named = ARGUMENTS.iter().rposition(|name| words.contains(name)).map_or(1, |last| last + 1);
    let shapes = check.array.shape.iter().map(|shapes| shapes.split(':').count());
    let saved =
        check.input.iter().map(|path| Ok(read_arrays(path)?.len())).sum::<Result<usize>>()?;
    Ok(shapes.chain([saved]).fold(named, usize::max))
}

/// For each kind of data, the inputs with these formats and shapes.
fn for_each_data(
    check: &Check,
    inputs: impl Iterator<Item = (Format, String)>,
) -> Result<Vec<Origin>> {
    let each = inputs.map(|(dtype, shape)| sums(&Check { dtype, ..check.clone() }, &[], &[shape]));
    let each = each.collect::<Result<Vec<_>>>()?;
    let origin = |data: usize| Origin::Each(each.iter().map(|all| all[data].clone()).collect());
    Ok((0..each[0].len()).map(origin).collect())
}

fn generated_as_declared(
    check: &Check,
    declared: &[Declaration],
    on_gpu: bool,
) -> Result<Vec<Inputs>> {
    let mut cases = Vec::new();
    for lengths in declared::default_lengths(declared, on_gpu) {
        // Indices are drawn apart, and take only the shape and seed of their problem.
        let inputs = declared.iter().map(|input| {
            (
                input.parameter.element.format().unwrap_or(Format::F64),
                shape_text(&input.shape(&lengths)),
            )
        });
        let origins = for_each_data(check, inputs)?.into_iter();
        cases.extend(
            origins.map(|origin| Inputs { lengths: lengths.clone(), ..Inputs::new(origin) }),
        );
    }
    Ok(cases)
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
        if shapes.split(':').count() != arity {
            return Err(usage!(
                "--shape {shapes} needs one shape, or one for each of {arity} inputs"
            ));
        }
        origins.extend(for_each_data(
            check,
            shapes.split(':').map(|it| (check.dtype, it.to_owned())),
        )?);
    }
    Ok(origins)
}

fn read(check: &Check, computation: &Computation, declared: &[Declaration]) -> Result<Inputs> {
    let array = ArrayOptions { runs: None, ..check.array.clone() };
    if array.any() || !check.data.is_empty() {
        return Err(usage!(
            "the inputs come from files, so --n, --shape and --data have no effect"
        ));
    }
    let arguments = gather(&check.recorded, &check.input, &computation.inputs)?.arguments;
    let load = |(array, &Parameter { element, .. }): (&Saved, &Parameter)| {
        Ok(((element, declared::shape_of(array)), array.bytes(element)?))
    };
    let lengths = declared::lengths_in(&arguments, declared)?;
    let arrays = arguments.iter().zip(&computation.inputs).map(load).collect::<Result<_>>()?;
    Ok(Inputs { lengths, ..Inputs::new(Origin::Files(arrays)) })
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
