//! The array operations whose truth is known.

/// What an operation computes. `screen.rs` estimates each, and `oracle.rs` gives it to MPFR.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Sum,
    Dot,
    Moments,
    Norm,
    Scan,
    Gemv,
    Gemm,
    Bfgs,
    Minkowski,
    Softmax,
    LogSoftmax,
    Scatter,
}

impl Kind {
    /// Whether the device computes its truth exactly, rather than within a bound.
    pub fn is_exact(self) -> bool {
        matches!(
            self,
            Kind::Sum
                | Kind::Dot
                | Kind::Moments
                | Kind::Scan
                | Kind::Gemv
                | Kind::Gemm
                | Kind::Scatter
        )
    }
}
