//! Findings as the JUnit XML that CI systems read.

use std::path::Path;

use rastrum::Result;
use rastrum::unstable::image::write_atomically;

use super::finding::{Finding, Status};

/// Writes the file, if there is a `path`.
pub fn write(path: Option<&Path>, suite: &str, findings: &[Finding]) -> Result<()> {
    path.map_or(Ok(()), |path| write_atomically(path, xml(suite, findings)))
}

/// One test case for each finding.
fn xml(suite: &str, findings: &[Finding]) -> String {
    let count = |status| findings.iter().filter(|finding| finding.status == status).count();
    let (tests, failures, errors) = (findings.len(), count(Status::Failed), count(Status::Error));
    let counts = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#);
    let counts = format!(r#"{counts} skipped="{}""#, count(Status::Skipped));
    let suite = escape(suite);
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml += &format!("<testsuites {counts}>\n  <testsuite name=\"{suite}\" {counts}>\n");
    for finding @ Finding { name, status, .. } in findings {
        let (name, message) = (escape(name), escape(&finding.remarks()));
        let body = match status {
            Status::Skipped => "<skipped/>".into(),
            Status::Passed => String::new(),
            Status::Failed => format!(r#"<failure message="{message}">{message}</failure>"#),
            Status::Error => format!(r#"<error message="{message}">{message}</error>"#),
        };
        xml += &format!("    <testcase classname=\"{suite}\" name=\"{name}\">{body}</testcase>\n");
    }
    xml + "  </testsuite>\n</testsuites>\n"
}

/// Makes `text` safe in an attribute or an element. XML cannot hold most control characters at all.
fn escape(text: &str) -> String {
    let escape_letter = |letter: char| match letter {
        '&' | '<' | '>' | '"' | '\'' | '\t' | '\n' | '\r' => format!("&#{};", u32::from(letter)),
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.into(),
        _ => letter.into(),
    };
    text.chars().map(escape_letter).collect()
}

#[test]
fn names_stay_text() {
    let xml = xml("s", &[Finding::failed("<a b=\"&\">\u{1}", "]]>")]);
    assert!(xml.contains("name=\"&#60;a b=&#34;&#38;&#34;&#62;\u{fffd}\""), "{xml}");
    assert!(xml.contains(r#"tests="1" failures="1" errors="0""#) && !xml.contains("]]>"));
}
