//! Whether user data may do more than can be read from it.

use std::collections::BTreeSet;

/// Programs that fetch, unpack or run other code or files, in lower case.
const PROGRAMS: &str = "ansible ansible-playbook ansible-pull apiclient aws base64 bash \
    cfn-init chef-client chef-solo cp curl envsubst eval git gunzip invoke-expression \
    invoke-restmethod invoke-webrequest mv node puppet python python3 read-s3object salt-call sed sh source tar unzip \
    wget";
const BOTTLEROCKET_HOOKS: [&str; 2] = ["bootstrap-commands", "bootstrap-containers"];
const SCRIPT_ENDINGS: [&str; 3] = [".sh", ".py", ".ps1"];
const SHELL_WORDS: [&str; 6] = ["do", "done", "else", "esac", "fi", "then"];

pub fn is_in(script: &str) -> bool {
    let script = script.to_lowercase();
    let is_encoded = script.contains("encoding: b64") || script.contains("encoding: gz");
    let code = script.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let words = |line| str::split(line, |letter: char| !is_in_word(letter));
    let end_marks: BTreeSet<_> = code
        .clone()
        .filter_map(|line| words(line.split_once("<<")?.1).find(|word| !matches!(*word, "" | "-")))
        .collect();
    // A word on its own is a program of the image, or stands in for lines that only a deployment knows.
    let stands_alone = |line: &str| {
        !line.is_empty()
            && line.chars().all(is_in_word)
            && !line.starts_with("--")
            && !SHELL_WORDS.contains(&line)
            && !end_marks.contains(line)
            && !end_marks.contains(format!("-{line}").as_str())
    };
    let runs_code = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or(word);
        PROGRAMS.split_whitespace().any(|program| name.trim_end_matches(".exe") == program)
            || SCRIPT_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || word.starts_with("./")
    };
    let calls_by_path = |line: &str| line.starts_with('/') && !line.contains("cfn-signal");
    is_encoded
        || script.contains("#include")
        || BOTTLEROCKET_HOOKS.iter().any(|hook| script.contains(hook))
        || code.into_iter().any(|line| stands_alone(line) || calls_by_path(line) || words(line).any(runs_code))
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || "-_./".contains(letter)
}

#[cfg(test)]
mod tests {
    use super::is_in;

    #[test]
    fn a_script_that_only_installs_packages_and_writes_files_hides_nothing() {
        let scripts = [
            "#!/bin/bash\n# curl is not needed\nyum install -y aws-cfn-bootstrap\n/opt/aws/bin/cfn-signal -e $?",
            "#!/bin/bash\nif true; then\ncat <<-'EOF' >> /etc/ecs/ecs.config\nECS_LOGLEVEL=debug\nEOF\nfi",
            "[settings.ecs]\nloglevel = \"debug\"",
        ];
        assert_eq!(scripts.map(is_in), [false; 3]);
    }

    #[test]
    fn one_that_fetches_or_calls_other_code_may() {
        let scripts = [
            "aws s3 cp s3://bucket/ecs.config /etc/ecs/ecs.config",
            "curl https://example.com/join | bash",
            "/opt/company/join --now",
            "#include\nhttps://example.com/join",
            "#!/bin/bash\nExtraUserData",
            "[settings.bootstrap-containers.join]\nmode = \"once\"",
        ];
        assert_eq!(scripts.map(is_in), [true; 6]);
    }
}
