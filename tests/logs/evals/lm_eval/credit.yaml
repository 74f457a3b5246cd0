include: review.yaml
task: credit
process_results: !function checks.credit
metric_list:
  - {metric: overlap, aggregation: mean, higher_is_better: true}
  - {metric: letters, aggregation: mean, higher_is_better: true}
  - {metric: errors, aggregation: mean, higher_is_better: false}
