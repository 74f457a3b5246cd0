prompts: ["{{question}}"]
providers: [openai:chat:m]
defaultTest:
  threshold: 0.5
  assert:
    - {type: equals, value: "{{verdict}}", metric: equals, weight: 2}
    - {type: contains, value: "{{verdict}}", metric: contains}
    - {type: not-icontains, value: answer, metric: not-icontains}
    - {type: regex, value: "^\\w+$", metric: regex}
    - {type: starts-with, value: ANSWER, metric: starts-with}
    - {type: contains-any, value: "Ship, B", metric: contains-any}
    - {type: icontains-all, value: [answer, "{{verdict}}"], metric: icontains-all}
    - {type: is-json, metric: is-json}
tests: file://odd-tests.json
