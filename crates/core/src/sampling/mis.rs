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

/// How densely the camera's strategies find the light's end of a path, over how densely light paths leave that way. The light's
/// end is the point y₀ on the light, and the vertex y₁ after it.
#[derive(Clone, Copy, Debug)]
pub struct CameraOdds<S: Simd> {
    /// By a ray from y₁ that hits y₀.
    pub by_hitting: Float<S>,
    /// By sampling the light from y₁, times the pdf with which y₁ would scatter that way.
    pub by_sampling: Float<S>,
}

impl<S: Simd> CameraOdds<S> {
    /// Both together. A `bsdf_pdf` of 0 stands for a specular y₁, which samples no light.
    #[inline(always)]
    pub fn total(self, bsdf_pdf: Float<S>) -> Float<S> {
        self.by_hitting + (self.by_sampling / bsdf_pdf).only(bsdf_pdf.simd_gt(0.0))
    }
}

/// The weight of the camera's side of a path. `strength` is how densely light paths meet the camera's at their meeting point,
/// and is 0 if there is none. The light's side has the rest.
#[inline(always)]
pub fn camera_share<S: Simd>(odds: Float<S>, strength: Float<S>) -> Float<S> {
    let ratio = (odds / strength).at_most(1e15).squared();
    (ratio / (1.0 + ratio)).only_or(strength.simd_gt(0.0), 1.0)
}

#[inline(always)]
pub fn light_share<S: Simd>(odds: Float<S>, strength: Float<S>) -> Float<S> {
    1.0 / (1.0 + (odds / strength).at_most(1e15).squared())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_of_all_ways_to_find_a_path_add_up_to_one() {
        let simd = test_simd();
        let levels = [1e-20, 1e-3, 0.7, 1.0, 40.0, 1e20].map(|level| float(simd, level));
        let pairs = || levels.into_iter().flat_map(|first| levels.map(|second| (first, second)));
        for ((bsdf_pdf, light_pdf), (odds, strength)) in pairs().flat_map(|pdfs| pairs().map(move |pair| (pdfs, pair)))
        {
            for odds in [odds, float(simd, 0.0), float(simd, f32::INFINITY)] {
                let from_camera = power_heuristic(bsdf_pdf, light_pdf) + power_heuristic(light_pdf, bsdf_pdf);
                let sum = from_camera.fma(camera_share(odds, strength), light_share(odds, strength));
                assert!(
                    (sum[0] - 1.0).abs() < 1e-6,
                    "{} for the odds {} and the strength {}",
                    sum[0],
                    odds[0],
                    strength[0]
                );
            }
        }
    }
}
