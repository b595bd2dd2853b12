//! NumPy's `.npy` files of numbers. Any byte order and Fortran order are read; this machine's and C order are written.

use std::fmt;
use std::io::{self, Write};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

/// Why bytes are not an array of numbers.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("not a valid NPY file")]
    Header(#[source] io::Error),
    #[error("the header does not describe an array of plain numbers")]
    Structured,
    #[error("the element type {0} is not a boolean, integer or floating-point type of at most 8 bytes")]
    Dtype(String),
    #[error("the file holds {found} bytes of data, which does not fit its shape {shape:?} of {element}")]
    Length { shape: Vec<usize>, element: Dtype, found: usize },
}

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Dtype {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Dtype {
    /// Every type.
    pub const ALL: [Self; 12] = {
        use Dtype::*;
        [Bool, U8, U16, U32, U64, I8, I16, I32, I64, F16, F32, F64]
    };

    /// The size of one element in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    fn kind(self) -> TypeChar {
        match self {
            Self::Bool => TypeChar::Bool,
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => TypeChar::Uint,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => TypeChar::Int,
            Self::F16 | Self::F32 | Self::F64 => TypeChar::Float,
        }
    }
}

/// NumPy's name for the type, such as `float32`.
impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bits = 8 * self.size();
        match self.kind() {
            TypeChar::Uint => write!(f, "uint{bits}"),
            TypeChar::Int => write!(f, "int{bits}"),
            TypeChar::Float => write!(f, "float{bits}"),
            _ => f.write_str("bool"),
        }
    }
}

/// A dense array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// The type of each element.
    pub element: Dtype,
    /// The length of each axis, slowest first; empty for a scalar.
    pub shape: Vec<usize>,
    /// The elements in C order and this machine's byte order.
    pub data: Vec<u8>,
}

impl Array {
    /// Decodes a whole `.npy` file.
    pub fn decode(mut bytes: &[u8]) -> Result<Self, Error> {
        if !has_plain_header(bytes) {
            return Err(Error::Structured);
        }
        let header = NpyHeader::from_reader(&mut bytes).map_err(Error::Header)?;
        let dtype = header.dtype();
        let DType::Plain(stored) = &dtype else { return Err(Error::Dtype(dtype.descr())) };
        let element = Dtype::ALL
            .into_iter()
            .find(|element| element.kind() == stored.type_char() && Some(element.size()) == stored.num_bytes())
            .ok_or_else(|| Error::Dtype(dtype.descr()))?;
        let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
        if shape.iter().try_fold(element.size(), |size, &length| size.checked_mul(length)) != Some(bytes.len()) {
            return Err(Error::Length { shape, element, found: bytes.len() });
        }
        let mut data = match header.order() {
            Order::C => bytes.to_vec(),
            Order::Fortran => to_c_order(bytes, &shape, element.size()),
        };
        if element.size() > 1 && ![Endianness::of_machine(), Endianness::Irrelevant].contains(&stored.endianness()) {
            data.chunks_exact_mut(element.size()).for_each(<[u8]>::reverse);
        }
        Ok(Self { element, shape, data })
    }

    /// Writes a whole `.npy` file.
    pub fn write(&self, mut writer: impl Write) -> io::Result<()> {
        write_header(&mut writer, self.element, &self.shape)?;
        writer.write_all(&self.data)
    }
}

/// Starts a `.npy` file. The elements must follow, in C order and this machine's byte order.
pub fn write_header(writer: impl Write, element: Dtype, shape: &[usize]) -> io::Result<()> {
    let order = if element.size() == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    let name = format!("{}{}{}", order.to_str(), element.kind().to_str(), element.size());
    let dtype = DType::Plain(name.parse().map_err(io::Error::other)?);
    let shape: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
    WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(writer).write_header_only().map(drop)
}

/// An array of numbers has a short header with two pairs of brackets. The parser's time doubles with each that nests.
fn has_plain_header(file: &[u8]) -> bool {
    /// NumPy's own limit.
    const MAX_BYTES: usize = 10_000;
    const MAX_BRACKETS: usize = 6;
    let (length, text) = match *file {
        [0x93, _, _, _, _, _, 1, _, a, b, ref text @ ..] => (u16::from_le_bytes([a, b]).into(), text),
        [0x93, _, _, _, _, _, _, _, a, b, c, d, ref text @ ..] => (u32::from_le_bytes([a, b, c, d]) as usize, text),
        _ => return true,
    };
    length <= MAX_BYTES && text.iter().take(length).filter(|byte| b"{[(".contains(byte)).count() <= MAX_BRACKETS
}

/// Reorders elements of `size` bytes so that the last axis varies fastest instead of the first.
fn to_c_order(bytes: &[u8], shape: &[usize], size: usize) -> Vec<u8> {
    let mut data = Vec::with_capacity(bytes.len());
    let mut index = vec![0; shape.len()];
    while data.len() < bytes.len() {
        let source = index.iter().zip(shape).rev().fold(0, |offset, (position, length)| offset * length + position);
        data.extend_from_slice(&bytes[source * size..][..size]);
        for (position, &length) in index.iter_mut().zip(shape).rev() {
            *position = (*position + 1) % length;
            if *position != 0 {
                break;
            }
        }
    }
    data
}
