//! The rows of blocks that a film is made of, and which samples they hold.

use super::{Dropped, Samples};

/// One row of blocks. Its sums always match the samples that it says it holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Band {
    /// For each block, from the left.
    pub held: Vec<Samples>,
    /// For each layer, row by row, [`Pass::sums`](super::Pass::sums) for each pixel.
    pub sums: Vec<Vec<i128>>,
    pub dropped: Dropped,
}

impl Band {
    /// The samples that its pixels hold.
    pub fn coverage(&self) -> Coverage {
        let of_run = |run: &[Samples]| Coverage { everywhere: run[0].clone(), somewhere: run[0].clone() };
        self.held.chunk_by(Samples::eq).map(of_run).reduce(Coverage::join).unwrap_or_default()
    }
}

/// Which samples a film holds. The two sets differ only while a render is under way, or after it was interrupted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coverage {
    pub everywhere: Samples,
    pub somewhere: Samples,
}

impl Coverage {
    /// Whether every pixel has the same samples.
    pub fn is_even(&self) -> bool {
        self.everywhere == self.somewhere
    }

    /// That of two parts of a film together.
    pub fn join(self, other: Self) -> Self {
        let everywhere = self.everywhere.intersection(&other.everywhere);
        Self { everywhere, somewhere: self.somewhere.union(&other.somewhere) }
    }
}
