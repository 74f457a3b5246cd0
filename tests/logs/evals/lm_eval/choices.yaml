include: review.yaml
task: choices
output_type: multiple_choice
num_fewshot: 0
doc_to_choice: [ship, no_ship, investigate]
doc_to_target: choice
generation_kwargs: null
metric_list: [{metric: acc}, {metric: acc_norm}]
