//! A tree of lights with sixteen children a node, which one point weighs all at once.

use super::cluster::{Source, groups};
use crate::sampling::warp;
use crate::simd::*;

/// An entry with this bit is a node; what any other means is up to the tree's user.
pub const NODE: u32 = 1 << 31;

/// The strongest light may be hidden, so no child that can give any light is less likely than this share of it.
const LEAST_SHARE: f32 = 1.0 / 256.0;

#[derive(Clone, Default)]
#[repr(C, align(64))]
struct Node {
    center: [[f32; LANES]; 3],
    radius: [f32; LANES],
    intensity: [f32; LANES],
    axis: [[f32; LANES]; 3],
    spread: [f32; LANES],
    depth: [f32; LANES],
}

/// A child's place: its node times sixteen, plus its lane.
pub type Seat = u32;
pub const NO_SEAT: Seat = u32::MAX;

/// The points that are being lit. A zero normal takes light from all sides.
#[derive(Clone, Copy)]
pub struct Receivers<S: Simd> {
    pub position: Vec3<S>,
    pub normal: Vec3<S>,
}

/// One step down the tree.
pub struct Choice<S: Simd> {
    pub entry: Uint<S>,
    pub chance: Float<S>,
    /// The number that chose, made uniform again.
    pub rest: Float<S>,
}

#[derive(Default)]
pub struct Tree {
    nodes: Vec<Node>,
    /// By seat.
    entries: Vec<u32>,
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
                (node.spread[lane], node.depth[lane]) = (source.spread, source.depth);
                self.entries[place as usize] = source.entry;
            }
        }
        root
    }

    fn add_node(&mut self, parent: Seat) -> u32 {
        self.nodes.push(Node::default());
        self.entries.extend([0; LANES]);
        self.parents.push(parent);
        (self.nodes.len() - 1) as u32 | NODE
    }

    /// Chooses a child of each lane's node, with the number `u`.
    #[inline(always)]
    pub fn choose<S: Simd>(&self, entry: Uint<S>, receivers: &Receivers<S>, u: Float<S>, active: Mask<S>) -> Choice<S> {
        let (simd, node) = (u.simd, entry & !NODE);
        let (weights, total) = self.weigh(node, receivers, active);
        let goal = u * total;
        let (mut sum, mut start, mut weight, mut child) = (float(simd, 0.0), goal, float(simd, 0.0), uint(simd, 0));
        for lane in 0..LANES {
            // The last that starts at or before the goal, and has any weight.
            let reached = sum.simd_le(goal) & weights[lane].simd_gt(0.0);
            (start, weight, child) = (
                reached.select(sum, start),
                reached.select(weights[lane], weight),
                reached.select(uint(simd, lane as u32), child),
            );
            sum += weights[lane];
        }
        Choice {
            entry: gather(&self.entries, node * LANES as u32 + child),
            chance: weight / total,
            rest: warp::rescale(goal, start, weight),
        }
    }

    /// The chance of choosing, from the root down, the child at each lane's `seat`.
    #[inline(always)]
    pub fn chance<S: Simd>(&self, mut seat: Uint<S>, receivers: &Receivers<S>) -> Float<S> {
        let mut chance = float(seat.simd, 1.0);
        while seat.simd_ne(NO_SEAT).any_true() {
            let (climbing, node) = (seat.simd_ne(NO_SEAT), seat >> LANES.ilog2());
            let (weights, total) = self.weigh(node, receivers, climbing);
            let mut weight = total;
            for lane in 0..LANES {
                weight = (climbing & (seat & (LANES as u32 - 1)).simd_eq(lane as u32)).select(weights[lane], weight);
            }
            (chance, seat) = (chance * (weight / total), climbing.select(gather(&self.parents, node), seat));
        }
        chance
    }

    /// For each child in turn, its weight in each lane's node, and then their total.
    #[inline(always)]
    fn weigh<S: Simd>(
        &self,
        node: Uint<S>,
        receivers: &Receivers<S>,
        active: Mask<S>,
    ) -> ([Float<S>; LANES], Float<S>) {
        let (simd, nodes) = (node.simd, in_memory(node));
        let all_round = float(simd, 1.0).only(receivers.normal.length_squared().simd_eq(0.0));
        let mut weights = [float(simd, 0.0); LANES];
        for lane in set_bits(active.to_bitmask()) {
            let (position, normal) =
                (Vec3::splat(simd, receivers.position.lane(lane)), Vec3::splat(simd, receivers.normal.lane(lane)));
            weights[lane] = self.nodes[nodes[lane] as usize].weigh(position, normal, all_round[lane]);
        }
        let (mut weights, mut most, mut total) = (transpose_square(weights), float(simd, 0.0), float(simd, 0.0));
        for lane in 0..LANES {
            most = most.at_least(weights[lane]);
        }
        for lane in 0..LANES {
            weights[lane] = weights[lane].at_least(most * LEAST_SHARE).only(weights[lane].simd_gt(0.0));
            total += weights[lane];
        }
        (weights, total.at_least(f32::MIN_POSITIVE))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + size_of_val(&self.entries[..])
    }
}

impl Node {
    /// An estimate of the light from each child at one point, which is zero only if none can arrive.
    /// `all_round` is 1 if the normal is zero, and else 0.
    #[inline(always)]
    fn weigh<S: Simd>(&self, position: Vec3<S>, normal: Vec3<S>, all_round: f32) -> Float<S> {
        let simd = position.simd;
        let (radius, offset) =
            (Float::simd_from(simd, self.radius), Vec3::from_columns(&load_columns(simd, &self.center)) - position);
        let squared = offset.length_squared().at_least(radius.squared().at_least(1e-24));
        let (distance, inverse) = (squared.sqrt(), 1.0 / squared);
        // Both cosines are bounded from above, and scaled by the distance.
        let arriving = distance.fma(all_round, offset.dot(normal) + radius);
        let leaving = distance.fma(
            self.spread,
            Float::simd_from(simd, self.depth) - offset.dot(Vec3::from_columns(&load_columns(simd, &self.axis))),
        );
        (arriving.at_most(distance).at_least(0.0) * inverse)
            * (leaving.at_most(distance).at_least(0.0) * (inverse * Float::simd_from(simd, self.intensity)))
    }
}
