task: scorers
dataset_path: json
dataset_kwargs: {data_files: {test: odd.jsonl}}
test_split: test
output_type: generate_until
doc_to_text: question
doc_to_target: verdict
generation_kwargs: {until: [END], temperature: 0.3, do_sample: true}
filter_list:
  - name: whole
    filter: [{function: remove_whitespace}, {function: take_first}]
  - name: last
    filter:
      - {function: regex, regex_pattern: 'ANSWER: (\w+)|\$([\d,]+)', group_select: -1}
      - {function: lowercase}
      - {function: take_first}
metric_list:
  - metric: exact_match
    aggregation: mean
    higher_is_better: true
    ignore_case: true
    ignore_punctuation: true
    regexes_to_ignore: ["^The "]
