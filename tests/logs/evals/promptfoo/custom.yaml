prompts: [file://chat.json]
providers: [openai:chat:m]
defaultTest:
  assert:
    - {type: python, value: "output == context['vars']['verdict']"}
    - {type: python, value: "file://checks.py"}
    - {type: javascript, value: "output.length > 4"}
tests: file://four-tests.json
