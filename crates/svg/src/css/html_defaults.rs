//! The default style of HTML's elements, and what their old attributes mean, after the rendering section of HTML.

use super::declaration::{Declaration, Origin, push_declarations};
use crate::dom::Element;

/// Appends the declarations that `element` has before any style sheet applies.
pub(super) fn push_default_style<'a>(element: Element<'a>, declarations: &mut Vec<Declaration<'a>>) {
    let name = element.name();
    push_declarations(default_style(name), Origin::Css, declarations);
    let ancestors = || std::iter::successors(element.parent(), |inner| inner.parent());
    let mut hint = |property, value: &'a str| declarations.extend(Declaration::hint(property, value));
    let is_closed = |outer: Element| outer.name() == "details" && outer.attribute("open").is_none();
    if name != "summary" && element.parent().is_some_and(is_closed) {
        hint("display", "none");
    }
    match name {
        "ul" | "ol" => {
            let outer_lists = ancestors().filter(|outer| matches!(outer.name(), "ul" | "ol")).take(2).count();
            if outer_lists > 0 {
                hint("margin-block", "0");
            }
            if name == "ul" {
                hint("list-style-type", ["disc", "circle", "square"][outer_lists]);
            }
        }
        "td" | "th" => {
            // A table is three levels up at the most: past a row and a group of rows.
            let table = ancestors().take(3).find(|outer| outer.name() == "table");
            hint("padding", table.and_then(|table| table.attribute("cellpadding")).unwrap_or("1"));
            if table.and_then(|table| table.attribute("border")).is_some_and(|border| border != "0") {
                hint("border", "1px inset");
            }
        }
        _ => {}
    }
    for attribute in element.node().attributes() {
        let value = attribute.value();
        match (name, attribute.name()) {
            (_, "hidden") => hint("display", "none"),
            (_, "dir") if value != "auto" => {
                hint("direction", value);
                hint("unicode-bidi", if name == "bdo" { "isolate-override" } else { "isolate" });
            }
            (_, "bgcolor") => hint("background-color", value),
            (_, "valign") => hint("vertical-align", value),
            ("table", "align") if value == "center" => hint("margin-inline", "auto"),
            ("table" | "img" | "hr", "align") => {}
            (_, "align") => hint("text-align", if value == "center" { "-webkit-center" } else { value }),
            ("font", "color") => hint("color", value),
            ("hr", "color") => {
                hint("color", value);
                hint("border-style", "solid");
            }
            ("font", "face") => hint("font-family", value),
            ("font", "size") => hint("font-size", font_size(value)),
            ("hr", "size") if value == "1" => hint("border-bottom-width", "0"),
            ("ol", "type") => hint("list-style-type", list_type(value)),
            ("table", "cellspacing") => hint("border-spacing", value),
            ("table", "border") if value != "0" => {
                hint("border-style", "outset");
                hint("border-width", if value.is_empty() { "1" } else { value });
            }
            ("td" | "th", "nowrap") => hint("white-space", "nowrap"),
            ("table" | "td" | "th" | "img" | "hr", "width") => hint("width", value),
            ("table" | "tr" | "td" | "th" | "img", "height") => hint("height", value),
            _ => {}
        }
    }
}

fn default_style(name: &str) -> &'static str {
    match name {
        "div" | "html" | "section" | "article" | "aside" | "header" | "footer" | "main" | "nav" | "dt"
        | "figcaption" | "details" | "summary" | "form" => "display:block",
        "body" => "display:block;margin:8px",
        "p" | "dl" => "display:block;margin-top:1em;margin-bottom:1em",
        "head" | "script" | "title" | "meta" | "link" | "template" | "noscript" => "display:none",
        "b" | "strong" => "font-weight:bolder",
        "i" | "em" | "cite" | "dfn" | "var" => "font-style:italic",
        "u" | "ins" => "text-decoration:underline",
        "s" | "strike" | "del" => "text-decoration:line-through",
        "sub" => "vertical-align:sub;font-size:smaller",
        "sup" => "vertical-align:super;font-size:smaller",
        "small" => "font-size:smaller",
        "big" => "font-size:larger",
        "mark" => "background-color:yellow;color:black",
        "nobr" => "white-space:nowrap",
        "code" | "kbd" | "samp" | "tt" => "font-family:monospace",
        "pre" => "display:block;font-family:monospace;white-space:pre;margin-block:1em",
        "center" => "display:block;text-align:-webkit-center",
        "address" => "display:block;font-style:italic",
        "blockquote" | "figure" => "display:block;margin:1em 40px",
        "dd" => "display:block;margin-left:40px",
        "h1" => "display:block;font-weight:bold;font-size:2em;margin-block:.67em",
        "h2" => "display:block;font-weight:bold;font-size:1.5em;margin-block:.83em",
        "h3" => "display:block;font-weight:bold;font-size:1.17em;margin-block:1em",
        "h4" => "display:block;font-weight:bold;margin-block:1.33em",
        "h5" => "display:block;font-weight:bold;font-size:.83em;margin-block:1.67em",
        "h6" => "display:block;font-weight:bold;font-size:.67em;margin-block:2.33em",
        "hr" => "display:block;color:gray;border:1px inset;margin:.5em auto;overflow:hidden",
        "ul" => "display:block;margin-block:1em;padding-left:40px",
        "ol" => "display:block;margin-block:1em;padding-left:40px;list-style-type:decimal",
        "li" => "display:list-item",
        "table" => "display:table;box-sizing:border-box;border-spacing:2px;border-collapse:separate",
        "caption" => "display:table-caption;text-align:center",
        "colgroup" | "col" => "display:table-column",
        "thead" | "tbody" | "tfoot" => "display:table-row-group;vertical-align:middle",
        "tr" => "display:table-row;vertical-align:inherit",
        "td" => "display:table-cell;vertical-align:inherit",
        "th" => "display:table-cell;vertical-align:inherit;font-weight:bold;text-align:center",
        _ => "",
    }
}

/// The keyword for the `size` of a `<font>`: a number from 1 to 7, or with a sign a step from 3.
fn font_size(value: &str) -> &'static str {
    const SIZES: [&str; 7] = ["x-small", "small", "medium", "large", "x-large", "xx-large", "xxx-large"];
    let value = value.trim();
    let Ok(number) = value.parse::<i32>() else { return "inherit" };
    let size = if value.starts_with(['+', '-']) { number.saturating_add(3) } else { number };
    SIZES[size.clamp(1, 7) as usize - 1]
}

fn list_type(value: &str) -> &'static str {
    match value {
        "a" => "lower-alpha",
        "A" => "upper-alpha",
        "i" => "lower-roman",
        "I" => "upper-roman",
        _ => "decimal",
    }
}
