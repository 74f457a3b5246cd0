"""The parts of the HTML report, and the templates that it shares with a notebook."""
