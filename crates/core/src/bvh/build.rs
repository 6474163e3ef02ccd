//! Builds the trees of a scene.

use glam::Vec3A;
use obvhs::aabb::Aabb;
use obvhs::bvh2::reinsertion::ReinsertionOptimizer;
use obvhs::ploc::{PlocBuilder, PlocSearchDistance, SortPrecision};
use rayon::prelude::*;

use super::collapse::{Child, collapse};
use super::{Bvh, Kind, Leaf, Node, reference};
use crate::geometry::{Geometry, Primitive};
use crate::shape::triangle;
use crate::simd::{LANES, ROUNDING, Row};

/// Up to this many spheres and quads are faster to test one by one than through a tree.
const FEW: usize = 40;
/// Among more, so is one whose box has this share of the area of the box around all smaller ones.
const LARGE: f32 = 0.25;

type Tree = Vec<Vec<(Aabb, Child)>>;

impl Bvh {
    pub fn new(geometry: &Geometry) -> Self {
        let mut bvh = Self::default();
        let solid = |id: &u32| geometry.has_area(*id);
        let shared: Vec<Tree> = (geometry.shared.par_iter())
            .map(|primitives| tree(geometry, &primitives.clone().filter(solid).collect::<Vec<_>>(), &[]))
            .collect();
        let instances: Vec<(u32, Aabb)> = (geometry.instances.par_iter().enumerate().skip(1))
            .filter(|(_, instance)| !shared[instance.shape].is_empty())
            .map(|(index, instance)| (index as u32, placed_bounds(&shared[instance.shape], geometry, index)))
            .collect();

        let (mut analytic, triangles): (Vec<u32>, Vec<u32>) =
            geometry.placed_directly().filter(solid).partition(|&id| id < geometry.first_triangle());
        for id in take_loose(geometry, &mut analytic) {
            match geometry.primitive(id) {
                Primitive::Quad(row) => bvh.loose_quads.push((id, *row)),
                Primitive::Sphere(row) => bvh.loose_spheres.push((id, *row)),
                Primitive::Triangle(_) => unreachable!("triangles are never loose"),
            }
        }
        analytic.extend(triangles);
        let world = tree(geometry, &analytic, &instances);
        bvh.bounds = world
            .first()
            .and_then(|root| root.iter().map(|(bounds, _)| *bounds).reduce(|a, b| a.union(&b)))
            .map(centered);

        let world_root = bvh.append(geometry, world);
        let shared_roots: Vec<u32> = shared.into_iter().map(|tree| bvh.append(geometry, tree)).collect();
        let roots = geometry.instances[1..].iter().map(|instance| shared_roots[instance.shape]);
        bvh.roots = std::iter::once(world_root).chain(roots).collect();
        bvh
    }

    /// Returns the reference to the root.
    fn append(&mut self, geometry: &Geometry, tree: Tree) -> u32 {
        let first_node = self.nodes.len();
        let [mut triangles, mut spheres, mut quads] = [const { Vec::new() }; 3];
        self.nodes.reserve(tree.len());
        for children in tree {
            let mut node =
                Node { centers: [[0.0; LANES]; 3], halves: [[f32::NEG_INFINITY; LANES]; 3], children: [0; LANES] };
            for (lane, (bounds, child)) in children.into_iter().enumerate() {
                let [center, half] = centered(bounds);
                for axis in 0..3 {
                    (node.centers[axis][lane], node.halves[axis][lane]) = (center[axis], half[axis]);
                }
                node.children[lane] = match child {
                    Child::Node(index) => reference(Kind::Node, first_node + index),
                    Child::Leaf(kind, members) => {
                        let (list, earlier) = match kind {
                            Kind::Triangles => (&mut triangles, self.triangles.len()),
                            Kind::Spheres => (&mut spheres, self.spheres.len()),
                            Kind::Quads => (&mut quads, self.quads.len()),
                            Kind::Instance | Kind::Node => {
                                node.children[lane] = reference(kind, members[0] as usize);
                                continue;
                            }
                        };
                        list.push(members);
                        reference(kind, earlier + list.len() - 1)
                    }
                };
            }
            self.nodes.push(node);
        }
        self.triangles.par_extend(triangles.into_par_iter().map(|members| leaf(geometry, members)));
        self.spheres.par_extend(spheres.into_par_iter().map(|members| leaf(geometry, members)));
        self.quads.par_extend(quads.into_par_iter().map(|members| leaf(geometry, members)));
        reference(Kind::Node, first_node)
    }
}

/// Removes the spheres and quads that are better left out of the tree, and returns them by rising id.
fn take_loose(geometry: &Geometry, analytic: &mut Vec<u32>) -> Vec<u32> {
    if analytic.len() <= FEW {
        return std::mem::take(analytic);
    }
    let mut by_area: Vec<(u32, Aabb)> = analytic.iter().map(|&id| (id, geometry.bounds(id))).collect();
    by_area.sort_by(|a, b| a.1.half_area().total_cmp(&b.1.half_area()));
    let (small, candidates) = by_area.split_at(by_area.len() - FEW / 2);
    let rest = small.iter().fold(Aabb::INVALID, |all, (_, bounds)| all.union(bounds));
    let large = candidates.iter().filter(|(_, bounds)| bounds.half_area() > LARGE * rest.half_area());
    let large: Vec<u32> = large.map(|(id, _)| *id).collect();
    analytic.extract_if(.., |id| large.contains(id)).collect()
}

/// The tree over some primitives, by rising id, and instances. Its leaves hold their ids.
fn tree(geometry: &Geometry, primitives: &[u32], instances: &[(u32, Aabb)]) -> Tree {
    let boxes =
        primitives.par_iter().map(|&id| geometry.bounds(id)).chain(instances.par_iter().map(|(_, bounds)| *bounds));
    let boxes: Vec<Aabb> = boxes.collect();
    if boxes.is_empty() {
        return Tree::new();
    }
    let items = (0..boxes.len() as u32).collect();
    let mut binary = PlocBuilder::new().build(PlocSearchDistance::Low, &boxes, items, SortPrecision::U64, 2);
    drop(boxes);
    ReinsertionOptimizer::default().run(&mut binary, 0.02, None);
    let mut tree = collapse(&binary, |item| match primitives.get(item as usize) {
        None => Kind::Instance,
        Some(&id) if id >= geometry.first_triangle() => Kind::Triangles,
        Some(&id) if id >= geometry.first_sphere() => Kind::Spheres,
        Some(_) => Kind::Quads,
    });
    let id = |item: usize| primitives.get(item).copied().unwrap_or_else(|| instances[item - primitives.len()].0);
    for (_, child) in tree.iter_mut().flatten() {
        if let Child::Leaf(_, members) = child {
            *members = members.map(|item| id(item as usize));
        }
    }
    tree
}

/// The centre and half the size of a box that is larger by the errors of rounding. It is never flat, so a ray within
/// a face's plane still enters.
fn centered(bounds: Aabb) -> [[f32; 3]; 2] {
    let (center, half) = (bounds.center(), bounds.diagonal() / 2.0);
    [center.into(), (half + (center.abs() + 4.0 * half.max_element()) * (6.0 * ROUNDING)).into()]
}

/// The bounds of an instance. Boxes from two levels down fit a turned shape far better than its one box does.
fn placed_bounds(tree: &Tree, geometry: &Geometry, instance: usize) -> Aabb {
    let (to_world, error) = geometry.placement(instance);
    let spread = to_world.matrix3.abs();
    let parts = tree[0].iter().flat_map(|entry| match entry.1 {
        Child::Node(index) => &tree[index][..],
        Child::Leaf(..) => std::slice::from_ref(entry),
    });
    parts.fold(Aabb::INVALID, |all, (part, _)| {
        let center = to_world.transform_point3a(part.center());
        let reach = spread * part.diagonal() / 2.0 + Vec3A::splat(2.0 * error);
        all.union(&Aabb::new(center - reach, center + reach))
    })
}

fn leaf<const COLUMNS: usize>(geometry: &Geometry, primitives: [u32; LANES]) -> Leaf<COLUMNS> {
    let rows = primitives.map(|id| match geometry.primitive(id) {
        Primitive::Quad(row) | Primitive::Sphere(row) => row.0,
        Primitive::Triangle([a, b, c]) => {
            let normal = triangle::normal([a, b, c]).unwrap_or_default();
            Row::of(&[&[a.x, b.x, c.x, a.y, b.y, c.y, a.z, b.z, c.z], normal.as_ref()]).0
        }
    });
    Leaf { columns: std::array::from_fn(|column| rows.map(|row| row[column])), primitives }
}
