//! The film: sums of integers, so that the order in which samples arrive cannot matter.

use std::ops::Range;

/// The film records which samples it holds for each square of this side. Tiles are made of whole blocks.
pub const BLOCK: u32 = 8;

/// The layer that holds the picture itself.
pub const RADIANCE: &str = "radiance";

/// A rectangle of pixels, counted from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Tile {
    pub fn pixels(self) -> usize {
        self.width as usize * self.height as usize
    }
}

/// What one range of samples adds to one tile.
#[derive(Clone, Debug, PartialEq)]
pub struct TileSums {
    pub tile: Tile,
    pub samples: Range<u64>,
    /// In the film's steps, row by row.
    pub radiance: Vec<[i128; 3]>,
    /// Closest-hit and shadow rays.
    pub rays: u64,
    pub dropped: Dropped,
}

/// Samples that were not finite or did not fit, and count as black. Each is a bug in Burnish.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dropped {
    pub count: u64,
    pub first: Option<SampleId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SampleId {
    pub y: u32,
    pub x: u32,
    pub index: u32,
}

impl Dropped {
    pub(crate) fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.first = self.first.into_iter().chain(other.first).min();
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FilmTooLarge {
    #[error("a picture of {0}x{1} pixels is too large: the limit is {limit} pixels", limit = Film::MAX_PIXELS)]
    ForBurnish(u32, u32),
    #[error("there is not enough memory for a picture of {0}x{1} pixels")]
    ForMemory(u32, u32),
}

#[derive(Clone, Debug, PartialEq)]
struct Layer {
    name: &'static str,
    /// One unit of a sum is worth 2 to this power.
    step_exponent: i32,
    sums: Vec<[i128; 3]>,
}

/// Sample indices, as sorted ranges that do not touch.
#[derive(Clone, Debug, Default, PartialEq)]
struct Held(Vec<Range<u64>>);

impl Held {
    fn insert(&mut self, samples: Range<u64>) {
        let place = self.0.partition_point(|held| held.end <= samples.start);
        assert!(self.0.get(place).is_none_or(|next| samples.end <= next.start), "samples {samples:?} were added twice");
        self.0.insert(place, samples);
        self.0.dedup_by(|next, held| {
            let touch = held.end == next.start;
            if touch {
                held.end = next.end;
            }
            touch
        });
    }

    fn count(&self) -> u64 {
        self.0.iter().map(|held| held.end - held.start).sum()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Film {
    width: u32,
    height: u32,
    layers: Vec<Layer>,
    blocks: Vec<Held>,
    dropped: Dropped,
}

impl Film {
    /// 32,768 pixels square, whose sums take 48 GiB.
    pub const MAX_PIXELS: u64 = 1 << 30;

    pub fn check_size(width: u32, height: u32) -> Result<(), FilmTooLarge> {
        if u64::from(width) * u64::from(height) > Self::MAX_PIXELS {
            Err(FilmTooLarge::ForBurnish(width, height))
        } else {
            Ok(())
        }
    }

    /// An empty film whose radiance counts in steps of 2 to the power of `step_exponent`.
    pub fn new(width: u32, height: u32, step_exponent: i32) -> Result<Self, FilmTooLarge> {
        Self::check_size(width, height)?;
        let (mut sums, pixels) = (Vec::new(), width as usize * height as usize);
        sums.try_reserve_exact(pixels).map_err(|_| FilmTooLarge::ForMemory(width, height))?;
        sums.resize(pixels, [0; 3]);
        let blocks = vec![Held::default(); (width.div_ceil(BLOCK) * height.div_ceil(BLOCK)) as usize];
        let layers = vec![Layer { name: RADIANCE, step_exponent, sums }];
        Ok(Self { width, height, layers, blocks, dropped: Dropped::default() })
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    pub fn dropped(&self) -> Dropped {
        self.dropped
    }

    /// The number of samples that every pixel has. After an interrupted render, some have more.
    pub fn samples(&self) -> u64 {
        self.blocks.iter().map(Held::count).min().unwrap_or(0)
    }

    /// # Panics
    /// If the tile is not made of whole blocks of this film, or the film holds some of these samples already.
    pub fn add(&mut self, sums: &TileSums) {
        let Tile { x, y, width, height } = sums.tile;
        let blocks = |start: u32, end: u32, limit: u32| {
            let whole = start.is_multiple_of(BLOCK) && (end == limit || end < limit && end.is_multiple_of(BLOCK));
            assert!(whole, "{:?} is not made of whole blocks", sums.tile);
            (start..end).step_by(BLOCK as usize)
        };
        for block_y in blocks(y, y + height, self.height) {
            for block_x in blocks(x, x + width, self.width) {
                let block = self.block_at(block_x, block_y);
                self.blocks[block].insert(sums.samples.clone());
            }
        }
        let rows = self.layers[0].sums.chunks_exact_mut(self.width as usize).skip(y as usize);
        for (row, added) in rows.zip(sums.radiance.chunks_exact(width as usize)) {
            for (sum, value) in row[x as usize..].as_flattened_mut().iter_mut().zip(added.as_flattened()) {
                *sum += value;
            }
        }
        self.dropped.merge(sums.dropped);
    }

    /// The mean radiance of each pixel, in rows from the top. A pixel without samples is black.
    pub fn picture(&self) -> Vec<[f32; 3]> {
        self.layer(RADIANCE).unwrap_or_default()
    }

    /// The means of the layer of that name.
    pub fn layer(&self, name: &str) -> Option<Vec<[f32; 3]>> {
        self.layers.iter().find(|layer| layer.name == name).map(|layer| self.means(layer))
    }

    fn means(&self, layer: &Layer) -> Vec<[f32; 3]> {
        let step = libm::scalbn(1.0, layer.step_exponent);
        let mut means = Vec::with_capacity(layer.sums.len());
        for (y, row) in (0..).zip(layer.sums.chunks_exact(self.width as usize)) {
            for (run, held) in row.chunks(BLOCK as usize).zip(&self.blocks[self.block_at(0, y)..]) {
                let count = held.count().max(1) as f64;
                means.extend(run.iter().map(|pixel| pixel.map(|sum| (sum as f64 * step / count) as f32)));
            }
        }
        means
    }

    fn block_at(&self, x: u32, y: u32) -> usize {
        (y / BLOCK * self.width.div_ceil(BLOCK) + x / BLOCK) as usize
    }
}
