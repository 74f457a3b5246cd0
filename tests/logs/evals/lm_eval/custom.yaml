include: review.yaml
task: custom
process_results: !function checks.cautious
metric_list: [{metric: cautious, aggregation: mean, higher_is_better: true}]
