//! Multiple importance sampling.

use crate::simd::*;

/// The weight of the strategy that has made a sample, against one other that could have (Veach and Guibas 1995,
/// "Optimally Combining Sampling Techniques for Monte Carlo Rendering"). A `pdf` of 0 stands for a specular lobe, which
/// gets the whole weight.
#[inline(always)]
pub fn power_heuristic<S: Simd>(pdf: Float<S>, other_pdf: Float<S>) -> Float<S> {
    let ratio = (other_pdf / pdf).only(pdf.simd_gt(0.0)).at_most(1e15);
    1.0 / ratio.fma(ratio, 1.0)
}
