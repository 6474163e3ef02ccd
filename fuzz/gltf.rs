//! A whole GLB file, or else its JSON, a zero and its buffer, so that most changes keep the lengths right.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (json, buffer) = burnish_fuzz::halves(bytes);
    let chunk = |kind: &[u8], bytes: &[u8], filler: u8| {
        let length = bytes.len().next_multiple_of(4);
        [&(length as u32).to_le_bytes(), kind, bytes, &vec![filler; length - bytes.len()]].concat()
    };
    let chunks = [chunk(b"JSON", json, b' '), chunk(b"BIN\0", buffer, 0)].concat();
    let made = [&b"glTF\x02\0\0\0"[..], &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat();
    burnish_fuzz::load("a.glb", if bytes.starts_with(b"glTF") { bytes } else { &made }, &[]);
});
