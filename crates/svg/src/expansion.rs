//! How large a document becomes when its references are followed, worked out without following them one by one.
//!
//! usvg copies the target of each `use` and marker, and bounds only the number of elements that `use` makes. A few
//! lines can thus ask for a large path a million times, or for markers whose markers have markers. Here each element
//! is measured once and the counts are multiplied, so such a file is refused before usvg sees it.

use std::collections::HashMap;
use std::num::Saturating;

use svgtypes::{PointsParser, SimplifyingPathParser};
use usvg::roxmltree::{Document, Node};

use super::references::{self, Reference, References, Repetition, Target, is_resource};
use super::structure::text_bytes;
use super::xml::svg_name;
use super::{LimitError, Limits, lift};

type Count = Saturating<u64>;

/// What an element or a character of text counts for, besides the bytes of its attributes.
const ELEMENT_BYTES: Count = Saturating(160);

/// What passing over an element of a shared definition counts for: it takes time, but no memory.
const VISIT_BYTES: Count = Saturating(32);

/// An upper bound on the bytes of `document` with every reference replaced by a copy of its target, and every
/// stand-in by its data among `lifted_paths`.
pub(super) fn measure(
    document: &Document,
    lifted_paths: &[&str],
    stylesheet: Option<&str>,
    limits: &Limits,
) -> Result<u64, LimitError> {
    let style_sheets = references::style_sheets(document, stylesheet);
    let references = References::new(document, &style_sheets);
    let mut survey = Survey {
        references: &references,
        lifted_paths,
        limits,
        has_markers: document.descendants().any(|node| node.has_tag_name("marker")),
        states: vec![[State::New; 2]; document.descendants().count()],
        sizes: Vec::new(),
        by_id: HashMap::new(),
        shared_bytes: Saturating(0),
        steps: 0,
        cycles: 0,
    };
    let size = survey.size(document.root_element(), Context::InPlace, 0)?;
    Ok((size.bytes + survey.shared_bytes + size.visits * VISIT_BYTES).0)
}

/// The size of an element with all that it holds and refers to.
#[derive(Clone, Copy, Default)]
struct Size {
    bytes: Count,
    visits: Count,
    /// The shapes and vertices that inherit the element's properties.
    shapes: Count,
    vertices: Count,
    depth: u32,
}

impl Size {
    fn add_child(&mut self, child: Self) {
        self.add_copies(child, Saturating(1));
        self.shapes += child.shapes;
        self.vertices += child.vertices;
    }

    fn add_copies(&mut self, other: Self, copies: Count) {
        self.bytes += other.bytes * copies;
        self.visits += other.visits * copies;
        self.depth = self.depth.max(other.depth + 1);
    }
}

/// Where an element's inherited properties come from.
#[derive(Clone, Copy)]
enum Context {
    /// From the element that it is a child of, or that `use`s it. That element adds what they cost.
    InPlace,
    /// From its own ancestors, as for a marker or a pattern.
    Referenced,
}

#[derive(Clone, Copy)]
enum State {
    New,
    Open,
    /// An index into [`Survey::sizes`].
    Known(u32),
}

struct Survey<'a> {
    references: &'a References<'a>,
    lifted_paths: &'a [&'a str],
    limits: &'a Limits,
    has_markers: bool,
    /// For each node and [`Context`].
    states: Vec<[State; 2]>,
    sizes: Vec<Size>,
    by_id: HashMap<&'a str, Size>,
    /// The bytes of definitions that usvg converts once for all their users.
    shared_bytes: Count,
    steps: u64,
    /// How many references have led back to an open element. usvg drops these.
    cycles: u64,
}

impl<'a> Survey<'a> {
    fn size(&mut self, node: Node<'a, 'a>, context: Context, depth: u32) -> Result<Size, LimitError> {
        self.steps += 1;
        if self.steps > self.limits.expansion_bytes / VISIT_BYTES.0 + self.states.len() as u64 {
            return Err(LimitError::Expansion(self.limits.expansion_bytes));
        }
        let (index, slot) = (node.id().get_usize(), context as usize);
        let size = match self.states[index][slot] {
            State::Known(known) => self.sizes[known as usize],
            State::Open => {
                self.cycles += 1;
                Size::default()
            }
            State::New if depth > self.limits.depth => Size::default(),
            State::New => {
                self.states[index][slot] = State::Open;
                let cycles = self.cycles;
                let size = match context {
                    Context::InPlace => self.size_in_place(node, depth)?,
                    Context::Referenced => self.size_when_referenced(node, depth)?,
                };
                // The size of an element on a cycle depends on where the cycle is entered, so it cannot be kept.
                self.states[index][slot] = State::New;
                if self.cycles == cycles {
                    self.states[index][slot] = State::Known(self.sizes.len() as u32);
                    self.sizes.push(size);
                }
                size
            }
        };
        if depth + size.depth > self.limits.depth { Err(LimitError::Depth(self.limits.depth)) } else { Ok(size) }
    }

    fn size_in_place(&mut self, node: Node<'a, 'a>, depth: u32) -> Result<Size, LimitError> {
        let name = svg_name(node).unwrap_or_default();
        let mut size = self.own_size(node, name);
        let is_drawn = |name| !is_resource(name) && !name.ends_with("Gradient") && !matches!(name, "defs" | "symbol");
        for child in node.children().filter(|&child| svg_name(child).is_some_and(is_drawn)) {
            size.add_child(self.size(child, Context::InPlace, depth + 1)?);
        }
        for id in references::in_href(node) {
            let targets = self.references.targets(id);
            match (name, targets.first()) {
                ("use", Some(&target)) => size.add_child(self.size(target, Context::InPlace, depth + 1)?),
                ("tref", Some(&target)) => size.bytes += Saturating(text_bytes(target.descendants())) * ELEMENT_BYTES,
                ("pattern" | "filter" | "feImage" | "textPath" | "linearGradient" | "radialGradient", _) => {
                    size.add_copies(self.size_of_id(id, depth + 1)?, Saturating(1));
                }
                _ => {}
            }
        }
        for reference in self.references.in_properties(node) {
            self.follow(reference, &mut size, depth)?;
        }
        Ok(size)
    }

    fn size_when_referenced(&mut self, node: Node<'a, 'a>, depth: u32) -> Result<Size, LimitError> {
        let mut size = self.size(node, Context::InPlace, depth)?;
        // The shapes of a clip path have neither paint nor markers.
        for ancestor in node.ancestors().skip(1).filter(|_| !node.has_tag_name("clipPath")) {
            self.steps += 1;
            for reference in self.references.in_properties(ancestor) {
                if reference.repetition != Repetition::Once {
                    self.follow(reference, &mut size, depth)?;
                }
            }
        }
        // usvg converts a definition once if it is in user space, and a pattern in any case. Each user then costs
        // a copy of the elements without their data, or only the visits for a gradient or such a pattern.
        let in_user_space = |units, default| node.attribute(units).map_or(default, |units| units == "userSpaceOnUse");
        let elements = size.visits * ELEMENT_BYTES;
        let copied_bytes = match svg_name(node) {
            Some("pattern") if in_user_space("patternUnits", false) && in_user_space("patternContentUnits", true) => {
                Saturating(0)
            }
            Some("pattern") => elements,
            Some("linearGradient" | "radialGradient") => Saturating(0),
            Some("clipPath") if in_user_space("clipPathUnits", true) => elements,
            Some("mask") if in_user_space("maskUnits", false) && in_user_space("maskContentUnits", true) => elements,
            _ => return Ok(size),
        };
        self.shared_bytes += size.bytes;
        Ok(Size { bytes: copied_bytes, ..size })
    }

    fn follow(&mut self, reference: Reference<'a>, size: &mut Size, depth: u32) -> Result<(), LimitError> {
        let copies = match reference.repetition {
            Repetition::Once => Saturating(1),
            Repetition::EachShape => size.shapes,
            Repetition::EachVertex => size.vertices,
        };
        match reference.target {
            Target::Element(id) => size.add_copies(self.size_of_id(id, depth + 1)?, copies),
            Target::Value(length) => size.bytes += Saturating(length as u64) * copies.max(Saturating(1)),
        }
        Ok(())
    }

    /// A bound on the size of whichever element with this id usvg takes.
    fn size_of_id(&mut self, id: &'a str, depth: u32) -> Result<Size, LimitError> {
        if let Some(&known) = self.by_id.get(id) {
            return Ok(known);
        }
        let (mut largest, cycles) = (Size::default(), self.cycles);
        for &target in self.references.targets(id) {
            let size = self.size(target, Context::Referenced, depth)?;
            largest.bytes = largest.bytes.max(size.bytes);
            largest.visits = largest.visits.max(size.visits);
            largest.depth = largest.depth.max(size.depth);
        }
        if self.cycles == cycles {
            self.by_id.insert(id, largest);
        }
        Ok(largest)
    }

    fn own_size(&self, node: Node, name: &str) -> Size {
        /// The most vertices that usvg gives a rectangle or an ellipse.
        const BASIC_SHAPE_VERTICES: usize = 10;
        let attribute = |name| node.attribute(name).filter(|_| self.has_markers).unwrap_or_default();
        let vertices = match name {
            "path" => Some(SimplifyingPathParser::from(attribute("d")).map_while(Result::ok).count()),
            "polygon" | "polyline" => Some(PointsParser::from(attribute("points")).count()),
            "rect" | "circle" | "ellipse" | "line" => Some(BASIC_SHAPE_VERTICES),
            "text" | "tspan" | "textPath" | "tref" => Some(0),
            _ => None,
        };
        let text = if matches!(name, "text" | "tspan" | "textPath" | "a") {
            Saturating(text_bytes(node.children()))
        } else {
            Saturating(0)
        };
        let lifted = |value| lift::number_of_attribute(value).and_then(|number| self.lifted_paths.get(number).copied());
        let values = node.attributes().map(|attribute| lifted(attribute.value()).unwrap_or(attribute.value()));
        let attributes = Saturating(values.map(|value| value.len() as u64).sum());
        Size {
            bytes: attributes + (Saturating(1) + text) * ELEMENT_BYTES,
            visits: Saturating(1),
            shapes: Saturating(vertices.is_some().into()),
            vertices: Saturating(vertices.unwrap_or(0) as u64),
            depth: 0,
        }
    }
}
