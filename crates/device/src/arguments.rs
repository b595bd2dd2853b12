//! The arguments of a kernel.

use drypoint_scene::Cancel;

use crate::memory::Span;
use crate::{Buffer, Number, Tensor, Texture, TextureSampling};

/// One argument of a kernel.
#[derive(Clone, Debug)]
pub enum Argument<'a> {
    /// A buffer for a storage or uniform block. Only its size is checked.
    Buffer(&'a Buffer),
    /// A tensor for a storage or uniform block, a texture, or the output of a fragment kernel. Its size and its element
    /// type are checked.
    Tensor(&'a Tensor),
    /// A texture for a sampler, a storage image, or the output of a fragment kernel.
    Texture(&'a Texture),
    /// Numbers for a uniform, a push constant, or a whole block of them. The scalars are in memory order, so a matrix
    /// is given column by column.
    Numbers(Vec<Number>),
    /// Bytes for a uniform, a push constant, or a whole block of them, already laid out as the kernel declares it.
    Bytes(&'a [u8]),
}

impl<'a> Argument<'a> {
    /// The bytes of a `#[repr(C)]` struct that mirrors a block.
    pub fn bytes_of(value: &'a impl bytemuck::NoUninit) -> Self {
        Self::Bytes(bytemuck::bytes_of(value))
    }

    /// The memory of a buffer or a tensor.
    pub(crate) fn span(&self) -> Option<&'a Span> {
        match self {
            Self::Buffer(buffer) => Some(&buffer.span),
            Self::Tensor(tensor) => Some(&tensor.buffer().span),
            _ => None,
        }
    }

    /// Describes the argument for an error message.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Buffer(_) => "a buffer".into(),
            Self::Tensor(tensor) => format!("{} of shape {:?}", tensor.element(), tensor.shape()),
            Self::Texture(texture) => format!("a {} of {}", texture.dimension(), texture.format()),
            Self::Numbers(numbers) if numbers.len() == 1 => numbers[0].to_string(),
            Self::Numbers(numbers) => format!("{} numbers", numbers.len()),
            Self::Bytes(bytes) => format!("{} bytes", bytes.len()),
        }
    }
}

impl<'a> From<&'a Buffer> for Argument<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::Buffer(buffer)
    }
}

impl<'a> From<&'a Tensor> for Argument<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        Self::Tensor(tensor)
    }
}

impl<'a> From<&'a Texture> for Argument<'a> {
    fn from(texture: &'a Texture) -> Self {
        Self::Texture(texture)
    }
}

impl<T: Into<Number>> From<T> for Argument<'_> {
    fn from(number: T) -> Self {
        Self::Numbers(vec![number.into()])
    }
}

impl<T: Into<Number>, const N: usize> From<[T; N]> for Argument<'_> {
    fn from(numbers: [T; N]) -> Self {
        Self::Numbers(numbers.map(Into::into).into())
    }
}

impl<T: Into<Number> + Copy> From<&[T]> for Argument<'_> {
    fn from(numbers: &[T]) -> Self {
        Self::Numbers(numbers.iter().map(|&number| number.into()).collect())
    }
}

/// A kernel's arguments, by name.
///
/// A name is a block, a block's instance, a member (`member`, or `instance.member`), a texture, a uniform, a push
/// constant, a fragment kernel's output, or a binding's number (`3`, or `1.3` with its set). A member with no
/// name is `#` and its number, and an element of an array of descriptors is `name[INDEX]`. What the kernel declares
/// but does not use may be left out.
#[derive(Clone, Debug, Default)]
pub struct Arguments<'a> {
    pub(crate) named: Vec<(&'a str, Argument<'a>)>,
    pub(crate) sampling: TextureSampling,
    pub(crate) cancel: Option<Cancel>,
}

impl<'a> Arguments<'a> {
    /// An empty set of arguments.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an argument.
    #[must_use]
    pub fn set(mut self, name: &'a str, argument: impl Into<Argument<'a>>) -> Self {
        self.named.push((name, argument.into()));
        self
    }

    /// Sets how all the textures are sampled.
    #[must_use]
    pub fn sampling(self, sampling: TextureSampling) -> Self {
        Self { sampling, ..self }
    }

    /// Lets `cancel` stop the kernel on the `cpu` device, which leaves its buffers partly written. A kernel that has
    /// started on a GPU cannot be stopped.
    #[must_use]
    pub fn cancel(self, cancel: &Cancel) -> Self {
        Self { cancel: Some(cancel.clone()), ..self }
    }
}
