//! What vectors and colours have in common: three numbers in each lane, with arithmetic on each component.

/// Declares such a type, with these names for its components.
macro_rules! triple {
    ($(#[$doc:meta])* $name:ident { $x:ident, $y:ident, $z:ident }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<S: Simd> {
            pub $x: Float<S>,
            pub $y: Float<S>,
            pub $z: Float<S>,
            pub simd: S,
        }

        impl<S: Simd> $name<S> {
            #[inline(always)]
            pub fn new($x: Float<S>, $y: Float<S>, $z: Float<S>) -> Self {
                Self { $x, $y, $z, simd: $x.token() }
            }

            /// The same value in every lane.
            #[inline(always)]
            pub fn splat(simd: S, values: impl Into<[f32; 3]>) -> Self {
                let values = values.into();
                Self::new(float(simd, values[0]), float(simd, values[1]), float(simd, values[2]))
            }

            /// From the three columns that start at `first`.
            #[inline(always)]
            pub fn from_columns(columns: &[Float<S>], first: usize) -> Self {
                Self::new(columns[first], columns[first + 1], columns[first + 2])
            }

            #[inline(always)]
            pub fn to_columns(self) -> [Float<S>; 3] {
                [self.$x, self.$y, self.$z]
            }

            /// The value in one lane.
            #[inline(always)]
            pub fn lane(&self, lane: usize) -> [f32; 3] {
                [self.$x[lane], self.$y[lane], self.$z[lane]]
            }

            #[inline(always)]
            pub fn select(mask: Mask<S>, yes: Self, no: Self) -> Self {
                building_block!(yes.simd, Self::new(mask.select(yes.$x, no.$x), mask.select(yes.$y, no.$y), mask.select(yes.$z, no.$z)))
            }

            /// Zero outside `mask`.
            #[inline(always)]
            pub fn only(self, mask: Mask<S>) -> Self {
                building_block!(self.simd, Self::select(mask, self, Self::splat(self.simd, [0.0; 3])))
            }

            /// self · scale + offset.
            #[inline(always)]
            pub fn fma(self, scale: Float<S>, offset: Self) -> Self {
                building_block!(self.simd, Self::new(self.$x.fma(scale, offset.$x), self.$y.fma(scale, offset.$y), self.$z.fma(scale, offset.$z)))
            }

            #[inline(always)]
            pub fn dot(self, other: Self) -> Float<S> {
                building_block!(self.simd, self.$x.fma(other.$x, self.$y.fma(other.$y, self.$z * other.$z)))
            }

            #[inline(always)]
            pub fn abs(self) -> Self {
                building_block!(self.simd, Self::new(self.$x.abs(), self.$y.abs(), self.$z.abs()))
            }

            #[inline(always)]
            pub fn max_component(self) -> Float<S> {
                building_block!(self.simd, self.$x.at_least(self.$y).at_least(self.$z))
            }
        }

        $crate::simd::triple::by_component!($name { $x, $y, $z } Add add, Sub sub, Mul mul);

        impl<S: Simd> std::ops::Mul<Float<S>> for $name<S> {
            type Output = Self;

            #[inline(always)]
            fn mul(self, scale: Float<S>) -> Self {
                building_block!(self.simd, self * Self::new(scale, scale, scale))
            }
        }

        impl<S: Simd> std::ops::Div<Float<S>> for $name<S> {
            type Output = Self;

            #[inline(always)]
            fn div(self, divisor: Float<S>) -> Self {
                building_block!(self.simd, self * (float(self.simd, 1.0) / divisor))
            }
        }

        impl<S: Simd> std::ops::Neg for $name<S> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                building_block!(self.simd, Self::new(-self.$x, -self.$y, -self.$z))
            }
        }

        impl<S: Simd> std::ops::AddAssign for $name<S> {
            #[inline(always)]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl<S: Simd> Lanes<S> for $name<S> {
            const COLUMNS: usize = 3;

            #[inline(always)]
            fn write<const ROOM: usize>(self, writer: &mut Writer<S, ROOM>) {
                self.$x.write(writer);
                self.$y.write(writer);
                self.$z.write(writer);
            }

            #[inline(always)]
            fn read<const ROOM: usize>(reader: &mut Reader<S, ROOM>) -> Self {
                Self::new(Lanes::read(reader), Lanes::read(reader), Lanes::read(reader))
            }
        }
    };
}

macro_rules! by_component {
    ($name:ident { $x:ident, $y:ident, $z:ident } $($operator:ident $method:ident),*) => {$(
        impl<S: Simd> std::ops::$operator for $name<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                building_block!(self.simd, Self::new(self.$x.$method(other.$x), self.$y.$method(other.$y), self.$z.$method(other.$z)))
            }
        }
    )*};
}

pub(super) use {by_component, triple};
