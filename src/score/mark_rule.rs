//! `--mark-on REGEX MARK`.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

use super::pattern;
use crate::format::Mark;
use crate::text::shorten;

const LONGEST_QUOTED: usize = 60;
/// With these, a pattern tells a line from a block of lines.
const ANCHORS_OF_A_TEXT: [&str; 3] = [r"\A", r"\z", "(?-"];

/// `$1`, `${1}` or `${name}`.
static GROUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$(?:(\d+)|\{(\w+)\})"));
/// Such as `6,697`.
static IN_THOUSANDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"));

#[derive(Clone, Debug)]
pub(crate) struct MarkRule {
    regex: Regex,
    template: String,
    can_search_blocks: bool,
}

impl MarkRule {
    pub(crate) fn new(regex: &str, template: &str) -> Result<MarkRule, String> {
        let mut builder = RegexBuilder::new(regex);
        builder.unicode(false).multi_line(true).crlf(true);
        let rule = MarkRule {
            regex: builder.build().map_err(|error| error.to_string())?,
            template: template.to_owned(),
            can_search_blocks: !ANCHORS_OF_A_TEXT.iter().any(|word| regex.contains(word)),
        };
        rule.check_groups()?;
        rule.check_template()?;
        Ok(rule)
    }

    fn check_groups(&self) -> Result<(), String> {
        for reference in GROUP.captures_iter(self.template.as_bytes()) {
            if self.group_of(&reference).is_none() {
                let typed = String::from_utf8_lossy(&reference[0]);
                return Err(format!(
                    "the pattern has no group {typed}. Put that part of it in parentheses"
                ));
            }
        }
        Ok(())
    }

    /// With a number for each group, it must be a mark.
    fn check_template(&self) -> Result<(), String> {
        let example = GROUP.replace_all(self.template.as_bytes(), b"1");
        let example = String::from_utf8_lossy(&example);
        let why = match example.parse::<Mark>() {
            Ok(_) if example.trim().is_empty() => "it is empty".to_owned(),
            Ok(_) if example.contains('$') => "a group is $1 or ${name}".to_owned(),
            Ok(_) => return Ok(()),
            Err(why) => why,
        };
        let template = shorten(&self.template, LONGEST_QUOTED);
        Err(format!(
            "`{template}` is no mark: {why}. Write it in single quotes, as in 'measure' or 'tokens=$1'"
        ))
    }

    /// The number of the group that a match of `GROUP` stands for.
    fn group_of(&self, reference: &Captures) -> Option<usize> {
        let name = reference.get(1).or(reference.get(2))?;
        let name = String::from_utf8_lossy(name.as_bytes());
        if let Ok(index) = name.parse() {
            return Some(index).filter(|&index| index < self.regex.captures_len());
        }
        let mut names = self.regex.capture_names();
        names.position(|known| known == Some(&name))
    }

    /// False only if no line of the block matches.
    pub(super) fn may_match_in(&self, block: &[u8]) -> bool {
        !self.can_search_blocks || self.regex.is_match(block)
    }

    /// The mark's text, if the line matches.
    pub(super) fn apply(&self, line: &str) -> Option<String> {
        let found = self.regex.captures(line.as_bytes())?;
        let fill = |reference: &Captures| {
            let group = self.group_of(reference).and_then(|index| found.get(index));
            let mut text = group.map_or(Vec::new(), |group| group.as_bytes().to_vec());
            if IN_THOUSANDS.is_match(&text) {
                text.retain(|&byte| byte != b',');
            }
            text
        };
        let mark = GROUP.replace_all(self.template.as_bytes(), fill);
        Some(String::from_utf8_lossy(&mark).into_owned())
    }

    /// For people.
    pub(super) fn name(&self) -> String {
        format!(
            "--mark-on `{}`",
            shorten(self.regex.as_str(), LONGEST_QUOTED)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mark(regex: &str, template: &str, line: &str) -> Option<String> {
        MarkRule::new(regex, template).unwrap().apply(line)
    }

    #[test]
    fn groups_fill_the_mark() {
        let tps = |line| mark(r"tps: ([\d,.]+)", "result.tps=$1", line);
        assert_eq!(tps("tps: 6,697.5 mfu").unwrap(), "result.tps=6697.5");
        // A decimal comma is left for the recorder to refuse.
        assert_eq!(tps("tps: 0,697").unwrap(), "result.tps=0,697");
        assert_eq!(tps("tps: none"), None);
        let named = mark(r"bs (?<size>\d+) (\w+)", "bs${size}_$2ms", "bs 8 fp");
        assert_eq!(named.unwrap(), "bs8_fpms");
    }

    #[test]
    fn a_rule_that_cannot_work_is_refused() {
        for (regex, template, why) in [
            ("(", "measure", "unclosed group"),
            (r"\d+", "tokens=$1", "no group $1"),
            (r"(\d+)", "tokens=${n}", "no group ${n}"),
            (r"(?<n>\d+)", "step$n", "a group is $1"),
            (r"(\d+)", "tokens=", "not KEY=NUMBER"),
            ("x", "warm up", "not KEY=NUMBER"),
            ("x", " ", "it is empty"),
        ] {
            let error = MarkRule::new(regex, template).unwrap_err();
            assert!(error.contains(why), "{error}");
        }
    }

    #[test]
    fn a_block_is_passed_over_only_if_none_of_its_lines_matches() {
        for regex in ["^go$", r"\Ago\z", "(?-m)^go"] {
            let rule = MarkRule::new(regex, "measure").unwrap();
            assert!(rule.may_match_in(b"first\rgo\r\nlast\n"), "{regex}");
        }
        let rule = MarkRule::new("^go$", "measure").unwrap();
        assert!(!rule.may_match_in(b"ago\ngone\n"));
    }
}
