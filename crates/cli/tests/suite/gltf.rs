//! glTF files, made here, whose pictures are known.
