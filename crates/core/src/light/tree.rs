//! A tree of lights with sixteen children a node, which one point weighs all at once.

use super::cluster::{LightBounds, groups};
use crate::geometry::Geometry;
use crate::sampling::warp;
use crate::simd::*;

/// An entry with this bit is a node; what any other means is up to the tree's user.
pub const NODE: u32 = 1 << 31;

/// The strongest light may be hidden, so no child that can give any light is less likely than this fraction of it.
const LEAST_FRACTION: f32 = 1.0 / 256.0;

#[derive(Clone, Default)]
#[repr(C, align(64))]
pub struct Node {
    center: [[f32; LANES]; 3],
    radius: [f32; LANES],
    intensity: [f32; LANES],
    axis: [[f32; LANES]; 3],
    spread: [f32; LANES],
    depth: [f32; LANES],
}

/// A child's place: its node times sixteen, plus its lane.
pub type TreeSlot = u32;
pub const NO_SLOT: TreeSlot = u32::MAX;

/// What lights are chosen by.
pub trait Importance<S: Simd>: Copy {
    /// That of each child of a node, for one lane.
    fn of_children(&self, simd: S, node: &Node, lane: usize) -> Float<S>;

    /// What it is in the own space of these instances, for the lanes that are `entering` them.
    fn inside(self, geometry: &Geometry, instance: Uint<S>, entering: Mask<S>) -> Self;
}

/// The points that are being lit. Lights are chosen by how much they give them.
#[derive(Clone, Copy)]
pub struct Receivers<S: Simd> {
    pub position: Vec3<S>,
    /// A zero normal takes light from all sides.
    normal: Vec3<S>,
    /// This is 1 where the normal is zero, and otherwise 0.
    all_round: Float<S>,
}

impl<S: Simd> Receivers<S> {
    #[inline(always)]
    pub fn new(position: Vec3<S>, normal: Vec3<S>) -> Self {
        Self { position, normal, all_round: float(normal.simd, 1.0).only(normal.length_squared().simd_eq(0.0)) }
    }
}

impl<S: Simd> Importance<S> for Receivers<S> {
    #[inline(always)]
    fn of_children(&self, simd: S, node: &Node, lane: usize) -> Float<S> {
        let position = Vec3::splat(simd, self.position.lane(lane));
        node.estimate_light(position, Vec3::splat(simd, self.normal.lane(lane)), self.all_round[lane])
    }

    #[inline(always)]
    fn inside(self, geometry: &Geometry, instance: Uint<S>, entering: Mask<S>) -> Self {
        let (position, normal) = geometry.plane_in_instance(self.position, self.normal, instance);
        Self::new(Vec3::select(entering, position, self.position), Vec3::select(entering, normal, self.normal))
    }
}

/// Lights are chosen by their intensity alone, wherever their light goes.
#[derive(Clone, Copy)]
pub struct ByIntensity;

impl<S: Simd> Importance<S> for ByIntensity {
    #[inline(always)]
    fn of_children(&self, simd: S, node: &Node, _: usize) -> Float<S> {
        Float::simd_from(simd, node.intensity)
    }

    #[inline(always)]
    fn inside(self, _: &Geometry, _: Uint<S>, _: Mask<S>) -> Self {
        self
    }
}

/// One step down the tree.
pub struct Choice<S: Simd> {
    pub entry: Uint<S>,
    pub pmf: Float<S>,
    /// The number that chose, made uniform again.
    pub rest: Float<S>,
}

#[derive(Default)]
pub struct LightTree {
    nodes: Vec<Node>,
    /// By slot.
    entries: Vec<u32>,
    /// The slot of each node.
    parents: Vec<TreeSlot>,
}

impl LightTree {
    /// Adds a tree over `sources`, tells `slot` where each one's entry went, and returns the entry of the root.
    pub fn grow(&mut self, sources: &mut [LightBounds], mut slot: impl FnMut(u32, TreeSlot)) -> u32 {
        if let [only] = sources {
            return only.entry;
        }
        let root = self.add_node(NO_SLOT);
        let mut pending = vec![(root, sources)];
        while let Some((entry, sources)) = pending.pop() {
            let index = (entry & !NODE) as usize;
            for (lane, group) in groups(sources).into_iter().enumerate() {
                let mut source = LightBounds::enclosing(group);
                let place = (index * LANES + lane) as TreeSlot;
                if group.len() == 1 {
                    slot(source.entry, place);
                } else {
                    source.entry = self.add_node(place);
                    pending.push((source.entry, group));
                }
                let node = &mut self.nodes[index];
                for axis in 0..3 {
                    node.center[axis][lane] = source.center[axis];
                    node.axis[axis][lane] = source.axis[axis];
                }
                node.radius[lane] = source.radius;
                node.intensity[lane] = source.intensity;
                node.spread[lane] = source.spread;
                node.depth[lane] = source.depth;
                self.entries[place as usize] = source.entry;
            }
        }
        root
    }

    /// The child of the root under which a slot is.
    pub fn branch_of(&self, mut slot: TreeSlot) -> usize {
        while let Some(&parent) = self.parents.get(slot as usize / LANES).filter(|&&parent| parent != NO_SLOT) {
            slot = parent;
        }
        if slot == NO_SLOT { 0 } else { slot as usize % LANES }
    }

    /// The probability with which [`ByIntensity`] chooses each child of the root. An entry that is no node is its own first child.
    pub fn branch_pmfs(&self, root: u32) -> [f32; LANES] {
        if root & NODE == 0 {
            return std::array::from_fn(|branch| f32::from(branch == 0));
        }
        let intensities = self.nodes[(root & !NODE) as usize].intensity;
        let least = intensities.into_iter().fold(0.0, f32::max) * LEAST_FRACTION;
        let weights = intensities.map(|intensity| if intensity > 0.0 { intensity.max(least) } else { 0.0 });
        weights.map(|weight| weight / weights.iter().sum::<f32>())
    }

    fn add_node(&mut self, parent: TreeSlot) -> u32 {
        self.nodes.push(Node::default());
        self.entries.extend([0; LANES]);
        self.parents.push(parent);
        (self.nodes.len() - 1) as u32 | NODE
    }

    /// Chooses a child of each lane's node, with the number `u`.
    #[inline(always)]
    pub fn choose<S: Simd>(
        &self,
        entry: Uint<S>,
        importance: &impl Importance<S>,
        u: Float<S>,
        active: Mask<S>,
    ) -> Choice<S> {
        let simd = u.simd;
        let node = entry & !NODE;
        let (weights, total) = self.weigh(node, importance, active);
        let goal = u * total;
        let mut sum = float(simd, 0.0);
        let mut start = goal;
        let mut weight = float(simd, 0.0);
        let mut child = uint(simd, 0);
        for lane in 0..LANES {
            // The last that starts at or before the goal, and has any weight.
            let reached = sum.simd_le(goal) & weights[lane].simd_gt(0.0);
            start = reached.select(sum, start);
            weight = reached.select(weights[lane], weight);
            child = reached.select(uint(simd, lane as u32), child);
            sum += weights[lane];
        }
        Choice {
            entry: gather(&self.entries, node * LANES as u32 + child),
            pmf: weight / total,
            rest: warp::rescale(goal, start, weight),
        }
    }

    /// The probability of choosing, from the root down, the child at each lane's `slot`.
    #[inline(always)]
    pub fn pmf<S: Simd>(&self, mut slot: Uint<S>, importance: &impl Importance<S>) -> Float<S> {
        let mut pmf = float(slot.simd, 1.0);
        while slot.simd_ne(NO_SLOT).any_true() {
            let climbing = slot.simd_ne(NO_SLOT);
            let node = slot >> LANES.ilog2();
            let (weights, total) = self.weigh(node, importance, climbing);
            let mut weight = total;
            for lane in 0..LANES {
                weight = (climbing & (slot & (LANES as u32 - 1)).simd_eq(lane as u32)).select(weights[lane], weight);
            }
            pmf *= weight / total;
            slot = climbing.select(gather(&self.parents, node), slot);
        }
        pmf
    }

    /// For each child in turn, its weight in each lane's node, and then their total.
    #[inline(always)]
    fn weigh<S: Simd>(
        &self,
        node: Uint<S>,
        importance: &impl Importance<S>,
        active: Mask<S>,
    ) -> ([Float<S>; LANES], Float<S>) {
        let simd = node.simd;
        let nodes = in_memory(node);
        let mut weights = [float(simd, 0.0); LANES];
        for lane in set_bits(active.to_bitmask()) {
            weights[lane] = importance.of_children(simd, &self.nodes[nodes[lane] as usize], lane);
        }
        let mut weights = transpose_square(weights);
        let mut most = float(simd, 0.0);
        let mut total = float(simd, 0.0);
        for lane in 0..LANES {
            most = most.at_least(weights[lane]);
        }
        for lane in 0..LANES {
            weights[lane] = weights[lane].at_least(most * LEAST_FRACTION).only(weights[lane].simd_gt(0.0));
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
    fn estimate_light<S: Simd>(&self, position: Vec3<S>, normal: Vec3<S>, all_round: f32) -> Float<S> {
        let simd = position.simd;
        let radius = Float::simd_from(simd, self.radius);
        let offset = Vec3::from_columns(&load_columns(simd, &self.center), 0) - position;
        let squared = offset.length_squared().at_least(radius.squared().at_least(1e-24));
        let distance = squared.sqrt();
        let inverse = 1.0 / squared;
        // Both cosines are bounded from above, and scaled by the distance.
        let arriving = distance.fma(all_round, offset.dot(normal) + radius);
        let leaving = distance.fma(
            self.spread,
            Float::simd_from(simd, self.depth) - offset.dot(Vec3::from_columns(&load_columns(simd, &self.axis), 0)),
        );
        (arriving.at_most(distance).at_least(0.0) * inverse)
            * (leaving.at_most(distance).at_least(0.0) * (inverse * Float::simd_from(simd, self.intensity)))
    }
}
