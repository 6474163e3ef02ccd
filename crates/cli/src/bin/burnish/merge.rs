//! `burnish merge`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use burnish_cli::{Merged, Reel, Sources, Vault, check_nothing_is_lost};
use burnish_formats::Format;
use burnish_formats::film::FilmFile;

use crate::arguments::Merge;
use crate::console::{Console, fail_if_any};
use crate::process::start_threads;
use crate::signals::Signals;
use crate::words;

pub fn run(arguments: &Merge) -> Result<()> {
    let signals = Signals::catch()?;
    let console = Console::new(arguments.quiet);
    start_threads(arguments.threads)?;
    let mut outputs = arguments.images.prepare(&images(arguments), None)?;
    let locked = arguments.film.as_deref().map(Vault::claim).transpose()?;
    let Merged { mut reel, gaps, mut warnings } =
        burnish_cli::merge(&arguments.films, &outputs.passes, arguments.mix_versions)?;
    if let Some(gaps) = gaps.as_ref().filter(|_| !arguments.partial) {
        bail!("{gaps}; --partial takes the samples that there are");
    }
    let label = &mut reel.label;
    label.view = arguments.look.view(label.view);
    label.exposure = arguments.look.exposure(label.exposure, label.automatic_exposure);
    if outputs.passes.is_empty() {
        outputs.passes = label.passes.clone();
    }
    // No image replaces a film, but the merged film may replace one that went into it.
    let film = locked.as_ref().map(Vault::output);
    outputs.check(label.subject.region(), film, Sources::default())?;
    let is_merged =
        |target: &Path| arguments.films.iter().any(|film| film.canonicalize().is_ok_and(|film| film == target));
    if let Some(old) = film.filter(|old| old.path().exists() && !is_merged(old.target())) {
        check_nothing_is_lost(old.path(), &reel)?;
    }

    if let Some(shortfall) = gaps.or_else(|| lacking_samples(&reel)) {
        warnings.push(shortfall);
        warnings.extend(outputs.spare_better_images(&reel));
    }
    warnings.extend(locked.as_ref().and_then(Vault::warning));
    warnings.into_iter().chain(outputs.warnings(&reel)).for_each(|text| console.warn(text));
    console.warn_of_dropped(&reel.film);
    outputs.note().into_iter().for_each(|text| console.note(text));

    signals.defer();
    let mut failures = Vec::from_iter(locked.and_then(|locked| locked.save(&reel).err()));
    outputs.check_memory(&reel).or_else(|cause| fail_if_any(&failures).and(Err(cause.into())))?;
    failures.extend(outputs.write(&reel));
    fail_if_any(&failures)?;
    let names = words::paths(outputs.paths().chain(arguments.film.as_deref()));
    if !names.is_empty() {
        let film = &reel.film;
        console.summary(format_args!(
            "{names}: {}x{}, {}",
            film.width(),
            film.height(),
            words::coverage(&film.coverage())
        ));
    }
    Ok(())
}

/// Says so if the film's render has not reached the count that it was asked for.
fn lacking_samples(reel: &Reel) -> Option<String> {
    let held = reel.film.samples();
    let asked = reel.label.samples.filter(|&asked| held < asked)?;
    Some(format!("the render is unfinished: it has {held} of {}", words::count(asked, "sample")))
}

fn images(arguments: &Merge) -> Vec<(PathBuf, Format)> {
    if !arguments.images.output.is_empty() || arguments.film.is_some() {
        return arguments.images.output.clone();
    }
    let name = if let [only] = &arguments.films[..] { only.file_name() } else { None };
    let shows_passes =
        arguments.films.iter().any(|film| FilmFile::open(film).is_ok_and(|file| !file.label.passes.is_empty()));
    arguments
        .images
        .usual(Path::new(name.unwrap_or("merged".as_ref())), shows_passes || !arguments.images.passes().is_empty())
}
