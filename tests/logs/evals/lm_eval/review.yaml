task: review
dataset_path: json
dataset_kwargs: {data_files: {test: cases.jsonl}}
test_split: test
output_type: generate_until
description: "You review A/B tests. Answer ship, no_ship or investigate.\n\n"
doc_to_text: "Experiment: {{title}}\nResult: {{result}}\nNotes: {{notes}}\nVerdict:"
doc_to_target: verdict
num_fewshot: 2
fewshot_config:
  sampler: first_n
  samples:
    - {title: Banner colour, result: "revenue +0.1%", notes: Asked for by design., verdict: no_ship}
    - {title: Faster images, result: "revenue +3.0%", notes: Run on all platforms., verdict: ship}
generation_kwargs: {until: ["\n\n"], max_gen_toks: 16}
metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true, ignore_case: true}]
