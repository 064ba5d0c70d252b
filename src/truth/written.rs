//! Prints an expression as the code of its `as-written` variant.

use super::Expr;
use crate::format::{Format, Rounding, Value};
use crate::tensor::ARGUMENTS;

impl Expr {
    /// The expression as a programmer would type it into a kernel, in float or in double.
    pub fn as_written(&self, in_double: bool) -> String {
        let suffix = if in_double { "" } else { "f" };
        match self {
            Expr::Argument(position) => {
                format!("{}({})", if in_double { "double" } else { "float" }, ARGUMENTS[*position])
            }
            Expr::Constant(constant) => {
                let format = if in_double { Format::F64 } else { Format::F32 };
                let value = format.round(&constant.rounded_to_odd(128), Rounding::Nearest);
                match value.is_finite() {
                    true => format!("{}{suffix}", Value(value)),
                    false => format!("(1.0{suffix} / 0.0{suffix})"),
                }
            }
            Expr::Call(primitive, arguments) => {
                let call = primitive.call.replace('$', suffix);
                let named = arguments.iter().zip(ARGUMENTS);
                named.fold(call, |call, (argument, name)| {
                    call.replace(&format!("{{{name}}}"), &argument.as_written(in_double))
                })
            }
        }
    }
}
