//! Computes the memory layout of a type.

use std::fmt;

use serde::Serialize;

use crate::limits::MAX_LAYOUT_NODES;
use crate::spv::{Decoration, Dim};
use crate::{Access, Error, Id, Image, Module, Scalar, Type};

/// The size of a physical pointer in bytes.
const POINTER_SIZE: u32 = 8;

/// A type expanded into a tree, with the offset and size of each part. It displays as GLSL names it.
///
/// Offsets and strides come from the module's decorations. Where it has none (shared memory, inputs, outputs, loose
/// uniforms) they follow the std430 rules.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Layout {
    /// Bytes from the start to the end of the last part. A run-time array counts as empty.
    pub size: u64,
    /// The kind of type, and its parts.
    #[serde(flatten)]
    pub shape: Shape,
}

/// The kind of type that a [`Layout`] describes, and its parts. Strides are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "shape", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the fields are named for the specification's operands and decorations")]
pub enum Shape {
    Scalar {
        scalar: Scalar,
    },
    Vector {
        scalar: Scalar,
        components: u32,
    },
    /// `stride` lies between columns, or between rows if `row_major`.
    Matrix {
        scalar: Scalar,
        columns: u32,
        rows: u32,
        #[serde(rename = "matrix_stride")]
        stride: u32,
        row_major: bool,
    },
    /// A run-time array has no `length`.
    Array {
        element: Box<Layout>,
        length: Option<u32>,
        #[serde(rename = "array_stride")]
        stride: u64,
    },
    Struct {
        #[serde(rename = "struct_name")]
        name: String,
        members: Vec<Member>,
    },
    /// A device address.
    Pointer,
    /// An image, which is `combined` if it comes with a sampler.
    Image {
        #[serde(flatten)]
        image: Image,
        combined: bool,
    },
    Sampler,
    AccelerationStructure,
    /// Any other type.
    Opaque,
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Member {
    /// Its name, which is empty if the module has been stripped of names.
    pub name: String,
    /// Its offset in bytes from the start of the struct.
    pub offset: u64,
    /// What its `readonly` and `writeonly` qualifiers allow.
    pub access: Access,
    /// Its type.
    #[serde(flatten)]
    pub layout: Layout,
}

impl Layout {
    /// A struct's members; none for any other shape.
    pub fn members(&self) -> &[Member] {
        match &self.shape {
            Shape::Struct { members, .. } => members,
            _ => &[],
        }
    }

    /// The element type that remains when all the outer arrays are removed.
    pub fn innermost(&self) -> &Self {
        match &self.shape {
            Shape::Array { element, .. } => element.innermost(),
            _ => self,
        }
    }

    /// The lengths of the outer arrays, outermost first.
    pub fn dimensions(&self) -> impl Iterator<Item = Option<u32>> {
        let mut layout = self;
        std::iter::from_fn(move || {
            let Shape::Array { element, length, .. } = &layout.shape else { return None };
            layout = element;
            Some(*length)
        })
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            Shape::Scalar { scalar } => scalar.fmt(formatter),
            Shape::Vector { scalar, components } => write!(formatter, "{}vec{components}", scalar.prefix()),
            Shape::Matrix { scalar, columns, rows, .. } if columns == rows => {
                write!(formatter, "{}mat{rows}", scalar.prefix())
            }
            Shape::Matrix { scalar, columns, rows, .. } => write!(formatter, "{}mat{columns}x{rows}", scalar.prefix()),
            Shape::Array { .. } => {
                self.innermost().fmt(formatter)?;
                self.dimensions().try_for_each(|length| match length {
                    Some(length) => write!(formatter, "[{length}]"),
                    None => formatter.write_str("[]"),
                })
            }
            Shape::Struct { name, .. } => formatter.write_str(if name.is_empty() { "struct" } else { name }),
            Shape::Pointer => formatter.write_str("pointer"),
            Shape::Image { image, combined } => write_image(formatter, image, *combined),
            Shape::Sampler => formatter.write_str("sampler"),
            Shape::AccelerationStructure => formatter.write_str("accelerationStructureEXT"),
            Shape::Opaque => formatter.write_str("opaque"),
        }
    }
}

fn write_image(formatter: &mut fmt::Formatter<'_>, image: &Image, combined: bool) -> fmt::Result {
    let when = |present, text| if present { text } else { "" };
    let stem = match image.dim {
        Dim::DimSubpassData => "subpassInput".into(),
        Dim::DimRect if combined => "sampler2DRect".into(),
        dim if combined => format!("sampler{}", Image::dim_name(dim)),
        dim if image.storage => format!("image{}", Image::dim_name(dim)),
        dim => format!("texture{}", Image::dim_name(dim)),
    };
    let prefix = image.scalar.map(Scalar::prefix).unwrap_or_default();
    let (samples, layers) = (when(image.multisampled, "MS"), when(image.arrayed, "Array"));
    write!(formatter, "{prefix}{stem}{samples}{layers}{}", when(image.depth && combined, "Shadow"))
}

/// The decorations that a struct's member gives to the matrices in it.
#[derive(Clone, Copy, Default)]
struct MatrixOrder {
    stride: Option<u32>,
    row_major: bool,
}

/// A layout with its std430 alignment in bytes, which is never zero.
pub(crate) struct Aligned {
    pub layout: Layout,
    pub alignment: u64,
}

impl Aligned {
    fn new(shape: Shape, size: u64, alignment: u64) -> Self {
        Self { layout: Layout { size, shape }, alignment: alignment.max(1) }
    }

    /// The first offset at or after `offset` at which this can lie.
    pub fn align(&self, offset: u64) -> u64 {
        offset.checked_next_multiple_of(self.alignment).unwrap_or(u64::MAX)
    }
}

/// Builds layouts, with a limit of [`MAX_LAYOUT_NODES`] on their total size.
pub(crate) struct LayoutBuilder<'m> {
    module: &'m Module,
    nodes: usize,
}

impl<'m> LayoutBuilder<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, nodes: 0 }
    }

    pub fn unfold(&mut self, id: Id) -> Result<Aligned, Error> {
        self.part(id, MatrixOrder::default())
    }

    fn part(&mut self, id: Id, order: MatrixOrder) -> Result<Aligned, Error> {
        let module = self.module;
        self.nodes += 1;
        if self.nodes > MAX_LAYOUT_NODES {
            return Err(Error::LayoutTooLarge { id });
        }
        let handle = |shape| Aligned::new(shape, 0, 1);
        let declared = module.ty(id).ok_or(Error::NotAType { id })?;
        Ok(match (declared, module.scalar(id)) {
            (&Type::Scalar(scalar), _) => {
                Aligned::new(Shape::Scalar { scalar }, scalar.size().into(), scalar.size().into())
            }
            (&Type::Vector { count, .. }, Some(scalar)) => {
                let size = u64::from(scalar.size()) * u64::from(count);
                Aligned::new(Shape::Vector { scalar, components: count }, size, vector_alignment(scalar, count).into())
            }
            (&Type::Matrix { column, columns }, Some(scalar)) => match module.ty(column) {
                Some(&Type::Vector { count, .. }) => matrix(scalar, columns, count, order),
                _ => handle(Shape::Opaque),
            },
            (&Type::Array { element, length }, _) => {
                let count =
                    module.constant_u32(length).ok_or(Error::NotConstant { id: length, role: "an array's length" })?;
                self.array(id, element, Some(count), order)?
            }
            (&Type::RuntimeArray { element }, _) => self.array(id, element, None, order)?,
            (Type::Struct { members }, _) => self.structure(id, members)?,
            (Type::Pointer { .. }, _) => Aligned::new(Shape::Pointer, POINTER_SIZE.into(), POINTER_SIZE.into()),
            (&Type::Image(image), _) => handle(Shape::Image { image, combined: false }),
            (&Type::SampledImage { image }, _) => match module.ty(image) {
                Some(&Type::Image(image)) => handle(Shape::Image { image, combined: true }),
                _ => handle(Shape::Opaque),
            },
            (Type::Sampler, _) => handle(Shape::Sampler),
            (Type::AccelerationStructure, _) => handle(Shape::AccelerationStructure),
            _ => handle(Shape::Opaque),
        })
    }

    /// Counts a name against the limit, since a long one takes as much memory as many nodes.
    fn charged(&mut self, name: Option<String>) -> String {
        name.inspect(|name| self.nodes += name.len() / size_of::<Member>()).unwrap_or_default()
    }

    fn array(&mut self, id: Id, element: Id, length: Option<u32>, order: MatrixOrder) -> Result<Aligned, Error> {
        let element = self.part(element, order)?;
        let declared = self.module.decoration_value(id, Decoration::ArrayStride);
        let stride = declared.map_or_else(|| element.align(element.layout.size), u64::from);
        let shape = Shape::Array { element: Box::new(element.layout), length, stride };
        Ok(Aligned::new(shape, stride.saturating_mul(length.unwrap_or(0).into()), element.alignment))
    }

    fn structure(&mut self, id: Id, member_types: &[Id]) -> Result<Aligned, Error> {
        let module = self.module;
        let mut members = Vec::with_capacity(member_types.len());
        let (mut next, mut alignment) = (0, 1);
        for (index, &member_type) in (0..).zip(member_types) {
            let has = |decoration| module.member_decoration(id, index, decoration).is_some();
            let value = |decoration| module.member_decoration_value(id, index, decoration);
            let order = MatrixOrder { stride: value(Decoration::MatrixStride), row_major: has(Decoration::RowMajor) };
            let part = self.part(member_type, order)?;
            let offset = value(Decoration::Offset).map_or_else(|| part.align(next), u64::from);
            let end = offset.saturating_add(part.layout.size);
            next = if matches!(part.layout.shape, Shape::Struct { .. }) { part.align(end) } else { end };
            alignment = part.alignment.max(alignment);
            let name = self.charged(module.member_name(id, index));
            members.push(Member { name, offset, access: Access::allowed(has), layout: part.layout });
        }
        // HLSL may put a member in the padding at the end of an array, so the one that starts last also ends last.
        let last = members.iter().max_by_key(|member| member.offset);
        let size = last.map_or(0, |member| member.offset.saturating_add(member.layout.size));
        Ok(Aligned::new(Shape::Struct { name: self.charged(module.name(id)), members }, size, alignment))
    }
}

/// Three components are aligned as four.
fn vector_alignment(scalar: Scalar, components: u32) -> u32 {
    scalar.size() * components.min(4).next_power_of_two()
}

fn matrix(scalar: Scalar, columns: u32, rows: u32, MatrixOrder { stride, row_major }: MatrixOrder) -> Aligned {
    let (vectors, components) = if row_major { (rows, columns) } else { (columns, rows) };
    let alignment = vector_alignment(scalar, components);
    let stride = stride.unwrap_or(alignment);
    let size = u64::from(stride) * u64::from(vectors);
    Aligned::new(Shape::Matrix { scalar, columns, rows, stride, row_major }, size, alignment.into())
}

impl Module {
    /// Returns a type's layout, with the offset, size and strides of every part.
    pub fn layout(&self, type_id: Id) -> Result<Layout, Error> {
        Ok(LayoutBuilder::new(self).unfold(type_id)?.layout)
    }
}
