//! Chooses an instruction set at run time.

use fearless_simd::{Level, Simd};

use super::outlined;
use crate::scene::Named;

/// An instruction set. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SimdLevel {
    Avx512,
    Avx2,
    Neon,
    /// What every processor of the architecture has: SSE2 on x86-64, and NEON on 64-bit Arm.
    Portable,
}

impl Named for SimdLevel {
    const NAMES: &[(&str, Self)] =
        &[("avx512", Self::Avx512), ("avx2", Self::Avx2), ("neon", Self::Neon), ("portable", Self::Portable)];
}

/// This processor lacks the level that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("this processor cannot run the {} level; the best that it can run is {}", .0.name(), SimdLevel::best().name())]
pub struct SimdUnavailable(SimdLevel);

/// Work that is written once for all levels. `run` must be `#[inline(always)]`.
pub trait Kernel {
    type Output;

    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

impl SimdLevel {
    /// The levels that this processor can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::NAMES.iter().map(|&(_, level)| level).filter(|level| level.check().is_ok())
    }

    /// The fastest that this processor can run.
    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::Portable)
    }

    /// Whether this processor can run it.
    pub fn check(self) -> Result<(), SimdUnavailable> {
        struct Nothing;
        impl Kernel for Nothing {
            type Output = ();

            fn run<S: Simd>(self, _: S) {}
        }
        self.try_run(Nothing).ok_or(SimdUnavailable(self))
    }

    /// # Panics
    /// If [`check`](Self::check) fails.
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        self.try_run(kernel).expect("the level was checked")
    }

    fn try_run<K: Kernel>(self, kernel: K) -> Option<K::Output> {
        fn enter<S: Simd, K: Kernel>(simd: S, kernel: K) -> K::Output {
            outlined!(simd, kernel.run(simd))
        }
        Some(match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 if const { is_compiled("avx512") } => enter(Level::new().as_avx512()?, kernel),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 if const { is_compiled("avx2") } => enter(Level::new().as_avx2()?, kernel),
            #[cfg(target_arch = "x86_64")]
            Self::Portable if const { is_compiled("portable") } => enter(Level::new().as_sse2()?, kernel),
            #[cfg(target_arch = "aarch64")]
            Self::Neon | Self::Portable => enter(Level::new().as_neon()?, kernel),
            #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
            Self::Portable => enter(fearless_simd::Fallback::new(), kernel),
            _ => return None,
        })
    }
}

/// A build with `BURNISH_ONLY_SIMD` in its environment compiles the kernels for that level alone, which is quicker.
#[cfg(target_arch = "x86_64")]
const fn is_compiled(level: &str) -> bool {
    match option_env!("BURNISH_ONLY_SIMD") {
        Some(only) => only.eq_ignore_ascii_case(level),
        None => true,
    }
}
