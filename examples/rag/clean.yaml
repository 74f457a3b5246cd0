# The same desk, on records that do not say what was decided.
cases: cases.csv
id: id
run: python rag.py clean-records.txt
answer:
  labels: ["yes", "no"]
metrics:
  accuracy: {equals: refund}
evidence: ["## Record", question]
