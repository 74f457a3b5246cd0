prompts: [file://chat.json]
providers: [openai:chat:m]
defaultTest:
  options: {provider: "openai:chat:judge"}
  assert:
    - {type: not-contains, value: no_ship}
    - {type: llm-rubric, value: Asks for more data.}
tests: file://four-tests.json
