//! A whole document: its size, its background, and the part of it that is exported.

use drypoint_scene::Scene;
use drypoint_scene::kurbo::{Affine, Rect, Size};

use super::{Bounds, Canvas, Mode, Reader, Scope, State};
use crate::css::{self, Cascade, Fonts, Style};
use crate::dom::{Dom, Tag};
use crate::error::Result;
use crate::links::Sandbox;
use crate::report::excerpt;
use crate::session::Session;
use crate::values::Length;
use crate::{Area, Document, Error, source, xml};

/// Reads and draws the file that `bytes` hold.
pub(crate) fn document(session: &Session, bytes: &[u8], sandbox: Sandbox) -> Result<Document> {
    with_reader(session, bytes, sandbox, 0, |reader| reader.export())
}

/// Parses a document that lies inside `image_depth` others, and gives `draw` a reader of it whose page size is known.
pub(super) fn with_reader<T>(
    session: &Session,
    bytes: &[u8],
    sandbox: Sandbox,
    image_depth: u32,
    draw: impl FnOnce(&mut Reader) -> Result<T>,
) -> Result<T> {
    let options = session.options;
    let text = source::text(bytes, &options.limits)?;
    // The text of an image is charged each time that it is read, and only the file's own is free.
    session.charge(if image_depth > 0 { crate::limits::cost::PARSED_BYTE * text.len() as u64 } else { 0 })?;
    let tree = xml::parse(&text, &options.limits)?;
    let dom = Dom::new(&tree, &options.limits, image_depth > 0)?;
    let own_sheets = css::style_texts(&dom);
    let fonts = Fonts::new(session);
    let cascade = Cascade::new(session, &dom, &fonts);
    let mut reader = Reader {
        session,
        dom: &dom,
        fonts: &fonts,
        outer_style: cascade.outer_style(options.root_style.as_deref().unwrap_or_default())?,
        cascade,
        canvas: Canvas::default(),
        text_paths: Default::default(),
        mentions_unsupported_layout: Default::default(),
        sandbox,
        image_depth,
        measured: None,
        id_bounds: None,
        active: Default::default(),
        has_context_paint: memchr::memmem::find(text.as_bytes(), b"context-").is_some() || options.stylesheet.is_some(),
        tree_styles: Default::default(),
        gradients: Default::default(),
        stops: Default::default(),
        tiles: Default::default(),
        images: Default::default(),
    };
    for node in tree.root().children() {
        if let Some(instruction) = node.pi().filter(|instruction| instruction.target == "xml-stylesheet") {
            let link = excerpt(instruction.value.unwrap_or_default());
            session.report.warn(dom.place(node), format_args!("the linked style sheet {link} is not read"));
        }
    }

    // Media queries need the size of the page, and the size may be in ems that the style sheets set.
    let user_sheet = options.stylesheet.as_deref().filter(|_| image_depth == 0).map(|text| (dom.root(), text));
    if user_sheet.is_some() || !own_sheets.is_empty() {
        let [width, height] = reader.declared_size(&reader.cascade.initial);
        let default = reader.cascade.page();
        reader.cascade.set_page(Size::new(width.unwrap_or(default.width), height.unwrap_or(default.height)));
        let sheets = user_sheet.into_iter().chain(own_sheets.iter().map(|(element, text)| (*element, &**text)));
        reader.cascade.read_sheets(sheets, sandbox)?;
    }
    reader.find_page_size()?;
    let result = draw(&mut reader);
    fonts.record_families();
    result
}

impl<'a> Reader<'a> {
    /// The width and height that the root's attributes give, each unless it is left to the content.
    fn declared_size(&self, style: &Style) -> [Option<f64>; 2] {
        let root = self.dom.root();
        let lengths = ["width", "height"]
            .map(|name| self.cascade.attribute::<Length>(root, name, style).unwrap_or(Length::WHOLE));
        let [width, height] = lengths.map(|length| (length.fraction == 0.0).then_some(length.pixels));
        let Some(view_box) = self.view_box(root, style).filter(|view_box| !view_box.is_zero_area()) else {
            return [width, height];
        };
        let ratio = view_box.width() / view_box.height();
        [
            width.or(height.map(|height| height * ratio)).unwrap_or(lengths[0].of(view_box.width())),
            height.or(width.map(|width| width / ratio)).unwrap_or(lengths[1].of(view_box.height())),
        ]
        .map(Some)
    }

    fn find_page_size(&mut self) -> Result {
        let root = self.dom.root();
        let style = self.tree_style(root)?;
        let [width, height] = self.declared_size(&style);
        let [default_width, default_height] = self.session.options.viewport.map(f64::from);
        let mut page = Size::new(width.unwrap_or(default_width), height.unwrap_or(default_height));
        self.cascade.set_page(page);
        if width.is_none() || height.is_none() {
            // A side with no size reaches as far as the content does.
            let content = self.measure(Bounds::Fill, &self.root_state(), &|reader, state| reader.root(state))?;
            if let Some(content) = content.filter(|content| content.x1 > 0.0 && content.y1 > 0.0) {
                page = Size::new(width.unwrap_or(content.x1), height.unwrap_or(content.y1));
            }
            self.cascade.set_page(page);
        }
        if page.is_finite() && page.min_side() > 0.0 { Ok(()) } else { Err(Error::Size) }
    }

    pub(super) fn root_state(&self) -> State<'static> {
        State {
            transform: Affine::IDENTITY,
            viewport: self.cascade.page(),
            mode: Mode::Paint,
            scope: Scope::All,
            depth: 0,
            is_copy: self.image_depth > 0,
            use_size: [None; 2],
            context: None,
            backdrop: None,
        }
    }

    pub(super) fn root(&mut self, state: &State) -> Result {
        self.element(self.dom.root(), &self.outer_style.clone(), state)
    }

    /// Draws the root's background over the page, and the document over that.
    pub(super) fn page(&mut self, state: &State) -> Result {
        let style = self.tree_style(self.dom.root())?;
        let page = self.cascade.page().to_rect();
        self.background(&style, page, &page, state)?;
        self.root(state)
    }

    /// Warns of what the walk over the elements does not come across: the root's box, and SMIL animations that last.
    fn report_unsupported(&self, root_style: &Style) {
        let Style { frame, layout, .. } = root_style;
        let padding = [layout.padding_top, layout.padding_left].map(|padding| padding.0);
        if root_style.border_widths() != [0.0; 4] || padding != [Length::ZERO; 2] || frame.radii != Default::default() {
            self.warn(self.dom.root(), "the border, padding and round corners of the root element are not drawn");
        }
        for element in self.dom.elements().filter(|element| element.tag() == Tag::OtherSvg) {
            let is_lasting = match element.name() {
                "set" => element.attribute("dur").is_none_or(|duration| duration == "indefinite"),
                "animate" | "animateTransform" | "animateMotion" => element.attribute("fill") == Some("freeze"),
                _ => false,
            };
            // One that waits for an event, such as a click, never begins.
            let is_time =
                |begin: &str| begin.trim_start().starts_with(|first: char| first.is_ascii_digit() || first == '.');
            if is_lasting && element.attribute("begin").is_none_or(is_time) {
                self.warn(element, super::effects::UNFINISHED_ANIMATION);
            }
        }
    }

    fn export(&mut self) -> Result<Document> {
        let options = self.session.options;
        let root = self.dom.root();
        let mut state = self.root_state();
        if let Some(id) = &options.export_id {
            let is_drawn = |element: crate::dom::Element| element.tag().is_drawn();
            let target = self
                .dom
                .by_id(id)
                .filter(|&found| std::iter::successors(Some(found), |inner| inner.parent()).all(is_drawn));
            state.scope = Scope::Only(target.ok_or_else(|| Error::UnknownId(id.clone()))?.id);
        }
        let mut document = Document::new(Scene::new(), self.cascade.page().to_rect());
        if options.area == Area::Drawing || options.measure_ids {
            self.id_bounds = options.measure_ids.then(Vec::new);
            self.root(&State { mode: Mode::Measure(Bounds::Ink), ..state })?;
            let mut id_bounds = self.id_bounds.take().unwrap_or_default();
            id_bounds.sort_by_key(|&(element, _)| element);
            let named = |(element, bounds)| Some((self.dom.get(element).attribute("id")?.to_owned(), bounds));
            document.bounds = id_bounds.into_iter().filter_map(named).collect();
            if options.area == Area::Drawing {
                document.area = self.measured.take().filter(|bounds| !bounds.is_zero_area()).ok_or(Error::NoBounds)?;
            }
        }
        let style = self.tree_style(root)?;
        if options.export_id.is_none() {
            self.background(&style, document.area, &document.area, &state)?;
        }
        self.report_unsupported(&style);
        self.root(&state)?;
        let view_box: Option<Rect> = self.view_box(root, &style);
        Ok(Document { scene: std::mem::take(&mut self.canvas.scene), view_box, ..document })
    }
}
