//! pbrt scenes whose pictures are known.
