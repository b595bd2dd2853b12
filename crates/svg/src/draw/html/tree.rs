//! The tree of boxes, and its layout through `taffy`.

use std::rc::Rc;

use drypoint_scene::kurbo;
use taffy::{
    AvailableSpace, Cache, CacheTree, Dimension, Layout, LayoutInput, LayoutOutput, LayoutPartialTree,
    LengthPercentage, LengthPercentageAuto, NodeId, RequestedAxis, RunMode, Size, SizingMode,
};

use super::grid::Grid;
use super::inline::Inline;
use super::pixels;
use crate::css::Style;
use crate::dom::Element;
use crate::draw::Picture;
use crate::error::Result;
use crate::limits::cost;
use crate::session::{Session, with_stack};
use crate::values::{BoxSize, Length, OrAuto, Overflow, TextAlign};

#[derive(Clone)]
pub(super) enum Kind<'a> {
    Block,
    Flex,
    /// Lines of text. Its children are the inline blocks and images in them.
    Lines(Rc<Inline<'a>>),
    /// The cells of a table, which are its children.
    Cells(Rc<Grid>),
    /// Its one child, laid out with width and height exchanged and drawn a quarter turn clockwise.
    Turned,
    /// An image, or with no picture an `<svg>`, and its own size.
    Replaced(Option<Picture>, kurbo::Size),
}

pub(super) struct Node<'a> {
    /// The element that it is the box of, or that it lies in if it has no element of its own.
    pub element: Element<'a>,
    pub style: Style,
    pub is_anonymous: bool,
    pub kind: Kind<'a>,
    pub children: Vec<NodeId>,
    /// Boxes with `position: absolute` that are placed relative to this one.
    pub positioned: Vec<NodeId>,
    pub box_style: taffy::Style,
    /// Where it is within its parent, once it is laid out.
    pub layout: Layout,
    /// How far `vertical-align` moves the content of a table cell down.
    pub content_shift: f32,
    cache: Cache,
}

impl<'a> Node<'a> {
    /// A box with no margins, borders or size of its own.
    pub fn anonymous(element: Element<'a>, style: &Style, kind: Kind<'a>, children: Vec<NodeId>) -> Self {
        let display = if matches!(kind, Kind::Flex) { taffy::Display::Flex } else { taffy::Display::Block };
        Self {
            element,
            style: style.clone(),
            is_anonymous: true,
            kind,
            children,
            positioned: Vec::new(),
            box_style: taffy::Style { display, ..taffy::Style::DEFAULT },
            layout: Layout::new(),
            content_shift: 0.0,
            cache: Cache::new(),
        }
    }

    /// The box of `element`. A length that mixes pixels and a percentage takes that of `viewport`.
    pub fn new(
        element: Element<'a>,
        style: &Style,
        kind: Kind<'a>,
        children: Vec<NodeId>,
        viewport: kurbo::Size,
    ) -> Self {
        let mut node = Self { is_anonymous: false, ..Self::anonymous(element, style, kind, children) };
        let layout = &*style.layout;
        let length = |length: Length| match length {
            Length { pixels: 0.0, fraction } if fraction != 0.0 => LengthPercentage::percent(pixels(fraction)),
            length => LengthPercentage::length(pixels(length.of(viewport.width))),
        };
        let or_auto = |value: Option<Length>| value.map_or(LengthPercentageAuto::auto(), |value| length(value).into());
        let sides = |sides: [OrAuto<Length>; 4]| rect(sides.map(|side| or_auto(side.0)));
        let limits =
            |width: BoxSize, height: BoxSize| Size { width: or_auto(width.length()), height: or_auto(height.length()) };
        let dimension = |size: BoxSize| match size {
            BoxSize::Auto => Dimension::auto(),
            BoxSize::Length(value) => length(value).into(),
            BoxSize::MinContent => Dimension::min_content(),
            BoxSize::MaxContent => Dimension::max_content(),
            BoxSize::FitContent => Dimension::fit_content(),
        };
        let overflow = if node.clips() { taffy::Overflow::Hidden } else { taffy::Overflow::Visible };
        let [row_gap, column_gap] = [layout.row_gap, layout.column_gap].map(|gap| length(gap.0.unwrap_or_default().0));
        node.box_style = taffy::Style {
            box_sizing: layout.box_sizing,
            overflow: taffy::Point { x: overflow, y: overflow },
            position: layout.position,
            inset: sides([layout.top, layout.right, layout.bottom, layout.left]),
            size: Size { width: dimension(style.geometry.width), height: dimension(style.geometry.height) },
            min_size: limits(layout.min_width, layout.min_height),
            max_size: limits(layout.max_width, layout.max_height),
            margin: sides([layout.margin_top, layout.margin_right, layout.margin_bottom, layout.margin_left]),
            padding: rect(
                [layout.padding_top, layout.padding_right, layout.padding_bottom, layout.padding_left]
                    .map(|side| length(side.0)),
            ),
            border: rect(style.border_widths().map(|width| LengthPercentage::length(pixels(width)))),
            text_align: if style.text.align == TextAlign::CenterBlocks {
                taffy::TextAlign::LegacyCenter
            } else {
                taffy::TextAlign::Auto
            },
            align_self: layout.align_self.0.map(|aligned| aligned.0.with_safety(aligned.1)),
            flex_basis: dimension(layout.flex_basis),
            flex_grow: pixels(layout.flex_grow.max(0.0)),
            flex_shrink: pixels(layout.flex_shrink.max(0.0)),
            gap: Size { width: column_gap, height: row_gap },
            ..node.box_style
        };
        node.take_flex_properties();
        node
    }

    /// Makes it lay out its children as its style says that a flex container does.
    pub fn take_flex_properties(&mut self) {
        let layout = &*self.style.layout;
        self.box_style.flex_direction = layout.flex_direction;
        self.box_style.flex_wrap = layout.flex_wrap;
        self.box_style.align_items = layout.align_items.0.with_safety(layout.align_items.1);
        self.box_style.align_content = layout.align_content.0.with_safety(layout.align_content.1);
        self.box_style.justify_content = layout.justify_content.0.with_safety(layout.justify_content.1);
    }

    /// Siblings are painted in this order: by `z-index`, and positioned boxes over others.
    pub fn stacking_level(&self) -> (i32, bool) {
        let is_positioned = !self.is_anonymous && self.style.layout.position != taffy::Position::Static;
        (self.style.layout.z_index.0.filter(|_| is_positioned).unwrap_or(0.0) as i32, is_positioned)
    }

    pub fn clips(&self) -> bool {
        !self.is_anonymous && self.style.effects.overflow != Overflow::Visible
    }
}

fn rect<T>([top, right, bottom, left]: [T; 4]) -> taffy::Rect<T> {
    taffy::Rect { top, right, bottom, left }
}

/// The request to lay out a box on its own, at a size that is known or in the room that is `available` across.
pub(super) fn request(run_mode: RunMode, known: Size<Option<f32>>, available: AvailableSpace) -> LayoutInput {
    LayoutInput {
        run_mode,
        sizing_mode: SizingMode::InherentSize,
        axis: if run_mode == RunMode::ComputeSize { RequestedAxis::Horizontal } else { RequestedAxis::Both },
        known_dimensions: known,
        known_dimensions_are_definite: known.map(|side| side.is_some()),
        parent_size: Size { width: available.into_option(), height: None },
        available_space: Size { width: available, height: AvailableSpace::MaxContent },
        vertical_margins_are_collapsible: taffy::Line::FALSE,
    }
}

/// The width of content that is as wide as it would like to be, but no wider than the room unless it must be.
pub(super) fn fit_content([narrowest, widest]: [f32; 2], inputs: &LayoutInput) -> f32 {
    inputs.known_dimensions.width.unwrap_or(match inputs.available_space.width {
        AvailableSpace::Definite(room) => widest.min(room.max(narrowest)),
        AvailableSpace::MinContent => narrowest,
        AvailableSpace::MaxContent => widest,
    })
}

pub(super) struct Tree<'a> {
    nodes: Vec<Node<'a>>,
    session: &'a Session<'a>,
    /// `taffy` cannot be told of an error, so the first is kept here, and all boxes are empty from then on.
    outcome: Result,
}

impl<'a> Tree<'a> {
    pub fn new(nodes: Vec<Node<'a>>, session: &'a Session<'a>) -> Self {
        Self { nodes, session, outcome: Ok(()) }
    }

    pub fn lay_out(&mut self, root: NodeId, size: kurbo::Size) -> Result {
        let room = Size { width: size.width, height: size.height }.map(|side| AvailableSpace::Definite(pixels(side)));
        taffy::compute_root_layout(self, root, room);
        self.take_outcome()
    }

    pub fn take_outcome(&mut self) -> Result {
        std::mem::replace(&mut self.outcome, Ok(()))
    }

    /// Charges for work, and tells whether it may be done.
    pub fn charge(&mut self, bytes: u64) -> bool {
        if self.outcome.is_ok() {
            self.outcome = self.session.charge(bytes);
        }
        self.outcome.is_ok()
    }

    /// The narrowest that a box can be without overflowing, and its width if none of its lines were broken.
    pub fn intrinsic_widths(&mut self, node: NodeId) -> [f32; 2] {
        [AvailableSpace::MinContent, AvailableSpace::MaxContent]
            .map(|room| self.compute_child_layout(node, request(RunMode::ComputeSize, Size::NONE, room)).size.width)
    }

    fn compute(&mut self, node: NodeId, inputs: LayoutInput) -> LayoutOutput {
        let mut output = match self[node].kind.clone() {
            _ if !self.charge(cost::ELEMENT) => return LayoutOutput::HIDDEN,
            Kind::Block => taffy::compute_block_layout(self, node, inputs, None),
            Kind::Flex => taffy::compute_flexbox_layout(self, node, inputs),
            Kind::Lines(inline) => self.compute_lines(&inline, &inputs),
            Kind::Cells(grid) => self.compute_cells(&grid, &inputs),
            Kind::Turned => {
                let child = self[node].children[0];
                let output = self.compute_child_layout(child, inputs.transpose());
                self[child].layout.size = output.size;
                LayoutOutput::from_outer_size(Size { width: output.size.height, height: output.size.width })
            }
            Kind::Replaced(_, size) => {
                let natural = Size { width: pixels(size.width), height: pixels(size.height) };
                taffy::compute_leaf_layout(
                    inputs,
                    &self[node].box_style,
                    |_, _| 0.0,
                    |known, _| known.unwrap_or(natural),
                )
            }
        };
        if inputs.run_mode == RunMode::PerformLayout {
            taffy::compute_oof_layout(self, node, &mut output);
        }
        output
    }
}

impl<'a> std::ops::Index<NodeId> for Tree<'a> {
    type Output = Node<'a>;

    fn index(&self, node: NodeId) -> &Node<'a> {
        &self.nodes[usize::from(node)]
    }
}

impl<'a> std::ops::IndexMut<NodeId> for Tree<'a> {
    fn index_mut(&mut self, node: NodeId) -> &mut Node<'a> {
        &mut self.nodes[usize::from(node)]
    }
}

impl taffy::TraversePartialTree for Tree<'_> {
    type ChildIter<'s>
        = std::iter::Copied<std::slice::Iter<'s, NodeId>>
    where
        Self: 's;

    fn child_ids(&self, node: NodeId) -> Self::ChildIter<'_> {
        self[node].children.iter().copied()
    }

    fn child_count(&self, node: NodeId) -> usize {
        self[node].children.len()
    }

    fn get_child_id(&self, node: NodeId, index: usize) -> NodeId {
        self[node].children[index]
    }
}

impl LayoutPartialTree for Tree<'_> {
    type CustomIdent = String;
    type CoreContainerStyle<'s>
        = &'s taffy::Style
    where
        Self: 's;

    fn get_core_container_style(&self, node: NodeId) -> &taffy::Style {
        &self[node].box_style
    }

    fn set_unrounded_layout(&mut self, node: NodeId, layout: &Layout) {
        self[node].layout = *layout;
    }

    fn compute_child_layout(&mut self, node: NodeId, inputs: LayoutInput) -> LayoutOutput {
        taffy::compute_cached_layout(self, node, inputs, |tree, node, inputs| with_stack(|| tree.compute(node, inputs)))
    }
}

impl CacheTree for Tree<'_> {
    fn cache_get(&self, node: NodeId, inputs: &LayoutInput) -> Option<LayoutOutput> {
        self[node].cache.get(inputs)
    }

    fn cache_store(&mut self, node: NodeId, inputs: &LayoutInput, output: LayoutOutput) {
        self[node].cache.store(inputs, output);
    }

    fn cache_clear(&mut self, node: NodeId) {
        self[node].cache.clear();
    }
}

impl taffy::LayoutContainingBlock for Tree<'_> {
    type OofItemStyle<'s>
        = &'s taffy::Style
    where
        Self: 's;

    fn get_oof_item_style(&self, node: NodeId) -> &taffy::Style {
        &self[node].box_style
    }

    fn clear_hoisted_children(&mut self, node: NodeId) {
        self[node].positioned.clear();
    }

    fn add_hoisted_children(&mut self, node: NodeId, hoisted: &[NodeId]) {
        self[node].positioned.extend_from_slice(hoisted);
    }
}

impl taffy::LayoutBlockContainer for Tree<'_> {
    type BlockContainerStyle<'s>
        = &'s taffy::Style
    where
        Self: 's;
    type BlockItemStyle<'s>
        = &'s taffy::Style
    where
        Self: 's;

    fn get_block_container_style(&self, node: NodeId) -> &taffy::Style {
        &self[node].box_style
    }

    fn get_block_child_style(&self, node: NodeId) -> &taffy::Style {
        &self[node].box_style
    }
}

impl taffy::LayoutFlexboxContainer for Tree<'_> {
    type FlexboxContainerStyle<'s>
        = &'s taffy::Style
    where
        Self: 's;
    type FlexboxItemStyle<'s>
        = &'s taffy::Style
    where
        Self: 's;

    fn get_flexbox_container_style(&self, node: NodeId) -> &taffy::Style {
        &self[node].box_style
    }

    fn get_flexbox_child_style(&self, node: NodeId) -> &taffy::Style {
        &self[node].box_style
    }
}
