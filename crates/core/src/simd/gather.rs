//! Reads a table at a different place in each lane.
//!
//! An index past the end reads the last entry, so idle lanes may hold anything.

use bytemuck::Pod;
use fearless_simd::{f32x4, f32x8};

use super::*;

/// The number of the column at which a field of a row starts, as in `column_of!(QuadRow.normal)`.
macro_rules! column_of {
    ($row:ident . $field:ident) => {
        std::mem::offset_of!($row, $field) / size_of::<f32>()
    };
}
pub(crate) use column_of;

/// The first `N` numbers of a row, which is any plain struct or array of 32-bit numbers.
#[inline(always)]
pub fn numbers_of<const N: usize>(row: &impl Pod) -> &[f32; N] {
    bytemuck::cast_slice(std::slice::from_ref(row)).first_chunk().expect("the row is long enough")
}

/// The first `N` columns of one row, in all lanes.
#[inline(always)]
pub fn splat_row<S: Simd, const N: usize>(simd: S, row: &impl Pod) -> [Float<S>; N] {
    let numbers = numbers_of::<N>(row);
    let mut columns = [float(simd, 0.0); N];
    for column in 0..N {
        columns[column] = float(simd, numbers[column]);
    }
    columns
}

#[inline(always)]
pub fn load_columns<S: Simd, const N: usize>(simd: S, columns: &[[f32; LANES]; N]) -> [Float<S>; N] {
    let mut vectors = [float(simd, 0.0); N];
    for column in 0..N {
        vectors[column] = Float::simd_from(simd, columns[column]);
    }
    vectors
}

/// One lane of each column, in all lanes.
#[inline(always)]
pub fn splat_lane<S: Simd, const N: usize>(simd: S, columns: &[[f32; LANES]; N], lane: usize) -> [Float<S>; N] {
    let mut vectors = [float(simd, 0.0); N];
    for column in 0..N {
        vectors[column] = float(simd, columns[column][lane]);
    }
    vectors
}

/// The lanes as an array. The compiler would otherwise take them out of the register one by one, which is slower.
#[inline(always)]
pub fn in_memory<S: Simd>(values: Uint<S>) -> [u32; LANES] {
    std::hint::black_box(values.to_array())
}

#[inline(always)]
#[allow(unsafe_code)]
fn entries<S: Simd, T>(table: &[T], index: Uint<S>) -> [&T; LANES] {
    let mut entries = [&table[0]; LANES];
    let index = in_memory(index.min(u32::try_from(table.len() - 1).unwrap_or(u32::MAX)));
    for lane in 0..LANES {
        // SAFETY: the table is not empty, or `table[0]` would have panicked, and the index is at most its last.
        entries[lane] = unsafe { table.get_unchecked(index[lane] as usize) };
    }
    entries
}

#[inline(always)]
pub fn gather<S: Simd>(table: &[impl Pod], index: Uint<S>) -> Uint<S> {
    building_block!(index.simd, {
        let entries = entries(table, index);
        let mut values = [0; LANES];
        for lane in 0..LANES {
            values[lane] = bytemuck::cast(*entries[lane]);
        }
        Uint::simd_from(index.simd, values)
    })
}

/// The first `N` columns of the rows at `index`. Whole rows and a transpose are much faster than one gather a column.
#[inline(always)]
pub fn gather_rows<S: Simd, const N: usize>(table: &[impl Pod], index: Uint<S>) -> [Float<S>; N] {
    let entries = entries(table, index);
    let mut rows = [&[0.0; N]; LANES];
    for lane in 0..LANES {
        rows[lane] = numbers_of(entries[lane]);
    }
    transpose(index.simd, rows)
}

/// The columns of one row for each lane.
#[inline(always)]
pub fn columns_of<S: Simd>(simd: S, rows: &[[f32; 4]; LANES]) -> [Float<S>; 4] {
    let mut each = [&rows[0]; LANES];
    for lane in 0..LANES {
        each[lane] = &rows[lane];
    }
    transpose(simd, each)
}

/// Turns one row for each lane into columns. `N` is 4, 8 or 16.
#[inline(always)]
fn transpose<S: Simd, const N: usize>(simd: S, rows: [&[f32; N]; LANES]) -> [Float<S>; N] {
    let mut vectors = [float(simd, 0.0); N];
    for vector in 0..N {
        let rows = &rows[vector * LANES / N..];
        vectors[vector] = match N {
            4 => {
                let low = f32x4::from_slice(simd, rows[0]).combine(f32x4::from_slice(simd, rows[1]));
                low.combine(f32x4::from_slice(simd, rows[2]).combine(f32x4::from_slice(simd, rows[3])))
            }
            8 => f32x8::from_slice(simd, rows[0]).combine(f32x8::from_slice(simd, rows[1])),
            _ => Float::from_slice(simd, rows[0]),
        };
    }
    transpose_square(vectors)
}

/// Turns sixteen rows of `N`, laid end to end, into `N` columns. For sixteen, it is its own inverse.
#[inline(always)]
pub fn transpose_square<S: Simd, const N: usize>(mut vectors: [Float<S>; N]) -> [Float<S>; N] {
    // Each round moves one bit of an element's column number to the top of its position.
    for _ in 0..N.ilog2() {
        let before = vectors;
        for pair in 0..N / 2 {
            (vectors[pair], vectors[pair + N / 2]) = before[2 * pair].deinterleave(before[2 * pair + 1]);
        }
    }
    vectors
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<const N: usize>() {
        let table: Vec<[f32; N]> =
            (0..40).map(|row| std::array::from_fn(|column| (100 * row + column) as f32)).collect();
        let index = lane_numbers(test_simd()) * 3;
        for (column, values) in gather_rows::<_, N>(&table, index).iter().enumerate() {
            assert_eq!(values.to_array(), index.to_array().map(|row| table[row.min(39) as usize][column]));
        }
    }

    #[test]
    fn rows_become_columns() {
        check::<4>();
        check::<8>();
        check::<16>();
    }
}
