//! The images and the statistics that a command writes.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use burnish_cli::{Denoiser, Reel};
use burnish_core::film::{Pass, SampleId, Tile};
use burnish_formats::{Error, Format, Output, Picture};

use crate::arguments::Images;
use crate::paths::{FILM, check_apart};
use crate::{tell, words};

pub struct Destinations {
    images: Vec<(Output, Format)>,
    stats: Option<Output>,
    denoiser: Option<Denoiser>,
    half: bool,
    /// Those that EXR files show.
    pub passes: Vec<Pass>,
}

impl Destinations {
    /// Finds out now whether they can be written.
    pub fn prepare(images: &[(PathBuf, Format)], flags: &Images, stats: Option<&Path>) -> Result<Self> {
        Ok(Self {
            images: images.iter().map(|(path, format)| Ok((Output::prepare(path)?, *format))).collect::<Result<_>>()?,
            stats: stats.map(Output::prepare).transpose()?,
            denoiser: (flags.denoise && !images.is_empty()).then(Denoiser::load).transpose()?,
            half: flags.half,
            passes: flags.passes(),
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
        check_apart(own().chain(film.map(|film| (film, FILM))), (&[], ""))?;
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
        let unhalved =
            (self.half && !self.images.is_empty() && self.images.iter().all(|&(_, format)| format != Format::Exr))
                .then(|| "--half changes only EXR files, and none is written".into());
        let opaque = self
            .images
            .iter()
            .filter(|(_, format)| reel.label.subject.transparent && !matches!(format, Format::Png | Format::Exr));
        opaque
            .map(|(output, _)| format!("{} can have no alpha, so its background is black", output.path().display()))
            .chain(unguided)
            .chain(unhalved)
    }

    pub fn names(&self) -> impl Iterator<Item = &Path> {
        self.images.iter().map(|(output, _)| output.path())
    }

    /// Shows the render so far. An older picture is not replaced by one with holes, and a pipe gets only the last.
    pub fn refresh(&self, reel: &Reel) -> Vec<Error> {
        let has_holes = reel.film.samples() == 0;
        self.write_images(
            || reel.picture(&self.passes),
            |output| output.is_replaceable() && !(has_holes && output.target().exists()),
        )
    }

    /// Without denoising, which would take too long after a signal.
    pub fn write_quickly(&self, reel: &Reel) -> Vec<Error> {
        self.write_images(|| reel.picture(&self.passes), |_| true)
    }

    /// One failure must not cost the other files, nor one of the denoiser the picture.
    pub fn write(&self, reel: &Reel) -> Vec<Error> {
        let Some((denoiser, first)) = self.denoiser.as_ref().zip(self.names().next()) else {
            return self.write_quickly(reel);
        };
        let mut picture = reel.picture(&self.passes);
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
