//! Smooths what has been measured pixel by pixel.

/// The mean of each 3 × 3 values, twice over.
pub fn blurred(values: &[f32], width: usize) -> Vec<f32> {
    let near = |place: usize, count: usize| [place.saturating_sub(1), place, (place + 1).min(count - 1)];
    let once = |values: &[f32]| {
        let rows =
            (0..values.len() / width).map(|y| near(y, values.len() / width).map(|y| &values[y * width..][..width]));
        let sums = rows.flat_map(|[a, b, c]| (0..width).map(move |x| near(x, width).map(|x| a[x] + b[x] + c[x])));
        Vec::from_iter(sums.map(|[a, b, c]| (a + b + c) / 9.0))
    };
    once(&once(values))
}
