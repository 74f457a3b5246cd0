"""Other eval tools: their logs as suites, and their scorers. Reading runs none of their code."""
