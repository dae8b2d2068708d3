//! The answer of `check` as JUnit XML: a test case for each rule and requirement.

use super::markup::escape;
use crate::analysis::{Analysis, Answer, CheckCase, CheckOutcome};
use crate::text::clause;

const BENCHMARK_LABEL: &str = "benchmark";

pub(crate) fn render(outcome: &CheckOutcome, analysis: &Analysis) -> String {
    let totals = totals(&outcome.cases);
    let mut xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    xml += &format!("<testsuites name=\"gpu-record\" {totals}>\n");
    xml += &format!(
        "  <testsuite name=\"{}\" {totals}>\n",
        escape(&suite_name(analysis))
    );
    for case in &outcome.cases {
        let name = escape(&case.name);
        let body = body(case);
        xml +=
            &format!("    <testcase classname=\"gpu-record\" name=\"{name}\">{body}</testcase>\n");
    }
    xml += &format!("    <system-out>{}</system-out>\n", escape(&analysis.path));
    xml + "  </testsuite>\n</testsuites>\n"
}

/// CI systems keep a test's history by this, so it holds nothing that changes from run to run.
fn suite_name(analysis: &Analysis) -> String {
    let run = analysis.runs.first();
    let label = run.and_then(|run| run.labels.get(BENCHMARK_LABEL));
    let program = run.and_then(|run| run.command.first()?.rsplit('/').next());
    let benchmark = label.map(String::as_str).or(program);
    format!("gpu-record{}", clause(" ", benchmark))
}

fn totals(cases: &[CheckCase]) -> String {
    let tally = |answer| cases.iter().filter(|case| case.answer == answer).count();
    format!(
        r#"tests="{}" failures="{}" errors="{}" skipped="{}""#,
        cases.len(),
        tally(Answer::Failed),
        tally(Answer::CannotTell),
        tally(Answer::Skipped),
    )
}

fn body(case: &CheckCase) -> String {
    let element = match case.answer {
        Answer::Passed => return String::new(),
        Answer::Skipped => "skipped",
        // Not a skip, which CI systems show as green.
        Answer::CannotTell => "error",
        Answer::Failed => "failure",
    };
    let messages: Vec<String> = case
        .messages
        .iter()
        .map(|message| escape(message))
        .collect();
    let first = &messages[0];
    let all = messages.join("\n");
    format!("<{element} message=\"{first}\">{all}</{element}>")
}
