prompts: [file://lookup.json]
providers:
  - id: anthropic:messages:m
    config:
      tools:
        - {name: ship, description: "Launches {{title}}.", input_schema: {type: object}}
        - {name: investigate, description: Holds the change back., input_schema: {type: object}}
defaultTest:
  assert: [{type: contains, value: '"name":"{{verdict}}"'}]
tests: file://four-tests.json
