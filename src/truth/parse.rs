//! Reads a formula such as `0.5*x*(1+erf(x/sqrt(2)))`.

use super::{Constant, Expr, Primitive};
use crate::error::{Error, Result, usage};
use crate::format::parse_exact;
use crate::tensor::ARGUMENTS;

const MOST_CHARACTERS: usize = 2_000;
const MOST_DEPTH: usize = 64;
/// Named formulas, powers and rewrites repeat their arguments, so size is limited apart from length.
pub const MOST_NODES: usize = 1_000;

/// The functions that a formula may call.
pub trait Vocabulary {
    /// The function's definition over `x`, `y` and `z`.
    fn definition(&self, name: &str) -> Option<Expr>;

    /// Why `name`, which has no definition, cannot stand in a formula.
    fn objection(&self, name: &str) -> String;

    /// # Panics
    /// If `name` is not a primitive.
    fn primitive(&self, name: &str) -> &'static Primitive {
        match self.definition(name) {
            Some(Expr::Call(primitive, _)) if primitive.name == name => primitive,
            _ => panic!("{name} is not a primitive"),
        }
    }
}

pub fn parse(text: &str, vocabulary: &dyn Vocabulary) -> Result<Expr> {
    if text.len() > MOST_CHARACTERS {
        return Err(usage!("a formula may have at most {MOST_CHARACTERS} characters"));
    }
    let mut parser = Parser { text, at: 0, depth: 0, vocabulary };
    let formula = parser.sum()?;
    match parser.rest().chars().next() {
        None => Ok(formula),
        Some(')') => Err(parser.error("this ) closes nothing")),
        Some(_) => Err(parser.error("expected an operator: + - * / ^")),
    }
}

impl Expr {
    /// The expression with `values` in place of its arguments.
    pub(super) fn substitute(&self, values: &[Expr]) -> Expr {
        match self {
            Expr::Argument(position) => values[*position].clone(),
            Expr::Constant(_) => self.clone(),
            Expr::Call(primitive, arguments) => Expr::Call(
                primitive,
                arguments.iter().map(|argument| argument.substitute(values)).collect(),
            ),
        }
    }

    fn depth(&self) -> usize {
        match self {
            Expr::Call(_, arguments) => 1 + arguments.iter().map(Expr::depth).max().unwrap_or(0),
            _ => 0,
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    vocabulary: &'a dyn Vocabulary,
}

impl<'a> Parser<'a> {
    /// The unread text, after any space.
    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn take(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn error(&self, problem: impl std::fmt::Display) -> Error {
        let column = self.text[..self.at].chars().count() + 1;
        let shown = self.text.replace(|c: char| c.is_control(), " ");
        usage!("column {column} of the formula: {problem}\n  {shown}\n  {:>column$}", "^")
    }

    fn too_deep(&self) -> Error {
        self.error(format_args!("a formula may nest at most {MOST_DEPTH} deep"))
    }

    fn limited(&self, expr: Expr) -> Result<Expr> {
        if expr.nodes().len() > MOST_NODES {
            return Err(self.error(format_args!("a formula may have at most {MOST_NODES} terms")));
        }
        if expr.depth() > MOST_DEPTH { Err(self.too_deep()) } else { Ok(expr) }
    }

    fn call(&self, name: &str, arguments: Vec<Expr>) -> Result<Expr> {
        self.limited(Expr::Call(self.vocabulary.primitive(name), arguments))
    }

    fn chain(
        &mut self,
        operators: [(&str, &str); 2],
        operand: fn(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let mut left = operand(self)?;
        while let Some((_, name)) = operators.into_iter().find(|(token, _)| self.take(token)) {
            let right = operand(self)?;
            left = self.call(name, vec![left, right])?;
        }
        Ok(left)
    }

    fn sum(&mut self) -> Result<Expr> {
        self.chain([("+", "add"), ("-", "sub")], |parser| {
            parser.chain([("*", "mul"), ("/", "div")], Self::signed)
        })
    }

    fn signed(&mut self) -> Result<Expr> {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(self.too_deep());
        }
        let value = if self.take("-") {
            let operand = self.signed()?;
            self.call("neg", vec![operand])
        } else if self.take("+") {
            self.signed()
        } else {
            self.power()
        };
        self.depth -= 1;
        value
    }

    fn power(&mut self) -> Result<Expr> {
        let base = self.atom()?;
        if !(self.take("^") || self.take("**")) {
            return Ok(base);
        }
        let exponent = self.signed()?;
        self.call("pow", vec![base, exponent])
    }

    fn atom(&mut self) -> Result<Expr> {
        if self.take("(") {
            let inner = self.sum()?;
            return if self.take(")") { Ok(inner) } else { Err(self.error("expected )")) };
        }
        match self.rest().chars().next() {
            Some('0'..='9' | '.') => self.number(),
            Some(first) if first.is_ascii_alphabetic() || first == '_' => self.name(),
            _ => Err(self.error("expected a number, x, y, z, a function or (")),
        }
    }

    fn number(&mut self) -> Result<Expr> {
        let rest = self.rest();
        let hex = rest.starts_with("0x") || rest.starts_with("0X");
        let exponent_marks = if hex { ['p', 'P'] } else { ['e', 'E'] };
        let ends = |&(at, c): &(usize, char)| {
            let signs_exponent = "+-".contains(c) && rest[..at].ends_with(exponent_marks);
            !(c.is_ascii_alphanumeric() || c == '.' || signs_exponent)
        };
        let text = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)];
        let value = parse_exact(text, 64)
            .map_err(|_| self.error(format_args!("{text} is not a number")))?;
        if value.get_exp().is_some_and(|exponent| exponent.abs() > 4_000) {
            return Err(self.error(format_args!("{text} is out of range")));
        }
        self.at += text.len();
        Ok(Expr::Constant(Constant::Literal(text.to_owned())))
    }

    fn name(&mut self) -> Result<Expr> {
        let rest = self.rest();
        let name =
            rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or(rest);
        let one = Expr::Constant(Constant::Literal("1".into()));
        let simple = match name {
            "pi" => Some(Expr::Constant(Constant::Pi)),
            "e" => Some(self.call("exp", vec![one])?),
            _ => ARGUMENTS.iter().position(|&argument| argument == name).map(Expr::Argument),
        };
        if let Some(value) = simple {
            self.at += name.len();
            return Ok(value);
        }
        let start = self.at;
        let definition = self.vocabulary.definition(name);
        let definition = definition.ok_or_else(|| self.error(self.vocabulary.objection(name)))?;
        self.at += name.len();
        if !self.take("(") {
            return Err(self.error(format_args!("expected ( after {name}")));
        }
        let mut arguments = vec![self.sum()?];
        while self.take(",") {
            arguments.push(self.sum()?);
        }
        if !self.take(")") {
            return Err(self.error("expected , or )"));
        }
        if arguments.len() != definition.arity() {
            self.at = start;
            let (takes, given) = (definition.arity(), arguments.len());
            return Err(self.error(format_args!("{name} takes {takes} argument(s), not {given}")));
        }
        self.limited(definition.substitute(&arguments))
    }
}
