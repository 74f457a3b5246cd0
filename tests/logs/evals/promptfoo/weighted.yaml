prompts: [file://chat.json]
providers: [openai:chat:m]
defaultTest:
  options: {provider: "openai:chat:judge"}
  threshold: 0.7
  assert:
    - {type: equals, value: "{{verdict}}", weight: 3}
    - {type: not-contains, value: no_ship}
    - {type: llm-rubric, value: Asks for more data., weight: 2}
tests: file://tests.json
