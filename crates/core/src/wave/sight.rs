//! Traces rays through *veils*: surfaces that light may cross unbent, by opacity or as a thin, smooth wall.
//!
//! A ray that passes one is traced again, for the hits after it. Its origin stays the same, so the crossing is no
//! bounce, and the weights of multiple importance sampling still hold.

use crate::World;
use crate::bvh::{Hit, Hits, Query, Tracer};
use crate::material::{Site, VEILED, has};
use crate::sampling::{Decision, Sampler, hash};
use crate::shape::Ray;
use crate::simd::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Stops at a veil by chance.
    Path,
    /// Passes every veil, and is dimmed by it.
    Shadow,
}

lanes! {
    struct Probe<S> {
        query: Query<S>,
        weight: Vec3<S>,
        sampler: Sampler<S>,
        /// Tells this crossing from all others on the path.
        step: Uint<S>,
        slot: Uint<S>,
    }
}

struct Veils<S: Simd> {
    probes: Queue<S, Probe<S>>,
    /// The tracer's own hits wait here while it traces the probes again.
    spare_hits: Box<Hits>,
    /// For each slot, red, green and blue.
    weights: [Column; 3],
}

pub struct Sight<'a, S: Simd> {
    simd: S,
    world: &'a World,
    purpose: Purpose,
    tracer: Tracer<'a, S>,
    veils: Option<Box<Veils<S>>>,
}

impl<'a, S: Simd> Sight<'a, S> {
    pub fn new(simd: S, world: &'a World, purpose: Purpose) -> Self {
        let veils = (world.materials.flags & VEILED != 0).then(|| {
            let weights = [Column::ZERO; 3];
            Box::new(Veils { probes: Queue::new(simd), spare_hits: Hits::new(), weights })
        });
        let tracer = Tracer::new(simd, &world.bvh, &world.geometry, purpose == Purpose::Shadow && veils.is_none());
        Self { simd, world, purpose, tracer, veils }
    }

    /// Asks for the hits of the slots from `start`.
    #[inline(always)]
    pub fn submit(
        &mut self,
        start: usize,
        ray: Ray<S>,
        reach: Float<S>,
        (sampler, depth): (Sampler<S>, Uint<S>),
        active: Mask<S>,
    ) {
        let query = Query::new(ray, reach);
        self.tracer.submit(start, query, active);
        if let Some(veils) = &mut self.veils {
            let slot = lane_numbers(self.simd) + start as u32;
            veils.probes.push(Probe { query, weight: Vec3::one(self.simd), sampler, step: hash(depth), slot }, active);
            for column in &mut veils.weights {
                column.store(start, uint(self.simd, 1f32.to_bits()));
            }
        }
    }

    #[inline(always)]
    pub fn finish(&mut self) {
        self.tracer.finish();
        while self.veils.as_ref().is_some_and(|veils| !veils.probes.is_empty()) {
            self.cross_veils();
        }
    }

    #[inline(always)]
    pub fn hits(&self, start: usize) -> Hit<S> {
        self.tracer.hits.block(self.simd, start)
    }

    /// Applies what the veils did to the rays of the slots from `start`.
    #[inline(always)]
    pub fn weigh(&self, start: usize, light: Vec3<S>) -> Vec3<S> {
        let Some(veils) = &self.veils else { return light };
        let ([r, g, b], simd) = (&veils.weights, self.simd);
        light * Vec3::new(r.load(simd, start).bitcast(), g.load(simd, start).bitcast(), b.load(simd, start).bitcast())
    }

    /// Takes each probe that has met a veil to its next hit, or settles it there.
    #[inline(always)]
    fn cross_veils(&mut self) {
        outlined!(self.simd, {
            let World { geometry, materials, .. } = self.world;
            let Some(veils) = &mut self.veils else { return };
            let count = veils.probes.rewind();
            for start in (0..count).step_by(LANES) {
                let (probe, active) =
                    (veils.probes.load(start), lane_numbers(self.simd).simd_lt((count - start) as u32));
                let hit = self.tracer.hits.gather(probe.slot);
                let material = geometry.material(hit.primitive, hit.instance);
                let veiled = has(material, VEILED) & active;
                if !veiled.any_true() {
                    continue;
                }
                let veil = Site::new(geometry, materials, probe.query.ray, hit, material, veiled).veil();
                let (passes, factor) = if self.purpose == Purpose::Shadow {
                    ((probe.weight * veil.transmittance).largest().simd_gt(TINY), veil.transmittance)
                } else {
                    let [u] = probe.sampler.draw(Decision::Veil, probe.step);
                    let (passes, stopping) = (u.simd_lt(veil.chance), veil.opacity / (1.0 - veil.chance));
                    (passes, Vec3::select(passes, veil.transmittance / veil.chance, Vec3::grey(stopping)))
                };
                let weight = probe.weight * factor;
                for lane in set_bits(veiled.to_bitmask()) {
                    for (column, value) in veils.weights.iter_mut().zip(weight.lane(lane)) {
                        column.0[probe.slot[lane] as usize] = value.to_bits();
                    }
                }
                let query = Query {
                    after_distance: hit.distance,
                    after_primitive: hit.primitive,
                    after_instance: hit.instance,
                    ..probe.query
                };
                veils.probes.push(Probe { query, weight, step: probe.step + 1, ..probe }, passes & veiled);
            }
            std::mem::swap(&mut self.tracer.hits, &mut veils.spare_hits);
            for start in veils.probes.starts() {
                let (probe, active) = veils.probes.block(start);
                self.tracer.submit(start, probe.query, active);
            }
            self.tracer.finish();
            std::mem::swap(&mut self.tracer.hits, &mut veils.spare_hits);
            for start in veils.probes.starts() {
                let ((probe, active), hit) = (veils.probes.block(start), veils.spare_hits.block(self.simd, start));
                for lane in set_bits(active.to_bitmask()) {
                    self.tracer.hits.set(
                        probe.slot[lane] as usize,
                        hit.distance[lane],
                        hit.primitive[lane],
                        hit.instance[lane],
                    );
                }
            }
        });
    }
}
