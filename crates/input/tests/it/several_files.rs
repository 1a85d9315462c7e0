//! Exports, nested stacks, cloud assemblies, parameter files and folders.

use std::fs;

use plimsoll_input::{Loaded, find_stacks, load_stack};
use plimsoll_model::Errors;
use plimsoll_model::stack::Stack;
use tempfile::TempDir;

const CLUSTER: &str = "Parameters: {Name: {Type: String, Default: main}}
Resources: {Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: !Ref Name}}}
Outputs:
  Name: {Value: !Ref Cluster, Export: {Name: cluster}}
  Arn: {Value: !GetAtt Cluster.Arn, Export: {Name: !Sub '${AWS::StackName}:Arn'}}
";

fn service(cluster: &str) -> String {
    format!(
        "Resources:\n  Web: {{Type: AWS::ECS::Service, Properties: {{TaskDefinition: web, Cluster: {cluster} }}}}\n"
    )
}

fn nesting(id: &str, url: &str, name: &str) -> String {
    format!(
        "  {id}: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: '{url}', Parameters: {{Name: {name}}}}}}}\n"
    )
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn load(files: &[(&str, &str)]) -> Result<Stack, Errors> {
    let folder = folder(files);
    load_stack(&Vec::from_iter(files.iter().map(|(name, _)| folder.path().join(name))), &Default::default(), None)
}

fn find(files: &[(&str, &str)]) -> Vec<Loaded> {
    find_stacks(&[folder(files).path().to_owned()], &Default::default(), None).unwrap()
}

#[test]
fn an_import_meets_its_export_in_either_order_and_is_a_guess_if_stack_names_are_needed() {
    for (import, is_certain) in [("!ImportValue cluster", true), ("!ImportValue 'prod:Arn'", false)] {
        let (a, b) = (("a.yaml", &*service(import)), ("b.yaml", CLUSTER));
        for stack in [load(&[a, b]).unwrap(), load(&[b, a]).unwrap()] {
            assert_eq!((stack.clusters.len(), stack.services[0].cluster.as_str()), (1, "main"));
            assert_eq!(stack.services[0].origin.is_certain("cluster"), is_certain);
        }
    }
}

#[test]
fn a_template_nested_twice_gets_each_set_of_parameters_and_is_no_stack_of_its_own() {
    let parent = service("!GetAtt B.Outputs.Name")
        + &nesting("A", "inner.yaml", "blue")
        + &nesting("B", "https://bucket.s3.amazonaws.com/v1/inner.yaml", "green");
    let files = [("inner.yaml", CLUSTER), ("outer.yaml", &parent)];
    let stack = load(&files).unwrap();
    assert_eq!(Vec::from_iter(stack.clusters.iter().map(|it| it.cluster_name.as_str())), ["green", "blue"]);
    assert_eq!(stack.services[0].cluster.as_str(), "green");
    assert_eq!(Vec::from_iter(find(&files).iter().map(|found| found.files.len())), [2]);
}

#[test]
fn a_template_that_nests_itself_is_refused() {
    let errors = load(&[("a.yaml", &(service("main") + &nesting("A", "a.yaml", "x")))]).unwrap_err();
    assert!(errors.to_string().contains("nests it in turn"), "{errors}");
}

#[test]
fn each_form_of_parameter_file_sets_the_parameter_however_it_was_saved() {
    let forms = [
        r#"[{"ParameterKey": "Name", "ParameterValue": "prod"}]"#,
        "\u{feff}[\r\n\"Name=prod\"\r\n]",
        r#"{"Parameters": {"Name": "prod"}, "Tags": {}}"#,
        "template-file-path: a.yaml\nparameters: {Name: prod}",
    ];
    for form in forms {
        assert_eq!(load(&[("p.json", form), ("a.yaml", CLUSTER)]).unwrap().clusters[0].cluster_name.as_str(), "prod");
    }
}

#[test]
fn a_cloud_assembly_gives_the_stacks_and_the_region_of_its_manifest() {
    let manifest =
        "{version: '36.0.0', artifacts: {A: {environment: 'aws://1/eu-west-1', properties: {templateFile: a.json}}}}";
    let folder = folder(&[("manifest.json", manifest), ("a.json", CLUSTER), ("stale.json", &service("old"))]);
    let stack = load_stack(&[folder.path()], &Default::default(), None).unwrap();
    assert_eq!((stack.region.as_str(), stack.clusters.len(), stack.services.len()), ("eu-west-1", 1, 0));
}

#[test]
fn what_did_read_comes_with_its_errors_its_guesses_and_its_order() {
    let text = "Parameters: {Size: {Type: Number}, Cold: {Type: String}}
Conditions: {IsCold: !Equals [!Ref Cold, '']}
Resources:
  Bad: {Type: AWS::AutoScaling::WarmPool, Properties: {AutoScalingGroupName: !Ref Nothing}}
  Cluster: {Type: AWS::ECS::Cluster}
  Topic: {Type: AWS::SNS::Topic, Properties: {TopicName: !Sub '${Cluster}-events'}}
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    DependsOn: Topic
    Properties: {MinSize: 0, MaxSize: !Ref Size, DefaultInstanceWarmup: !If [IsCold, 60, !Ref 'AWS::NoValue']}";
    let found = find(&[("a.yaml", text), ("other.json", "{\"name\": \"app\"}")]);
    assert_eq!((found.len(), found[0].errors.len()), (1, 1));
    let origin = &found[0].stack.groups[0].origin;
    let paths = ["min_size", "max_size", "default_instance_warmup", "warm_pool"];
    assert_eq!(paths.map(|path| origin.is_certain(path)), [true, false, false, false]);
    assert_eq!(Vec::from_iter(origin.handling.depends_on.iter().flatten()), ["Cluster", "Topic"]);
}

#[test]
fn a_linter_joins_linked_templates_and_reads_them_once_for_each_parameter_file() {
    let importer = service("!ImportValue cluster");
    let files = [("a.yaml", &*importer), ("b.yaml", CLUSTER), ("x.json", "[Name=dev]"), ("y.json", "[Name=prod]")];
    let folder = folder(&files);
    let found = find_stacks(&files.map(|(name, _)| folder.path().join(name)), &Default::default(), None).unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|found| found.stack.services[0].cluster.as_str())), ["dev", "prod"]);
}

#[test]
fn a_given_value_must_match_its_pattern() {
    let template = CLUSTER.replace("Default: main", "AllowedPattern: '[a-z]+'");
    let with = |file| load(&[("a.yaml", &template), ("p.json", file)]);
    assert!(with("[Name=prod]").is_ok());
    assert!(with("[Name=prod1]").unwrap_err().to_string().contains("`AllowedPattern`"));
}

#[test]
fn a_part_of_user_data_in_base64_is_searched_too() {
    let text = service("main")
        + r#"  Hosts:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData: !Base64 "--x\nContent-Transfer-Encoding: base64\n\nRUNTX0NMVVNURVI9bWFpbg==\n--x--""#;
    let stack = load(&[("a.yaml", &text)]).unwrap();
    assert_eq!(stack.launch_templates[0].agent.cluster, Some("main".into()));
}
