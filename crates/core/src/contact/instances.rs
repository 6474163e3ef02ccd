//! Finds where an instance may coincide with something else.
//!
//! Comparing the primitives of every instance would take as long as if none were shared, so only boxes are compared. A place
//! that is marked in vain costs a little time, and changes nothing.

use std::ops::ControlFlow;

use rayon::prelude::*;

use super::ContactFinder;
use super::overlap::{most_clearance, rounding_within};
use crate::aabb::Aabb;
use crate::bvh::Content;
use crate::geometry::{Contacts, Primitive};
use crate::material::{MaterialFlags, RareFlags};

/// All instances together look at about this many leaves and other instances, but each may look at the second number.
const BUDGET: usize = 1 << 24;
const LEAST_SHARE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Primitive(u32),
    Instance(u32),
}

/// An instance, or a primitive of the world itself.
struct Body {
    item: Item,
    bounds: Aabb,
    /// Around its lamps and its solids, if it has any.
    sensitive: Option<Aabb>,
    is_round: bool,
    /// How far rounding may move its surface, beyond what its place says.
    error: f32,
}

impl ContactFinder<'_> {
    pub(super) fn add_between_instances(self, contacts: &mut Contacts) {
        let geometry = self.geometry;
        if !geometry.has_instances() {
            return;
        }
        let sensitive_parts = |primitives: &std::ops::Range<u32>| {
            let parts = primitives.clone().filter(|&primitive| self.is_lamp_or_solid(geometry.own_material(primitive)));
            parts.map(|primitive| geometry.bounds(primitive)).reduce(|a, b| a.union(&b))
        };
        let sensitive: Vec<Option<Aabb>> = geometry.shared.par_iter().map(sensitive_parts).collect();
        let mut instances = Vec::new();
        self.bvh.visit_within(0, Aabb::EVERYTHING, &mut |neighbour| {
            if let Content::Instance(number) = neighbour.content {
                instances.push((number, neighbour.bounds));
            }
            ControlFlow::Continue(())
        });
        let has_lamps = self.materials.any_has(MaterialFlags::EMITS);
        let any_is_sensitive = has_lamps || self.materials.any_has_rare(RareFlags::HAS_SIDES);
        let share = (BUDGET / instances.len().max(1)).max(LEAST_SHARE);
        let loose: Vec<Body> = self.bvh.loose_primitives().map(|primitive| self.primitive_body(primitive)).collect();

        let search = |&(number, bounds): &(u32, Aabb)| {
            let body = self.instance_body(number, bounds, &sensitive);
            let mut found = Vec::new();
            let mut compare =
                |other: &Body| found.extend(body.contact_with(other).map(|place| (body.item, other.item, place)));
            loose.iter().for_each(&mut compare);
            // Without lamps and solids, only the other side of the same thing matters, and that has the same centre.
            let region = if any_is_sensitive { bounds } else { Aabb::from_point(bounds.center()) };
            let mut visited = 0;
            self.bvh.visit_within(0, region.grown(rounding_within(bounds)), &mut |neighbour| {
                match neighbour.content {
                    Content::Instance(other) if other == number => {}
                    Content::Instance(other) => compare(&self.instance_body(other, neighbour.bounds, &sensitive)),
                    Content::Leaf { primitives, .. } => {
                        let may_matter = |primitive: &&u32| {
                            body.sensitive.is_some() || self.is_lamp_or_solid(geometry.own_material(**primitive))
                        };
                        let distinct = primitives.chunk_by(|a, b| a == b).map(|same| &same[0]);
                        distinct.filter(may_matter).for_each(|&primitive| compare(&self.primitive_body(primitive)));
                    }
                }
                visited += 1;
                if visited < share { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            found
        };
        // Each batch is booked before the next is searched, which bounds the memory.
        for batch in instances.chunks((1 << 16) / share + 1) {
            let found: Vec<_> = batch.par_iter().flat_map_iter(search).collect();
            contacts.involve_lamps |= has_lamps && !found.is_empty();
            for (first, second, (region, gap)) in found {
                for item in [first, second] {
                    match item {
                        Item::Primitive(primitive) => contacts.primitives.add(primitive, region, gap),
                        Item::Instance(instance) => contacts.instances.add(instance, region, gap),
                    }
                }
            }
        }
    }

    fn instance_body(self, number: u32, bounds: Aabb, sensitive_parts: &[Option<Aabb>]) -> Body {
        let geometry = self.geometry;
        let shape = geometry.instances[number as usize].shape;
        let sensitive = match geometry.material_override(number as usize) {
            Some(material) => self.is_lamp_or_solid(material).then_some(bounds),
            None => sensitive_parts[shape].map(|parts| parts.transformed(geometry.instance_to_world(number as usize))),
        };
        let is_round = geometry.shared[shape].start < geometry.first_triangle();
        Body {
            item: Item::Instance(number),
            bounds,
            sensitive,
            is_round,
            error: 4.0 * geometry.to_object[number as usize].error,
        }
    }

    fn primitive_body(self, primitive: u32) -> Body {
        let geometry = self.geometry;
        let bounds = geometry.bounds(primitive);
        Body {
            item: Item::Primitive(primitive),
            bounds,
            sensitive: self.is_lamp_or_solid(geometry.own_material(primitive)).then_some(bounds),
            is_round: matches!(geometry.primitive(primitive), Primitive::Sphere(_)),
            error: 2.0 * most_clearance(bounds, geometry.outward(primitive)),
        }
    }
}

impl Body {
    /// The region and the gap, if the two may coincide where it matters. `self` is an instance.
    fn contact_with(&self, other: &Self) -> Option<(Aabb, f32)> {
        let gap = rounding_within(self.bounds) + self.error + other.error;
        let offset = (self.bounds.min - other.bounds.min).abs().max((self.bounds.max - other.bounds.max).abs());
        let are_twins = offset.max_element() <= gap;
        if self.is_round != other.is_round || self.is_round && !are_twins {
            return None;
        }
        let within =
            |part: Option<Aabb>, body: &Self| part?.grown(4.0 * gap).intersection(&body.bounds.grown(4.0 * gap));
        let twins = are_twins.then(|| self.bounds.grown(4.0 * gap));
        let regions = [within(self.sensitive, other), within(other.sensitive, self), twins];
        Some((regions.into_iter().flatten().reduce(|a, b| a.union(&b))?, gap))
    }
}
