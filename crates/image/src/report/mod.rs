//! One self-contained HTML page of comparisons.

mod legend;
mod plate;
mod values;

use std::fmt::Display;
use std::path::Path;

use rastrum_core::Result;

pub use plate::Plate;

/// The policy keeps the page from loading anything.
const HEAD: &str = "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n\
    <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
    <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; \
    style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n";

/// How an entry's check ended. The page shows them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// It broke a limit.
    Failed,
    /// The check could not be made.
    Unchecked,
    /// It kept its limits.
    Passed,
    /// It was left out on purpose.
    Skipped,
}

impl Verdict {
    const ALL: [Self; 4] = [Self::Failed, Self::Unchecked, Self::Passed, Self::Skipped];

    /// Its class in the style sheet, and its words.
    fn names(self) -> [&'static str; 2] {
        match self {
            Self::Failed => ["failed", "failed"],
            Self::Unchecked => ["unchecked", "not checked"],
            Self::Passed => ["passed", "passed"],
            Self::Skipped => ["skipped", "skipped"],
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
    plates_html: String,
}

impl Entry {
    /// An entry with nothing in it yet.
    pub fn new(name: impl Into<String>, verdict: Verdict) -> Self {
        let (notes_html, figures_html, plates_html) = Default::default();
        Self { name: name.into(), verdict, notes_html, figures_html, plates_html }
    }

    /// Adds a paragraph.
    #[must_use]
    pub fn note(mut self, text: impl Display) -> Self {
        self.notes_html += &format!("<p>{}</p>\n", escape(text));
        self
    }

    /// Adds a line with the limits that were kept, if there are any.
    #[must_use]
    pub fn kept(mut self, limits: &[String]) -> Self {
        if !limits.is_empty() {
            let limits = escape(limits.join("; "));
            self.notes_html += &format!("<p class=\"limits\">Within limits: {limits}</p>\n");
        }
        self
    }

    /// Adds a labelled value.
    #[must_use]
    pub fn figure(mut self, label: impl Display, value: impl Display) -> Self {
        self.figures_html += &definition(label, value);
        self
    }

    /// Adds pictures.
    #[must_use]
    pub fn plate(mut self, plate: &Plate) -> Self {
        self.plates_html += &plate.to_html();
        self
    }

    fn heading(&self) -> String {
        let [class, words] = self.verdict.names();
        format!("<span class=\"badge {class}\">{words}</span>{}", escape(&self.name))
    }

    fn link(&self, index: usize) -> String {
        let ([class, _], name) = (self.verdict.names(), escape(&self.name));
        let heading = self.heading();
        format!("<a href=\"#entry-{index}\" class=\"{class}\" title=\"{name}\">{heading}</a>\n")
    }

    fn to_html(&self, index: usize) -> String {
        let Self { notes_html, figures_html, plates_html, .. } = self;
        format!(
            "<details id=\"entry-{index}\"{}><summary>{}</summary>\n\
             {notes_html}{plates_html}<dl>\n{figures_html}</dl></details>\n",
            if index == 0 || self.verdict < Verdict::Passed { " open" } else { "" },
            self.heading(),
        )
    }
}

/// A page that needs no other file and no network.
#[derive(Clone, Debug)]
pub struct Report {
    title: String,
    facts_html: String,
    entries: Vec<Entry>,
}

impl Report {
    /// A report without entries.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), facts_html: String::new(), entries: Vec::new() }
    }

    /// Adds something that is true of the whole run, under the title.
    pub fn fact(&mut self, label: impl Display, value: impl Display) {
        self.facts_html += &definition(label, value);
    }

    /// Adds `entry`. The page sorts the entries by verdict, and otherwise keeps their order.
    pub fn add(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Stores the page, whole or not at all.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::write_atomically(path, self.to_html())
    }

    fn to_html(&self) -> String {
        let (title, facts) = (escape(&self.title), &self.facts_html);
        let style = include_str!("page.css");
        let mut page = format!(
            "{HEAD}<title>{title}</title>\n<style>\n{style}</style>\n\
             <header><h1>{title}</h1><dl>\n{facts}</dl></header>\n"
        );
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_key(|entry| entry.verdict);
        if entries.len() > 1 {
            let links = entries.iter().enumerate().map(|(index, entry)| entry.link(index));
            page += &format!("{}<nav>\n{}</nav>\n", self.filter(), links.collect::<String>());
        }
        page.extend(entries.iter().enumerate().map(|(index, entry)| entry.to_html(index)));
        page + "<script>\n" + include_str!("page.js") + "</script></html>\n"
    }

    /// The count of each verdict, on a button that shows only those entries.
    fn filter(&self) -> String {
        let button = |verdict: Verdict| {
            let count = self.entries.iter().filter(|entry| entry.verdict == verdict).count();
            let [class, words] = verdict.names();
            (count > 0).then(|| format!("<button value=\"{class}\">{count} {words}</button>"))
        };
        format!(
            "<div class=\"filter\"><button aria-pressed=\"true\">All {}</button>{}\
             <input type=\"search\" placeholder=\"Filter by name\"></div>\n",
            self.entries.len(),
            Verdict::ALL.into_iter().filter_map(button).collect::<String>(),
        )
    }
}

fn definition(label: impl Display, value: impl Display) -> String {
    format!("<div><dt>{}</dt><dd>{}</dd></div>\n", escape(label), escape(value))
}

/// Makes `text` safe in an element and in a quoted attribute.
pub(crate) fn escape(text: impl Display) -> String {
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
    use crate::{Comparison, Picture};

    fn page_with(text: &str) -> String {
        let ids = |last| Picture::from_ids(Size::new(2, 1), vec![7, last]);
        let (a, b) = (ids(123_456), ids(654_321));
        let failed = Entry::new(text, Verdict::Failed).note(text).kept(&[text.into()]);
        let plate = Plate::pair([(text, &a), (text, &b)], &Comparison::new(&a, &b).unwrap());
        let plate = plate.unwrap().values(text, &[&a, &b]);
        let plate = plate.list(text, &[text], [([0, 0], vec![text.into()])].into_iter());
        let mut report = Report::new(text);
        report.fact(text, text);
        report.add(Entry::new("fine", Verdict::Passed).plate(&Plate::single(text, &a).unwrap()));
        report.add(failed.figure(text, text).plate(&plate));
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
        let places = ["1 failed", "1 passed", "<td>123456</td><td>654321</td>", "fine</summary>"];
        assert!(places.map(|text| page.find(text).expect(text)).is_sorted());
    }

    #[test]
    fn every_picture_is_in_the_page() {
        let page = page_with("plain");
        assert_eq!(page.matches("<img ").count(), 5);
        assert_eq!(page.matches(" src=\"data:image/png;base64,").count(), 5);
    }
}
