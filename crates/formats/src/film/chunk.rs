//! The frame around each part of a film file: its length, its bytes and a checksum.

use std::io::{self, Read, Write};

const CHECKSUM_BYTES: usize = 16;
/// LZ4 cannot shrink anything by more than this.
pub const MOST_RATIO: u64 = 255;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the film is cut off")]
    CutOff,
    #[error("the film is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Unreadable(io::Error),
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        if cause.kind() == io::ErrorKind::UnexpectedEof { Self::CutOff } else { Self::Unreadable(cause) }
    }
}

/// Ties a chunk to its place and to its file's header, so that a chunk from elsewhere does not pass.
#[derive(Clone, Copy)]
pub struct Place {
    pub header: [u8; CHECKSUM_BYTES],
    pub number: usize,
}

impl Place {
    pub const HEADER: Self = Self { header: [0; CHECKSUM_BYTES], number: 0 };

    fn checksum(self, bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
        let mut hasher = blake3::Hasher::new();
        let hash = hasher.update(bytes).update(&self.header).update(&(self.number as u64).to_le_bytes()).finalize();
        *hash.as_bytes().first_chunk().expect("the hash is longer")
    }
}

pub struct Chunk {
    bytes: Vec<u8>,
    pub checksum: [u8; CHECKSUM_BYTES],
}

impl Chunk {
    pub fn plain(bytes: Vec<u8>, place: Place) -> Self {
        Self { checksum: place.checksum(&bytes), bytes }
    }

    pub fn packed(bytes: &[u8], place: Place) -> Self {
        Self::plain(lz4_flex::block::compress_prepend_size(bytes), place)
    }

    pub fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        [&(self.bytes.len() as u64).to_le_bytes()[..], &self.bytes, &self.checksum]
            .iter()
            .try_for_each(|part| file.write_all(part))
    }

    pub fn read(file: &mut io::Take<impl Read>) -> Result<Self, Fault> {
        let length = u64::from_le_bytes(read_array(file)?);
        if length > file.limit() {
            return Err(Fault::Damaged("it is cut off, or the length of a part is wrong".into()));
        }
        let mut bytes = vec![0; length as usize];
        file.read_exact(&mut bytes)?;
        Ok(Self { bytes, checksum: read_array(file)? })
    }

    pub fn verify(&self, place: Place) -> Result<&[u8], Fault> {
        let is_whole = place.checksum(&self.bytes) == self.checksum;
        is_whole.then_some(&self.bytes[..]).ok_or(Fault::Damaged(format!("part {} fails its checksum", place.number)))
    }

    pub fn unpack<T>(&self, place: Place, decode: impl FnOnce(&[u8]) -> Option<T>) -> Result<T, Fault> {
        let sized = lz4_flex::block::uncompressed_size(self.verify(place)?).ok();
        let plausible = sized.filter(|&(size, packed)| size as u64 <= packed.len() as u64 * MOST_RATIO);
        let bytes = plausible.and_then(|(size, packed)| lz4_flex::block::decompress(packed, size).ok());
        bytes.and_then(|bytes| decode(&bytes)).ok_or(Fault::Damaged(format!("part {} makes no sense", place.number)))
    }
}

pub fn read_array<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}
