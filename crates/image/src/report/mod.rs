//! One self-contained HTML page of comparisons.

mod figure;

use std::fmt::Display;
use std::path::Path;

use rastrum_core::Result;

use crate::{Comparison, Picture};

/// The policy keeps the page from loading anything.
const HEAD: &str = "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n\
    <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
    <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; \
    style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n";

/// Whether an entry met its thresholds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It did.
    Pass,
    /// It did not.
    Fail,
    /// It was not judged.
    None,
}

impl Verdict {
    fn badge(self) -> &'static str {
        match self {
            Self::Pass => "<span class=\"badge pass\">pass</span>",
            Self::Fail => "<span class=\"badge fail\">fail</span>",
            Self::None => "",
        }
    }
}

/// One comparison or test in a [`Report`]. It keeps its pictures compressed.
#[derive(Clone, Debug)]
pub struct Entry {
    name: String,
    verdict: Verdict,
    notes_html: String,
    figures_html: String,
    pictures_html: String,
}

impl Entry {
    /// An entry with nothing in it yet.
    pub fn new(name: impl Into<String>, verdict: Verdict) -> Self {
        let (notes_html, figures_html, pictures_html) = Default::default();
        Self { name: name.into(), verdict, notes_html, figures_html, pictures_html }
    }

    /// Adds a paragraph.
    #[must_use]
    pub fn note(mut self, text: impl Display) -> Self {
        self.notes_html += &format!("<p>{}</p>\n", escape(text));
        self
    }

    /// Adds a labelled value.
    #[must_use]
    pub fn figure(mut self, label: impl Display, value: impl Display) -> Self {
        self.figures_html +=
            &format!("<div><dt>{}</dt><dd>{}</dd></div>\n", escape(label), escape(value));
        self
    }

    /// Adds two labelled pictures under a wipe, with the heat map of their `comparison`.
    pub fn pictures(
        mut self,
        pair: [(&str, &Picture); 2],
        comparison: &Comparison,
    ) -> Result<Self> {
        self.pictures_html += &figure::pair(pair, comparison)?;
        Ok(self)
    }

    /// Adds one labelled picture.
    pub fn picture(mut self, label: &str, picture: &Picture) -> Result<Self> {
        self.pictures_html += &figure::single(label, picture)?;
        Ok(self)
    }

    fn to_html(&self, index: usize, open: bool) -> String {
        let Self { notes_html, figures_html, pictures_html, .. } = self;
        format!(
            "<details id=\"entry-{index}\"{}><summary>{}{}</summary>\n\
             {notes_html}<dl>\n{figures_html}</dl>\n{pictures_html}</details>\n",
            if open { " open" } else { "" },
            self.verdict.badge(),
            escape(&self.name),
        )
    }
}

/// A page that needs no other file and no network.
#[derive(Clone, Debug)]
pub struct Report {
    title: String,
    entries: Vec<Entry>,
}

impl Report {
    /// A report without entries.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), entries: Vec::new() }
    }

    /// Adds `entry`. The page shows the failed entries first, and otherwise keeps their order.
    pub fn add(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Stores the page, whole or not at all.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::write_atomically(path, self.to_html())
    }

    fn to_html(&self) -> String {
        let title = escape(&self.title);
        let style = include_str!("page.css");
        let mut page =
            format!("{HEAD}<title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>\n");
        let count = |verdict| self.entries.iter().filter(|entry| entry.verdict == verdict).count();
        let (failed, passed) = (count(Verdict::Fail), count(Verdict::Pass));
        if failed + passed > 0 {
            page += &format!("<p class=\"tally\">{failed} failed, {passed} passed</p>\n");
        }
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_key(|entry| entry.verdict != Verdict::Fail);
        for (index, entry) in entries.into_iter().enumerate() {
            page += &entry.to_html(index, index == 0 || entry.verdict != Verdict::Pass);
        }
        page + "<script>\n" + include_str!("page.js") + "</script></html>\n"
    }
}

/// Makes `text` safe in an element and in a quoted attribute.
fn escape(text: impl Display) -> String {
    let mut safe = String::new();
    for character in text.to_string().chars() {
        match character {
            '&' | '<' | '>' | '"' | '\'' => safe += &format!("&#{};", u32::from(character)),
            _ if character.is_control() && !character.is_whitespace() => safe.push('\u{fffd}'),
            _ => safe.push(character),
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use rastrum_core::Size;

    use super::*;

    fn page_with(text: &str) -> String {
        let ids = |last| Picture::from_ids(Size::new(2, 1), vec![7, last]);
        let (a, b) = (ids(123_456), ids(654_321));
        let failed = Entry::new(text, Verdict::Fail).note(text).figure(text, text);
        let failed = failed.pictures([(text, &a), (text, &b)], &Comparison::new(&a, &b).unwrap());
        let mut report = Report::new(text);
        report.add(Entry::new("fine", Verdict::Pass).picture(text, &a).unwrap());
        report.add(failed.unwrap());
        report.to_html()
    }

    #[test]
    fn names_stay_text() {
        let markup = |page: String| page.matches(['<', '>', '"', '\'']).collect::<String>();
        let page = page_with("\"'></script><img src=x onerror=alert(1)>&lt;");
        assert!(page.contains("&#38;lt;"));
        assert_eq!(markup(page), markup(page_with("plain")));
    }

    #[test]
    fn failures_come_first_with_their_exact_values() {
        let page = page_with("broken");
        let places = ["1 failed, 1 passed", "<td>123456</td><td>654321</td>", "fine</summary>"];
        assert!(places.map(|text| page.find(text).expect(text)).is_sorted());
    }

    #[test]
    fn every_picture_is_in_the_page() {
        let page = page_with("plain");
        assert_eq!(page.matches("<img ").count(), 5);
        assert_eq!(page.matches(" src=\"data:image/png;base64,").count(), 5);
    }
}
