use drypoint_codecs::npy::{Array, Dtype, Error};

/// A version 1.0 file, laid out as NumPy's format specification says.
fn file(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn big_endian_fortran_arrays_are_read_in_c_order() {
    let stored = [0u16, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11].map(u16::to_be_bytes).concat();
    let array = Array::decode(&file("'>u2'", "True", "(2, 3, 2)", &stored)).unwrap();
    let data = (0..12).flat_map(u16::to_ne_bytes).collect();
    assert_eq!(array, Array { element: Dtype::U16, shape: vec![2, 3, 2], data });
}

#[test]
fn scalars_and_empty_arrays_survive_a_round_trip() {
    for (element, shape, length) in [(Dtype::F64, vec![], 8), (Dtype::Bool, vec![3], 3), (Dtype::F16, vec![0, 2], 0)] {
        let array = Array { element, shape, data: vec![1; length] };
        let mut bytes = Vec::new();
        array.write(&mut bytes).unwrap();
        assert_eq!(Array::decode(&bytes).unwrap(), array);
    }
}

#[test]
fn bad_files_name_their_fault() {
    assert!(matches!(Array::decode(b"not numpy"), Err(Error::Header(_))));
    assert!(matches!(Array::decode(&file("'|O'", "False", "(1,)", b"")), Err(Error::Dtype(_))));
    let short = Array::decode(&file("'<f4'", "False", "(3,)", &[0; 8])).unwrap_err();
    assert_eq!(short.to_string(), "the file holds 8 bytes of data, which does not fit its shape [3] of float32");
    let huge = Array::decode(&file("'<f4'", "False", "(4294967296, 4294967296)", b""));
    assert!(matches!(huge, Err(Error::Length { .. })));
}

#[test]
fn a_header_of_nested_brackets_is_refused_before_it_is_parsed() {
    let file = [&b"\x93NUMPY\x01\x00\x40\x00"[..], &[b'{'; 0x40]].concat();
    assert_eq!(Array::decode(&file).unwrap_err().to_string(), "the header does not describe an array of plain numbers");
}
