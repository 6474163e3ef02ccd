//! The images and the statistics that a command writes.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use burnish_cli::{Denoiser, Reel};
use burnish_core::film::{SampleId, Tile};
use burnish_formats::{Error, Format, Output, Picture};

use crate::arguments::Images;
use crate::{tell, words};

pub struct Destinations {
    images: Vec<(Output, Format)>,
    stats: Option<Output>,
    denoiser: Option<Denoiser>,
    half: bool,
}

impl Destinations {
    /// Finds out now whether they can be written.
    pub fn prepare(images: &[(PathBuf, Format)], flags: &Images, stats: Option<&Path>) -> Result<Self> {
        Ok(Self {
            images: images.iter().map(|(path, format)| Ok((Output::prepare(path)?, *format))).collect::<Result<_>>()?,
            stats: stats.map(Output::prepare).transpose()?,
            denoiser: (flags.denoise && !images.is_empty()).then(Denoiser::load).transpose()?,
            half: flags.half,
        })
    }

    pub fn check(&self, region: Tile, film: Option<&Output>, sources: (&[PathBuf], &str)) -> Result<()> {
        let own = || {
            self.images
                .iter()
                .map(|(output, _)| (output, "an image"))
                .chain(self.stats.iter().map(|output| (output, "the statistics")))
        };
        // A merged film may replace one that went into it.
        check_apart(own().chain(film.map(|film| (film, "the film"))), (&[], ""))?;
        check_apart(own(), sources)?;
        Ok(self
            .images
            .iter()
            .try_for_each(|(output, format)| format.check_size(output.path(), region.width, region.height))?)
    }

    pub fn denoises(&self) -> bool {
        self.denoiser.is_some()
    }

    /// What these images will not have of the reel, or the denoiser.
    pub fn shortfalls(&self, reel: &Reel) -> impl Iterator<Item = String> {
        let has_guides = Denoiser::GUIDES.iter().all(|guide| reel.film.passes().any(|pass| pass == *guide));
        let unguided = (self.denoises() && !has_guides)
            .then(|| "the film has no albedo and normals, so denoising may blur textures".into());
        let opaque = self
            .images
            .iter()
            .filter(|(_, format)| reel.label.subject.transparent && !matches!(format, Format::Png | Format::Exr));
        opaque
            .map(|(output, _)| format!("{} can have no alpha, so its background is black", output.path().display()))
            .chain(unguided)
    }

    pub fn names(&self) -> impl Iterator<Item = &Path> {
        self.images.iter().map(|(output, _)| output.path())
    }

    /// Shows the render so far. An older picture is not replaced by one with holes, and a pipe gets only the last.
    pub fn refresh(&self, reel: &Reel) -> Vec<Error> {
        let has_holes = reel.film.samples() == 0;
        self.write_images(
            || reel.picture(),
            |output| output.is_replaceable() && !(has_holes && output.target().exists()),
        )
    }

    /// Without denoising, which would take too long after a signal.
    pub fn write_quickly(&self, reel: &Reel) -> Vec<Error> {
        self.write_images(|| reel.picture(), |_| true)
    }

    /// One failure must not cost the other files, nor one of the denoiser the picture.
    pub fn write(&self, reel: &Reel) -> Vec<Error> {
        let Some((denoiser, first)) = self.denoiser.as_ref().zip(self.names().next()) else {
            return self.write_quickly(reel);
        };
        let mut picture = reel.picture();
        let failure = denoiser
            .denoise(&mut picture, &reel.film)
            .err()
            .map(|cause| Error::new(first, format!("is left noisy: {cause}")));
        failure.into_iter().chain(self.write_images(|| picture, |_| true)).collect()
    }

    pub fn write_stats(&self, stats: &serde_json::Value) -> Option<Error> {
        self.stats.as_ref()?.write(|file| writeln!(file, "{stats:#}")).err()
    }

    fn write_images(&self, develop: impl FnOnce() -> Picture, wanted: impl Fn(&Output) -> bool) -> Vec<Error> {
        let picture = std::cell::LazyCell::new(|| Picture { half: self.half, ..develop() });
        let write = |(output, format): &(Output, Format)| output.write_picture(*format, &picture);
        self.images.iter().filter(|(output, _)| wanted(output)).map(write).filter_map(Result::err).collect()
    }
}

/// No output may replace one with another role, or one of the `sources`, which are the canonical paths of `what`.
pub fn check_apart<'a>(
    outputs: impl Iterator<Item = (&'a Output, &'a str)>,
    (sources, what): (&[PathBuf], &str),
) -> Result<()> {
    let all: Vec<_> = outputs.filter(|(output, _)| output.is_replaceable()).collect();
    for &(output, role) in &all {
        let (path, target) = (output.path().display(), output.target());
        if let Some((_, other)) = all.iter().find(|&&(other, as_what)| other.target() == target && as_what != role) {
            bail!("{path} cannot be both {role} and {other}");
        }
        ensure!(!sources.iter().any(|source| source == target), "{path} is one of {what}; name another output");
    }
    Ok(())
}

/// All of them as one error, if there are any.
pub fn report(failures: &[Error]) -> Result<()> {
    ensure!(failures.is_empty(), failures.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"));
    Ok(())
}

pub fn warn_of_dropped(reel: &Reel) {
    let dropped = reel.film.dropped();
    if let Some(SampleId { x, y, index }) = dropped.first {
        let count = words::count(dropped.count, "sample");
        tell(format_args!(
            "warning: dropped {count} as too bright or not a number, first sample {index} of pixel ({x}, {y})"
        ));
    }
}

/// A file beside this one, with another ending in place of its extension.
pub fn sibling(path: &Path, ending: &str) -> PathBuf {
    // With the endings and a temporary file's additions, the name stays within the usual limit of 255 bytes.
    const LONGEST_STEM: usize = 150;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!("{}.{ending}", &stem[..stem.floor_char_boundary(LONGEST_STEM)]))
}
