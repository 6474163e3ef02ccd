//! Writes pictures. A file is replaced in one step, so a reader never sees half of one.

mod encode;
mod openexr;
mod picture;
mod recipe;
mod temporary;
mod view;

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use burnish_core::scene::Named;
pub use picture::{Picture, Placement};
pub use recipe::{Recipe, read_recipe};

use crate::error::suggestion;
use crate::{Error, files};

/// A kind of image file that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Jpeg,
    Ppm,
    Hdr,
    Pfm,
    Exr,
}

impl Named for Format {
    const NAMES: &[(&str, Self)] = &[
        ("png", Self::Png),
        ("jpg", Self::Jpeg),
        ("jpeg", Self::Jpeg),
        ("ppm", Self::Ppm),
        ("hdr", Self::Hdr),
        ("pfm", Self::Pfm),
        ("exr", Self::Exr),
    ];
}

impl Format {
    /// By the file's extension, in any letter case.
    pub fn of(path: &Path) -> Result<Self, Error> {
        let extension = files::last_extension(path);
        Self::from_name(&extension).ok_or_else(|| {
            Error::new(path, format!("its extension names no image format; {}", suggestion(&extension, Self::names())))
        })
    }

    /// Writes the bytes of an image file.
    pub fn encode(self, picture: &Picture, file: &mut dyn Write) -> io::Result<()> {
        encode::encode(self, picture, file)
    }

    /// Whether its files hold a [`Recipe`].
    pub fn has_recipe(self) -> bool {
        !matches!(self, Self::Ppm | Self::Pfm)
    }

    /// About the most bytes for each pixel that encoding takes, beside a picture with this many channels.
    pub fn working_bytes(self, channels: usize) -> usize {
        match self {
            Self::Pfm => 0,
            Self::Ppm => 3,
            Self::Jpeg => 6,
            Self::Png => 12,
            Self::Hdr => 20,
            // The whole file is held, in a vector that grows by doubling.
            Self::Exr => 2 * size_of::<f32>() * channels,
        }
    }

    /// Fails if the format cannot hold so large a picture.
    pub fn check_size(self, path: &Path, width: u32, height: u32) -> Result<(), Error> {
        if self == Self::Jpeg && width.max(height) > u16::MAX.into() {
            return Err(Error::new(path, format!("a JPEG can be at most {} pixels a side", u16::MAX)));
        }
        Ok(())
    }
}

/// A file that has been found to be writable.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    /// Where links lead, so that they stay links.
    target: PathBuf,
}

impl Output {
    /// Finds out now whether the file can be written. It only removes what killed processes left half written there.
    pub fn prepare(path: &Path) -> Result<Self, Error> {
        let target = || {
            let linked = path.read_link().map(|link| path.with_file_name("").join(link));
            let target = path.canonicalize().or(linked).unwrap_or_else(|_| path.into());
            match target.metadata() {
                Ok(kind) if !kind.is_file() && !kind.is_dir() => return Ok(target),
                Ok(_) => drop(OpenOptions::new().append(true).open(&target)?),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                Err(cause) => return Err(cause),
            }
            let folder = Path::new(".").join(target.with_file_name("")).canonicalize()?;
            temporary::remove_abandoned(&folder);
            temporary::create(&folder)?.close()?;
            Ok(folder.join(target.file_name().unwrap_or_default()))
        };
        Ok(Self { path: path.into(), target: target().map_err(|cause| cannot_write(path, cause))? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The canonical path of the file that is written.
    pub fn target(&self) -> &Path {
        &self.target
    }

    /// A pipe or a device is not: it is written to as it is.
    pub fn is_replaceable(&self) -> bool {
        !self.target.metadata().is_ok_and(|kind| !kind.is_file())
    }

    /// The file is replaced whole, or not at all.
    pub fn write_picture(&self, format: Format, picture: &Picture) -> Result<(), Error> {
        if !picture.is_whole() {
            let (width, height) = (picture.width, picture.height);
            return Err(Error::new(
                &self.target,
                format!("the picture does not have the values of {width}x{height} pixels"),
            ));
        }
        self.write(|file| format.encode(picture, file))
    }

    /// The file is replaced only if `fill` succeeds.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        let buffered = |file: &File| {
            let mut writer = BufWriter::new(file);
            fill(&mut writer).and_then(|()| writer.flush())
        };
        let written = if !self.is_replaceable() {
            OpenOptions::new().write(true).open(&self.target).and_then(|file| buffered(&file))
        } else {
            temporary::replace(&self.target, buffered)
        };
        written.map_err(|cause| cannot_write(&self.path, cause))
    }
}

fn cannot_write(path: &Path, cause: io::Error) -> Error {
    let hint = if cause.kind() == io::ErrorKind::NotFound { "; does its folder exist?" } else { "" };
    Error::new(path, format!("cannot be written: {cause}{hint}"))
}
