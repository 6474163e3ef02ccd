//! `burnish diff`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use burnish_cli::{Sources, check_apart};
use burnish_core::color::{Rgb, srgb_to_linear};
use burnish_core::scene::Encoding;
use burnish_formats::film::FilmFile;
use burnish_formats::{Output, Picture, Stored};
use rayon::prelude::*;

use crate::arguments::{Diff, Metric};
use crate::console::Console;
use crate::process::start_threads;
use crate::words;

const TOO_DIFFERENT: u8 = 3;
/// Added to the reference's square, so that pixels near black do not rule the relative error.
const DARK: f64 = 0.01;
/// The share of the differing pixels that a heat map shows below its white.
const BELOW_WHITE: f64 = 0.99;

/// A pixel's errors, or their means. One that is not a number is infinite.
#[derive(Clone, Copy)]
struct Errors {
    squared: f64,
    relative: f64,
}

pub fn run(arguments: &Diff) -> Result<ExitCode> {
    let heat_map = arguments
        .output
        .as_ref()
        .map(|(path, format)| Output::prepare(path).map(|output| (output, *format)))
        .transpose()?;
    let json = arguments.json.as_deref().map(Output::prepare).transpose()?;
    let inputs = [&arguments.image, &arguments.reference];
    let sources: Vec<PathBuf> = inputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let outputs = heat_map
        .iter()
        .map(|(output, _)| (output, "the heat map"))
        .chain(json.iter().map(|json| (json, "the figures")));
    check_apart(outputs, Sources { paths: &sources, description: "the images to compare" })?;
    start_threads(None)?;

    let [image, reference] = read(inputs.map(PathBuf::as_path))?;
    let errors: Vec<Errors> =
        image.pixels.par_iter().zip(&reference.pixels).map(|(&a, &b)| Errors::between(a, b)).collect();
    let mean = |part: fn(&Errors) -> f64| errors.iter().map(part).sum::<f64>() / errors.len() as f64;
    let rmse = mean(|errors| errors.squared).sqrt();
    let relative_mse = mean(|errors| errors.relative);
    let psnr = 0.0 - 20.0 * libm::log10(rmse);
    let differing = errors.iter().filter(|errors| errors.squared > 0.0).count();
    let not_finite = errors.iter().filter(|errors| errors.squared.is_infinite()).count();
    let passes = arguments.threshold.map(|threshold| match arguments.metric {
        Metric::Rmse => rmse <= threshold,
        Metric::RelativeMse => relative_mse <= threshold,
        Metric::Psnr => psnr >= threshold,
    });

    let mut lines = format!(
        "RMSE          {rmse:.4e}\nrelative MSE  {relative_mse:.4e}\nPSNR          {psnr:.2} dB\ndiffering     {differing} of {}\n",
        words::count(errors.len(), "pixel")
    );
    if let Some((output, format)) = heat_map {
        let size = |errors: &Errors| {
            if arguments.metric == Metric::RelativeMse { errors.relative } else { errors.squared }.sqrt()
        };
        let (pixels, white) = heat(errors.iter().map(size).collect());
        format.check_size(output.path(), image.width, image.height)?;
        output.write_picture(format, &Picture::new(image.width, image.height, pixels))?;
        lines += &format!("heat map      white from an error of {white:.3e}\n");
    }
    if let Some((threshold, passes)) = arguments.threshold.zip(passes) {
        lines += &format!("threshold     {} {threshold}\n", if passes { "within" } else { "worse than" });
    }
    let figures = serde_json::json!({
        "width": image.width,
        "height": image.height,
        "rmse": rmse,
        "relative_mse": relative_mse,
        "psnr": psnr,
        "differing_pixels": differing,
        "non_finite_pixels": not_finite,
        "within_threshold": passes,
    });
    json.map(|json| json.write(|file| writeln!(file, "{figures:#}"))).transpose()?;
    if not_finite > 0 {
        Console::new(arguments.quiet)
            .warn(format_args!("{} infinite or not a number", words::count(not_finite, "pixel")));
    }
    if !arguments.quiet {
        // The verdict counts even if nobody reads the figures.
        let _ = io::stdout().write_all(lines.as_bytes());
    }
    Ok(if passes == Some(false) { TOO_DIFFERENT.into() } else { ExitCode::SUCCESS })
}

/// Two display images are compared as they are stored, as other tools do. Beside radiance, one is taken to be sRGB.
fn read(paths: [&Path; 2]) -> Result<[Picture; 2]> {
    let stored = |path| (!FilmFile::is_one(path)).then(|| Stored::read(path)).transpose();
    let (first, second) = rayon::join(|| stored(paths[0]), || stored(paths[1]));
    let stored = [first?, second?];
    let are_integers = stored.iter().all(|image| image.as_ref().is_some_and(Stored::is_integer));
    let picture = |index: usize| match &stored[index] {
        Some(image) => Ok(image.picture(if are_integers { Encoding::Linear } else { Encoding::Srgb })),
        None => {
            burnish_cli::merge(&[paths[index].into()], &[], false).map(|merged| Picture::of(&merged.reel.film, &[]))
        }
    };
    let pictures = [picture(0)?, picture(1)?];
    let [first, second] = pictures.each_ref().map(|picture| format!("{}x{}", picture.width, picture.height));
    ensure!(first == second, "{} has {first} pixels, but {} has {second}", paths[0].display(), paths[1].display());
    Ok(pictures)
}

impl Errors {
    fn between(pixel: [f32; 3], reference: [f32; 3]) -> Self {
        let [pixel, reference] = [pixel, reference].map(|color| Rgb::from(color).as_dvec3());
        let squares = (pixel - reference) * (pixel - reference);
        let [squared, relative] = [squares, squares / (reference * reference + DARK)]
            .map(|errors| (errors.element_sum() / 3.0).min(f64::INFINITY));
        Self { squared, relative }
    }
}

/// From black through purple and orange to white, and the error at which that is reached.
fn heat(errors: Vec<f64>) -> (Vec<[f32; 3]>, f64) {
    const RAMP: [[f32; 3]; 5] = [[0.0; 3], [0.3, 0.1, 0.5], [0.8, 0.2, 0.3], [1.0, 0.65, 0.1], [1.0; 3]];
    let mut sizes: Vec<f64> = errors.iter().copied().filter(|error| error.is_normal()).collect();
    let rank = (sizes.len() as f64 * BELOW_WHITE) as usize;
    let white = if sizes.is_empty() { 1.0 } else { *sizes.select_nth_unstable_by(rank, f64::total_cmp).1 };
    let color = |error: f64| {
        let place = (error / white).min(1.0) as f32 * (RAMP.len() - 1) as f32;
        let below = (place as usize).min(RAMP.len() - 2);
        Rgb::from(RAMP[below]).lerp(RAMP[below + 1].into(), place - below as f32).to_array().map(srgb_to_linear)
    };
    (errors.into_par_iter().map(color).collect(), white)
}
