//! Systematic resampling.

/// Returns a function that takes how often each item in turn should be chosen on average, and tells how often it is.
pub fn systematic_counts() -> impl FnMut(f64) -> u32 {
    let mut credit = 0.5;
    move |expected| {
        credit += expected;
        let count = credit as u32;
        credit -= f64::from(count);
        count
    }
}
