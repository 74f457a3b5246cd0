prompts: [file://chat.json]
providers: [anthropic:messages:claude-sonnet-4-5]
defaultTest:
  assert: [{type: equals, value: "{{verdict}}"}]
tests: file://four-tests.json
