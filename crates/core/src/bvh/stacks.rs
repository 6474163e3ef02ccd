//! The stacks of the rays in the stream. Children are pushed in any order, and sixteen rays pop their nearest at once.

use super::{KIND_BITS, KIND_MASK};
use crate::simd::*;

/// How many rays are in the stream, as blocks of sixteen.
pub const BLOCKS: usize = 4;
pub const RAYS: usize = BLOCKS * LANES;

/// An entry's key is its distance, with the lowest bits given up for its lane in the window and its kind.
const TAG_MASK: u32 = ((LANES as u32) << KIND_BITS) - 1;
/// The key of the sixteen entries under each floor.
const EMPTY: u32 = u32::MAX;
const WINDOW: u32 = LANES as u32;
/// Besides its first floor, a stack must keep room for what one round can push: another floor, and sixteen children.
const RESERVED: u32 = 3 * WINDOW;

/// The distance to a box, as a stack keeps it. No hit in a leaf counts as nearer than this, although rounding may say so
/// at a grazing angle. Then no hit depends on the order in which the leaves are visited.
#[inline(always)]
pub fn rounded_entry<S: Simd>(distance: Float<S>) -> Float<S> {
    (distance.to_bits() & !TAG_MASK).bitcast()
}

/// A number for each ray in the stream.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct PerRay(pub [u32; RAYS]);

impl PerRay {
    pub const ZERO: Self = Self([0; RAYS]);

    #[inline(always)]
    pub fn block<S: Simd>(&self, simd: S, block: usize) -> Uint<S> {
        Uint::from_slice(simd, &self.0[block * LANES..][..LANES])
    }

    #[inline(always)]
    pub fn set_block<S: Simd>(&mut self, block: usize, values: Uint<S>) {
        values.store_slice(&mut self.0[block * LANES..][..LANES]);
    }

    /// Changes the lanes of `mask`.
    #[inline(always)]
    pub fn update<S: Simd>(&mut self, block: usize, mask: Mask<S>, values: Uint<S>) {
        self.set_block(block, mask.select(values, self.block(values.simd, block)));
    }
}

/// What one block of rays took from its stacks.
pub struct Popped<S: Simd> {
    /// The kind of the entry, where one was `taken`.
    pub kind: Uint<S>,
    pub taken: Mask<S>,
    /// The rays that have nothing left above their floor.
    pub drained: Mask<S>,
}

pub struct Stacks {
    /// Places in `keys` and `children`. An instance's entries lie on a floor of their own.
    base: PerRay,
    floor: PerRay,
    top: PerRay,
    /// The entry that each ray took last.
    pub popped: PerRay,
    /// The bits of its [`rounded_entry`].
    pub entry: PerRay,
    keys: Vec<u32>,
    children: Vec<u32>,
    room: u32,
    /// Leaves every place as it is, and shows the compiler that it is in bounds.
    mask: u32,
}

impl Stacks {
    pub fn new() -> Self {
        let [base, floor, top, popped, entry] = [PerRay::ZERO; 5];
        let mut stacks =
            Self { base, floor, top, popped, entry, keys: Vec::new(), children: Vec::new(), room: 0, mask: 0 };
        // An odd number of cache rays keeps the stacks out of each other's cache sets.
        stacks.make_room(7 * WINDOW);
        stacks
    }

    /// Gives each stack `room` entries, and keeps what is on it.
    #[cold]
    fn make_room(&mut self, room: u32) {
        let places = (RAYS * room as usize).next_power_of_two();
        let mut keys = vec![EMPTY; places + LANES];
        let mut children = vec![0; places + LANES];
        for ray in 0..RAYS {
            let old = self.base.0[ray] as usize..self.top.0[ray] as usize;
            let base = ray as u32 * room + WINDOW;
            keys[base as usize..][..old.len()].copy_from_slice(&self.keys[old.clone()]);
            children[base as usize..][..old.len()].copy_from_slice(&self.children[old]);
            self.floor.0[ray] += base - self.base.0[ray];
            self.top.0[ray] += base - self.base.0[ray];
            self.base.0[ray] = base;
        }
        self.keys = keys;
        self.children = children;
        self.room = room;
        self.mask = places as u32 - 1;
    }

    #[inline(always)]
    pub fn clear<S: Simd>(&mut self, block: usize, rays: Mask<S>) {
        let base = self.base.block(rays.token(), block);
        self.floor.update(block, rays, base);
        self.top.update(block, rays, base);
    }

    /// Hides what is on a stack, while its ray is inside an instance.
    #[inline(always)]
    pub fn add_floor(&mut self, ray: usize) {
        self.keys[self.top.0[ray] as usize..][..LANES].fill(EMPTY);
        self.top.0[ray] += WINDOW;
        self.floor.0[ray] = self.top.0[ray];
    }

    #[inline(always)]
    pub fn remove_floors<S: Simd>(&mut self, block: usize, rays: Mask<S>) {
        self.top.update(block, rays, self.floor.block(rays.token(), block) - WINDOW);
        self.floor.update(block, rays, self.base.block(rays.token(), block));
    }

    /// Borrows the stacks for many pushes.
    #[inline(always)]
    pub fn pusher(&mut self) -> (Pusher<'_>, &PerRay) {
        let mask = self.mask as usize;
        let keys = &mut self.keys[..=mask + LANES];
        let children = &mut self.children[..=mask + LANES];
        (Pusher { keys, children, top: &mut self.top, mask }, &self.popped)
    }

    /// Each ray takes the nearest of the top sixteen entries of its stack, or drops them all if they are past `limit`.
    #[inline(always)]
    pub fn pop<S: Simd>(&mut self, block: usize, limit: Float<S>) -> Popped<S> {
        let simd = limit.simd;
        if (self.top.block(simd, block) - self.base.block(simd, block)).simd_gt(self.room - RESERVED).any_true() {
            self.make_room(2 * self.room + WINDOW);
        }
        let mask = self.mask as usize;
        let keys = &mut self.keys[..=mask + LANES];
        let children = &mut self.children[..=mask + LANES];
        let tops = &self.top.0[block * LANES..][..LANES];
        let popped = &mut self.popped.0[block * LANES..][..LANES];
        let mut windows = [uint(simd, 0); LANES];
        for lane in 0..LANES {
            let start = (tops[lane] - WINDOW) as usize & mask;
            windows[lane] = Uint::from_slice(simd, &keys[start..start + LANES]) | (lane_numbers(simd) << KIND_BITS);
        }
        let nearest = least_of_each(windows);
        let top = Uint::from_slice(simd, tops);
        let floor = self.floor.block(simd, block);
        let places = in_memory(top - WINDOW + ((nearest & TAG_MASK) >> KIND_BITS));
        let lasts = in_memory(top - 1);
        for lane in 0..LANES {
            let place = places[lane] as usize & mask;
            let last = lasts[lane] as usize & mask;
            popped[lane] = children[place];
            keys[place] = keys[last];
            children[place] = children[last];
        }
        // Positive floats are in the order of their bits.
        let taken = nearest.simd_le(limit.bitcast::<Uint<S>>() | TAG_MASK);
        let top = taken.select(top - 1, (top - WINDOW).max(floor));
        self.top.set_block(block, top);
        self.entry.set_block(block, nearest & !TAG_MASK);
        Popped { kind: nearest & KIND_MASK, taken, drained: !taken & top.simd_eq(floor) }
    }
}

pub struct Pusher<'a> {
    keys: &'a mut [u32],
    children: &'a mut [u32],
    top: &'a mut PerRay,
    mask: usize,
}

impl Pusher<'_> {
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, ray: usize, children: Uint<S>, distances: Float<S>, entered: Mask<S>) {
        let keys = rounded_entry(distances).to_bits() | (children & KIND_MASK);
        let top = self.top.0[ray] as usize & self.mask;
        keys.compress(entered).store_slice(&mut self.keys[top..][..LANES]);
        children.compress(entered).store_slice(&mut self.children[top..][..LANES]);
        self.top.0[ray] += entered.to_bitmask().count_ones();
    }
}

/// The least lane of each vector, for a third of the work of sixteen separate reductions.
#[inline(always)]
fn least_of_each<S: Simd>(mut vectors: [Uint<S>; LANES]) -> Uint<S> {
    for count in [8, 4, 2, 1] {
        for pair in 0..count {
            let (even, odd) = vectors[2 * pair].deinterleave(vectors[2 * pair + 1]);
            vectors[pair] = even.min(odd);
        }
    }
    vectors[0]
}
