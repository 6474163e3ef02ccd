//! Turns a binary tree into the wide one of least surface-area cost.
//!
//! The dynamic programme is that of Ylitie, Karras and Laine 2017, "Efficient Incoherent Ray Traversal on GPUs Through
//! Compressed Wide BVHs". The leaves are given, so only the areas of the nodes count.

use super::split::{BinaryNode, Children};
use crate::simd::LANES;

/// A subtree, with its least cost as 1, 2, … children of a wide node.
pub struct Subtree<'a, 'items> {
    pub binary: &'a BinaryNode<'items>,
    costs: [f32; LANES],
    branches: Option<Box<[Self; 2]>>,
}

impl<'a, 'items> Subtree<'a, 'items> {
    pub fn new(binary: &'a BinaryNode<'items>) -> Self {
        Self::within(binary, binary.bounds.half_area().max(f64::MIN_POSITIVE))
    }

    fn within(binary: &'a BinaryNode<'items>, whole_area: f64) -> Self {
        let Children::Branches(branches) = &binary.inside else {
            return Self { binary, costs: [0.0; LANES], branches: None };
        };
        let branches = branches.each_ref().map(|branch| Self::within(branch, whole_area));
        let as_node = (binary.bounds.half_area() / whole_area) as f32 + best_split(&branches, LANES).1;
        let costs = std::array::from_fn(|less_one| best_split(&branches, less_one + 1).1.min(as_node));
        Self { binary, costs, branches: Some(Box::new(branches)) }
    }

    /// The children of the wide node that stands for this subtree.
    pub fn children(&self) -> Vec<&Self> {
        let mut children = Vec::with_capacity(LANES);
        self.open(LANES, &mut children);
        children
    }

    fn open<'b>(&'b self, slots: usize, children: &mut Vec<&'b Self>) {
        match self.branches.as_deref().map(|branches| (branches, best_split(branches, slots))) {
            Some(([left, right], (for_left, cost))) if cost <= self.costs[0] => {
                left.open(for_left, children);
                right.open(slots - for_left, children);
            }
            _ => children.push(self),
        }
    }
}

/// The best number of `slots` to give to the first branch, and the cost then. One slot cannot be shared.
fn best_split([left, right]: &[Subtree; 2], slots: usize) -> (usize, f32) {
    let options = (1..slots).map(|for_left| (for_left, left.costs[for_left - 1] + right.costs[slots - for_left - 1]));
    options.fold((1, f32::INFINITY), |best, option| if option.1 < best.1 { option } else { best })
}
