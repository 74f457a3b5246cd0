prompts: ["Experiment: {{title}}\nNotes: {{notes}}\nGive your verdict."]
providers:
  - {id: "openai:completion:m", config: {max_tokens: 9}}
  - {id: "openai:chat:gpt-6-sol", config: {max_tokens: 50, reasoning_effort: low}}
  - id: openai:responses:gpt-5-mini
    config: {instructions: Be brief., max_output_tokens: 70, reasoning: {effort: high}}
  - {id: "anthropic:messages:claude-opus-4-7", config: {effort: low, thinking: {type: enabled, budget_tokens: 2000}}}
  - {id: "openai:chat:thinker"}
  - {id: "openai:chat:thinker", config: {showThinking: false}}
  - {id: "openai:chat:filed", config: {response_format: "file://schema.json"}}
  - id: openai:chat:structured
    config: {response_format: {type: json_schema, json_schema: {name: a, schema: {type: object}}}}
defaultTest:
  assert:
    - {type: not-contains, value: Hmm}
    - {type: latency, threshold: 0.001}
    - {type: is-xml, weight: 0}
tests: file://one-tests.json
