//! The constants and records that the host and the kernels share. `kernels/common.glsl` has the scratch's layout.

use crate::plan::unseen;
use bytemuck::{Pod, Zeroable};
use kurbo::Affine;

/// Defines constants here, and lists them for the kernels' preprocessor.
macro_rules! shared {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*
        pub const SHARED: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

/// Defines a struct here, and lists its fields for a block of the kernels. Their order must need no padding.
macro_rules! shared_struct {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

        impl $name {
            /// The type in GLSL and the name of each field.
            pub const FIELDS: &[(&str, &str)] = &[$((<$type>::GLSL, stringify!($field))),*];
        }
    };
}

trait Field {
    const GLSL: &str;
}

macro_rules! fields {
    ($($type:ty => $glsl:literal),*) => { $(impl Field for $type { const GLSL: &str = $glsl; })* };
}

fields!(u32 => "uint", [u16; 2] => "uint", f32 => "float", [f32; 2] => "vec2", [f32; 4] => "vec4");

pub const TILE_BITS: u32 = 4;
/// Pixels along the side of a tile.
pub const TILE: u32 = 1 << TILE_BITS;

shared! {
    /// Invocations in a workgroup of every kernel but `fine`, and cells in a chunk.
    GROUP = 256;
    /// A tile with more steps than this is sorted by a whole workgroup.
    DEEP_LIST = 512;

    // An item's flags. The kernels keep bit 7 for themselves.
    EVEN_ODD = 1;
    INVERTED = 1 << 1;
    ALIASED = 1 << 2;
    /// The mask of the item's kind, which is one of the seven values that follow. Each kind gives [`Item::link`] its
    /// own meaning.
    KIND = 7 << 3;
    /// The link is unused.
    SOLID = 0;
    /// The link is the gradient's offset after the items, in words of 16 bytes.
    GRADIENT = 1 << 3;
    /// The link is the index of a [`Placement`].
    TEXTURE = 2 << 3;
    /// The link is the item that ends the layer. The clip's outline belongs to this starting item.
    PUSH = 3 << 3;
    /// The link is unused.
    POP = 4 << 3;
    /// The link is a [`drypoint_scene::Blend`], or [`PORTER_DUFF`] with the parts that the operator keeps.
    POP_BLEND = 5 << 3;
    /// The link is a [`drypoint_scene::Mask`].
    POP_MASK = 6 << 3;
    /// The item is opaque and in no layer, so it hides everything beneath it in a tile that it covers.
    HIDES = 1 << 6;
    /// The layer makes no difference to a tile that is wholly inside its clip.
    ONLY_CLIPS = 1 << 8;
    /// The layer starts as a copy of its parent.
    SHARES_BACKDROP = 1 << 9;
    /// The outline may overlap itself, so it is sampled as well as measured.
    MAY_OVERLAP = 1 << 10;
    /// See [`crate::plan::Overlap::piles_up_unseen`].
    PILES_UP_UNSEEN = 1 << 11;

    /// The constants of [`unseen`], in 16.16 fixed point.
    MOST_UNSEEN_AREA = (unseen::MOST_AREA * 65536.0) as u32;
    UNSEEN_PILE_COVERAGE = (unseen::PILE_COVERAGE * 65536.0) as u32;

    // The fields of a `drypoint_scene::PorterDuff`.
    KEEPS_SOURCE_ALONE = 1;
    KEEPS_SOURCE_IN_BOTH = 1 << 1;
    KEEPS_DESTINATION_ALONE = 1 << 2;
    KEEPS_DESTINATION_IN_BOTH = 1 << 3;
    PORTER_DUFF = 1 << 8;

    // A gradient's flags.
    RADIAL = 1;
    CONE = 1 << 1;
    REPEAT = 1 << 2;
    REFLECT = 1 << 3;
    CONIC = 1 << 4;
    /// Words of 16 bytes before a gradient's stops.
    GRADIENT_HEADER = (size_of::<GradientHeader>() / size_of::<Word>()) as u32;

    // A placement's flags.
    REPEATS_X = 1;
    REPEATS_Y = 1 << 1;
    /// All outside the texels is transparent.
    BOUNDED = 1 << 2;

    // A frame's options.
    OVER_EXISTING = 1;
    ALL_ALIASED = 1 << 1;
    /// Every tile is drawn in quarters.
    ALL_HEAVY = 1 << 2;
}

/// The unit in which the kernels read a scene.
pub type Word = [u32; 4];

/// A painted shape, or the start or end of a layer.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Item {
    /// Left, top, right and bottom, inside those of its layer.
    pub bounds: [f32; 4],
    /// Premultiplied. Anything but a solid shape has its opacity in every channel.
    pub color: [u16; 4],
    pub flags: u32,
    pub link: u32,
}

/// A line, or a quadratic or cubic curve. It shares its first point with the end of the one before.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Curve {
    pub first_point: u32,
    /// `item << 2 | degree`
    pub tag: u32,
}

/// A [`crate::plan::ramp::Ramp`], which its stops follow.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GradientHeader {
    pub from_encoded: [f32; 6],
    pub flags: u32,
    pub stop_count: u32,
    /// `d`, `r`, `dr` and `a` of [`crate::plan::ramp::Circles`].
    pub circles: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GradientStop {
    /// With straight alpha.
    pub color: [u16; 4],
    pub offset: f32,
    /// One over the distance to the next stop.
    pub steepness: f32,
}

/// Where a texture's texels are in their buffer, and on the region. All zeros is a transparent texture.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Placement {
    pub from_pixels: [f32; 6],
    pub size: [f32; 2],
    pub first_texel: u32,
    /// Texels that are read along each axis: 1, 2 or 4.
    pub taps: u32,
    pub flags: u32,
    pub padding: u32,
}

shared_struct! {
    /// The uniform block of every kernel. Push constants would make Vulkan record each frame again.
    Frame {
        /// The linear parts and the translations of the transform from the encoded space to the region's pixels, and of
        /// its inverse.
        to_pixels_linear: [f32; 4],
        from_pixels_linear: [f32; 4],
        to_pixels_shift: [f32; 2],
        from_pixels_shift: [f32; 2],
        background: [f32; 4],
        /// The part of the region that is drawn, in pixels. It starts at the corner of a tile.
        piece_corner: [u16; 2],
        piece_size: [u16; 2],
        /// The index of the piece's first pixel in the bound part of the surface.
        surface_start: u32,
        surface_stride: u32,
        item_count: u32,
        curve_count: u32,
        /// Offsets into the scene's buffer, in units of 8 bytes.
        curves_at: u32,
        points_at: u32,
        /// A multiple of 4, up to [`GROUP`].
        curves_per_group: u32,
        chunk_capacity: u32,
        segment_capacity: u32,
        record_capacity: u32,
        /// No more than the capacity. A pass that needs more draws nothing.
        most_records: u32,
        layer_depth: u32,
        options: u32,
        tolerance: f32,
        /// One bit set for each turn of the loop that finds out whether a driver has capped loops.
        probe_turns: u32,
    }
}

shared_struct! {
    /// The start of the kernels' counter buffer. It reports on the frames since the scratch was zeroed.
    Status {
        frames_drawn: u32,
        halted: u32,
        /// The capacity that the last frame to begin needed. A frame that runs out of chunks stops before it knows the
        /// other two.
        chunks_needed: u32,
        segments_needed: u32,
        records_needed: u32,
        lacks_chunks: u32,
        lacks_segments: u32,
        lacks_records: u32,
        capped_before_fine: u32,
        capped_in_fine: u32,
    }
}

/// A colour in 16 bits a channel, which holds every 8-bit value exactly.
pub fn pack_color(channels: [f32; 4]) -> [u16; 4] {
    channels.map(|channel| (channel * f32::from(u16::MAX) + 0.5) as u16)
}

pub fn pack_transform(transform: Affine) -> [f32; 6] {
    transform.as_coeffs().map(|value| value as f32)
}

/// `flag` if `condition` holds.
pub fn flag_if(condition: bool, flag: u32) -> u32 {
    if condition { flag } else { 0 }
}
