//! The bytes of buffers and of their views. A fault in one is only reported if something needs it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::schema::{BufferView, Document, Whole};
use super::{At, Result, meshopt, uri};
use crate::assets::Assets;

/// Compressed views may unpack to this many times the size of the file, which is about the most that meshopt achieves.
const MOST_UNPACKING: usize = 1024;

pub struct Buffers<'a> {
    document: &'a Document,
    /// For each buffer, an index into `contents`. Buffers that name one file share it.
    places: Vec<usize>,
    contents: Vec<Result<Cow<'a, [u8]>>>,
    /// For each view, if it is compressed.
    unpacked: Vec<OnceLock<Result<Vec<u8>>>>,
}

impl<'a> Buffers<'a> {
    pub fn read(assets: &Assets, path: &Path, document: &'a Document, binary: Option<&'a [u8]>) -> Result<Self> {
        let file = |name: &str| uri::file(assets, path, name);
        let mut firsts = BTreeMap::new();
        let place = |(index, buffer): (usize, &super::schema::Buffer)| {
            let file = buffer.uri.as_deref().filter(|name| !uri::is_data(name)).and_then(|name| file(name).ok());
            file.map_or(index, |file| *firsts.entry(assets.files.identity(&file)).or_insert(index))
        };
        let places: Vec<usize> = document.buffers.iter().enumerate().map(place).collect();

        // This leaves out the plain copies of compressed views.
        let mut needed = vec![false; places.len()];
        for &place in document.buffer_views.iter().filter_map(|view| places.get(stored(view).0.0)) {
            needed[place] = true;
        }
        let read = |index: usize| match document.buffers[index].uri.as_deref() {
            _ if !needed[index] => Ok(Cow::default()),
            Some(name) if uri::is_data(name) => uri::data(name).map(Cow::Owned),
            Some(name) => assets.read(&file(name)?).map_err(|cause| cause.to_string()),
            None => binary.map(Cow::Borrowed).ok_or("it has no `uri`, and the file has no binary chunk".into()),
        };
        let contents = (0..places.len()).into_par_iter().map(read).collect();
        let unpacked = vec![OnceLock::new(); document.buffer_views.len()];
        let buffers = Self { document, places, contents, unpacked };
        buffers.check_unpacking()?;
        Ok(buffers)
    }

    fn check_unpacking(&self) -> Result<()> {
        let mut left = self.bytes().saturating_mul(MOST_UNPACKING);
        for (index, view) in self.document.buffer_views.iter().enumerate() {
            let Some(packed) = view.extensions.meshopt.as_ref().filter(|_| self.stored(view).is_ok()) else { continue };
            left = left.checked_sub(packed.count.0.saturating_mul(packed.byte_stride.0)).ok_or_else(|| {
                format!("bufferViews[{index}]: the compressed views claim over {MOST_UNPACKING} times their size")
            })?;
        }
        Ok(())
    }

    /// How many were read.
    pub fn bytes(&self) -> usize {
        // Any number of buffers may borrow the one binary chunk.
        let mut own = 0;
        let mut borrowed = 0;
        for bytes in self.contents.iter().flatten() {
            match bytes {
                Cow::Owned(bytes) => own += bytes.len(),
                Cow::Borrowed(bytes) => borrowed = bytes.len().max(borrowed),
            }
        }
        own + borrowed
    }

    fn buffer(&self, index: Whole) -> Result<&[u8]> {
        let length = index.of("buffers", &self.document.buffers)?.byte_length.0;
        let bytes = self.contents[self.places[index.0]].as_deref().map_err(String::clone).at("buffers", index)?;
        let short = || format!("it is cut off: it has {} of the {length} bytes that it declares", bytes.len());
        bytes.get(..length).ok_or_else(short).at("buffers", index)
    }

    fn stored(&self, view: &BufferView) -> Result<&[u8]> {
        let (index, Whole(start), Whole(length)) = stored(view);
        let buffer = self.buffer(index)?;
        let end = start + length;
        buffer
            .get(start..end)
            .ok_or_else(|| format!("it ends at byte {end}, but buffers[{index}] has {}", buffer.len()))
    }

    pub fn view(&self, index: Whole) -> Result<&[u8]> {
        let view = index.of("bufferViews", &self.document.buffer_views)?;
        let bytes = self.stored(view).and_then(|bytes| match &view.extensions.meshopt {
            None => Ok(bytes),
            Some(packed) => {
                self.unpacked[index.0].get_or_init(|| meshopt::unpack(packed, bytes)).as_deref().map_err(String::clone)
            }
        });
        bytes.at("bufferViews", index)
    }

    /// The distance between the elements of a view, if they are not tightly packed.
    pub fn stride(&self, view: Whole) -> Option<usize> {
        Some(self.document.buffer_views.get(view.0)?.byte_stride?.0).filter(|&stride| stride > 0)
    }
}

/// The buffer, the offset and the length of a view's bytes as the file has them.
fn stored(view: &BufferView) -> (Whole, Whole, Whole) {
    match &view.extensions.meshopt {
        Some(packed) => (packed.buffer, packed.byte_offset, packed.byte_length),
        None => (view.buffer, view.byte_offset, view.byte_length),
    }
}
