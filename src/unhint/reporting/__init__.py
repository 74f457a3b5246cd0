"""Results laid out for people: terminal, Markdown, notebook, CSV and the HTML report."""
