# pre-commit's `language: rust` cannot install from a workspace whose root is no package.
- id: plimsoll
  name: plimsoll check
  description: Finds mistakes in ECS capacity. Builds plimsoll with cargo on its first run.
  language: script
  entry: scripts/pre-commit-hook
  files: &stacks \.(ya?ml|json|template|tf|tofu)$
  require_serial: true
- id: plimsoll-system
  name: plimsoll check
  description: Finds mistakes in ECS capacity, with the plimsoll that is on the PATH.
  language: system
  entry: plimsoll check --stacks-only
  files: *stacks
  require_serial: true
