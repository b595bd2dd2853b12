//! From elements to boxes, with the anonymous ones that CSS puts around text and stray table cells.

use drypoint_scene::kurbo::Size;
use taffy::{Dimension, NodeId};

use super::grid::{Cell, Grid};
use super::inline::{InlineBuilder, Marker};
use super::pixels;
use super::tree::{Kind, Node};
use crate::css::{PseudoElement, Style};
use crate::dom::{Child, Element, Tag};
use crate::draw::{Reader, State};
use crate::error::Result;
use crate::session::with_stack;
use crate::values::{BorderCollapse, BoxSize, Display, Length, WritingMode};

const MATHML_NAMESPACE: &str = "http://www.w3.org/1998/Math/MathML";

/// Why some HTML will not look as it does in a browser.
pub(super) enum Problem {
    /// The element is left out.
    Element,
    /// A kind of layout is replaced by that of a block.
    Layout(&'static str),
}

/// Whether `element` shows something in a browser that cannot be drawn here.
pub(super) fn is_unsupported(element: Element) -> bool {
    const WIDGETS: [&str; 10] =
        ["button", "embed", "iframe", "input", "meter", "object", "progress", "select", "textarea", "video"];
    match element.tag() {
        Tag::Html => WIDGETS.contains(&element.name()),
        Tag::Foreign => element.node().tag_name().namespace() == Some(MATHML_NAMESPACE),
        _ => false,
    }
}

pub(super) fn unsupported_layout(style: &Style) -> Option<&'static str> {
    (style.effects.display == Display::Grid).then_some("a grid").or(style.layout.floats.0.then_some("a float"))
}

impl Style {
    fn generated_text(&self) -> Option<&str> {
        Some(&self.layout.content.0.as_ref()?.as_ref()?.0)
    }
}

type Styled<'a> = (Element<'a>, Style);

/// The children of one block or flex container, as they are gathered.
struct Flow<'a> {
    container: Styled<'a>,
    is_flex: bool,
    children: Vec<NodeId>,
    inline: InlineBuilder<'a>,
    /// Parts of a table that have no table around them.
    table_parts: Vec<Styled<'a>>,
    /// The number of the last list item.
    ordinal: i64,
}

pub(super) struct Builder<'a, 'b> {
    pub nodes: Vec<Node<'a>>,
    pub problems: Vec<(Element<'a>, Problem)>,
    reader: &'b mut Reader<'a>,
    state: State<'b>,
    /// The marker of a list item, until the first line inside that item takes it.
    marker: Option<Marker>,
    /// True inside a box whose lines are vertical.
    is_turned: bool,
}

impl<'a, 'b> Builder<'a, 'b> {
    pub fn new(reader: &'b mut Reader<'a>, state: &State<'b>) -> Self {
        Self {
            nodes: Vec::with_capacity(8),
            problems: Vec::new(),
            reader,
            state: *state,
            marker: None,
            is_turned: false,
        }
    }

    /// The box of a `<foreignObject>` of this size.
    pub fn root(&mut self, element: Element<'a>, style: &Style, size: Size) -> Result<NodeId> {
        self.state.viewport = size;
        let children = self.children(element, style, false)?;
        let mut root = Node::anonymous(element, style, Kind::Block, children);
        root.box_style.size =
            taffy::Size { width: size.width, height: size.height }.map(|side| Dimension::length(pixels(side)));
        root.box_style.position = taffy::Position::Relative;
        self.add(root)
    }

    fn add(&mut self, node: Node<'a>) -> Result<NodeId> {
        self.reader.session.charge(if self.state.is_copy {
            size_of::<Node>() as u64
        } else {
            crate::limits::cost::ELEMENT
        })?;
        self.nodes.push(node);
        Ok(NodeId::from(self.nodes.len() - 1))
    }

    fn children(&mut self, element: Element<'a>, style: &Style, is_flex: bool) -> Result<Vec<NodeId>> {
        let start = element.attribute("start").and_then(|start| start.parse::<i32>().ok());
        let mut flow = Flow {
            container: (element, style.clone()),
            is_flex,
            children: Vec::new(),
            inline: InlineBuilder::new(element, style),
            table_parts: Vec::new(),
            ordinal: start.map_or(0, |start| i64::from(start) - 1),
        };
        self.add_content(element, style, &mut flow)?;
        self.flush(&mut flow)?;
        Ok(flow.children)
    }

    fn add_content(&mut self, element: Element<'a>, style: &Style, flow: &mut Flow<'a>) -> Result {
        if style.ambient.is_pseudo_element {
            return flow.inline.push_text(style.generated_text().unwrap_or_default(), self.reader.session);
        }
        if self.reader.cascade.compute_pseudo(element, PseudoElement::Part, style)?.is_some() {
            self.reader.warn(element, "rules for ::first-letter, ::first-line and ::marker are not applied");
        }
        self.add_generated(element, PseudoElement::Before, style, flow)?;
        for child in element.content() {
            match child {
                Child::Text(text) => {
                    if !flow.table_parts.is_empty() && !text.trim_ascii().is_empty() {
                        self.flush(flow)?;
                    }
                    flow.inline.push_text(text, self.reader.session)?;
                }
                Child::Element(child) => {
                    if let Some(style) = self.style(child, style)? {
                        self.nested(|builder| builder.add_element(child, style, flow))?;
                    }
                }
            }
        }
        self.add_generated(element, PseudoElement::After, style, flow)
    }

    /// Adds the box of `::before` or `::after`, if the style sheets give it content.
    fn add_generated(
        &mut self,
        element: Element<'a>,
        which: PseudoElement,
        parent: &Style,
        flow: &mut Flow<'a>,
    ) -> Result {
        match self.reader.cascade.compute_pseudo(element, which, parent)? {
            Some(style) if style.generated_text().is_some() && style.effects.display != Display::None => {
                self.add_element(element, style, flow)
            }
            _ => Ok(()),
        }
    }

    /// Runs `build` one level further down.
    fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.state;
        self.state = self.reader.descend(&outer)?;
        let result = with_stack(|| build(self));
        self.state = outer;
        result
    }

    /// The style of a child element, unless it has no box.
    fn style(&mut self, element: Element<'a>, parent: &Style) -> Result<Option<Style>> {
        if self.state.is_copy {
            self.reader.charge_copy(element)?;
        }
        if matches!(element.tag(), Tag::Style | Tag::Foreign) && !is_unsupported(element) {
            return Ok(None);
        }
        let style = self.reader.cascade.compute(element, parent)?;
        if matches!(style.effects.display, Display::None | Display::TableColumn) {
            return Ok(None);
        }
        // Markup that was written for an HTML page has no namespace of its own, and a browser shows none of it either.
        if !matches!(element.tag(), Tag::Html | Tag::Svg | Tag::Foreign) {
            if element.texts().any(|text| !text.trim().is_empty()) && !matches!(element.name(), "title" | "desc") {
                self.reader.warn(
                    element,
                    format_args!("<{}> is left out, since it is not in the XHTML namespace", element.name()),
                );
            }
            return Ok(None);
        }
        if is_unsupported(element) {
            self.problems.push((element, Problem::Element));
            return Ok(None);
        }
        self.problems.extend(unsupported_layout(&style).map(|what| (element, Problem::Layout(what))));
        Ok(Some(style))
    }

    fn add_element(&mut self, element: Element<'a>, style: Style, flow: &mut Flow<'a>) -> Result {
        let is_replaced = element.tag() == Tag::Svg || element.name() == "img";
        let is_blockified = flow.is_flex || style.layout.position == taffy::Position::Absolute;
        match style.effects.display {
            _ if element.name() == "br" => flow.inline.push_break(element, &style),
            _ if element.name() == "wbr" => flow.inline.push_text("\u{200b}", self.reader.session)?,
            Display::Contents | Display::Inline
                if !is_replaced && (!is_blockified || style.effects.display == Display::Contents) =>
            {
                flow.inline.open(element, &style);
                self.add_content(element, &style, flow)?;
                flow.inline.close();
            }
            Display::Inline | Display::InlineBlock | Display::InlineFlex | Display::InlineTable if !is_blockified => {
                let marker = self.marker.take();
                let node = self.element_box(element, &style)?;
                self.marker = marker;
                flow.inline.push_atomic(node);
            }
            Display::TableCell | Display::TableRow | Display::TableRowGroup
                if !is_blockified && !style.ambient.is_pseudo_element =>
            {
                self.flush_lines(flow)?;
                flow.table_parts.push((element, style));
            }
            display => {
                self.flush(flow)?;
                if display == Display::ListItem {
                    let value = element.attribute("value").and_then(|value| value.parse::<i32>().ok());
                    flow.ordinal = value.map_or(flow.ordinal + 1, i64::from);
                    self.marker = Marker::new(&style, flow.ordinal);
                }
                flow.children.push(self.element_box(element, &style)?);
                self.marker.take_if(|_| display == Display::ListItem);
            }
        }
        Ok(())
    }

    fn flush_lines(&mut self, flow: &mut Flow<'a>) -> Result {
        if let Some(inline) = flow.inline.take(self.reader, &mut self.marker)? {
            let (element, style) = &flow.container;
            let atomics = inline.atomics.clone();
            flow.children.push(self.add(Node::anonymous(*element, style, Kind::Lines(inline.into()), atomics))?);
        }
        Ok(())
    }

    /// Ends the text or the table that is being gathered.
    fn flush(&mut self, flow: &mut Flow<'a>) -> Result {
        let (element, style) = &flow.container;
        match &std::mem::take(&mut flow.table_parts)[..] {
            [] => {}
            // A cell on its own is simply a block that is as wide as its content.
            [(cell, style)] if style.effects.display == Display::TableCell => {
                let node = self.element_box(*cell, style)?;
                let box_style = &mut self.nodes[usize::from(node)].box_style;
                box_style.item_is_table = true;
                box_style.margin = taffy::Rect::zero();
                flow.children.push(node);
            }
            parts => {
                let cells = self.cells(*element, style, parts.to_vec())?;
                self.nodes[usize::from(cells)].box_style.item_is_table = true;
                flow.children.push(cells);
            }
        }
        self.flush_lines(flow)
    }

    /// The box of an element that is not part of a line of text, or is one solid piece of it.
    fn element_box(&mut self, element: Element<'a>, style: &Style) -> Result<NodeId> {
        if element.tag() == Tag::Svg || element.name() == "img" {
            return self.replaced(element, style);
        }
        let display = style.effects.display;
        let is_flex = matches!(display, Display::Flex | Display::InlineFlex);
        let is_table = matches!(display, Display::Table | Display::InlineTable);
        let turns = style.text.writing_mode != WritingMode::Horizontal && !self.is_turned;
        self.is_turned |= turns;
        let mut kind = if is_flex { Kind::Flex } else { Kind::Block };
        let parts =
            if is_table && !style.ambient.is_pseudo_element { self.child_styles(element, style)? } else { Vec::new() };
        let is_table_part = |(_, style): &Styled| {
            matches!(style.effects.display, Display::TableCell | Display::TableRow | Display::TableRowGroup)
        };
        let has_cells = parts.iter().any(is_table_part);
        let mut children =
            if has_cells { vec![self.cells(element, style, parts)?] } else { self.children(element, style, is_flex)? };
        if turns {
            self.is_turned = false;
            let mut content = Node::anonymous(element, style, std::mem::replace(&mut kind, Kind::Block), children);
            content.take_flex_properties();
            let content = self.add(content)?;
            children = vec![self.add(Node::anonymous(element, style, Kind::Turned, vec![content]))?];
        }
        if (turns || has_cells) && style.geometry.height != BoxSize::Auto {
            self.nodes[usize::from(children[0])].box_style.size.height = Dimension::percent(1.0);
        }
        let mut node = Node::new(element, style, kind, children, self.state.viewport);
        node.box_style.item_is_table = is_table;
        if !is_flex && !matches!(display, Display::Block | Display::ListItem) {
            node.box_style.display = taffy::Display::FlowRoot;
        }
        if has_cells && style.text.border_collapse == BorderCollapse::Collapse {
            // The table's own border lies under those of its outer cells.
            node.box_style.border = taffy::Rect::zero();
            node.box_style.padding = taffy::Rect::zero();
        }
        self.add(node)
    }

    fn replaced(&mut self, element: Element<'a>, style: &Style) -> Result<NodeId> {
        /// The size that CSS gives a picture that has none.
        const DEFAULT: Size = Size::new(300.0, 150.0);
        let mut style = style.clone();
        let mut picture = None;
        let natural = if element.tag() == Tag::Svg {
            let given = ["width", "height"]
                .map(|name| self.reader.cascade.attribute::<Length>(element, name, &style).map(BoxSize::Length));
            let geometry = std::rc::Rc::make_mut(&mut style.geometry);
            for (side, given) in [&mut geometry.width, &mut geometry.height].into_iter().zip(given) {
                *side = given.filter(|_| *side == BoxSize::Auto).unwrap_or(*side);
            }
            let view_box = self.reader.view_box(element, &style).filter(|view_box| !view_box.is_zero_area());
            view_box.map_or(DEFAULT, |view_box| view_box.size() * (DEFAULT.width / view_box.width()))
        } else {
            picture = self.reader.picture(element, element.attribute("src"), &self.state)?;
            picture.as_ref().map_or(Size::ZERO, |picture| picture.size())
        };
        let is_fully_sized = style.geometry.width != BoxSize::Auto && style.geometry.height != BoxSize::Auto;
        let mut node = Node::new(element, &style, Kind::Replaced(picture, natural), Vec::new(), self.state.viewport);
        node.box_style.item_is_replaced = true;
        node.box_style.aspect_ratio =
            Some(pixels(natural.width / natural.height)).filter(|ratio| ratio.is_normal() && !is_fully_sized);
        self.add(node)
    }

    fn child_styles(&mut self, element: Element<'a>, style: &Style) -> Result<Vec<Styled<'a>>> {
        // Whatever is wrong with these is found again when their boxes are built, if they turn out to be no table's parts.
        let styled = |child| Ok(self.style(child, style)?.map(|style| (child, style)));
        element.children().map(styled).filter_map(Result::transpose).collect()
    }

    /// The box that holds the cells of a table, from the table's children.
    fn cells(&mut self, table: Element<'a>, style: &Style, parts: Vec<Styled<'a>>) -> Result<NodeId> {
        let mut grid = Grid::new(style);
        self.add_rows(parts, &mut grid)?;
        let children = grid.cells.iter().map(|cell: &Cell| cell.node).collect();
        self.add(Node::anonymous(table, style, Kind::Cells(grid.into()), children))
    }

    fn add_rows(&mut self, parts: Vec<Styled<'a>>, grid: &mut Grid) -> Result {
        let is_row = |(_, style): &Styled| matches!(style.effects.display, Display::TableRow | Display::TableRowGroup);
        // Parts that follow one another and are not rows share a row.
        for run in parts.chunk_by(|first, second| !is_row(first) && !is_row(second)) {
            let (element, style) = &run[0];
            let inner = if is_row(&run[0]) { self.child_styles(*element, style)? } else { run.to_vec() };
            if style.effects.display == Display::TableRowGroup {
                self.nested(|builder| builder.add_rows(inner, grid))?;
                continue;
            }
            grid.start_row(Some(style).filter(|_| is_row(&run[0])));
            for (cell, style) in inner {
                let node = self.nested(|builder| builder.element_box(cell, &style))?;
                // A cell's width and height are wishes, which the table weighs.
                self.nodes[usize::from(node)].box_style.size = taffy::Size::auto();
                let work = grid.add_cell(node, cell, &style);
                self.reader.session.charge(crate::limits::cost::STEP * work as u64)?;
            }
        }
        Ok(())
    }
}
