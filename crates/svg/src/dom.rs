//! The elements of an XML tree in document order, with their kinds and ids.

use std::fmt;

use foldhash::HashMap;
use roxmltree::{Document, Node, NodeId};

use crate::error::Result;
use crate::report::Place;
use crate::{Error, LimitError, Limits};

pub(crate) const SVG_NAMESPACE: &str = "http://www.w3.org/2000/svg";
pub(crate) const HTML_NAMESPACE: &str = "http://www.w3.org/1999/xhtml";
pub(crate) const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";
const XLINK_NAMESPACE: &str = "http://www.w3.org/1999/xlink";

/// The kinds of element that the walk tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    A,
    Circle,
    ClipPath,
    Ellipse,
    Filter,
    FlowRoot,
    ForeignObject,
    G,
    Image,
    Line,
    LinearGradient,
    Marker,
    Mask,
    Path,
    Pattern,
    Polygon,
    Polyline,
    RadialGradient,
    Rect,
    Stop,
    Style,
    Svg,
    Switch,
    Symbol,
    Text,
    TextPath,
    Tref,
    Tspan,
    Use,
    /// Any other element of SVG, such as a filter primitive or a title.
    OtherSvg,
    /// An element of HTML, but for `style`.
    Html,
    /// An element of any other namespace.
    Foreign,
}

impl Tag {
    /// An element with no namespace counts as SVG, since people leave it out of files that they write by hand.
    fn of(node: Node) -> Self {
        let name = node.tag_name();
        match name.namespace() {
            None | Some(SVG_NAMESPACE) => {}
            Some(HTML_NAMESPACE) => return if name.name() == "style" { Self::Style } else { Self::Html },
            Some(_) => return Self::Foreign,
        }
        match name.name() {
            "a" => Self::A,
            "circle" => Self::Circle,
            "clipPath" => Self::ClipPath,
            "ellipse" => Self::Ellipse,
            "filter" => Self::Filter,
            "flowRoot" => Self::FlowRoot,
            "foreignObject" => Self::ForeignObject,
            "g" => Self::G,
            "image" => Self::Image,
            "line" => Self::Line,
            "linearGradient" => Self::LinearGradient,
            "marker" => Self::Marker,
            "mask" => Self::Mask,
            "path" => Self::Path,
            "pattern" => Self::Pattern,
            "polygon" => Self::Polygon,
            "polyline" => Self::Polyline,
            "radialGradient" => Self::RadialGradient,
            "rect" => Self::Rect,
            "stop" => Self::Stop,
            "style" => Self::Style,
            "svg" => Self::Svg,
            "switch" => Self::Switch,
            "symbol" => Self::Symbol,
            "text" => Self::Text,
            "textPath" => Self::TextPath,
            "tref" => Self::Tref,
            "tspan" => Self::Tspan,
            "use" => Self::Use,
            _ => Self::OtherSvg,
        }
    }

    pub fn is_shape(self) -> bool {
        use Tag::{Circle, Ellipse, Line, Path, Polygon, Polyline, Rect};
        matches!(self, Path | Rect | Circle | Ellipse | Line | Polygon | Polyline)
    }

    /// Whether an element of this kind is drawn where it stands, and not only where something refers to it.
    pub fn is_drawn(self) -> bool {
        use Tag::{A, FlowRoot, ForeignObject, G, Image, Svg, Switch, Text, Use};
        self.is_shape() || matches!(self, G | Use | Text | Image | A | Svg | Switch | ForeignObject | FlowRoot)
    }
}

/// The place of an element in document order.
pub(crate) type ElementId = u32;

pub(crate) struct Record {
    node: NodeId,
    tag: Tag,
    /// The root is its own parent, and a first child its own previous sibling.
    parent: ElementId,
    previous_sibling: ElementId,
    /// The first element after its descendants.
    end: ElementId,
}

pub(crate) struct Dom<'a> {
    document: &'a Document<'a>,
    records: Vec<Record>,
    /// The first element that has each id.
    ids: HashMap<&'a str, ElementId>,
    is_image: bool,
}

impl<'a> Dom<'a> {
    /// `is_image` says that the document is an image inside the file that is being read.
    pub fn new(document: &'a Document<'a>, limits: &Limits, is_image: bool) -> Result<Self> {
        let root = document.root_element();
        match Tag::of(root) {
            Tag::Svg => {}
            _ if root.has_tag_name("html") => return Err(Error::OtherFormat("an HTML page")),
            _ => return Err(Error::NotSvg(root.tag_name().name().into())),
        }
        let mut dom = Self { document, records: Vec::new(), ids: HashMap::default(), is_image };
        let mut open: Vec<ElementId> = Vec::new();
        for node in root.descendants().filter(Node::is_element) {
            let id = dom.records.len() as ElementId;
            let parent_node = node.parent().map(|parent| parent.id());
            let mut previous_sibling = id;
            while let Some(closed) = open.pop_if(|last| Some(dom.records[*last as usize].node) != parent_node) {
                dom.records[closed as usize].end = id;
                previous_sibling = closed;
            }
            let parent = open.last().copied().unwrap_or(id);
            dom.records.push(Record { node: node.id(), tag: Tag::of(node), parent, previous_sibling, end: id });
            open.push(id);
            if open.len() > limits.depth as usize {
                return Err(LimitError::Depth(limits.depth).into());
            }
            if let Some(name) = attribute(node, "id") {
                dom.ids.entry(name).or_insert(id);
            }
        }
        let end = dom.records.len() as ElementId;
        open.into_iter().for_each(|closed| dom.records[closed as usize].end = end);
        Ok(dom)
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn get(&'a self, id: ElementId) -> Element<'a> {
        Element { dom: self, id }
    }

    pub fn root(&'a self) -> Element<'a> {
        self.get(0)
    }

    pub fn elements(&'a self) -> impl Iterator<Item = Element<'a>> {
        (0..self.len() as ElementId).map(|id| self.get(id))
    }

    pub fn by_id(&'a self, id: &str) -> Option<Element<'a>> {
        self.ids.get(id).map(|&id| self.get(id))
    }

    /// The element that a URL such as `#id` names.
    pub fn by_url(&'a self, url: &str) -> Option<Element<'a>> {
        let id = url.trim_ascii().strip_prefix('#')?;
        self.by_id(id).or_else(|| self.by_id(&percent_encoding::percent_decode_str(id).decode_utf8().ok()?))
    }

    pub fn document(&self) -> &'a Document<'a> {
        self.document
    }

    pub fn place(&self, node: Node) -> Place<'a> {
        Place { text: self.document.input_text(), offset: node.range().start, is_in_image: self.is_image }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    dom: &'a Dom<'a>,
    pub id: ElementId,
}

/// A child of an element that can hold text.
pub(crate) enum Child<'a> {
    Element(Element<'a>),
    Text(&'a str),
}

impl<'a> Element<'a> {
    pub fn record(self) -> &'a Record {
        &self.dom.records[self.id as usize]
    }

    pub fn tag(self) -> Tag {
        self.record().tag
    }

    #[inline]
    pub fn node(self) -> Node<'a, 'a> {
        self.dom.document.get_node(self.record().node).unwrap_or_else(|| self.dom.document.root())
    }

    pub fn name(self) -> &'a str {
        self.node().tag_name().name()
    }

    pub fn place(self) -> Place<'a> {
        self.dom.place(self.node())
    }

    /// The value of the attribute that has this name and no namespace.
    #[inline]
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        attribute(self.node(), name)
    }

    /// The value of `href`, or else of `xlink:href`.
    pub fn href(self) -> Option<&'a str> {
        self.attribute("href").or_else(|| self.node().attribute((XLINK_NAMESPACE, "href")))
    }

    /// The language that the element itself declares.
    pub fn language(self) -> Option<&'a str> {
        self.node().attribute((XML_NAMESPACE, "lang")).or_else(|| self.attribute("lang"))
    }

    /// The element of this document that `href` names.
    pub fn target(self) -> Option<Self> {
        self.dom.by_url(self.href()?)
    }

    pub fn parent(self) -> Option<Self> {
        self.other(self.record().parent)
    }

    pub fn previous_sibling(self) -> Option<Self> {
        self.other(self.record().previous_sibling)
    }

    pub fn next_sibling(self) -> Option<Self> {
        self.parent().filter(|parent| parent.contains(self.end())).map(|_| self.dom.get(self.end()))
    }

    pub fn first_child(self) -> Option<Self> {
        self.contains(self.id + 1).then(|| self.dom.get(self.id + 1))
    }

    /// The first element after this one's descendants.
    pub fn end(self) -> ElementId {
        self.record().end
    }

    /// Whether `other` is this element or one of its descendants.
    pub fn contains(self, other: ElementId) -> bool {
        (self.id..self.end()).contains(&other)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let end = self.end();
        std::iter::successors(self.first_child(), move |child| (child.end() < end).then(|| self.dom.get(child.end())))
    }

    /// The child elements and the text between them.
    pub fn content(self) -> impl Iterator<Item = Child<'a>> {
        let mut elements = self.children();
        self.node().children().filter_map(move |node| match node.is_element() {
            true => elements.next().map(Child::Element),
            false => node.text().filter(|_| node.is_text()).map(Child::Text),
        })
    }

    /// Each piece of text in this element, at any depth.
    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        self.node().descendants().filter(Node::is_text).filter_map(|node| node.text())
    }

    fn other(self, id: ElementId) -> Option<Self> {
        (id != self.id).then(|| self.dom.get(id))
    }
}

impl fmt::Debug for Element<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "<{}>", self.name())
    }
}

#[inline]
fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let mut attributes = node.attributes();
    attributes.find(|found| found.name() == name && found.namespace().is_none()).map(|found| found.value())
}

/// Whether the tag `language` is `range` or a narrower form of it, as `en-GB` is of `en`.
pub(crate) fn is_within_language(language: &str, range: &str) -> bool {
    let halves = language.split_at_checked(range.len());
    halves.is_some_and(|(start, rest)| start.eq_ignore_ascii_case(range) && (rest.is_empty() || rest.starts_with('-')))
}
