//! Finds the surfaces that coincide, where it matters which of them a ray meets first.
//!
//! Rounding decides which of two such surfaces is nearer, and a ray that leaves one starts beyond both. So glass on a floor would
//! make a hole in it. Only rays that end at the places found here pay for looking more closely.

mod instances;
mod overlap;

use std::ops::ControlFlow;

use overlap::Overlap;
use rayon::prelude::*;

use crate::aabb::Aabb;
use crate::bvh::{Bvh, Content, Neighbour};
use crate::geometry::{Contacts, Geometry, MaterialId};
use crate::material::{MaterialFlags, Materials, RareFlags};
use crate::simd::{LANES, TINY};

/// A leaf is compared with at most this many others, and at most this many pairs of primitives are looked at closely. That keeps
/// the time linear in a heap of slivers or in a stack of copies.
const MOST_NEIGHBOURS: usize = 512;
const MOST_PAIRS: usize = 4096;
/// Normals with a smaller cosine than this between them are not parallel.
const PARALLEL: f32 = 0.999;

#[derive(Clone, Copy)]
pub struct ContactFinder<'a> {
    pub geometry: &'a Geometry,
    pub bvh: &'a Bvh,
    pub materials: &'a Materials,
}

/// Two primitives of one space that coincide.
struct Contact {
    primitives: [u32; 2],
    overlap: Overlap,
}

/// What the instances that use one shared shape put on it.
#[derive(Clone, Copy, Default)]
struct ShapeUse {
    /// Any one of them.
    instance: Option<u32>,
    /// A material of theirs that makes every contact matter.
    see_through: Option<MaterialId>,
}

impl ContactFinder<'_> {
    /// The result does not depend on the number of threads.
    pub fn find(self) -> Contacts {
        let mut contacts = Contacts::default();
        for Contact { primitives, overlap } in self.within_tree(0, None) {
            for primitive in primitives {
                contacts.primitives.add(primitive, overlap.region, overlap.gap);
                contacts.involve_lamps |= self.geometry.own_material(primitive).has(MaterialFlags::EMITS);
            }
        }
        self.add_shared_shapes(&mut contacts);
        self.add_between_instances(&mut contacts);
        contacts
    }

    fn add_shared_shapes(self, contacts: &mut Contacts) {
        let geometry = self.geometry;
        let mut uses = vec![ShapeUse::default(); geometry.shared.len()];
        for (number, instance) in (0..).zip(&geometry.instances).skip(1) {
            let replacement = geometry.material_override(number as usize);
            let shape_use = &mut uses[instance.shape];
            shape_use.instance = Some(number);
            shape_use.see_through =
                shape_use.see_through.or(replacement.filter(|&material| self.is_lamp_or_solid(material)));
        }
        let search = |(shape, shape_use): (usize, &ShapeUse)| {
            let has_tree = geometry.shared[shape].clone().any(|primitive| geometry.has_area(primitive));
            let instance = shape_use.instance.filter(|_| has_tree);
            instance.map_or_default(|instance| self.within_tree(instance, shape_use.see_through))
        };
        let found: Vec<Vec<Contact>> = uses.par_iter().enumerate().map(search).collect();
        let mut gaps = vec![0.0f32; found.len()];
        for (shape, found) in found.iter().enumerate() {
            for Contact { primitives, overlap } in found {
                primitives.iter().for_each(|&primitive| contacts.primitives.add(primitive, Aabb::EVERYTHING, TINY));
                gaps[shape] = gaps[shape].max(overlap.gap);
                contacts.involve_lamps |= self.materials.any_has(MaterialFlags::EMITS);
            }
        }
        for (number, instance) in geometry.instances.iter().enumerate().skip(1).filter(|(_, it)| gaps[it.shape] > 0.0) {
            let stretch = (geometry.instance_to_world(number).matrix3.abs() * glam::Vec3A::ONE).max_element();
            let gap = gaps[instance.shape] * stretch + 4.0 * geometry.to_object[number].error;
            contacts.instances.add(number as u32, Aabb::EMPTY, gap);
        }
    }

    /// The contacts among the primitives in the tree of an instance, which have this material if there is a `replacement`.
    fn within_tree(self, instance: u32, replacement: Option<MaterialId>) -> Vec<Contact> {
        let material = |primitive| replacement.unwrap_or(self.geometry.own_material(primitive));
        let mut leaves = Vec::new();
        self.bvh.visit_within(instance, Aabb::EVERYTHING, &mut |neighbour| {
            leaves.extend(Leaf::new(neighbour, material));
            ControlFlow::Continue(())
        });
        let loose = self.bvh.loose_primitives().filter(|_| instance == 0);
        let loose: Vec<Leaf> = loose.map(|primitive| Leaf::single(self.geometry, primitive)).collect();
        // Most of a large mesh is in no doubt, so the tree is not even searched for it.
        let is_uniform =
            leaves.array_windows().all(|[a, b]| self.look_alike(a, b)) && leaves.iter().all(|a| self.look_alike(a, a));

        let search = |leaf: &Leaf| {
            let mut comparison = Comparison { finder: self, found: Vec::new(), pairs: 0 };
            let reach = leaf.reach();
            loose
                .iter()
                .filter(|other| reach.intersection(&other.bounds).is_some())
                .for_each(|other| comparison.add(leaf, other));
            let mut neighbours = 0;
            if !is_uniform {
                self.bvh.visit_within(instance, reach, &mut |neighbour| {
                    // Of two leaves, the smaller does the work, since it is the one that has few neighbours.
                    if let Content::Leaf { primitives, .. } = neighbour.content
                        && (neighbour.bounds.half_area(), primitives[0])
                            >= (leaf.bounds.half_area(), leaf.primitives[0])
                        && let Some(other) = Leaf::new(neighbour, material)
                    {
                        comparison.add(leaf, &other);
                    }
                    neighbours += 1;
                    if neighbours < MOST_NEIGHBOURS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                });
            }
            comparison.found
        };
        let mut among_loose = Comparison { finder: self, found: Vec::new(), pairs: 0 };
        for (index, leaf) in loose.iter().enumerate() {
            loose[..index].iter().for_each(|other| among_loose.add(leaf, other));
        }
        among_loose.found.par_extend(leaves.par_iter().flat_map_iter(search));
        among_loose.found
    }

    /// Whether the two leaves are all of one material, and it cannot matter which of its faces a ray meets.
    fn look_alike(self, first: &Leaf, second: &Leaf) -> bool {
        let material = first.materials[0];
        first.materials == [material; LANES]
            && second.materials == first.materials
            && !material.has(MaterialFlags::NEEDS_ATTRIBUTES)
            && !self.is_lamp_or_solid(material)
    }

    fn is_lamp_or_solid(self, material: MaterialId) -> bool {
        material.has(MaterialFlags::EMITS) || self.materials.has_rare(material, RareFlags::HAS_SIDES)
    }

    fn lets_light_through(self, material: MaterialId) -> bool {
        material.has(MaterialFlags::TRANSPARENT | MaterialFlags::TRANSMITS)
            || self.materials.has_rare(material, RareFlags::HAS_SIDES)
    }

    /// Whether a picture can depend on which of two coinciding primitives a ray meets.
    fn matters(self, materials: [MaterialId; 2], overlap: &Overlap) -> bool {
        if materials.iter().any(|&material| self.lets_light_through(material)) {
            return true;
        }
        let has_lamp = materials.iter().any(|material| material.has(MaterialFlags::EMITS));
        let differ = materials[0] != materials[1] || materials[0].has(MaterialFlags::NEEDS_ATTRIBUTES) || has_lamp;
        // Other opaque faces that are opposite each other are where one thing stands on another, and no ray gets there.
        let is_seen = has_lamp || overlap.face_the_same_way || overlap.are_quads;
        differ && (overlap.are_back_to_back || is_seen && !overlap.are_settled_by_number)
    }
}

/// Up to sixteen primitives of one kind.
struct Leaf {
    bounds: Aabb,
    count: usize,
    primitives: [u32; LANES],
    materials: [MaterialId; LANES],
    /// Spheres have none.
    normals: Option<[[f32; LANES]; 3]>,
}

impl Leaf {
    fn new(Neighbour { bounds, content }: Neighbour, material: impl Fn(u32) -> MaterialId) -> Option<Self> {
        let Content::Leaf { primitives, normals } = content else { return None };
        let count = 1 + primitives.array_windows().filter(|[a, b]| a != b).count();
        Some(Self {
            bounds,
            count,
            primitives: *primitives,
            materials: primitives.map(material),
            normals: normals.copied(),
        })
    }

    fn single(geometry: &Geometry, primitive: u32) -> Self {
        let normal = (primitive < geometry.first_sphere()).then(|| geometry.outward(primitive));
        let bounds = geometry.bounds(primitive);
        Self {
            bounds: bounds.grown(overlap::rounding_within(bounds)),
            count: 1,
            primitives: [primitive; LANES],
            materials: [geometry.own_material(primitive); LANES],
            normals: normal.map(|normal| normal.to_array().map(|coordinate| [coordinate; LANES])),
        }
    }

    /// All that may coincide with its primitives touches this.
    fn reach(&self) -> Aabb {
        self.bounds.grown(overlap::rounding_within(self.bounds))
    }
}

/// The search for the contacts of one leaf.
struct Comparison<'a> {
    finder: ContactFinder<'a>,
    found: Vec<Contact>,
    pairs: usize,
}

impl Comparison<'_> {
    fn add(&mut self, leaf: &Leaf, other: &Leaf) {
        let geometry = self.finder.geometry;
        if leaf.normals.is_some() != other.normals.is_some()
            || self.pairs > MOST_PAIRS
            || self.finder.look_alike(leaf, other)
        {
            return;
        }
        let is_same_leaf = leaf.primitives == other.primitives;
        let shells = other.primitives.map(|primitive| geometry.shell_of(primitive));
        for own in 0..leaf.count {
            let cosines: [f32; LANES] = match (&leaf.normals, &other.normals) {
                (Some([x, y, z]), Some([xs, ys, zs])) => {
                    std::array::from_fn(|lane| x[own] * xs[lane] + y[own] * ys[lane] + z[own] * zs[lane])
                }
                _ => [1.0; LANES],
            };
            let shell = geometry.shell_of(leaf.primitives[own]);
            for lane in 0..if is_same_leaf { own } else { other.count } {
                let materials = [leaf.materials[own], other.materials[lane]];
                let continues = materials[0] == materials[1] && shell == shells[lane];
                if cosines[lane] < -PARALLEL || cosines[lane] > PARALLEL && !continues {
                    self.pairs += 1;
                    let primitives = [leaf.primitives[own], other.primitives[lane]];
                    let overlap =
                        Overlap::of(geometry, primitives).filter(|overlap| self.finder.matters(materials, overlap));
                    self.found.extend(overlap.map(|overlap| Contact { primitives, overlap }));
                }
            }
        }
    }
}
