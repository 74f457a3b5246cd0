prompts: [file://talk.json]
providers: [openai:chat:m]
defaultTest:
  assert: [{type: equals, value: "{{verdict}}"}]
tests: file://talk-tests.json
