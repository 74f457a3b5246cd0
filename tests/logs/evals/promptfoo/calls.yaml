prompts: [file://lookup.json]
providers:
  - id: openai:chat:m
    config: {tools: file://tools.json, tool_choice: required}
defaultTest:
  assert:
    - {type: tool-call-f1, value: "{{verdict}}"}
    - {type: is-valid-openai-tools-call}
tests: file://tests.json
