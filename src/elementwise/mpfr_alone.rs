//! Scores every input with MPFR: for small runs, for functions with no screen, and as the
//! standard that the screen is held to.

use rayon::prelude::*;

use super::record::merged;
use super::score::{Target, Terms};
use crate::catalog::Function;
use crate::findings::Tally;
use crate::format::Format;

/// Inputs and every row's results, on the host.
pub struct Table {
    /// A column for each argument.
    pub arguments: Vec<Vec<f64>>,
    /// A column for each row.
    pub results: Vec<Vec<f64>>,
    /// The place of each line among the check's inputs.
    pub positions: Vec<u64>,
}

impl Table {
    pub fn input(&self, line: usize) -> Vec<f64> {
        self.arguments.iter().map(|column| column[line]).collect()
    }

    /// A tally for each row. `inspect` sees each true value, and may stop the work.
    pub fn tally<E: Send>(
        &self,
        function: &Function,
        terms: &[Terms],
        inspect: impl Fn(usize, &Target) -> Result<(), E> + Sync,
    ) -> Result<Vec<Tally>, E> {
        let empty = || vec![Tally::default(); self.results.len()];
        let add_line = |mut tallies: Vec<Tally>, line: usize| {
            let input = self.input(line);
            let target = Target::new(function, &input);
            target.iter().try_for_each(|target| inspect(line, target))?;
            for ((tally, results), terms) in tallies.iter_mut().zip(&self.results).zip(terms) {
                let got = results[line];
                tally.inputs += 1;
                tally.settle(target.as_ref(), got, self.positions[line], terms);
            }
            Ok(tallies)
        };
        let lines = (0..self.positions.len()).into_par_iter();
        let mut tallies =
            lines.try_fold(empty, add_line).try_reduce(empty, |a, b| Ok(merged(a, &b)))?;
        tallies.iter_mut().enumerate().for_each(|(row, it)| it.digest = self.digest(function, row));
        Ok(tallies)
    }

    pub fn digest(&self, function: &Function, row: usize) -> u64 {
        let term = |(line, &got): (usize, &f64)| {
            digest_term(function.input, &self.input(line), function.output.encode(got))
        };
        self.results[row].par_iter().enumerate().map(term).reduce(|| 0, u64::wrapping_add)
    }
}

/// What one input and result add to [`Tally::digest`], as `kernels/screen/batch.cuh` has it.
fn digest_term(input_format: Format, input: &[f64], got_bits: u64) -> u64 {
    let key = input.iter().map(|&value| input_format.encode(value)).fold(0u32, |key, bits| {
        let folded = key.wrapping_add((bits ^ bits >> 32) as u32);
        let [a, b] =
            [0x9e37_79b9, 0x85eb_ca6b].map(|offset| u64::from(folded.wrapping_add(offset)));
        let product = a * b;
        (product ^ product >> 32) as u32 | 1
    });
    (got_bits ^ got_bits >> 32).wrapping_mul(key.into())
}

#[cfg(test)]
mod tests {
    use super::{Format, Function, Table};

    #[test]
    fn two_flipped_signs_change_a_digest() {
        for format in [Format::F64, Format::F32, Format::F16] {
            let function = Function::resolve("floor", format).unwrap();
            let table = Table {
                arguments: vec![vec![0.25, 0.5]],
                results: vec![vec![0.0; 2], vec![-0.0; 2]],
                positions: vec![0, 1],
            };
            assert_ne!(table.digest(&function, 0), table.digest(&function, 1), "{format}");
        }
    }

    #[test]
    fn opposite_changes_at_opposite_inputs_change_a_digest() {
        for (name, format) in
            [Format::F64, Format::F32, Format::Bf16].map(|it| [("neg", it), ("add", it)]).concat()
        {
            let function = Function::resolve(name, format).unwrap();
            let binade: Vec<_> = (0..128).map(|step| 1.0 + f64::from(step) / 128.0).collect();
            for sizes in binade.chunks(1).chain(binade.chunks(2)).chain([&binade[..]]) {
                let x: Vec<_> = sizes.iter().flat_map(|&size| [size, -size]).collect();
                let raised = x.iter().map(|&x| format.at_rank(format.rank(x) + 1)).collect();
                let table = Table {
                    positions: (0..x.len() as u64).collect(),
                    arguments: vec![x.clone(); function.arity],
                    results: vec![x, raised],
                };
                assert_ne!(
                    table.digest(&function, 0),
                    table.digest(&function, 1),
                    "{name} {format}"
                );
            }
        }
    }
}
