prompts: [file://chart.json]
providers: [openai:chat:m]
defaultTest:
  assert: [{type: equals, value: "{{verdict}}"}]
tests: file://chart-tests.json
