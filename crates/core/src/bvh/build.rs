//! Builds the trees of a scene.

use glam::Vec3A;
use rayon::prelude::*;

use super::collapse::Subtree;
use super::split::{self, BinaryNode, BuildItem, Children};
use super::{Bvh, ChildKind, Leaf, Node, UNUSED, reference};
use crate::aabb::Aabb;
use crate::geometry::{Geometry, Primitive};
use crate::shape::triangle;
use crate::simd::{LANES, ROUNDING, numbers_of};

/// Up to this many spheres and quads are faster to test one by one than through a tree.
const FEW: usize = 40;
/// Among more, so is one whose box has this share of the area of the box around all smaller ones.
const LARGE: f64 = 0.25;

/// An instance's bounds come from the boxes this far down its tree, which fit a turned shape far better than one does.
const FITTING_DEPTH: u32 = 6;

/// The items of the leaves that are yet to be filled in.
#[derive(Default)]
struct Unfilled<'a> {
    triangles: Vec<&'a [BuildItem]>,
    spheres: Vec<&'a [BuildItem]>,
    quads: Vec<&'a [BuildItem]>,
}

impl Bvh {
    pub fn new(geometry: &Geometry) -> Self {
        let mut bvh = Self::default();
        let mut shared_items: Vec<_> =
            geometry.shared.par_iter().map(|ids| items(geometry, ids.clone().collect())).collect();
        let shared: Vec<_> = shared_items.par_iter_mut().map(|items| split::build(items)).collect();

        let (mut analytic, mut ids): (Vec<u32>, Vec<u32>) =
            geometry.placed_directly().partition(|&id| id < geometry.first_triangle());
        analytic.retain(|&id| geometry.has_area(id));
        for id in take_loose(geometry, &mut analytic) {
            match geometry.primitive(id) {
                Primitive::Quad(row) => bvh.loose_quads.push((id, *row)),
                Primitive::Sphere(row) => bvh.loose_spheres.push((id, *row)),
                Primitive::Triangle(_) => unreachable!("triangles are never loose"),
            }
        }
        ids.extend(analytic);
        let mut world_items = items(geometry, ids);
        world_items.par_extend(geometry.instances.par_iter().enumerate().skip(1).filter_map(|(index, instance)| {
            Some(BuildItem::new(
                ChildKind::Instance,
                index as u32,
                placed_bounds(shared[instance.shape].as_ref()?, geometry, index, FITTING_DEPTH),
            ))
        }));
        let world = split::build(&mut world_items);
        bvh.bounds = world.as_ref().map(|world| centered(world.bounds));

        let mut unfilled = Unfilled::default();
        let trees = std::iter::once(world).chain(shared);
        let roots: Vec<u32> =
            trees.map(|tree| tree.map_or(0, |tree| bvh.add_node(&Subtree::new(&tree), &mut unfilled))).collect();
        bvh.roots = (geometry.instances.iter().enumerate())
            .map(|(index, instance)| roots[if index == 0 { 0 } else { 1 + instance.shape }])
            .collect();
        bvh.nodes.shrink_to_fit();
        bvh.triangles = unfilled.triangles.into_par_iter().map(|items| leaf(geometry, items)).collect();
        bvh.spheres = unfilled.spheres.into_par_iter().map(|items| leaf(geometry, items)).collect();
        bvh.quads = unfilled.quads.into_par_iter().map(|items| leaf(geometry, items)).collect();
        bvh
    }

    /// Returns the reference to the node.
    fn add_node<'a>(&mut self, subtree: &Subtree<'_, 'a>, unfilled: &mut Unfilled<'a>) -> u32 {
        let index = self.nodes.len();
        self.nodes.push(Node {
            centers: [[0.0; LANES]; 3],
            halves: [[f32::NEG_INFINITY; LANES]; 3],
            children: [UNUSED; LANES],
        });
        for (lane, child) in subtree.children().into_iter().enumerate() {
            let child_reference = match child.binary.inside {
                Children::Branches(_) => self.add_node(child, unfilled),
                Children::Leaf(items) => unfilled.add(items),
            };
            let node = &mut self.nodes[index];
            let [center, half] = centered(child.binary.bounds);
            node.children[lane] = child_reference;
            for axis in 0..3 {
                node.centers[axis][lane] = center[axis];
                node.halves[axis][lane] = half[axis];
            }
        }
        reference(ChildKind::Node, index)
    }
}

impl<'a> Unfilled<'a> {
    /// Returns the reference to the leaf.
    fn add(&mut self, items: &'a [BuildItem]) -> u32 {
        let BuildItem { kind, id, .. } = items[0];
        let list = match kind {
            ChildKind::Triangles => &mut self.triangles,
            ChildKind::Spheres => &mut self.spheres,
            ChildKind::Quads => &mut self.quads,
            ChildKind::Instance | ChildKind::Node => return reference(kind, id as usize),
        };
        list.push(items);
        reference(kind, list.len() - 1)
    }
}

/// Leaves out the primitives that have no area.
fn items(geometry: &Geometry, mut ids: Vec<u32>) -> Vec<BuildItem> {
    ids.retain(|&id| geometry.has_area(id));
    let item = |id: u32| {
        let kind = match geometry.primitive(id) {
            Primitive::Quad(_) => ChildKind::Quads,
            Primitive::Sphere(_) => ChildKind::Spheres,
            Primitive::Triangle(_) => ChildKind::Triangles,
        };
        BuildItem::new(kind, id, geometry.bounds(id))
    };
    ids.into_par_iter().with_min_len(1 << 12).map(item).collect()
}

/// Removes the spheres and quads that are better left out of the tree, and returns them by rising id.
fn take_loose(geometry: &Geometry, analytic: &mut Vec<u32>) -> Vec<u32> {
    if analytic.len() <= FEW {
        return std::mem::take(analytic);
    }
    let mut by_area: Vec<(u32, Aabb)> = analytic.iter().map(|&id| (id, geometry.bounds(id))).collect();
    by_area.sort_by(|a, b| a.1.half_area().total_cmp(&b.1.half_area()));
    let (small, candidates) = by_area.split_at(by_area.len() - FEW / 2);
    let rest = small.iter().fold(Aabb::EMPTY, |all, (_, bounds)| all.union(bounds));
    let large = candidates.iter().filter(|(_, bounds)| bounds.half_area() > LARGE * rest.half_area());
    let large: Vec<u32> = large.map(|(id, _)| *id).collect();
    analytic.extract_if(.., |id| large.contains(id)).collect()
}

/// The centre and half the size of a box that is larger by the errors of rounding. It is never flat, so a ray within
/// a face's plane still enters.
fn centered(bounds: Aabb) -> [[f32; 3]; 2] {
    let center = bounds.center();
    let half = bounds.diagonal() / 2.0;
    [center.into(), (half + (center.abs() + 4.0 * half.max_element()) * (6.0 * ROUNDING)).into()]
}

fn placed_bounds(tree: &BinaryNode, geometry: &Geometry, instance: usize, depth: u32) -> Aabb {
    if let (Children::Branches(branches), 1..) = (&tree.inside, depth) {
        let [left, right] = branches.each_ref().map(|branch| placed_bounds(branch, geometry, instance, depth - 1));
        return left.union(&right);
    }
    let error = geometry.to_object[instance].error;
    let Aabb { min, max } = tree.bounds.transformed(geometry.instance_to_world(instance));
    Aabb::new(min - Vec3A::splat(2.0 * error), max + Vec3A::splat(2.0 * error))
}

fn leaf<const COLUMNS: usize>(geometry: &Geometry, items: &[BuildItem]) -> Leaf<COLUMNS> {
    let primitives: [u32; LANES] = std::array::from_fn(|lane| items[lane.min(items.len() - 1)].id);
    let rows = primitives.map(|id| match geometry.primitive(id) {
        Primitive::Quad(row) => *numbers_of(row),
        Primitive::Sphere(row) => *numbers_of(row),
        Primitive::Triangle([a, b, c]) => {
            let normal = triangle::normal([a, b, c]).unwrap_or_default();
            [a.x, b.x, c.x, a.y, b.y, c.y, a.z, b.z, c.z, normal.x, normal.y, normal.z, 0.0, 0.0, 0.0, 0.0]
        }
    });
    Leaf { columns: std::array::from_fn(|column| rows.map(|row| row[column])), primitives }
}
