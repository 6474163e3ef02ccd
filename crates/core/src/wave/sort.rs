//! Packs paths into blocks whose lanes all need the same kernel.

use super::direct::DirectLight;
use super::endings::EndingSlots;
use super::path::Path;
use crate::compiled::CompiledScene;
use crate::geometry::MaterialIds;
use crate::material::{MaterialKind, resolve_material};
use crate::ray::Hit;
use crate::simd::*;

/// A kind of material is shaded as soon as this many paths wait for it, while they are still in the nearest cache.
const BATCH: usize = 8 * LANES;

/// What has stopped a ray.
#[derive(Clone, Copy)]
pub enum Scatterer {
    Surface(MaterialKind),
    Medium,
}

lanes! {
    struct Arrival<S> {
        hit: Hit<S>,
        material: MaterialIds<S>,
        ending: EndingSlots<S>,
    }
}

/// Paths that the same kind of scatterer has stopped. It is shaded in place, since it is slow to copy.
#[derive(Clone, Copy)]
pub struct Block<S: Simd> {
    pub scatterer: Scatterer,
    pub path: Path<S>,
    pub hit: Hit<S>,
    pub material: MaterialIds<S>,
    pub ending: EndingSlots<S>,
    pub active: Mask<S>,
    /// That of its shadow rays.
    pub first_slot: usize,
    /// Shading sets the rest.
    pub continues: Mask<S>,
    pub direct_light: [DirectLight<S>; 3],
    /// What is needed once the ray of a meeting has been traced. For a connection, its column and its row. For a merge, the
    /// photon's path and how many photons it stands for. The last is the light side's advantage, which a probe wants.
    pub notes: [Float<S>; 3],
}

impl<S: Simd> Block<S> {
    /// The paths end unless shading sends them on.
    #[inline(always)]
    fn start(&mut self, scatterer: Scatterer, Arrival { hit, material, ending }: Arrival<S>, active: Mask<S>) {
        let none = no_lanes(active.token());
        self.scatterer = scatterer;
        self.hit = hit;
        self.material = material;
        self.ending = ending;
        self.active = active;
        self.continues = none;
        for direct_light in &mut self.direct_light {
            direct_light.has_ray = none;
        }
    }
}

/// The paths that wait for one kind of scatterer.
struct Bin<S: Simd> {
    scatterer: Scatterer,
    paths: Queue<S, Path<S>, { BATCH + LANES }>,
    arrivals: Queue<S, Arrival<S>, { BATCH + LANES }>,
}

pub struct Sorter<S: Simd> {
    simd: S,
    bins: Vec<Bin<S>>,
    blocks: Vec<Block<S>>,
    /// How many of the blocks are filled, and how many of those are shaded.
    filled: usize,
    shaded: usize,
}

impl<S: Simd> Sorter<S> {
    pub fn new(simd: S, scene: &CompiledScene) -> Self {
        let surfaces = scene.materials.kinds.iter().map(|&kind| Scatterer::Surface(kind));
        let scatterers = surfaces.chain((!scene.media.is_empty()).then_some(Scatterer::Medium));
        let bins = scatterers
            .map(|scatterer| Bin { scatterer, paths: Queue::new(simd), arrivals: Queue::new(simd) })
            .collect();
        let Arrival { hit, material, ending } = zeroed(simd);
        let blank = Block {
            scatterer: Scatterer::Medium,
            path: zeroed(simd),
            hit,
            material,
            ending,
            active: no_lanes(simd),
            first_slot: 0,
            continues: no_lanes(simd),
            direct_light: [DirectLight { light: Color::black(simd), has_ray: no_lanes(simd) }; 3],
            notes: [float(simd, 0.0); 3],
        };
        let blocks = (0..WAVE).step_by(LANES).map(|first_slot| Block { first_slot, ..blank }).collect();
        Self { simd, bins, blocks, filled: 0, shaded: 0 }
    }

    /// How many paths a wave may have. Each bin's last block may be partly empty, and takes up a whole block all the same.
    #[inline(always)]
    pub fn capacity(&self) -> usize {
        WAVE - LANES * self.bins.len()
    }

    /// Takes those of the `active` paths that have ended somewhere. `stored` is where the same paths are in the wave, with their
    /// throughput and their interior as they were before tracing.
    #[inline(always)]
    pub fn add(
        &mut self,
        scene: &CompiledScene,
        path: &Path<S>,
        stored: (&Queue<S, Path<S>>, usize),
        hit: Hit<S>,
        ending: EndingSlots<S>,
        active: Mask<S>,
    ) {
        let material = resolve_material(&scene.geometry, &scene.materials, path.ray, hit, active & hit.is_on_surface());
        let mut is_full = false;
        for Bin { scatterer, paths, arrivals } in &mut self.bins {
            let matching = active
                & match *scatterer {
                    Scatterer::Surface(kind) => material.are(kind),
                    Scatterer::Medium => hit.is_in_medium(),
                };
            if matching.all_true() {
                // Most blocks from the camera are of one kind, and need no packing. Reading them again is faster than a copy.
                let block = &mut self.blocks[self.filled];
                stored.0.load_into(stored.1, &mut block.path);
                block.path.throughput = path.throughput;
                block.path.interior = path.interior;
                block.start(*scatterer, Arrival { hit, material, ending }, matching);
                self.filled += 1;
            } else if matching.any_true() {
                paths.push(*path, matching);
                arrivals.push(Arrival { hit, material, ending }, matching);
                is_full |= paths.len() >= BATCH;
            }
        }
        if is_full {
            for bin in 0..self.bins.len() {
                if self.bins[bin].paths.len() >= BATCH {
                    self.fill_blocks(bin);
                }
            }
        }
    }

    /// Whether enough blocks wait to be shaded.
    #[inline(always)]
    pub fn has_a_batch(&self) -> bool {
        self.filled >= self.shaded + BATCH / LANES
    }

    /// Makes blocks of all paths that are left in the bins.
    pub fn flush(&mut self) {
        (0..self.bins.len()).for_each(|bin| self.fill_blocks(bin));
    }

    /// Makes blocks of a batch of a bin's paths, or of all if there are fewer.
    #[inline(never)]
    fn fill_blocks(&mut self, bin: usize) {
        outlined!(self.simd, {
            let Bin { scatterer, paths, arrivals } = &mut self.bins[bin];
            for start in paths.starts().take(BATCH / LANES) {
                let block = &mut self.blocks[self.filled];
                paths.load_into(start, &mut block.path);
                block.start(*scatterer, arrivals.load(start), paths.existing(start));
                self.filled += 1;
            }
            paths.keep_from(BATCH);
            arrivals.keep_from(BATCH);
        })
    }

    /// The blocks that have not been handed out for shading yet.
    #[inline(always)]
    pub fn take_unshaded(&mut self) -> &mut [Block<S>] {
        let first = std::mem::replace(&mut self.shaded, self.filled);
        &mut self.blocks[first..self.filled]
    }

    /// All the blocks. The sorter is then empty.
    #[inline(always)]
    pub fn take_all(&mut self) -> &mut [Block<S>] {
        self.shaded = 0;
        let count = std::mem::take(&mut self.filled);
        &mut self.blocks[..count]
    }
}

fn zeroed<S: Simd, T: Lanes<S>>(simd: S) -> T {
    Queue::<S, T, LANES>::new(simd).load(0)
}
