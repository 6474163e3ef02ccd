//! Bounding volume hierarchies with sixteen children a node, and as many primitives a leaf.

mod bounding_ray;
mod build;
mod collapse;
mod nearest_hits;
mod neighbours;
mod packet;
mod prepared_ray;
mod split;
mod stacks;
mod stream;
#[cfg(test)]
mod tests;
mod tracer;

pub use nearest_hits::{HitList, OrderedHit};
pub use neighbours::{Content, Neighbour};
pub use split::partition;
pub use tracer::{HitBuffer, RayQuery, Tracer};

use crate::shape::quad::{self, QuadRow};
use crate::shape::sphere::{self, SphereRow};
use crate::simd::*;

/// What a child of a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ChildKind {
    Node,
    Triangles,
    Spheres,
    Quads,
    Instance,
}

/// A child is referred to by its index among those of its kind, above this many bits for the kind.
const KIND_BITS: u32 = 3;
const KIND_MASK: u32 = (1 << KIND_BITS) - 1;

const _: () = assert!((ChildKind::Instance as u32) < UNUSED);
/// A reference has room for the index of this many primitives or instances.
pub const MAX_PRIMITIVES: u64 = 1 << (u32::BITS - KIND_BITS);

/// Of no kind. Only a ray whose numbers have overflowed gets there, and it then goes nowhere.
const UNUSED: u32 = KIND_MASK;

fn reference(kind: ChildKind, index: usize) -> u32 {
    (index as u32) << KIND_BITS | kind as u32
}

#[derive(Clone)]
#[repr(C, align(64))]
struct Node {
    centers: [[f32; LANES]; 3],
    /// Half the size of each child along each axis; negative for an unused one.
    halves: [[f32; LANES]; 3],
    children: [u32; LANES],
}

impl Node {
    /// The centres and the halves of all children.
    #[inline(always)]
    fn boxes<S: Simd>(&self, simd: S) -> [[Float<S>; 3]; 2] {
        [load_columns(simd, &self.centers), load_columns(simd, &self.halves)]
    }

    /// Those of one child, in all lanes.
    #[inline(always)]
    fn box_of<S: Simd>(&self, simd: S, child: usize) -> [[Float<S>; 3]; 2] {
        [splat_lane(simd, &self.centers, child), splat_lane(simd, &self.halves, child)]
    }
}

/// Primitives of one kind, by rising id. A leaf with fewer than sixteen repeats its last.
#[repr(C, align(64))]
struct Leaf<const COLUMNS: usize> {
    columns: [[f32; LANES]; COLUMNS],
    primitives: [u32; LANES],
}

impl<const COLUMNS: usize> Leaf<COLUMNS> {
    #[inline(always)]
    fn all<S: Simd>(&self, simd: S) -> [Float<S>; COLUMNS] {
        load_columns(simd, &self.columns)
    }

    /// One primitive, in all lanes.
    #[inline(always)]
    fn one<S: Simd>(&self, simd: S, lane: usize) -> [Float<S>; COLUMNS] {
        splat_lane(simd, &self.columns, lane)
    }
}

/// The scene's trees: one for the world, and one for each shape that instances share.
#[derive(Default)]
pub struct Bvh {
    nodes: Vec<Node>,
    /// The three corners' x, their y, their z, and the normal.
    triangles: Vec<Leaf<12>>,
    spheres: Vec<Leaf<{ sphere::TESTED }>>,
    quads: Vec<Leaf<{ quad::TESTED }>>,
    /// The root node of each instance; the first is the world's.
    roots: Vec<u32>,
    /// The centre and half the size of the world's tree, unless it is empty.
    bounds: Option<[[f32; 3]; 2]>,
    /// Primitives outside any tree, by rising id. Sixteen rays meet each at once.
    loose_quads: Vec<(u32, QuadRow)>,
    loose_spheres: Vec<(u32, SphereRow)>,
}

impl Bvh {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
            + size_of_val(&self.triangles[..])
            + size_of_val(&self.spheres[..])
            + size_of_val(&self.quads[..])
    }
}
