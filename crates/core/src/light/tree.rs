//! A tree of lights with sixteen children a node, which one point weighs all at once.

use super::cluster::{Source, groups};
use crate::simd::*;

/// An entry with this bit is a node; what any other means is up to the tree's user.
pub const NODE: u32 = 1 << 31;

#[derive(Clone, Default)]
#[repr(C, align(64))]
struct Node {
    center: [[f32; LANES]; 3],
    radius: [f32; LANES],
    intensity: [f32; LANES],
    axis: [[f32; LANES]; 3],
    spread: [f32; LANES],
    depth: [f32; LANES],
    entries: [u32; LANES],
}

/// A child's place: its node times sixteen, plus its lane.
pub type Seat = u32;
pub const NO_SEAT: Seat = u32::MAX;

/// A point that is being lit. A zero normal takes light from all sides.
#[derive(Clone, Copy, Default)]
pub struct Receiver {
    pub position: [f32; 3],
    pub normal: [f32; 3],
    /// 1 if the normal is zero, else 0.
    pub all_round: f32,
}

#[derive(Default)]
pub struct Tree {
    nodes: Vec<Node>,
    /// The seat of each node.
    parents: Vec<Seat>,
}

impl Tree {
    /// Adds a tree over `sources`, tells `seat` where each one's entry went, and returns the entry of the root.
    pub fn grow(&mut self, sources: &mut [Source], mut seat: impl FnMut(u32, Seat)) -> u32 {
        if let [only] = sources {
            return only.entry;
        }
        let root = self.add_node(NO_SEAT);
        let mut pending = vec![(root, sources)];
        while let Some((entry, sources)) = pending.pop() {
            let index = (entry & !NODE) as usize;
            for (lane, group) in groups(sources).into_iter().enumerate() {
                let (mut source, place) = (Source::enclosing(group), (index * LANES + lane) as Seat);
                if group.len() == 1 {
                    seat(source.entry, place);
                } else {
                    source.entry = self.add_node(place);
                    pending.push((source.entry, group));
                }
                let node = &mut self.nodes[index];
                for axis in 0..3 {
                    (node.center[axis][lane], node.axis[axis][lane]) = (source.center[axis], source.axis[axis]);
                }
                (node.radius[lane], node.intensity[lane]) = (source.radius, source.intensity);
                (node.spread[lane], node.depth[lane], node.entries[lane]) = (source.spread, source.depth, source.entry);
            }
        }
        root
    }

    fn add_node(&mut self, parent: Seat) -> u32 {
        self.nodes.push(Node::default());
        self.parents.push(parent);
        (self.nodes.len() - 1) as u32 | NODE
    }

    /// Chooses a child of the node `entry` with the number `u`. Returns its entry, its chance, and `u` made uniform again.
    #[inline(always)]
    pub fn choose<S: Simd>(&self, simd: S, entry: u32, receiver: &Receiver, u: f32) -> (u32, f32, f32) {
        let node = &self.nodes[(entry & !NODE) as usize];
        let (weights, sums) = node.weigh(simd, receiver);
        let total = sums[LANES - 1];
        let goal = u.max(0.0).min(1.0 - 8.0 * ROUNDING) * total;
        let lane = (sums.simd_gt(goal) & weights.simd_gt(0.0)).to_bitmask().trailing_zeros() as usize % LANES;
        let weight = weights[lane];
        (node.entries[lane], weight / total.max(f32::MIN_POSITIVE), (goal - (sums[lane] - weight)) / weight)
    }

    /// The chance of choosing, from the root down, the child at `seat`.
    #[inline(always)]
    pub fn chance<S: Simd>(&self, simd: S, mut seat: Seat, receiver: &Receiver) -> f32 {
        let mut chance = 1.0;
        while seat != NO_SEAT {
            let (index, lane) = (seat as usize / LANES, seat as usize % LANES);
            let (weights, sums) = self.nodes[index].weigh(simd, receiver);
            chance *= weights[lane] / sums[LANES - 1].max(f32::MIN_POSITIVE);
            seat = self.parents[index];
        }
        chance
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
    }
}

impl Node {
    /// An estimate of the light from each child, which is zero only if none can arrive, and the running sums.
    #[inline(always)]
    fn weigh<S: Simd>(&self, simd: S, receiver: &Receiver) -> (Float<S>, Float<S>) {
        #[inline(always)]
        fn load<S: Simd>(simd: S, [x, y, z]: &[[f32; LANES]; 3]) -> Vec3<S> {
            Vec3::new(Float::simd_from(simd, *x), Float::simd_from(simd, *y), Float::simd_from(simd, *z))
        }
        let (radius, offset) =
            (Float::simd_from(simd, self.radius), load(simd, &self.center) - Vec3::splat(simd, receiver.position));
        let squared = offset.length_squared().at_least(radius.squared()).at_least(1e-24);
        let (distance, inverse) = (squared.sqrt(), 1.0 / squared);
        // Both cosines are bounded from above, and scaled by the distance.
        let arriving = offset.dot(Vec3::splat(simd, receiver.normal)) + distance.fma(receiver.all_round, radius);
        let leaving = distance.fma(self.spread, self.depth) - offset.dot(load(simd, &self.axis));
        let weights = (arriving.at_least(0.0).at_most(distance) * inverse)
            * (leaving.at_least(0.0).at_most(distance) * inverse)
            * Float::simd_from(simd, self.intensity);
        let mut sums = weights + weights.shift_elements_right::<1>(0.0);
        sums += sums.shift_elements_right::<2>(0.0);
        sums += sums.shift_elements_right::<4>(0.0);
        (weights, sums + sums.shift_elements_right::<8>(0.0))
    }
}
