//! Builds a binary tree from the top, by the binned surface area heuristic (Wald 2007, "On fast Construction of
//! SAH-based Bounding Volume Hierarchies").
//!
//! A leaf costs the same however full it is, so costs count whole leaves. Items are binned by size as well as by
//! place, which lifts a room's walls out from among its furniture.

use glam::{Vec3, Vec4};

use super::ChildKind;
use crate::aabb::Aabb;
use crate::simd::LANES;

const BINS: usize = 16;
/// A group that fits one leaf is only split if its parts cost less than this share of it, since leaves take memory.
const SPLIT_GAIN: f64 = 0.4;
/// Below this depth groups are simply halved, which bounds the time and the recursion for any input.
const MOST_DEPTH: u32 = 48;
/// Smaller groups are not worth another thread.
const LEAST_SHARED: usize = 4096;

/// A primitive or an instance.
#[derive(Clone, Copy)]
pub struct BuildItem {
    min: Vec3,
    pub id: u32,
    max: Vec3,
    pub kind: ChildKind,
}

impl BuildItem {
    pub fn new(kind: ChildKind, id: u32, bounds: Aabb) -> Self {
        Self { min: bounds.min.into(), id, max: bounds.max.into(), kind }
    }

    fn bounds(&self) -> Aabb {
        Aabb::new(self.min.into(), self.max.into())
    }

    /// What it is binned by: its place, and its size.
    fn key(&self) -> Vec4 {
        let Aabb { min, max } = self.bounds();
        (min + max).extend((max - min).max_element())
    }

    /// How much of a leaf it takes, of [`LANES`].
    fn weight(&self) -> u32 {
        if self.kind == ChildKind::Instance { LANES as u32 } else { 1 }
    }
}

pub struct BinaryNode<'a> {
    pub bounds: Aabb,
    pub inside: Children<'a>,
}

pub enum Children<'a> {
    /// Of one kind, by rising id.
    Leaf(&'a [BuildItem]),
    Branches(Box<[BinaryNode<'a>; 2]>),
}

/// The tree does not depend on the number of threads.
pub fn build(items: &mut [BuildItem]) -> Option<BinaryNode<'_>> {
    (!items.is_empty()).then(|| grow(items, 0))
}

fn grow(items: &mut [BuildItem], depth: u32) -> BinaryNode<'_> {
    let mut bounds = Aabb::EMPTY;
    let mut low = Vec4::MAX;
    let mut high = Vec4::MIN;
    for item in &*items {
        bounds = bounds.union(&item.bounds());
        low = low.min(item.key());
        high = high.max(item.key());
    }
    let grid = Grid { low, scale: BINS as f32 * 0.999 / (high - low).max(Vec4::splat(1e-30)) };
    let cut = if depth < MOST_DEPTH { grid.best_cut(items) } else { None };
    let kind = items[0].kind;
    let is_small = items.len() <= LANES && items.iter().map(BuildItem::weight).sum::<u32>() <= LANES as u32;
    let middle = match cut {
        Some(cut) if !is_small || cut.cost < SPLIT_GAIN * bounds.half_area() => {
            partition(items, |item| grid.bins(item)[cut.axis] < cut.bin)
        }
        _ if !is_small => items.len() / 2,
        _ => partition(items, |item| item.kind == kind),
    };
    if middle == items.len() {
        items.sort_unstable_by_key(|item| item.id);
        return BinaryNode { bounds, inside: Children::Leaf(items) };
    }
    let (left, right) = items.split_at_mut(middle);
    let branches = if left.len().min(right.len()) < LEAST_SHARED {
        (grow(left, depth + 1), grow(right, depth + 1))
    } else {
        rayon::join(|| grow(left, depth + 1), || grow(right, depth + 1))
    };
    BinaryNode { bounds, inside: Children::Branches(Box::new(branches.into())) }
}

/// Moves the items that pass to the front, and returns how many they are.
pub fn partition<T>(items: &mut [T], passes: impl Fn(&T) -> bool) -> usize {
    let mut count = 0;
    for index in 0..items.len() {
        let passed = passes(&items[index]);
        items.swap(count, index);
        count += usize::from(passed);
    }
    count
}

struct Grid {
    low: Vec4,
    scale: Vec4,
}

#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    /// The first bin of the second part.
    bin: usize,
    cost: f64,
}

impl Grid {
    #[inline]
    fn bins(&self, item: &BuildItem) -> [usize; 4] {
        // Adding 1.5 · 2²³ leaves the rounded number in the lowest bits, which is faster than a cast that saturates.
        let shifted = ((item.key() - self.low) * self.scale - 0.499) + (3 << 22) as f32;
        shifted.to_array().map(|bin| bin.to_bits() as usize % BINS)
    }

    /// Leaves neither part empty.
    fn best_cut(&self, items: &[BuildItem]) -> Option<Cut> {
        let mut bounds = [[Aabb::EMPTY; BINS]; 4];
        let mut weights = [[0u64; BINS]; 4];
        for item in items {
            for (axis, bin) in self.bins(item).into_iter().enumerate() {
                bounds[axis][bin] = bounds[axis][bin].union(&item.bounds());
                weights[axis][bin] += u64::from(item.weight());
            }
        }
        let mut best: Option<Cut> = None;
        for axis in 0..4 {
            let add = |part: &mut (Aabb, u64), bin: usize| {
                *part = (part.0.union(&bounds[axis][bin]), part.1 + weights[axis][bin]);
                part.0.half_area() * part.1.div_ceil(LANES as u64) as f64
            };
            let filled = (0..BINS).filter(|&bin| weights[axis][bin] > 0);
            let mut costs_from = [0.0; BINS];
            let mut part = (Aabb::EMPTY, 0);
            filled.clone().rev().for_each(|bin| costs_from[bin] = add(&mut part, bin));
            part = (Aabb::EMPTY, 0);
            for (before, bin) in filled.clone().zip(filled.skip(1)) {
                let cost = add(&mut part, before) + costs_from[bin];
                if best.is_none_or(|best| cost < best.cost) {
                    best = Some(Cut { axis, bin, cost });
                }
            }
        }
        best
    }
}
