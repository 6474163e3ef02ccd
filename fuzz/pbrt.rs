//! A pbrt scene.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| burnish_fuzz::load("a.pbrt", bytes, &[]));
