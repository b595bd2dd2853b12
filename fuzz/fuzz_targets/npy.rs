//! Whatever the bytes, reading them as NPY gives an error, or an array that is the same after writing and reading.

#![no_main]

use drypoint_codecs::npy::Array;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(array) = Array::decode(bytes) else { return };
    let mut written = Vec::new();
    array.write(&mut written).unwrap();
    assert_eq!(Array::decode(&written).unwrap(), array);
});
