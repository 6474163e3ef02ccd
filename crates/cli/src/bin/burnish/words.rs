//! Numbers and other facts, as people read them.

use std::path::Path;
use std::time::Duration;

use burnish_cli::Ending;
use burnish_core::Summary;
use burnish_core::film::Coverage;

/// Such as "12.3 M".
pub fn rate(count: u64, time: Duration) -> String {
    let per_second = count as f64 / time.as_secs_f64().max(1e-9);
    let (scale, prefix) =
        [(1e9, "G"), (1e6, "M")].into_iter().find(|&(scale, _)| per_second >= scale).unwrap_or((1e3, "k"));
    format!("{:.1} {prefix}", per_second / scale)
}

pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        ..60 => format!("{:.2}s", time.as_secs_f64()),
        seconds => humantime::format_duration(Duration::from_secs(seconds)).to_string(),
    }
}

/// Such as "1 thread" or "16 threads".
pub fn count(count: impl TryInto<u64>, thing: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    let ending = if count == 1 {
        ""
    } else if thing.ends_with(['x', 'h']) {
        "es"
    } else {
        "s"
    };
    format!("{count} {thing}{ending}")
}

/// Three significant digits.
pub fn noise(noise: f64) -> String {
    format!("{noise:.*}", (2.0 - libm::log10(noise).floor()).clamp(0.0, 12.0) as usize)
}

pub fn ending(ending: Ending) -> &'static str {
    match ending {
        Ending::Samples => "samples",
        Ending::Time => "time",
        Ending::Noise => "noise",
        Ending::Stopped => "signal",
    }
}

pub fn coverage(coverage: &Coverage) -> String {
    let everywhere = count(coverage.everywhere.count(), "sample");
    if coverage.is_even() {
        everywhere
    } else {
        format!("{everywhere}, and in places up to {}", coverage.somewhere.count())
    }
}

/// Why some of a scene's light cannot reach the picture.
pub fn hidden_lights(summary: &Summary) -> impl Iterator<Item = &'static str> {
    let fog = "the scene's medium has no end, so no light of the environment or a sun gets through it; \
               end it with an `interface` whose `outer_medium` is {}";
    summary.medium_hides_the_sky.then_some(fog).into_iter()
}

pub fn paths<'a>(paths: impl Iterator<Item = &'a Path>) -> String {
    paths.map(Path::to_string_lossy).collect::<Vec<_>>().join(", ")
}
