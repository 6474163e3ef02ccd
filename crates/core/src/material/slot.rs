//! Names for the rows that a material has in the table.

/// A row of a material, counted from its first.
#[derive(Clone, Copy)]
pub struct Slot(pub u32);

/// Declares a struct with a field for each parameter. Filled with inputs, it gives a material's rows; `at` fills it with the
/// slots of those rows. So the order of the rows is written once.
macro_rules! parameters {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident { $($(#[$field_doc:meta])* $field:ident),* $(,)? }) => {
        $(#[$doc])*
        $visibility struct $name<T> {
            $($(#[$field_doc])* pub $field: T,)*
        }

        impl $name<Slot> {
            #[inline(always)]
            pub const fn at(first: Slot) -> Self {
                let mut next = first.0;
                Self { $($field: { next += 1; Slot(next - 1) },)* }
            }
        }

        impl<'a> $name<&'a $crate::scene::Input> {
            pub fn rows(self) -> Vec<&'a $crate::scene::Input> {
                vec![$(self.$field),*]
            }
        }
    };
}
pub(super) use parameters;

impl Slot {
    /// The first slot after a struct of them.
    pub const fn after<Slots>(self) -> Self {
        Self(self.0 + (size_of::<Slots>() / size_of::<Self>()) as u32)
    }
}

parameters! {
    /// The rows that every material starts with.
    pub struct CommonSlots {
        emission,
        /// This holds a [`SpotRow`](super::emission::SpotRow).
        spot,
        opacity,
        /// The factor is the normal map's strength.
        normal_map,
        /// The factor's red is the scale of heights in render space, and its green that in units of (u, v).
        bump_map,
    }
}

pub const COMMON: CommonSlots<Slot> = CommonSlots::at(Slot(0));
/// The first row of those that a material's kind has.
pub const FIRST_OWN: Slot = Slot(0).after::<CommonSlots<Slot>>();
