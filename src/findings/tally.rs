//! Counts and worst cases, which merge in any order to the same result.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{Fault, Faults, Measured};
use crate::format::Format;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub inputs: u64,
    /// Those of them that only a search tried: they are in the maxima, and in the counts of faults
    /// where one was the worst of its stretch, but in no other count or mean.
    #[serde(default)]
    pub searched: u64,
    /// Inputs that neither the screen nor MPFR settled. They are in no other count.
    pub undecided: u64,
    pub misrounded: u64,
    pub flushed: Faults,
    pub wrong_nan: Faults,
    pub wrong_inf: Faults,
    pub wrong_zero_sign: Faults,
    #[serde(default)]
    pub early_inf: Faults,
    /// Measured results outside the row's documented bound.
    pub breaches: Faults,
    pub measured: Measured,
    /// An order-free digest of every input with its result.
    #[serde(with = "hex")]
    pub digest: u64,
    /// The largest error in ULP, to about 1%, in each [`Tally::profile_bin`] of `x`.
    pub profile: BTreeMap<u16, f32>,
}

impl Tally {
    pub fn merge(&mut self, other: &Tally) {
        self.inputs += other.inputs;
        self.searched += other.searched;
        self.undecided += other.undecided;
        self.misrounded += other.misrounded;
        for fault in Fault::ALL {
            self[fault].merge(&other[fault]);
        }
        self.breaches.merge(&other.breaches);
        self.measured.merge(&other.measured);
        self.digest = self.digest.wrapping_add(other.digest);
        other.profile.iter().for_each(|(&bin, &error)| self.raise_profile(bin, error));
    }

    pub fn raise_profile(&mut self, bin: u16, error: f32) {
        let largest = self.profile.entry(bin).or_default();
        *largest = largest.max(error);
    }

    /// How many of the top bits of `x` name its bin: the sign, the exponent and a little more.
    pub const fn profile_bits(format: Format) -> u32 {
        match format.width() {
            64 => 12,
            8 => 8,
            _ => 10,
        }
    }

    pub fn profile_bin(format: Format, x: f64) -> u16 {
        (format.encode(x) >> (format.width() - Self::profile_bits(format))) as u16
    }

    /// The values of `x` nearest to zero and farthest from it in a bin.
    pub fn profile_ends(format: Format, bin: u16) -> [f64; 2] {
        let shift = format.width() - Self::profile_bits(format);
        let first = u64::from(bin) << shift;
        [format.decode(first), format.decode(first | ((1 << shift) - 1))]
    }
}

impl Index<Fault> for Tally {
    type Output = Faults;

    fn index(&self, fault: Fault) -> &Faults {
        [&self.flushed, &self.wrong_nan, &self.wrong_inf, &self.wrong_zero_sign, &self.early_inf]
            [fault as usize]
    }
}

impl IndexMut<Fault> for Tally {
    fn index_mut(&mut self, fault: Fault) -> &mut Faults {
        match fault {
            Fault::Flushed => &mut self.flushed,
            Fault::WrongNan => &mut self.wrong_nan,
            Fault::WrongInf => &mut self.wrong_inf,
            Fault::WrongZeroSign => &mut self.wrong_zero_sign,
            Fault::EarlyInf => &mut self.early_inf,
        }
    }
}

/// JSON readers lose the low bits of a 64-bit number, so digests are stored as text.
mod hex {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bits: &u64, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&format_args!("{bits:016x}"))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(text: D) -> Result<u64, D::Error> {
        u64::from_str_radix(&String::deserialize(text)?, 16).map_err(D::Error::custom)
    }
}
