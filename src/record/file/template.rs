//! The placeholders in a recording's name.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::format::variables;
use crate::sources::host;
use crate::text::unknown_name;

pub(crate) const DEFAULT_NAME: &str = "gpu-record-{time}-{pid}.jsonl";
const ATTEMPT: &str = "{attempt}";
const PLACEHOLDERS: [&str; 6] = ["{host}", "{rank}", "{job}", ATTEMPT, "{pid}", "{time}"];

pub(crate) fn numbers_attempts(template: &Path) -> bool {
    template.to_str().is_some_and(|text| text.contains(ATTEMPT))
}

/// A name that is not UTF-8 is taken as it is.
pub(super) fn expand(template: &Path, attempt: u64) -> Result<PathBuf, Error> {
    let Some(mut rest) = template.to_str() else {
        return Ok(template.to_owned());
    };
    let mut expanded = String::new();
    while let Some(start) = rest.find('{')
        && let Some(length) = rest[start..].find('}')
    {
        let end = start + length + 1;
        expanded += &rest[..start];
        expanded += &within_one_name(&value_of(&rest[start..end], attempt)?);
        rest = &rest[end..];
    }
    expanded += rest;
    Ok(expanded.into())
}

fn value_of(placeholder: &str, attempt: u64) -> Result<String, Error> {
    let value = match placeholder {
        "{host}" => host::name().unwrap_or_else(|| "host".into()),
        "{rank}" => first_set(variables::RANK).unwrap_or_else(|| "0".into()),
        "{job}" => first_set(variables::JOB).unwrap_or_else(|| "local".into()),
        ATTEMPT => attempt.to_string(),
        "{pid}" => std::process::id().to_string(),
        "{time}" => jiff::Timestamp::now()
            .strftime("%Y%m%dT%H%M%SZ")
            .to_string(),
        _ => {
            let message = unknown_name("placeholder", placeholder, PLACEHOLDERS);
            return Err(Error::invalid_input(message));
        }
    };
    Ok(value)
}

fn first_set(variables: &[&str]) -> Option<String> {
    let mut values = variables.iter().flat_map(std::env::var);
    // torchrun's default run id is "none".
    values.find(|value| !value.is_empty() && value != "none")
}

/// A value from the environment must not choose the folder.
fn within_one_name(value: &str) -> String {
    let is_unsafe = |c: char| !c.is_alphanumeric() && !"-_.".contains(c);
    value.replace(is_unsafe, "_").replace("..", "__")
}
