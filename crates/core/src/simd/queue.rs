//! Structures of arrays that pack the live lanes of many blocks together.

use std::marker::PhantomData;

use super::*;

/// The number of paths that a thread has in flight.
pub const WAVE: usize = 1024;

/// A whole wave, and a last block that overhangs.
const WAVE_ROOM: usize = WAVE + LANES;

/// One field of many paths.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Column<const ROOM: usize = WAVE_ROOM>(pub [u32; ROOM]);

impl<const ROOM: usize> Column<ROOM> {
    pub const ZERO: Self = Self([0; ROOM]);

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, start: usize) -> Uint<S> {
        Uint::from_slice(simd, &self.0[start..][..LANES])
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, start: usize, values: Uint<S>) {
        values.store_slice(&mut self.0[start..][..LANES]);
    }
}

/// A struct of vectors that can be kept in columns. `lanes!` implements it.
pub trait Lanes<S: Simd>: Copy {
    const COLUMNS: usize;

    fn write<const ROOM: usize>(self, writer: &mut Writer<S, ROOM>);

    fn read<const ROOM: usize>(reader: &mut Reader<S, ROOM>) -> Self;

    /// Assigning what [`read`](Self::read) returns would copy a large struct twice.
    #[inline(always)]
    fn read_in_place<const ROOM: usize>(&mut self, reader: &mut Reader<S, ROOM>) {
        *self = Self::read(reader);
    }
}

pub struct Writer<'a, S: Simd, const ROOM: usize> {
    columns: &'a mut [Column<ROOM>],
    next: usize,
    start: usize,
    keep: Option<Mask<S>>,
}

pub struct Reader<'a, S: Simd, const ROOM: usize> {
    columns: &'a [Column<ROOM>],
    next: usize,
    start: usize,
    simd: S,
}

impl<S: Simd> Lanes<S> for Uint<S> {
    const COLUMNS: usize = 1;

    #[inline(always)]
    fn write<const ROOM: usize>(self, writer: &mut Writer<S, ROOM>) {
        let kept = if let Some(keep) = writer.keep { self.compress(keep) } else { self };
        writer.columns[writer.next].store(writer.start, kept);
        writer.next += 1;
    }

    #[inline(always)]
    fn read<const ROOM: usize>(reader: &mut Reader<S, ROOM>) -> Self {
        reader.next += 1;
        reader.columns[reader.next - 1].load(reader.simd, reader.start)
    }
}

impl<S: Simd> Lanes<S> for Float<S> {
    const COLUMNS: usize = 1;

    #[inline(always)]
    fn write<const ROOM: usize>(self, writer: &mut Writer<S, ROOM>) {
        self.bitcast::<Uint<S>>().write(writer);
    }

    #[inline(always)]
    fn read<const ROOM: usize>(reader: &mut Reader<S, ROOM>) -> Self {
        Uint::read(reader).bitcast()
    }
}

/// Declares a struct, generic over `S`, just as it is written, and implements [`Lanes`] for it.
macro_rules! lanes {
    (
        $(#[$doc:meta])*
        $visibility:vis struct $name:ident<S> { $($(#[$field_doc:meta])* $access:vis $field:ident: $type:ty,)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name<S: Simd> { $($(#[$field_doc])* $access $field: $type,)* }

        impl<S: Simd> Lanes<S> for $name<S> {
            const COLUMNS: usize = 0 $(+ <$type as Lanes<S>>::COLUMNS)*;

            #[inline(always)]
            fn write<const ROOM: usize>(self, writer: &mut Writer<S, ROOM>) {
                $(self.$field.write(writer);)*
            }

            #[inline(always)]
            fn read<const ROOM: usize>(reader: &mut Reader<S, ROOM>) -> Self {
                Self { $($field: Lanes::read(reader),)* }
            }

            #[inline(always)]
            fn read_in_place<const ROOM: usize>(&mut self, reader: &mut Reader<S, ROOM>) {
                $(self.$field.read_in_place(reader);)*
            }
        }
    };
}
pub(crate) use lanes;

/// Items of which `T` holds sixteen. The last block of the `ROOM` is only for a push to overhang into.
pub struct Queue<S, T, const ROOM: usize = WAVE_ROOM> {
    columns: Vec<Column<ROOM>>,
    len: usize,
    simd: S,
    item: PhantomData<T>,
}

impl<S: Simd, T: Lanes<S>, const ROOM: usize> Queue<S, T, ROOM> {
    pub fn new(simd: S) -> Self {
        Self { columns: vec![Column::ZERO; T::COLUMNS], len: 0, simd, item: PhantomData }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Drops the items before `start`, after which there is at most one block.
    #[inline(always)]
    pub fn keep_from(&mut self, start: usize) {
        let count = self.rewind().saturating_sub(start);
        if count > 0 {
            for column in &mut self.columns {
                column.store(0, column.load(self.simd, start));
            }
            self.len = count;
        }
    }

    /// Empties the queue, and returns how many items it had. They can still be read in order with [`load`](Self::load),
    /// as long as no more are pushed than have been read.
    #[inline(always)]
    pub fn rewind(&mut self) -> usize {
        std::mem::take(&mut self.len)
    }

    /// Appends the lanes of `keep`.
    #[inline(always)]
    pub fn push(&mut self, items: T, keep: Mask<S>) {
        self.append(items, Some(keep), keep.to_bitmask().count_ones() as usize);
    }

    /// Appends the first `count` lanes.
    #[inline(always)]
    pub fn push_first(&mut self, items: T, count: usize) {
        self.append(items, None, count);
    }

    #[inline(always)]
    fn append(&mut self, items: T, keep: Option<Mask<S>>, count: usize) {
        let start = self.len;
        assert!(start <= ROOM - LANES);
        items.write(&mut Writer { columns: &mut self.columns[..T::COLUMNS], next: 0, start, keep });
        self.len = start + count;
    }

    /// Where each block starts.
    #[inline(always)]
    pub fn starts(&self) -> impl Iterator<Item = usize> + use<S, T, ROOM> {
        (0..self.len).step_by(LANES)
    }

    /// The sixteen items from `start`, and which of them exist.
    #[inline(always)]
    pub fn block(&self, start: usize) -> (T, Mask<S>) {
        (self.load(start), self.existing(start))
    }

    #[inline(always)]
    pub fn existing(&self, start: usize) -> Mask<S> {
        lane_numbers(self.simd).simd_lt((self.len - start) as u32)
    }

    #[inline(always)]
    pub fn load_into(&self, start: usize, items: &mut T) {
        assert!(start <= ROOM - LANES);
        items.read_in_place(&mut Reader { columns: &self.columns[..T::COLUMNS], next: 0, start, simd: self.simd });
    }

    #[inline(always)]
    pub fn load(&self, start: usize) -> T {
        assert!(start <= ROOM - LANES);
        T::read(&mut Reader { columns: &self.columns[..T::COLUMNS], next: 0, start, simd: self.simd })
    }
}
