//! Builds a summation tree from the sizes of the partial sums in which pairs of terms meet.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rug::Float;

use crate::error::{Result, cannot_run};
use crate::findings::audit::Tree;

type Meeting<'a> = &'a mut dyn FnMut(usize, usize) -> Result<usize>;

/// Far more than a tree of pairs takes, for each term; a sum of all terms at once takes more.
const PROBES_FOR_A_TERM: usize = 100;

struct Search<'a> {
    terms: usize,
    meeting: Meeting<'a>,
    probes_left: usize,
    random: ChaCha8Rng,
    additions: Vec<Vec<usize>>,
}

/// The additions of [`Tree`]. Like quicksort, it takes about `n log n` probes for any order.
pub fn discover(terms: usize, meeting: Meeting) -> Result<Vec<Vec<usize>>> {
    let (probes_left, random) = (PROBES_FOR_A_TERM * terms, ChaCha8Rng::seed_from_u64(1));
    let mut search = Search { terms, meeting, probes_left, random, additions: Vec::new() };
    search.join((0..terms).collect())?;
    Ok(search.additions)
}

impl Search<'_> {
    /// Gives the node that joins `terms`, and its full size. That is more than their number if it
    /// adds several things at once, of which these are only some.
    fn join(&mut self, mut terms: Vec<usize>) -> Result<(usize, usize)> {
        let pivot = terms.swap_remove(self.random.random_range(0..terms.len()));
        let left = self.probes_left.checked_sub(terms.len());
        self.probes_left = left.ok_or_else(|| cannot_run!("it adds too many terms at once"))?;
        let size = |term: usize| Ok(((self.meeting)(pivot, term)?, term));
        let mut sizes = terms.into_iter().map(size).collect::<Result<Vec<_>>>()?;
        sizes.sort_unstable();
        if sizes.len() > 1 && sizes.iter().all(|&(size, _)| size == 2) {
            return Err(cannot_run!(
                "it loses no small term beside a huge one, as an exact or compensated sum does"
            ));
        }
        let (mut node, mut held, mut full_size) = (pivot, 1, 1);
        for group in sizes.chunk_by(|a, b| a.0 == b.0) {
            let (other, other_size) = self.join(group.iter().map(|&(_, term)| term).collect())?;
            let is_full_audit = other_size == group.len();
            if held != full_size
                || held + group.len() > group[0].0
                || !(is_full_audit || other_size == group[0].0)
            {
                return Err(cannot_run!("its results fit no one tree of additions"));
            }
            (held, full_size) = (held + group.len(), group[0].0);
            if is_full_audit {
                self.additions.push(vec![node, other]);
            } else {
                self.additions[other - self.terms].push(node);
            }
            node = self.terms + self.additions.len() - 1;
        }
        Ok((node, full_size))
    }
}

/// The sum in the tree's order, with each addition rounded to `bits`.
pub fn replay(tree: &Tree, terms: &[f64], bits: u32) -> Float {
    let mut values: Vec<_> = terms.iter().map(|&term| Float::with_val(53, term)).collect();
    for addition in &tree.additions {
        let sum = Float::with_val(bits, Float::sum(addition.iter().map(|&node| &values[node])));
        values.push(sum);
    }
    values.pop().unwrap_or_else(|| Float::new(bits))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::discover;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        /// Trees are made by merging two to four random nodes at a time.
        #[test]
        fn any_tree_is_recovered(terms in 3..40usize, picks in prop::collection::vec(0..1000usize, 200)) {
            let mut open: Vec<BTreeSet<usize>> = (0..terms).map(|term| [term].into()).collect();
            let (mut picks, mut sums) = (picks.into_iter(), Vec::new());
            while open.len() > 1 {
                let width = [2, 2, 2, 3, 4][picks.next().unwrap() % 5].min(open.len());
                let merged = (0..width).flat_map(|_| open.swap_remove(picks.next().unwrap() % open.len()));
                sums.push(merged.collect::<BTreeSet<_>>());
                open.extend(sums.last().cloned());
            }
            let mut meeting = |a, b| Ok(sums.iter().find(|sum| sum.contains(&a) && sum.contains(&b)).unwrap().len());
            let mut nodes: Vec<BTreeSet<usize>> = (0..terms).map(|term| [term].into()).collect();
            for addition in discover(terms, &mut meeting).unwrap() {
                nodes.push(addition.iter().flat_map(|&node| nodes[node].clone()).collect());
            }
            prop_assert_eq!(BTreeSet::from_iter(&nodes[terms..]), BTreeSet::from_iter(&sums));
        }
    }
}
