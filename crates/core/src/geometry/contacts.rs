//! Where surfaces coincide. The `contact` module finds those places, and this table tells a ray that it has come to one.

use bytemuck::{Pod, Zeroable};

use crate::aabb::Aabb;
use crate::ray::{Hit, Ray};
use crate::simd::*;

/// Where a primitive or an instance may coincide with others.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ContactRow {
    min: [f32; 3],
    max: [f32; 3],
    /// Surfaces that are closer than this count as one place. It is more than the clearance of any of them.
    gap: f32,
    padding: f32,
}

impl ContactRow {
    const NONE: Self = Self { min: [f32::MAX; 3], max: [f32::MIN; 3], gap: 0.0, padding: 0.0 };
}

/// A row for each item that has a contact.
#[derive(Default)]
pub struct ContactTable {
    rows: Vec<ContactRow>,
    /// It ends after the last item that has a row, with an entry that stands for the rest.
    row_of: Vec<u32>,
}

impl ContactTable {
    /// The region and the gap are in render space.
    pub fn add(&mut self, item: u32, region: Aabb, gap: f32) {
        let item = item as usize;
        self.row_of.resize(self.row_of.len().max(item + 2), 0);
        if self.row_of[item] == 0 {
            self.rows.resize(self.rows.len().max(1) + 1, ContactRow::NONE);
            self.row_of[item] = self.rows.len() as u32 - 1;
        }
        let row = &mut self.rows[self.row_of[item] as usize];
        let Aabb { min, max } = region.union(&Aabb::new(row.min.into(), row.max.into()));
        *row = ContactRow { min: min.into(), max: max.into(), gap: gap.max(row.gap), ..*row };
    }

    /// Each lane's gap, and whether its ray has ended within its region.
    #[inline(always)]
    fn look_up<S: Simd>(&self, item: Uint<S>, ray: &Ray<S>, distance: Float<S>) -> (Float<S>, Mask<S>) {
        let simd = item.simd;
        let row = if self.rows.is_empty() { uint(simd, 0) } else { gather(&self.row_of, item) };
        if !row.simd_ne(0).any_true() {
            return (float(simd, 0.0), no_lanes(simd));
        }
        let row = gather_rows::<S, 8>(&self.rows, row);
        let position = ray.at(distance);
        let below = Vec3::from_columns(&row, column_of!(ContactRow.min)) - position;
        let above = position - Vec3::from_columns(&row, column_of!(ContactRow.max));
        let outside = below.max_component().at_least(above.max_component());
        (row[column_of!(ContactRow.gap)], outside.simd_le(distance * (16.0 * ROUNDING)))
    }

    #[inline(always)]
    fn gaps<S: Simd>(&self, item: Uint<S>) -> Float<S> {
        if self.rows.is_empty() {
            return float(item.simd, 0.0);
        }
        let first_column = gather(&self.row_of, item) * (size_of::<ContactRow>() / size_of::<f32>()) as u32;
        gather(bytemuck::cast_slice::<_, f32>(&self.rows), first_column + column_of!(ContactRow.gap) as u32).bitcast()
    }
}

#[derive(Default)]
pub struct Contacts {
    /// The region of a primitive that instances share is everywhere, and each instance has the gap.
    pub primitives: ContactTable,
    pub instances: ContactTable,
    /// Whether any of the surfaces glows.
    pub involve_lamps: bool,
}

impl Contacts {
    pub fn exist(&self) -> bool {
        !self.primitives.rows.is_empty() || !self.instances.rows.is_empty()
    }

    /// The gap at each hit where other surfaces may coincide with it, and zero elsewhere.
    #[inline(always)]
    pub fn gap_at<S: Simd>(&self, ray: &Ray<S>, hit: &Hit<S>) -> Float<S> {
        let (primitive_gap, in_primitive_region) = self.primitives.look_up(hit.primitive, ray, hit.distance);
        let (instance_gap, in_instance_region) = self.instances.look_up(hit.instance, ray, hit.distance);
        primitive_gap.at_least(instance_gap).only(in_primitive_region | in_instance_region)
    }

    /// The gap anywhere on each primitive.
    #[inline(always)]
    pub fn widest_gap<S: Simd>(&self, target: &Hit<S>) -> Float<S> {
        self.primitives.gaps(target.primitive).at_least(self.instances.gaps(target.instance))
    }

    pub fn bytes(&self) -> usize {
        let tables = [&self.primitives, &self.instances];
        tables.iter().map(|table| size_of_val(&table.rows[..]) + size_of_val(&table.row_of[..])).sum()
    }
}
