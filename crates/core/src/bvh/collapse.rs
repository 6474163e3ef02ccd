//! Turns a binary tree into a wide one of least surface-area cost.
//!
//! The dynamic programme is that of Ylitie, Karras and Laine 2017, "Efficient Incoherent Ray Traversal on GPUs Through
//! Compressed Wide BVHs". A leaf costs the same however full it is.

use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;

use super::Kind;
use crate::simd::LANES;

/// The cost of a leaf, where a node costs 1.
const LEAF_COST: f32 = 1.0;
/// A group that fits one leaf is only split if its parts cost less than this share of it, since leaves take memory.
const SPLIT_GAIN: f32 = 0.4;

pub enum Child {
    /// An index into the list of wide nodes.
    Node(usize),
    /// Indices of the items, of which the last may repeat.
    Leaf(Kind, [u32; LANES]),
}

/// The wide nodes, with the root first. `kind_of` tells the kind of an item, which a leaf never mixes.
pub fn collapse(binary: &Bvh2, kind_of: impl Fn(u32) -> Kind) -> Vec<Vec<(Aabb, Child)>> {
    let plan = Plan::new(binary, &kind_of);
    let mut wide = vec![Vec::new()];
    let mut pending = vec![(0, 0)];
    while let Some((place, node)) = pending.pop() {
        let mut roots = Vec::with_capacity(LANES);
        plan.cut(node, LANES, &mut roots);
        for root in roots {
            let child = if plan.is_leaf(root) {
                let members = plan.members(root);
                Child::Leaf(kind_of(members[0]), members)
            } else {
                pending.push((wide.len(), root));
                wide.push(Vec::new());
                Child::Node(wide.len() - 1)
            };
            wide[place].push((*binary.nodes[root].aabb(), child));
        }
    }
    wide
}

struct Plan<'a> {
    binary: &'a Bvh2,
    /// For each binary node, its place in `costs`, or [`LEAF`].
    places: Vec<u32>,
    /// The least cost of a subtree as 1, 2, … children of a wide node.
    costs: Vec<[f32; LANES]>,
}

const LEAF: u32 = u32::MAX;

impl<'a> Plan<'a> {
    fn new(binary: &'a Bvh2, kind_of: &impl Fn(u32) -> Kind) -> Self {
        let mut plan = Self { binary, places: vec![LEAF; binary.nodes.len()], costs: Vec::new() };
        // How many items each subtree has, if they could share a leaf. A tree may be too deep for recursion.
        let mut groups: Vec<Option<(Kind, u8)>> = vec![None; binary.nodes.len()];
        let mut pending = vec![(0, false)];
        while let Some((node, children_done)) = pending.pop() {
            match plan.children(node) {
                None => groups[node] = Some((kind_of(plan.item(node)), 1)),
                Some([left, right]) if !children_done => pending.extend([(node, true), (left, false), (right, false)]),
                Some([left, right]) => {
                    groups[node] = groups[left].zip(groups[right]).and_then(|((kind, a), (other, b))| {
                        (kind == other && kind != Kind::Instance && usize::from(a + b) <= LANES)
                            .then_some((kind, a + b))
                    });
                    let apart = plan.cost(left)[LANES - 1] + plan.cost(right)[LANES - 1];
                    let much_larger = apart < SPLIT_GAIN * plan.area(node) * LEAF_COST;
                    if groups[node].is_none() || much_larger {
                        plan.solve(node, left, right);
                    }
                }
            }
        }
        plan
    }

    fn solve(&mut self, node: usize, left: usize, right: usize) {
        let (left, right) = (self.cost(left), self.cost(right));
        let mut costs: [f32; LANES] = std::array::from_fn(|less_one| share(&left, &right, less_one + 1).1);
        costs[0] = self.area(node) + costs[LANES - 1];
        for less_one in 1..LANES {
            costs[less_one] = costs[less_one].min(costs[0]);
        }
        self.places[node] = self.costs.len() as u32;
        self.costs.push(costs);
    }

    /// Lists the subtrees that become children when `node` is opened into at most `slots` of them.
    fn cut(&self, node: usize, slots: usize, roots: &mut Vec<usize>) {
        match self.children(node) {
            Some([left, right]) if slots > 1 && !self.is_leaf(node) => {
                let (for_left, cost) = share(&self.cost(left), &self.cost(right), slots);
                if slots < LANES && cost > self.cost(node)[0] {
                    return roots.push(node);
                }
                self.cut(left, for_left, roots);
                self.cut(right, slots - for_left, roots);
            }
            _ => roots.push(node),
        }
    }

    fn members(&self, node: usize) -> [u32; LANES] {
        let (mut members, mut count) = ([0; LANES], 0);
        self.visit_items(node, &mut |item| {
            members[count..].fill(item);
            count += 1;
        });
        members.sort_unstable();
        members
    }

    fn visit_items(&self, node: usize, visit: &mut impl FnMut(u32)) {
        match self.children(node) {
            Some(children) => children.into_iter().for_each(|child| self.visit_items(child, visit)),
            None => visit(self.item(node)),
        }
    }

    fn cost(&self, node: usize) -> [f32; LANES] {
        if self.is_leaf(node) { [self.area(node) * LEAF_COST; LANES] } else { self.costs[self.places[node] as usize] }
    }

    fn is_leaf(&self, node: usize) -> bool {
        self.places[node] == LEAF
    }

    fn area(&self, node: usize) -> f32 {
        self.binary.nodes[node].aabb().half_area()
    }

    fn children(&self, node: usize) -> Option<[usize; 2]> {
        let node = &self.binary.nodes[node];
        (!node.is_leaf()).then(|| [node.first_index as usize, node.first_index as usize + 1])
    }

    fn item(&self, node: usize) -> u32 {
        self.binary.primitive_indices[self.binary.nodes[node].first_index as usize]
    }
}

/// The best number of `slots` to give to the left subtree, and the cost then.
fn share(left: &[f32; LANES], right: &[f32; LANES], slots: usize) -> (usize, f32) {
    let options = (1..slots).map(|for_left| (for_left, left[for_left - 1] + right[slots - for_left - 1]));
    options.fold((1, f32::INFINITY), |best, option| if option.1 < best.1 { option } else { best })
}
