//! The message for a name that does not exist.

/// With more names than this, a list is no help.
const LISTED_MAX: usize = 12;

/// Says that there is no `what` of this name, and offers the nearest one or, failing that, lists them.
pub fn unknown_name<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<S> = known.into_iter().collect();
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let help = match nearest(name, &known) {
        Some(near) => format!("; did you mean `{near}`?"),
        None if known.is_empty() => String::new(),
        None if known.len() > LISTED_MAX => format!("; there are `{}` and more", known[..LISTED_MAX].join("`, `")),
        None => format!("; expected `{}`", known.join("`, `")),
    };
    format!("there is no {what} `{name}`{help}")
}

fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    // Comparing costs the product of the lengths, and no real name is this long.
    let name: String = name.chars().take(200).flat_map(char::to_lowercase).collect();
    let scored =
        known.iter().map(|known| (strsim::normalized_damerau_levenshtein(&name, &known.to_lowercase()), known));
    let (score, best) = scored.min_by(|left, right| right.0.total_cmp(&left.0))?;
    let overlaps = |short: &str, long: &str| short.len() > 2 && long.contains(short);
    let is_part = |known: &&&str| overlaps(&name, &known.to_lowercase()) || overlaps(&known.to_lowercase(), &name);
    (score >= 0.5).then_some(best).or_else(|| known.iter().find(is_part)).copied()
}
