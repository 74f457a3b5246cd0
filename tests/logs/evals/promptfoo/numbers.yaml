prompts: [file://chat.json]
providers: [openai:chat:m]
defaultTest:
  threshold: 0.35
  assert:
    - {type: python, value: "len(output) / 20", weight: 2}
    - {type: not-javascript, value: "output.length / 40", threshold: 0.2}
    - {type: python, value: "{'pass': True, 'score': 0.3, 'reason': 'Fixed.'}", threshold: 0.4}
    - {type: equals, value: "{{verdict}}", weight: 0.5}
tests: file://four-tests.json
