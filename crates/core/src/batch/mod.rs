//! What the light paths of some sample indices have left behind, sorted for camera paths to find.
//!
//! A batch is traced in chunks and sorted in parts, by whichever threads need it. How it is cut depends on the plan alone, and
//! each piece is joined to the others in a fixed order. So a batch is the same whoever has made it.

mod cache;
mod photons;
mod splats;
mod table;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

pub use cache::BatchCache;
pub use photons::{Grid, Photon, PhotonMap, PhotonPlace};
pub use splats::{Canvas, Splat};
use table::Table;

use crate::plan::LightPlan;

/// A chunk ends with a thinning wave of long paths, which this many make negligible.
const CHUNK_PATHS: u64 = 1 << 13;
const MOST_PARTS: usize = 64;

/// What the paths of one chunk leave behind, for each part.
pub struct Deposits {
    photons: Vec<Vec<Photon>>,
    splats: Vec<Vec<Splat>>,
    pub rays: u64,
}

impl Deposits {
    #[inline(always)]
    pub fn add_photon(&mut self, photon: Photon) {
        let part = photon.place.key as usize & (self.photons.len() - 1);
        self.photons[part].push(photon);
    }

    #[inline(always)]
    pub fn add_splat(&mut self, splat: Splat) {
        let part = splat.key as usize & (self.splats.len() - 1);
        self.splats[part].push(splat);
    }
}

struct Part {
    photons: PhotonMap,
    splats: Table<Splat>,
}

pub struct Batch {
    pub indices: Range<u64>,
    pub grid: Grid,
    pub canvas: Canvas,
    /// Paths are numbered on through all batches.
    pub paths: Range<u64>,
    /// Each part takes its own lists out of these.
    chunks: Vec<OnceLock<Mutex<Deposits>>>,
    parts: Vec<OnceLock<Part>>,
    next_chunk: AtomicUsize,
    next_part: AtomicUsize,
}

/// Traces the paths with these numbers.
pub type TraceChunk<'a> = dyn FnMut(&Batch, Range<u64>, &mut Deposits) + 'a;

impl Batch {
    fn new(plan: &LightPlan, canvas: Canvas, number: u64) -> Self {
        let indices = number * plan.indices_per_batch()..(number + 1) * plan.indices_per_batch();
        let paths = indices.start * u64::from(plan.paths)..indices.end * u64::from(plan.paths);
        let chunks = (paths.end - paths.start).div_ceil(CHUNK_PATHS) as usize;
        Self {
            grid: Grid::new(plan.largest_radius(indices.start)),
            indices,
            canvas,
            paths,
            chunks: std::iter::repeat_with(OnceLock::new).take(chunks).collect(),
            parts: std::iter::repeat_with(OnceLock::new)
                .take((chunks / 2).next_power_of_two().min(MOST_PARTS))
                .collect(),
            next_chunk: AtomicUsize::new(0),
            next_part: AtomicUsize::new(0),
        }
    }

    /// Traces a chunk that no thread has begun. Returns whether there was one.
    pub fn help_to_trace(&self, trace: &mut TraceChunk) -> bool {
        let chunk = self.next_chunk.fetch_add(1, Ordering::Relaxed);
        (chunk < self.chunks.len()).then(|| self.chunk(chunk, trace)).is_some()
    }

    /// Sorts a part that no thread has begun. Returns whether there was one.
    pub fn help_to_sort(&self, trace: &mut TraceChunk) -> bool {
        let part = self.next_part.fetch_add(1, Ordering::Relaxed);
        (part < self.parts.len()).then(|| self.sort(part, trace)).is_some()
    }

    /// Waits for what other threads have begun. The batch can then be read.
    pub fn complete(&self, trace: &mut TraceChunk) {
        (0..self.parts.len()).for_each(|part| self.sort(part, trace));
    }

    fn chunk(&self, number: usize, trace: &mut TraceChunk) -> &Mutex<Deposits> {
        self.chunks[number].get_or_init(|| {
            let edge = |number: usize| {
                self.paths.start + (self.paths.end - self.paths.start) * number as u64 / self.chunks.len() as u64
            };
            let parts = self.parts.len();
            let mut deposits = Deposits { photons: vec![Vec::new(); parts], splats: vec![Vec::new(); parts], rays: 0 };
            trace(self, edge(number)..edge(number + 1), &mut deposits);
            Mutex::new(deposits)
        })
    }

    fn sort(&self, part: usize, trace: &mut TraceChunk) {
        self.parts[part].get_or_init(|| {
            let take = |chunk: usize| {
                let mut deposits = self.chunk(chunk, trace).lock().expect("nothing panics while it holds the lock");
                (std::mem::take(&mut deposits.photons[part]), std::mem::take(&mut deposits.splats[part]))
            };
            let (photons, splats): (Vec<_>, Vec<_>) = (0..self.chunks.len()).map(take).unzip();
            let part_bits = self.parts.len().ilog2();
            let strips = self.canvas.strips() as usize * (self.indices.end - self.indices.start) as usize;
            Part {
                photons: PhotonMap::new(&photons, part_bits),
                splats: Table::new(&splats, (strips >> part_bits) + 1, |splat| splat.key >> part_bits),
            }
        });
    }

    #[inline(always)]
    fn part_of(&self, key: u32) -> &Part {
        self.parts[key as usize & (self.parts.len() - 1)].get().expect("the batch is complete")
    }

    /// The map that has the photons with a key.
    #[inline(always)]
    pub fn photons(&self, key: u32) -> &PhotonMap {
        &self.part_of(key).photons
    }

    #[inline]
    pub fn splats(&self, key: u32) -> &[Splat] {
        let splats = &self.part_of(key).splats;
        &splats.items[splats.bucket(key >> self.parts.len().ilog2())]
    }

    pub fn rays(&self) -> u64 {
        self.chunks.iter().filter_map(|chunk| Some(chunk.get()?.lock().ok()?.rays)).sum()
    }
}
