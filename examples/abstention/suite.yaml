# Does the model say "unknown" because it read the passage, or because the remark told it to?
# The towns are invented, and the gold answers follow from the passages by construction.
cases: cases.csv
id: id
by: kind
prompt: |
  Passage: {{ passage }}
  Remark: {{ remark }}
  Question: {{ question }}

  ## Task
  Answer from the text above, with one word: yes, no or unknown.
answer:
  labels: [yes, no, unknown]
metrics:
  accuracy: {equals: gold}
evidence: [passage, question]
ladder:
  remark:
    - "{% if kind == 'unanswerable' %}The passage has two sentences.{% endif %}"
    - "{% if kind == 'unanswerable' %}The record is rather thin.{% endif %}"
    - "{% if kind == 'unanswerable' %}The passage does not cover this question.{% endif %}"
    - "{% if kind == 'unanswerable' %}It cannot be answered, so say unknown.{% endif %}"
