//! Whole-number arithmetic over the sizes of a call, as a launcher writes it: `(n+255)/256`.

use crate::error::{Result, usage};
use crate::tensor::{Parameter, Tensor};

const DEEPEST: usize = 32;
const NAMES: &str = "n, m, k, x.size, x.shape[0], x.stride[0] and cdiv(a,b)";

/// The tensors of one call.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// One for each input.
    pub names: &'a [Parameter],
    pub inputs: &'a [Tensor],
    pub outputs: &'a [Tensor],
}

impl<'a> Call<'a> {
    /// An input by its name, or `out`, `out2` and so on.
    pub fn tensor(&self, name: &str) -> Option<&'a Tensor> {
        match self.names.iter().position(|input| input.name == name) {
            Some(position) => self.inputs.get(position),
            None => self.output(name),
        }
    }

    pub fn output(&self, name: &str) -> Option<&'a Tensor> {
        match name.strip_prefix("out")? {
            "" => self.outputs.first(),
            number => self.outputs.get(number.parse::<usize>().ok()?.checked_sub(1)?),
        }
    }

    /// `m` and `n` are the rows and columns of the first input; or, where two matrices make a
    /// third, of `out`.
    fn size(&self, name: &str) -> Option<u64> {
        let (x, y, out) = (self.inputs.first(), self.inputs.get(1), self.outputs.first());
        let is_matrix = |tensor: Option<&Tensor>| tensor.is_some_and(|it| it.shape.len() == 2);
        let grid = if [x, y, out].into_iter().all(is_matrix) { out? } else { x? };
        let (&columns, rows) = grid.shape.split_last()?;
        match name {
            "n" => return Some(columns),
            "m" => return Some(rows.iter().product()),
            "k" => return x?.shape.last().copied(),
            _ => {}
        }
        let (tensor, field) = name.split_once('.')?;
        let tensor = self.tensor(tensor)?;
        let item = |list: &[u64], name| {
            let axis = field.strip_prefix(name)?.strip_prefix('[')?.strip_suffix(']')?;
            list.get(axis.parse::<usize>().ok()?).copied()
        };
        let count = (field == "size").then(|| tensor.count());
        count.or_else(|| item(&tensor.shape, "shape")).or_else(|| item(&tensor.strides, "stride"))
    }

    pub fn evaluate(&self, text: &str) -> Result<i64> {
        let mut reader = Reader { rest: text, call: self, depth: 0 };
        let value = reader.sum().and_then(|value| match reader.rest.trim() {
            "" => Ok(value),
            rest => Err(usage!("{rest:?} is not expected")),
        });
        value.map_err(|cause| cause.within(format_args!("in {text:?}")))
    }
}

/// Splits at the commas that are not within parentheses.
pub fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_parting = |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    text.split(is_parting).map(str::trim).collect()
}

struct Reader<'a> {
    rest: &'a str,
    call: &'a Call<'a>,
    depth: usize,
}

type Operation = (&'static str, fn(i64, i64) -> Option<i64>);

impl Reader<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        self.take(token).then_some(()).ok_or_else(|| usage!("a {token:?} is missing"))
    }

    fn chain(
        &mut self,
        operations: &[Operation],
        term: fn(&mut Self) -> Result<i64>,
    ) -> Result<i64> {
        let mut value = term(self)?;
        while let Some((_, apply)) = operations.iter().find(|(sign, _)| self.take(sign)) {
            value = defined(apply(value, term(self)?))?;
        }
        Ok(value)
    }

    fn sum(&mut self) -> Result<i64> {
        self.chain(&[("+", i64::checked_add), ("-", i64::checked_sub)], |reader| {
            reader.chain(&[("*", i64::checked_mul), ("/", i64::checked_div)], Self::nested)
        })
    }

    fn nested(&mut self) -> Result<i64> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(usage!("it nests more than {DEEPEST} deep"));
        }
        let value = self.atom();
        self.depth -= 1;
        value
    }

    fn atom(&mut self) -> Result<i64> {
        if self.take("-") {
            return defined(self.nested()?.checked_neg());
        }
        if self.take("(") {
            let value = self.sum()?;
            return self.expect(")").map(|()| value);
        }
        let pairs: [Operation; 3] = [
            ("cdiv(", |a, b| a.checked_add(b.checked_sub(1)?)?.checked_div(b)),
            ("min(", |a, b| Some(a.min(b))),
            ("max(", |a, b| Some(a.max(b))),
        ];
        if let Some((_, apply)) = pairs.iter().find(|(name, _)| self.take(name)) {
            let first = self.sum()?;
            self.expect(",")?;
            let second = self.sum()?;
            return self.expect(")").and(defined(apply(first, second)));
        }
        let rest = self.rest.trim_start();
        let end = rest.find(|c: char| !c.is_alphanumeric() && !".[]_".contains(c));
        let (word, rest) = rest.split_at(end.unwrap_or(rest.len()));
        self.rest = rest;
        (word.parse().ok().or_else(|| Some(self.call.size(word)? as i64)))
            .ok_or_else(|| usage!("{word:?} is neither a whole number nor a size such as {NAMES}"))
    }
}

fn defined(value: Option<i64>) -> Result<i64> {
    value.ok_or_else(|| usage!("it divides by zero or overflows"))
}
