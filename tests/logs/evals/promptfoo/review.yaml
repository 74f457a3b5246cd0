prompts: [file://chat.json]
providers:
  - id: openai:chat:m
    config: {max_tokens: 64, seed: 7}
defaultTest:
  assert: [{type: equals, value: "{{verdict}}"}]
tests: file://tests.json
