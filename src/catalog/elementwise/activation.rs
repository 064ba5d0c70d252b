//! Activation functions: each as its textbook formula, and as a careful library writes it.

use crate::catalog::entry::{Entry, Meaning, formula};

pub fn activations() -> Vec<Entry> {
    let softplus = "(fmax$(x, 0) + log1p$(exp$(-fabs$(x))))";
    let cubic = "0.7978845608028654$ * (x + 0.044715$ * x * x * x)";
    let entries = [
        formula("sigmoid", "1/(1+exp(-x))")
            .main("(x < 0 ? exp$(x) : 1) / (1 + exp$(-fabs$(x)))")
            .variant("naive", "1 / (1 + exp$(-x))"),
        formula("logsigmoid", "-log1p(exp(-x))")
            .alias("log_sigmoid")
            .main("-(fmax$(-x, 0) + log1p$(exp$(-fabs$(x))))")
            .variant("naive", "log$(1 / (1 + exp$(-x)))"),
        formula("softplus", "log(1+exp(x))").main(softplus).variant("naive", "log$(1 + exp$(x))"),
        formula("silu", "x/(1+exp(-x))").alias("swish").main("x / (1 + exp$(-x))"),
        formula("gelu", "0.5*x*(1+erf(x/sqrt(2)))")
            .main("0.5$ * x * erfc$(-0.7071067811865476$ * x)")
            .variant("naive", "0.5$ * x * (1 + erf$(0.7071067811865476$ * x))"),
        formula("gelu_tanh", "0.5*x*(1+tanh(sqrt(2/pi)*(x+0.044715*x^3)))")
            .main(&format!("x / (1 + exp$(-2 * {cubic}))"))
            .variant("naive", &format!("0.5$ * x * (1 + tanh$({cubic}))")),
    ];
    entries.map(|entry| entry.meaning(Meaning::Real)).into()
}
