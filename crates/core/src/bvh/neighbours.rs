//! Lists what lies in a box, for questions that are asked while a scene is compiled.

use std::ops::ControlFlow;

use glam::Vec3A;

use super::{Bvh, ChildKind, KIND_BITS, KIND_MASK, UNUSED};
use crate::aabb::Aabb;
use crate::shape::quad::QuadRow;
use crate::simd::{LANES, column_of};

/// A leaf of a tree, or an instance in it.
#[derive(Clone, Copy)]
pub struct Neighbour<'a> {
    pub bounds: Aabb,
    pub content: Content<'a>,
}

#[derive(Clone, Copy)]
pub enum Content<'a> {
    Leaf {
        /// The last may be repeated.
        primitives: &'a [u32; LANES],
        /// The x, y and z of their normals. Spheres have none.
        normals: Option<&'a [[f32; LANES]; 3]>,
    },
    Instance(u32),
}

impl Bvh {
    /// The primitives that are in no tree.
    pub fn loose_primitives(&self) -> impl Iterator<Item = u32> {
        self.loose_quads.iter().map(|&(id, _)| id).chain(self.loose_spheres.iter().map(|&(id, _)| id))
    }

    /// Visits all that touches `region` in the tree of an instance, in a fixed order, until `visit` breaks off. The tree must
    /// hold something, unless it is the world's.
    pub fn visit_within<'a>(
        &'a self,
        instance: u32,
        region: Aabb,
        visit: &mut impl FnMut(Neighbour<'a>) -> ControlFlow<()>,
    ) {
        if instance != 0 || self.bounds.is_some() {
            let _ = self.visit_node(self.roots[instance as usize] >> KIND_BITS, region, visit);
        }
    }

    fn visit_node<'a>(
        &'a self,
        node: u32,
        region: Aabb,
        visit: &mut impl FnMut(Neighbour<'a>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let node = &self.nodes[node as usize];
        let mut touches = node.children.map(|child| child != UNUSED);
        for axis in 0..3 {
            for lane in 0..LANES {
                let (center, half) = (node.centers[axis][lane], node.halves[axis][lane]);
                touches[lane] &= (center - half <= region.max[axis]) & (center + half >= region.min[axis]);
            }
        }
        for lane in (0..LANES).filter(|&lane| touches[lane]) {
            let kind = node.children[lane] & KIND_MASK;
            let index = node.children[lane] >> KIND_BITS;
            let content = if kind == ChildKind::Node as u32 {
                self.visit_node(index, region, visit)?;
                continue;
            } else if kind == ChildKind::Triangles as u32 {
                let leaf = &self.triangles[index as usize];
                Content::Leaf { primitives: &leaf.primitives, normals: leaf.columns.last_chunk() }
            } else if kind == ChildKind::Quads as u32 {
                let leaf = &self.quads[index as usize];
                let normals = leaf.columns[column_of!(QuadRow.normal)..].first_chunk();
                Content::Leaf { primitives: &leaf.primitives, normals }
            } else if kind == ChildKind::Spheres as u32 {
                Content::Leaf { primitives: &self.spheres[index as usize].primitives, normals: None }
            } else {
                Content::Instance(index)
            };
            let [center, half] = [&node.centers, &node.halves].map(|axes| Vec3A::from(axes.map(|axis| axis[lane])));
            visit(Neighbour { bounds: Aabb::new(center - half, center + half), content })?;
        }
        ControlFlow::Continue(())
    }
}
