//! A scene file, and after a zero, a change on each line.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (text, changes) = burnish_fuzz::halves(bytes);
    burnish_fuzz::load("a.toml", text, &Vec::from_iter(String::from_utf8_lossy(changes).lines().map(String::from)));
});
