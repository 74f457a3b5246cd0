prompts:
  - label: long
    raw: "Experiment: {{title}}\nNotes: {{notes}}\nGive your verdict."
  - label: short
    raw: "Experiment: {{title}}\nGive your verdict."
providers:
  - openai:chat:m
  - {id: openai:chat:other, config: {temperature: 0.5}}
defaultTest:
  assert: [{type: icontains, value: "{{verdict}}"}]
evaluateOptions: {repeat: 2}
tests: file://two-tests.json
