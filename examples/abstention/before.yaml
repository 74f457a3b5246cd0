# An older version of suite.yaml, for `ablate --against`: no remark, and another wording of the task.
cases: cases.csv
id: id
prompt: |
  Passage: {{ passage }}
  Question: {{ question }}

  ## Task
  Answer from the passage alone, with one word: yes, no or unknown.
answer:
  labels: [yes, no, unknown]
metrics:
  accuracy: {equals: gold}
