//! What a film holds.

use std::path::Path;

use anyhow::Result;
use burnish_core::ESTIMATOR;
use burnish_core::film::Samples;
use burnish_core::scene::Named;
use burnish_formats::film::{Contents, FilmFile};

use super::Rows;
use crate::words;

pub fn rows(path: &Path) -> Result<Rows> {
    let file = FilmFile::open(path)?;
    let label = file.label.clone();
    let format = file.format;
    let layers: Vec<_> = file
        .layers
        .iter()
        .map(|layer| format!("{}, in steps of 2^{}", layer.pass.name(), layer.step_exponent))
        .collect();
    let Contents { coverage, gauge } = file.inspect()?;
    let share = Samples::from(label.share());
    let state = match label.samples {
        _ if share.without(&coverage.everywhere).is_empty() => "finished".into(),
        Some(_) => format!("unfinished: {} asked for", words::count(share.count(), "sample")),
        None => "no sample count was asked for".into(),
    };
    let mut estimators = label.estimators.iter().map(u32::to_string).collect::<Vec<_>>().join(" and ");
    if label.estimators != [ESTIMATOR] {
        estimators += &format!(" (this version has {ESTIMATOR})");
    }
    let mut rows =
        vec![("holds", words::coverage(&coverage)), ("indices", coverage.everywhere.to_string()), ("state", state)];
    rows.extend(
        label.split.map(|split| ("part", format!("{split}, of a render of {}", words::count(label.goal(), "sample")))),
    );
    rows.extend(
        gauge.and_then(|gauge| gauge.noise(coverage.everywhere.count())).map(|noise| ("noise", words::noise(noise))),
    );
    rows.push(("fingerprint", label.subject.fingerprint()));
    rows.extend(label.subject.parts());
    rows.extend([
        ("view", label.view.name().into()),
        ("exposure", label.exposure.to_string()),
        ("layers", layers.join("; ")),
        ("estimator", estimators),
        ("format", format.to_string()),
    ]);
    if label.split.is_some_and(|split| split.index.is_none()) {
        rows.push(("warning", "it is a merge with gaps: some shards were missing or unfinished".into()));
    }
    Ok(rows)
}
