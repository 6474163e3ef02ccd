//! The images and the statistics that a render or a merge writes.

use std::path::{Path, PathBuf};

use burnish_core::film::{Pass, Tile};
use burnish_formats::{Error, Format, Output, Picture};

use crate::overwrite::{FILM, samples_of_better_image};
use crate::{DenoiseError, Denoiser, OverwriteError, Reel, Sources, check_apart};

/// For each pixel: the denoiser's guides, and what it makes of them and of the picture.
const DENOISER_BYTES: usize = 4 * size_of::<[f32; 3]>();

/// Which files are written, and how.
#[derive(Clone, Copy, Default)]
pub struct OutputOptions<'a> {
    pub images: &'a [(PathBuf, Format)],
    pub stats: Option<&'a Path>,
    /// Those that EXR files show.
    pub passes: &'a [Pass],
    pub denoise: bool,
    /// Whether EXR files keep colours in 16 bits.
    pub half: bool,
}

/// Why the outputs could not be written at the end.
#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error(transparent)]
    File(#[from] Error),
    #[error(transparent)]
    Denoise(#[from] DenoiseError),
    #[error(transparent)]
    Overwrite(#[from] OverwriteError),
    #[error(
        "there is not enough memory to make the images, which take about {0} MB beside the film; \
         give a smaller --size, or --crop a part"
    )]
    Memory(usize),
}

/// Images and statistics that have been found to be writable.
pub struct Outputs {
    images: Vec<Image>,
    stats: Option<Output>,
    denoiser: Option<Denoiser>,
    half: bool,
    /// Those that EXR files show.
    pub passes: Vec<Pass>,
}

struct Image {
    output: Output,
    format: Format,
    was_there: bool,
}

impl Outputs {
    /// Finds out now whether they can be written.
    pub fn prepare(options: &OutputOptions) -> Result<Self, OutputError> {
        let image = |(path, format): &(PathBuf, Format)| {
            Output::prepare(path).map(|output| Image { output, format: *format, was_there: path.is_file() })
        };
        Ok(Self {
            images: options.images.iter().map(image).collect::<Result<_, _>>()?,
            stats: options.stats.map(Output::prepare).transpose()?,
            denoiser: (options.denoise && !options.images.is_empty()).then(Denoiser::load).transpose()?,
            half: options.half,
            passes: options.passes.into(),
        })
    }

    /// Fails if an output or the `film` would replace another or a source, or a format cannot hold the `region`.
    pub fn check(&self, region: Tile, film: Option<&Output>, sources: Sources) -> Result<(), OutputError> {
        let images = self.images.iter().map(|image| (&image.output, "an image"));
        let stats = self.stats.iter().map(|output| (output, "the statistics"));
        check_apart(images.chain(stats).chain(film.map(|film| (film, FILM))), sources)?;
        let fits = |image: &Image| image.format.check_size(image.output.path(), region.width, region.height);
        Ok(self.images.iter().try_for_each(fits)?)
    }

    /// Fails if the system would not grant the memory that making the images of this film takes.
    pub fn check_memory(&self, reel: &Reel) -> Result<(), OutputError> {
        let shown = reel.film.passes().filter(|pass| !Pass::OPTIONAL.contains(pass) || self.passes.contains(pass));
        let channels = shown.map(Pass::channels).sum();
        let encoding = self.images.iter().map(|image| image.format.working_bytes(channels));
        let Some(working) = encoding.chain(self.denoiser.as_ref().map(|_| DENOISER_BYTES)).max() else { return Ok(()) };
        let bytes = reel.label.subject.region().pixels() * (channels * size_of::<f32>() + working);
        let mut trial = Vec::<u8>::new();
        trial.try_reserve_exact(bytes).map_err(|_| OutputError::Memory(bytes.div_ceil(1_000_000)))?;
        // The compiler would leave out an allocation that is not used.
        std::hint::black_box(trial);
        Ok(())
    }

    /// What these images will not have of the film, or the denoiser.
    pub fn warnings(&self, reel: &Reel) -> impl Iterator<Item = String> {
        let has_guides = Denoiser::GUIDES.iter().all(|guide| reel.film.passes().any(|pass| pass == *guide));
        let unguided = (self.denoiser.is_some() && !has_guides)
            .then(|| "the film has no albedo and normals, so denoising may blur textures".into());
        let loses_alpha =
            |image: &&Image| reel.label.subject.transparent && !matches!(image.format, Format::Png | Format::Exr);
        let warn =
            |image: &Image| format!("{} can have no alpha, so its background is black", image.output.path().display());
        self.images.iter().filter(loses_alpha).map(warn).chain(unguided)
    }

    /// Tells of an option that has no effect.
    pub fn note(&self) -> Option<&'static str> {
        let has_no_exr = !self.images.is_empty() && self.images.iter().all(|image| image.format != Format::Exr);
        (self.half && has_no_exr).then_some("--half changes only EXR files, and none is written")
    }

    /// Those of the images.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.images.iter().map(|image| image.output.path())
    }

    /// Shows the render so far, where that replaces nothing better. A pipe gets only the last picture.
    pub fn write_checkpoint(&self, reel: &Reel) -> Vec<Error> {
        let wanted = |image: &Image| image.output.is_replaceable() && image.reason_to_keep(reel).is_none();
        self.write_images(|| reel.picture(&self.passes), wanted)
    }

    /// The same for a render that was stopped. It is not denoised, which would take too long after a signal.
    pub fn write_unfinished(&self, reel: &Reel, warn: impl Fn(String)) -> Vec<Error> {
        let wanted = |image: &Image| image.reason_to_keep(reel).map(&warn).is_none();
        self.write_images(|| reel.picture(&self.passes), wanted)
    }

    /// Leaves out the images that already hold a better picture of the same scene, and returns a warning for each.
    pub fn spare_better_images(&mut self, reel: &Reel) -> Vec<String> {
        let mut warnings = Vec::new();
        self.images.retain(|image| image.better_picture(reel).map(|warning| warnings.push(warning)).is_none());
        warnings
    }

    /// One failure must not cost the other files, nor one of the denoiser the picture.
    pub fn write(&self, reel: &Reel) -> Vec<Error> {
        let Some(first) = self.paths().next() else { return Vec::new() };
        let mut picture = reel.picture(&self.passes);
        let failure = self.denoiser.as_ref().and_then(|denoiser| denoiser.denoise(&mut picture, &reel.film).err());
        let failure = failure.map(|cause| Error::new(first, format!("is left noisy: {cause}")));
        failure.into_iter().chain(self.write_images(|| picture, |_| true)).collect()
    }

    pub fn write_stats(&self, stats: &serde_json::Value) -> Option<Error> {
        self.stats.as_ref()?.write(|file| writeln!(file, "{stats:#}")).err()
    }

    fn write_images(&self, develop: impl FnOnce() -> Picture, wanted: impl Fn(&Image) -> bool) -> Vec<Error> {
        let picture = std::cell::LazyCell::new(|| Picture { half: self.half, ..develop() });
        let write = |image: &Image| image.output.write_picture(image.format, &picture);
        self.images.iter().filter(|image| wanted(image)).map(write).filter_map(Result::err).collect()
    }
}

impl Image {
    /// Why an unfinished picture of this film must not replace the file.
    fn reason_to_keep(&self, reel: &Reel) -> Option<String> {
        let path = self.output.path().display();
        if reel.film.samples() == 0 && self.output.target().exists() {
            Some(format!("{path} is left as it was, since some pixels have no sample yet"))
        } else if self.was_there && !self.format.has_recipe() {
            Some(format!("{path} is left as it was, since its format does not tell whether it holds a better picture"))
        } else {
            self.better_picture(reel)
        }
    }

    fn better_picture(&self, reel: &Reel) -> Option<String> {
        let path = Some(self.output.path()).filter(|path| path.is_file())?;
        let samples = samples_of_better_image(path, &reel.label.subject, reel.film.samples())?;
        Some(format!(
            "{} is left as it was, since it holds a better picture of this scene, with {samples} samples",
            path.display()
        ))
    }
}
