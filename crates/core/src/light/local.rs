//! Lights within the scene: glowing primitives, and points.
//!
//! Instances of a glowing shape share one tree, which hangs below the world's and is walked in their own space.

use std::collections::HashMap;

use glam::{Mat3, Vec3A};

use super::LightSample;
use super::cluster::Source;
use super::emitters::sources;
use super::tree::{NO_SEAT, NODE, Receivers, Seat, Tree};
use crate::bvh::Hit;
use crate::color::brightness;
use crate::geometry::{Geometry, NOTHING};
use crate::material::{COATED_EMISSION, EMITS, Materials, PHANTOM, Site, TWO_SIDED, UNSAMPLED, VEILED, has, unmixed};
use crate::sampling::{hash, unit_interval};
use crate::shape::Ray;
use crate::simd::*;

/// An entry with this bit is an instance. One with neither this nor [`NODE`] is a primitive.
const INSTANCE: u32 = 1 << 30;
/// A number that has made a choice as unlikely as this has too few bits left for another.
const USED_UP: f32 = 1.0 / 4096.0;

/// The lights of the world, or of a shared shape.
struct Group {
    root: u32,
    /// The entries and their seats, by rising entry.
    seats: Vec<(u32, Seat)>,
    whole: Source,
}

impl Group {
    fn new(tree: &mut Tree, mut sources: Vec<Source>) -> Option<Self> {
        sources.retain(|source| source.intensity > 0.0);
        if sources.is_empty() {
            return None;
        }
        let whole = Source::enclosing(&sources);
        // Only ratios matter within a tree, and these cannot overflow.
        let strongest = sources.iter().fold(0.0, |most, source| source.intensity.max(most));
        sources.iter_mut().for_each(|source| source.intensity = (source.intensity / strongest).max(1e-20));
        let mut seats: Vec<(u32, Seat)> = Vec::with_capacity(sources.len());
        let root = tree.grow(&mut sources, |entry, seat| seats.push((entry, seat)));
        if seats.is_empty() {
            seats.push((root, NO_SEAT));
        }
        seats.sort_unstable();
        Some(Self { root, seats, whole })
    }

    fn seat(&self, entry: u32) -> Option<Seat> {
        self.seats.binary_search_by_key(&entry, |&(entry, _)| entry).ok().map(|place| self.seats[place].1)
    }
}

#[derive(Default)]
pub struct Local {
    tree: Tree,
    groups: Vec<Group>,
    /// For each instance, its group or [`NOTHING`].
    group_of: Vec<u32>,
    /// For each instance, the root of its group.
    roots: Vec<u32>,
    /// The glowing primitives and points, with each instance's counted.
    pub count: u64,
}

impl Local {
    pub fn new(geometry: &Geometry, materials: &Materials) -> Self {
        let mut local = Self { group_of: vec![NOTHING; geometry.instances.len()], ..Self::default() };
        if materials.flags & EMITS == 0 {
            return local;
        }
        let mut in_world = sources(geometry, materials, geometry.placed_directly(), 0);
        local.count = in_world.len() as u64;
        let mut shared = HashMap::new();
        for (index, instance) in (0..).zip(&geometry.instances).skip(1) {
            let replacement = geometry.material_override(index as usize);
            if replacement.is_some_and(|handle| handle & EMITS == 0 || materials.one_has(handle, UNSAMPLED)) {
                continue;
            }
            // Instances that differ only in the factor of their emission can share a tree.
            let pattern = replacement.map(|handle| (handle & TWO_SIDED, materials.emission(handle).1));
            let factor = replacement.map_or(1.0, |handle| brightness(materials.emission(handle).0));
            let (group, first_factor) = *shared.entry((instance.shape, pattern)).or_insert_with(|| {
                let primitives = geometry.shared[instance.shape].clone();
                (local.add_group(sources(geometry, materials, primitives, index)), factor)
            });
            local.group_of[index as usize] = group;
            if let Some(group) = local.groups.get(group as usize) {
                local.count += group.seats.len() as u64;
                in_world.push(placed(&group.whole, geometry, index, factor / first_factor));
            }
        }
        local.group_of[0] = local.add_group(in_world);
        local.roots = (0..geometry.instances.len() as u32)
            .map(|instance| local.group(instance).map_or(0, |group| group.root))
            .collect();
        local
    }

    fn add_group(&mut self, sources: Vec<Source>) -> u32 {
        let Some(group) = Group::new(&mut self.tree, sources) else { return NOTHING };
        self.groups.push(group);
        self.groups.len() as u32 - 1
    }

    #[inline(always)]
    fn group(&self, instance: u32) -> Option<&Group> {
        self.groups.get(self.group_of[instance as usize] as usize)
    }

    pub fn is_sampled(&self) -> bool {
        self.group(0).is_some()
    }

    /// Roughly the irradiance that these lights give around a point.
    pub fn level(&self, point: glam::Vec3) -> Option<f32> {
        let whole = self.group(0)?.whole;
        let distance = whole.center.distance(point.into()) + whole.radius + 1.0;
        Some(whole.intensity / distance / distance)
    }

    /// A zero `normal` takes light from all sides.
    #[inline(always)]
    pub fn sample<S: Simd>(
        &self,
        (geometry, materials): (&Geometry, &Materials),
        from: Vec3<S>,
        normal: Vec3<S>,
        [u, v, choice]: [Float<S>; 3],
        active: Mask<S>,
    ) -> LightSample<S> {
        outlined!(u.simd, {
            let simd = u.simd;
            let (target, chance) = self.choose(geometry, Receivers { position: from, normal }, choice, active);
            let active = active & chance.simd_gt(0.0);
            let (aim, points) = geometry.aim(from, target, [u, v], active);
            let active = active & aim.density.simd_gt(0.0);
            let handle = geometry.material(target.primitive, target.instance);
            let (mut radiance, textured) = materials.plain_emission(handle, -aim.direction, aim.front);
            let phantom = materials.have(handle, PHANTOM);
            let varied = (textured | has(handle, VEILED) | materials.have(handle, COATED_EMISSION)) & active;
            if varied.any_true() {
                let (ray, hit) =
                    (Ray { origin: from, direction: aim.direction }, Hit { distance: aim.distance, ..target });
                let glow = outlined!(simd, {
                    let handle = unmixed(geometry, materials, ray, hit, varied);
                    let site = Site::new(geometry, materials, ray, hit, handle, varied);
                    site.emission() * site.opacity().only_or(!phantom, 1.0)
                });
                radiance = Vec3::select(varied, glow, radiance);
            }
            let density = aim.density * chance;
            let weight =
                (materials.within_range(handle, radiance, aim.distance) / density).only(active & density.simd_gt(TINY));
            LightSample {
                direction: aim.direction,
                reach: aim.reach,
                weight,
                density: density.only_or(!(points | phantom), f32::INFINITY),
            }
        })
    }

    /// The density with which [`sample`](Self::sample), at the ray's origin, chooses the point that it hit.
    /// `from_behind` has the lanes that hit the back of a surface.
    #[inline(always)]
    pub fn density<S: Simd>(
        &self,
        geometry: &Geometry,
        ray: Ray<S>,
        normal: Vec3<S>,
        hit: Hit<S>,
        from_behind: Mask<S>,
        active: Mask<S>,
    ) -> Float<S> {
        let simd = normal.simd;
        let (mut outer, mut inner, mut known) = ([NO_SEAT; LANES], [NO_SEAT; LANES], 0);
        for lane in set_bits(active.to_bitmask()) {
            let (primitive, instance) = (hit.primitive[lane], hit.instance[lane]);
            let seat = |instance, entry| self.group(instance)?.seat(entry);
            let seats = if instance == 0 {
                seat(0, primitive).zip(Some(NO_SEAT))
            } else {
                seat(0, instance | INSTANCE).zip(seat(instance, primitive))
            };
            if let Some(seats) = seats {
                (outer[lane], inner[lane]) = seats;
                known |= 1 << lane;
            }
        }
        let (mut receivers, mut chance) = (Receivers { position: ray.origin, normal }, float(simd, 1.0));
        for seats in [outer, inner] {
            chance *= self.tree.chance(Uint::simd_from(simd, seats), &receivers);
            if inner == [NO_SEAT; LANES] {
                break;
            }
            (receivers.position, receivers.normal) = geometry.inside_instance(ray.origin, normal, hit.instance);
        }
        (geometry.aim_density(ray, hit, from_behind, active) * chance).only(Mask::from_bitmask(simd, known))
    }

    /// Walks all lanes down the tree, a level at a time.
    #[inline(always)]
    fn choose<S: Simd>(
        &self,
        geometry: &Geometry,
        mut receivers: Receivers<S>,
        mut u: Float<S>,
        active: Mask<S>,
    ) -> (Hit<S>, Float<S>) {
        let simd = u.simd;
        let (mut entry, mut instance, mut chance) = (uint(simd, self.roots[0]), uint(simd, 0), float(simd, 1.0));
        let (mut spare, mut renewed_at) = (u.to_bits() ^ receivers.position.x.to_bits(), chance);
        loop {
            let walking = active & chance.simd_gt(0.0);
            let entering = walking & has(entry, INSTANCE);
            if entering.any_true() {
                instance = entering.select(entry & !INSTANCE, instance);
                let (position, normal) = geometry.inside_instance(receivers.position, receivers.normal, instance);
                receivers.position = Vec3::select(entering, position, receivers.position);
                receivers.normal = Vec3::select(entering, normal, receivers.normal);
                entry = entering.select(gather(&self.roots, instance), entry);
            }
            let descending = walking & has(entry, NODE);
            if !descending.any_true() {
                return (Hit { distance: u, primitive: entry, instance }, chance);
            }
            let used_up = descending & chance.simd_lt(renewed_at * USED_UP);
            if used_up.any_true() {
                spare = used_up.select(hash(hash(spare) ^ entry), spare);
                (u, renewed_at) = (used_up.select(unit_interval(spare), u), used_up.select(chance, renewed_at));
            }
            let choice = self.tree.choose(entry, &receivers, u, descending);
            (entry, u) = (descending.select(choice.entry, entry), descending.select(choice.rest, u));
            chance *= choice.chance.only_or(descending, 1.0);
        }
    }

    pub fn bytes(&self) -> usize {
        self.tree.bytes() + self.groups.iter().map(|group| size_of_val(&group.seats[..])).sum::<usize>()
    }
}

/// The lights of an instance as one source in the world, which shines all round.
fn placed(whole: &Source, geometry: &Geometry, instance: u32, factor: f32) -> Source {
    let (to_world, _) = geometry.placement(instance as usize);
    let Mat3 { x_axis, y_axis, z_axis } = to_world.matrix3.into();
    let area_scale =
        (x_axis.cross(y_axis).length() + y_axis.cross(z_axis).length() + z_axis.cross(x_axis).length()) / 3.0;
    let bounds = whole.bounds.transformed(to_world);
    // Flat lights that face all ways give a quarter of their head-on sum.
    let facing = if whole.axis == Vec3A::ZERO && whole.spread == 1.0 { 1.0 } else { 0.25 };
    Source {
        bounds,
        intensity: whole.intensity * factor * area_scale * facing,
        axis: Vec3A::ZERO,
        spread: 1.0,
        center: bounds.center(),
        radius: bounds.diagonal().length() / 2.0,
        depth: 0.0,
        entry: instance | INSTANCE,
    }
}
