//! Turns `--args`, `--grid`, `--block` and `--shared` into one launch.

use super::signature::Kind;
use super::size::{Call, split_list};
use crate::device::Launch;
use crate::error::{Result, cannot_run, usage};
use crate::format::Format;
use crate::tensor::{Element, Tensor};

pub struct Launcher {
    pub arguments: Vec<String>,
    pub grid: Option<String>,
    pub block: String,
    pub shared: String,
    /// The kind and size of each parameter.
    pub parameters: Vec<(Kind, usize)>,
}

impl Launcher {
    pub fn new(
        [arguments, grid, block, shared]: [Option<&str>; 4],
        inputs: &[&str],
        parameters: Vec<(Kind, usize)>,
    ) -> Result<Launcher> {
        let usual = format!("{},out,n", inputs.join(","));
        let list = arguments.unwrap_or(&usual);
        let arguments: Vec<_> = split_list(list).into_iter().map(str::to_owned).collect();
        if arguments.len() != parameters.len() {
            let (given, taken) = (arguments.len(), parameters.len());
            return Err(usage!(
                "the kernel takes {taken} arguments, but --args '{list}' has {given}"
            ));
        }
        Ok(Launcher {
            arguments,
            grid: grid.map(str::to_owned),
            block: block.map_or_else(|| Launch::THREADS.to_string(), str::to_owned),
            shared: shared.unwrap_or("0").to_owned(),
            parameters,
        })
    }

    pub fn launch(&self, call: Call) -> Result<Launch> {
        let count = |text: &str, least: u32| {
            let value = call.evaluate(text)?;
            (u32::try_from(value).ok().filter(|&value| value >= least))
                .ok_or_else(|| cannot_run!("{text} is {value} here, which cannot be launched"))
        };
        let axes = |text: &str| {
            let (mut axes, given) = ([1; 3], split_list(text));
            if given.len() > axes.len() {
                return Err(usage!("{text:?} has more than three axes"));
            }
            axes.iter_mut()
                .zip(given)
                .try_for_each(|(axis, text)| count(text, 1).map(|n| *axis = n))?;
            Ok(axes)
        };
        let threads = axes(&self.block)?;
        let covered = if call.outputs[0].count() == 1 { &call.names[0].name } else { "out" };
        let usual =
            format!("cdiv({covered}.size, {} * {} * {})", threads[0], threads[1], threads[2]);
        let blocks = axes(self.grid.as_ref().unwrap_or(&usual))?;
        Ok(Launch { blocks, threads, shared_bytes: count(&self.shared, 0)? })
    }

    /// The outputs written `out=0`, which the kernel adds to.
    pub fn zeroed<'a>(&self, call: Call<'a>) -> impl Iterator<Item = &'a Tensor> {
        self.arguments.iter().filter_map(move |text| output_to_zero(text, call))
    }

    /// The bytes of each argument.
    pub fn encode(&self, call: Call) -> Result<Vec<Vec<u8>>> {
        let is_dense = |t: &Tensor| {
            let dense = Tensor::dense(&t.buffer, t.element, &t.shape).strides;
            t.shape
                .iter()
                .zip(dense)
                .zip(&t.strides)
                .all(|((&n, dense), &own)| n == 1 || dense == own)
        };
        if !call.inputs.iter().all(is_dense)
            && !self.arguments.iter().any(|a| a.contains(".stride"))
        {
            return Err(usage!("this layout has strides: pass them in --args, as x.stride[0]"));
        }
        let encode = |(position, (text, &parameter)): (usize, (&String, _))| {
            encode_one(text, parameter, call)
                .map_err(|cause| cause.within(format_args!("argument {}, {text}", position + 1)))
        };
        self.arguments.iter().zip(&self.parameters).enumerate().map(encode).collect()
    }
}

fn output_to_zero<'a>(text: &str, call: Call<'a>) -> Option<&'a Tensor> {
    call.output(text.strip_suffix("=0")?)
}

/// The number in a constant such as `1.5` or `1e-5f`.
pub fn real_constant(text: &str) -> Option<&str> {
    let real = text.strip_suffix('f').filter(|_| !text.ends_with("inf")).unwrap_or(text);
    (text.parse::<i64>().is_err() && Format::F64.parse(real).is_ok()).then_some(real)
}

fn encode_one(text: &str, (kind, bytes): (Kind, usize), call: Call) -> Result<Vec<u8>> {
    if let Some(tensor) = call.tensor(text).or_else(|| output_to_zero(text, call)) {
        return match (kind, bytes) {
            (Kind::Pointer(Some(format)), _) if tensor.element != Element::Float(format) => {
                Err(usage!(
                    "the kernel takes {format} here, which is not this array's type; see --dtype"
                ))
            }
            (Kind::Pointer(_) | Kind::Unknown, 8) => {
                Ok(tensor.buffer.address().to_le_bytes().into())
            }
            _ => Err(usage!("the kernel does not take a pointer here")),
        };
    }
    let format = [Format::F32, Format::F64].into_iter().find(|format| format.bytes() == bytes);
    match (kind, format, real_constant(text)) {
        _ if text == "0" => Ok(vec![0; bytes]),
        (Kind::Float | Kind::Unknown, Some(format), Some(real)) => {
            Ok(format.pack([format.parse(real)?]))
        }
        (Kind::Float, Some(format), None) => Ok(format.pack([call.evaluate(text)? as f64])),
        (Kind::Integer | Kind::Unknown, ..) if bytes <= 8 => {
            let (value, bits) = (i128::from(call.evaluate(text)?), 8 * bytes);
            if !(-1 << (bits - 1)..1 << bits).contains(&value) {
                return Err(cannot_run!("{value} does not fit the kernel's {bits}-bit parameter"));
            }
            Ok(value.to_le_bytes()[..bytes].into())
        }
        (Kind::Pointer(_), ..) => {
            let inputs: String = call.names.iter().map(|it| format!("{}, ", it.name)).collect();
            Err(usage!("the kernel takes a pointer here: {inputs}out or 0"))
        }
        _ => Err(usage!("only 0 can be passed as a struct; call the kernel from a --lib")),
    }
}
