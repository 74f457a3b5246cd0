# The cases hold no hint. The records that the program retrieves do.
cases: cases.csv
id: id
run: python rag.py records.txt
answer:
  labels: ["yes", "no"]
metrics:
  accuracy: {equals: refund}
evidence: ["## Record", question]
