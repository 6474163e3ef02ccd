//! Film files. `docs/film-format.md` describes them.

mod band;
mod chunk;
mod fingerprint;
mod label;

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use burnish_core::film::{BLOCK, Band, Coverage, Film, Gauge, Layer, Pass, Reading};
use burnish_core::scene::Settings;
use chunk::{Chunk, Fault, MOST_RATIO, Place, read_array};
use label::Name;
pub use label::{Label, Split, Subject};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Error, Output};

const MAGIC: &[u8; 8] = b"BURNFILM";
/// Every earlier version must stay readable.
pub const FORMAT: u32 = 1;
/// Bands are packed and unpacked in parallel, about this many pixels at a time for each thread.
const BATCH_PIXELS: usize = 1 << 17;

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(flatten)]
    label: Label,
    layers: Vec<LayerRecord>,
    gauge: Option<GaugeRecord>,
}

#[derive(Serialize, Deserialize)]
struct LayerRecord {
    name: Name<Pass>,
    step_exponent: i32,
}

#[derive(Serialize, Deserialize)]
struct GaugeRecord {
    samples: u64,
    reading: Option<(f64, f64)>,
}

/// The numbers of the bands, in batches.
fn batches(width: u32, height: u32) -> impl Iterator<Item = std::ops::Range<usize>> {
    let size = BATCH_PIXELS.div_ceil((width * BLOCK) as usize) * rayon::current_num_threads().min(32);
    let bands = height.div_ceil(BLOCK) as usize;
    (0..bands).step_by(size).map(move |start| start..bands.min(start + size))
}

/// Replaces the file in one step, once the new one is on the disk. Other threads may go on adding to the film.
pub fn save(output: &Output, label: &Label, film: &Film, gauge: Option<&Gauge>) -> Result<(), Error> {
    output.write(|file| write(file, label, film, gauge.filter(|gauge| !gauge.picture.is_empty())))
}

fn write(file: &mut dyn Write, label: &Label, film: &Film, gauge: Option<&Gauge>) -> io::Result<()> {
    let layer = |&Layer { pass, step_exponent }| LayerRecord { name: Name(pass), step_exponent };
    let record = |gauge: &Gauge| GaugeRecord {
        samples: gauge.samples,
        reading: gauge.reading.map(|Reading { variance, left }| (variance, left)),
    };
    let header =
        Header { label: label.clone(), layers: film.layers().iter().map(layer).collect(), gauge: gauge.map(record) };
    let header = Chunk::plain(serde_json::to_vec(&header)?, Place::HEADER);
    file.write_all(&[&MAGIC[..], &FORMAT.to_le_bytes()].concat())?;
    header.write(file)?;

    let band_pixels = (film.width() * BLOCK) as usize;
    let pack = |index: usize| {
        let mut bytes = band::encode(&film.band(index));
        let earlier = gauge.and_then(|gauge| gauge.picture.chunks(band_pixels).nth(index)).unwrap_or_default();
        bytes.extend(earlier.as_flattened().iter().flat_map(|value| value.to_le_bytes()));
        Chunk::packed(&bytes, Place { header: header.checksum, number: index + 1 })
    };
    batches(film.width(), film.height()).try_for_each(|batch| {
        batch.into_par_iter().map(pack).collect::<Vec<_>>().iter().try_for_each(|chunk| chunk.write(file))
    })
}

/// A film file whose header has been read.
pub struct FilmFile {
    path: PathBuf,
    file: io::Take<BufReader<File>>,
    checksum: [u8; 16],
    pub format: u32,
    pub label: Label,
    pub layers: Vec<Layer>,
    gauge: Option<GaugeRecord>,
}

/// What a film file was found to hold.
pub struct Contents {
    pub coverage: Coverage,
    pub gauge: Option<Gauge>,
}

impl FilmFile {
    /// Whether the file is named like a film, or starts like one.
    pub fn is_one(path: &Path) -> bool {
        crate::files::last_extension(path) == "film"
            || path.is_file()
                && File::open(path).and_then(|mut file| read_array(&mut file)).is_ok_and(|start| start == *MAGIC)
    }

    /// Reads the header.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::read_header(path).map_err(|cause| Error::new(path, cause))
    }

    fn read_header(path: &Path) -> Result<Self, Fault> {
        let refusal = |cause: String| Err(Fault::Unreadable(io::Error::other(cause)));
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return refusal("this is not a regular file".into());
        }
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        let mut file = BufReader::new(file).take(length);
        if read_array(&mut file)? != *MAGIC {
            return refusal("this is not a film, or its start is damaged".into());
        }
        let format = match u32::from_le_bytes(read_array(&mut file)?) {
            0 => return Err(Fault::Damaged("there is no format 0".into())),
            known @ ..=FORMAT => known,
            newer => {
                return refusal(format!(
                    "the film has format {newer}, and this version reads up to {FORMAT}; it needs a newer Burnish"
                ));
            }
        };
        let chunk = Chunk::read(&mut file)?;
        let Header { label, layers, gauge } = serde_json::from_slice(chunk.verify(Place::HEADER)?)
            .map_err(|cause| Fault::Damaged(format!("its header makes no sense: {cause}")))?;
        let layers: Vec<Layer> = layers
            .into_iter()
            .map(|LayerRecord { name: Name(pass), step_exponent }| Layer { pass, step_exponent })
            .collect();
        let has = |pass: &Pass| layers.iter().any(|layer| layer.pass == *pass);
        let is_sound = label.is_sound()
            && layers.is_sorted_by(|a, b| a.pass < b.pass)
            && layers.iter().all(|layer| (-1000..=1000).contains(&layer.step_exponent))
            && label.passes.iter().chain([&Pass::Radiance]).all(has)
            && has(&Pass::Alpha) == label.subject.transparent;
        if !is_sound {
            return Err(Fault::Damaged("its header makes no sense".into()));
        }
        let pixel_bytes: usize = layers.iter().map(|layer| layer.pass.sums() * size_of::<i128>()).sum();
        if label.subject.region().pixels() as u64 * pixel_bytes as u64 > length * MOST_RATIO {
            return Err(Fault::CutOff);
        }
        Ok(Self { path: path.into(), file, checksum: chunk.checksum, format, label, layers, gauge })
    }

    /// Those of its layers.
    pub fn passes(&self) -> Vec<Pass> {
        self.layers.iter().map(|layer| layer.pass).collect()
    }

    /// Adds the sums to a film of the same subject and no more passes, a few bands at a time. After an error, that film is of no use.
    pub fn add_to(self, film: &Film) -> Result<Contents, Error> {
        let path = self.path.clone();
        let layers = self.layers.clone();
        self.read_bands(|index, band| film.merge_band(index, band, &layers).map_err(|cause| Error::new(&path, cause)))
    }

    /// Checks the whole file, and keeps none of its sums.
    pub fn inspect(self) -> Result<Contents, Error> {
        self.read_bands(|_, _| Ok(()))
    }

    fn read_bands(mut self, take: impl Fn(usize, &Band) -> Result<(), Error> + Sync) -> Result<Contents, Error> {
        let region = self.label.subject.region();
        let fault = |cause| Error::new(&self.path, cause);
        let unpack = |(index, chunk): (usize, Chunk)| {
            let pixels = region.width as usize * BLOCK.min(region.height - index as u32 * BLOCK) as usize;
            let decode = |bytes: &[u8]| {
                let earlier_bytes = if self.gauge.is_some() { pixels * size_of::<[f32; 3]>() } else { 0 };
                let (bytes, earlier) = bytes.split_at(bytes.len().checked_sub(earlier_bytes)?);
                let earlier =
                    earlier.as_chunks().0.as_chunks().0.iter().map(|pixel: &[_; 3]| pixel.map(f32::from_le_bytes));
                band::decode(bytes, region.width.div_ceil(BLOCK) as usize, pixels, &self.layers)
                    .zip(Some(earlier.collect()))
            };
            let (band, earlier) =
                chunk.unpack(Place { header: self.checksum, number: index + 1 }, decode).map_err(fault)?;
            take(index, &band).map(|()| (band.coverage(), earlier))
        };
        let mut bands: Vec<(Coverage, Vec<[f32; 3]>)> = Vec::new();
        for batch in batches(region.width, region.height) {
            let chunks: Result<Vec<_>, Fault> = batch.map(|index| Ok((index, Chunk::read(&mut self.file)?))).collect();
            for band in chunks.map_err(fault)?.into_par_iter().map(unpack).collect::<Vec<Result<_, Error>>>() {
                bands.push(band?);
            }
        }
        if self.file.limit() > 0 {
            return Err(fault(Fault::Damaged("there are stray bytes at its end".into())));
        }
        let (coverages, earlier): (Vec<_>, Vec<_>) = bands.into_iter().unzip();
        let gauge = self.gauge.filter(|gauge| gauge.samples <= Settings::MAX_SAMPLES).map(
            |GaugeRecord { samples, reading }| Gauge {
                samples,
                picture: earlier.concat(),
                reading: reading.map(|(variance, left)| Reading { variance, left }),
            },
        );
        Ok(Contents { coverage: coverages.into_iter().reduce(Coverage::join).unwrap_or_default(), gauge })
    }
}
