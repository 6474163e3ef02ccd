//! Chooses among all local lights.
//!
//! Instances of a glowing shape share one tree, which hangs below the world's and is walked in their own space.

use std::collections::HashMap;

use glam::{Mat3, Vec3A};

use super::cluster::LightBounds;
use super::emitters::{is_sampled, sources};
use super::tree::{Importance, LightTree, NO_SLOT, NODE, TreeSlot};
use crate::color::brightness;
use crate::geometry::Geometry;
use crate::material::{MaterialFlags, Materials};
use crate::ray::Hit;
use crate::sampling::{hash, unit_interval};
use crate::simd::*;

/// An entry with this bit is an instance. One with neither this nor [`NODE`] is a primitive.
const INSTANCE: u32 = 1 << 30;
const _: () = assert!(crate::bvh::MAX_PRIMITIVES <= INSTANCE as u64 && INSTANCE < NODE);

/// A number that has made a choice as unlikely as this has too few bits left for another.
const USED_UP: f32 = 1.0 / 4096.0;

/// The lights of the world, or of a shared shape.
struct Group {
    root: u32,
    /// The entries and their slots, by rising entry.
    slots: Vec<(u32, TreeSlot)>,
    whole: LightBounds,
}

impl Group {
    fn new(tree: &mut LightTree, mut sources: Vec<LightBounds>) -> Option<Self> {
        sources.retain(|source| source.intensity > 0.0);
        if sources.is_empty() {
            return None;
        }
        let whole = LightBounds::enclosing(&sources);
        // Only ratios matter within a tree, and these cannot overflow.
        let strongest = sources.iter().fold(0.0, |most, source| source.intensity.max(most));
        sources.iter_mut().for_each(|source| source.intensity = (source.intensity / strongest).max(1e-20));
        let mut slots: Vec<(u32, TreeSlot)> = Vec::with_capacity(sources.len());
        let root = tree.grow(&mut sources, |entry, slot| slots.push((entry, slot)));
        if slots.is_empty() {
            slots.push((root, NO_SLOT));
        }
        slots.sort_unstable();
        Some(Self { root, slots, whole })
    }

    fn slot(&self, entry: u32) -> Option<TreeSlot> {
        self.slots.binary_search_by_key(&entry, |&(entry, _)| entry).ok().map(|place| self.slots[place].1)
    }
}

#[derive(Default)]
pub struct LightHierarchy {
    tree: LightTree,
    groups: Vec<Group>,
    /// For each instance, its group if it has lights. The first instance is the world.
    group_of: Vec<Option<u32>>,
    /// For each instance, the root of its group.
    roots: Vec<u32>,
    /// The glowing primitives and points, with each instance's counted.
    pub count: u64,
}

impl LightHierarchy {
    pub fn new(geometry: &Geometry, materials: &Materials) -> Self {
        let mut lights = Self { group_of: vec![None; geometry.instances.len()], ..Self::default() };
        if !materials.any_has(MaterialFlags::EMITS) {
            return lights;
        }
        let mut in_world = sources(geometry, materials, geometry.placed_directly(), 0);
        lights.count = in_world.len() as u64;
        let mut shared = HashMap::new();
        for (index, instance) in (0..).zip(&geometry.instances).skip(1) {
            let replacement = geometry.material_override(index as usize);
            if replacement.is_some_and(|material| !is_sampled(materials, material)) {
                continue;
            }
            // Instances that differ only in the factor of their emission can share a tree.
            let pattern = replacement
                .map(|material| (material.has(MaterialFlags::TWO_SIDED), materials.emission(material).texture));
            let factor = replacement.map_or(1.0, |material| brightness(materials.emission(material).factor.into()));
            let (group, first_factor) = *shared.entry((instance.shape, pattern)).or_insert_with(|| {
                let primitives = geometry.shared[instance.shape].clone();
                (lights.add_group(sources(geometry, materials, primitives, index)), factor)
            });
            lights.group_of[index as usize] = group;
            if let Some(group) = group.map(|group| &lights.groups[group as usize]) {
                lights.count += group.slots.len() as u64;
                in_world.push(placed(&group.whole, geometry, index, factor / first_factor));
            }
        }
        lights.group_of[0] = lights.add_group(in_world);
        let instances = 0..geometry.instances.len() as u32;
        lights.roots = instances.map(|instance| lights.group(instance).map_or(0, |group| group.root)).collect();
        lights
    }

    fn add_group(&mut self, sources: Vec<LightBounds>) -> Option<u32> {
        self.groups.push(Group::new(&mut self.tree, sources)?);
        Some(self.groups.len() as u32 - 1)
    }

    #[inline(always)]
    fn group(&self, instance: u32) -> Option<&Group> {
        self.groups.get(self.group_of[instance as usize]? as usize)
    }

    /// Whether there is any light to choose.
    pub fn is_sampled(&self) -> bool {
        self.group(0).is_some()
    }

    /// The lights are divided into up to sixteen branches of lights that are near each other. This is each one's probability when
    /// lights are chosen by their intensity.
    pub fn branch_pmfs(&self) -> [f32; LANES] {
        self.group(0).map_or([0.0; LANES], |world| self.tree.branch_pmfs(world.root))
    }

    #[inline]
    pub fn branch_of(&self, primitive: u32, instance: u32) -> usize {
        let entry = if instance == 0 { primitive } else { instance | INSTANCE };
        self.group(0).and_then(|world| world.slot(entry)).map_or(0, |slot| self.tree.branch_of(slot))
    }

    /// Roughly the irradiance that these lights give around a point.
    pub fn irradiance_near(&self, point: glam::Vec3) -> Option<f32> {
        let whole = self.group(0)?.whole;
        let distance = whole.center.distance(point.into()) + whole.radius + 1.0;
        Some(whole.intensity / distance / distance)
    }

    /// Walks all lanes down the tree, a level at a time. Returns each one's light and its probability. `salt` is any bits that
    /// differ from lane to lane.
    #[inline(always)]
    pub fn choose<S: Simd>(
        &self,
        geometry: &Geometry,
        mut importance: impl Importance<S>,
        mut u: Float<S>,
        salt: Uint<S>,
        active: Mask<S>,
    ) -> (Hit<S>, Float<S>) {
        let simd = u.simd;
        let mut entry = uint(simd, self.roots[0]);
        let mut instance = uint(simd, 0);
        let mut pmf = float(simd, 1.0);
        let mut spare_bits = u.to_bits() ^ salt;
        let mut renewed_at = pmf;
        loop {
            let walking = active & pmf.simd_gt(0.0);
            let entering = walking & has_bits(entry, INSTANCE);
            if entering.any_true() {
                instance = entering.select(entry & !INSTANCE, instance);
                importance = importance.inside(geometry, instance, entering);
                entry = entering.select(gather(&self.roots, instance), entry);
            }
            let descending = walking & has_bits(entry, NODE);
            if !descending.any_true() {
                return (Hit { distance: u, primitive: entry, instance }, pmf);
            }
            let used_up = descending & pmf.simd_lt(renewed_at * USED_UP);
            if used_up.any_true() {
                spare_bits = used_up.select(hash(hash(spare_bits) ^ entry), spare_bits);
                u = used_up.select(unit_interval(spare_bits), u);
                renewed_at = used_up.select(pmf, renewed_at);
            }
            let choice = self.tree.choose(entry, &importance, u, descending);
            entry = descending.select(choice.entry, entry);
            u = descending.select(choice.rest, u);
            pmf *= choice.pmf.only_or(descending, 1.0);
        }
    }

    /// The probability with which [`choose`](Self::choose) gives these primitives, and the lanes in which it can at all.
    #[inline(always)]
    pub fn pmf<S: Simd>(
        &self,
        geometry: &Geometry,
        mut importance: impl Importance<S>,
        light: Hit<S>,
        active: Mask<S>,
    ) -> (Float<S>, Mask<S>) {
        let simd = light.distance.simd;
        let mut in_world = [NO_SLOT; LANES];
        let mut in_instance = [NO_SLOT; LANES];
        let mut is_light = 0;
        for lane in set_bits(active.to_bitmask()) {
            let slot = |instance, entry| self.group(instance)?.slot(entry);
            let slots = match light.instance[lane] {
                0 => slot(0, light.primitive[lane]).zip(Some(NO_SLOT)),
                instance => slot(0, instance | INSTANCE).zip(slot(instance, light.primitive[lane])),
            };
            if let Some(slots) = slots {
                (in_world[lane], in_instance[lane]) = slots;
                is_light |= 1 << lane;
            }
        }
        let mut pmf = float(simd, 1.0);
        for (level, slots) in [in_world, in_instance].into_iter().enumerate() {
            if level > 0 {
                if slots == [NO_SLOT; LANES] {
                    break;
                }
                importance = importance.inside(geometry, light.instance, active);
            }
            pmf *= self.tree.pmf(Uint::simd_from(simd, slots), &importance);
        }
        (pmf, Mask::from_bitmask(simd, is_light))
    }

    pub fn bytes(&self) -> usize {
        self.tree.bytes() + self.groups.iter().map(|group| size_of_val(&group.slots[..])).sum::<usize>()
    }
}

/// The lights of an instance as one source in the world, which shines all round.
fn placed(whole: &LightBounds, geometry: &Geometry, instance: u32, factor: f32) -> LightBounds {
    let to_world = geometry.instance_to_world(instance as usize);
    let Mat3 { x_axis, y_axis, z_axis } = to_world.matrix3.into();
    let area_scale =
        (x_axis.cross(y_axis).length() + y_axis.cross(z_axis).length() + z_axis.cross(x_axis).length()) / 3.0;
    let bounds = whole.bounds.transformed(to_world);
    // Flat lights that face all ways give a quarter of their head-on sum.
    let alignment = if whole.axis == Vec3A::ZERO && whole.spread == 1.0 { 1.0 } else { 0.25 };
    LightBounds {
        bounds,
        intensity: whole.intensity * factor * area_scale * alignment,
        axis: Vec3A::ZERO,
        spread: 1.0,
        center: bounds.center(),
        radius: bounds.diagonal().length() / 2.0,
        depth: 0.0,
        entry: instance | INSTANCE,
    }
}
