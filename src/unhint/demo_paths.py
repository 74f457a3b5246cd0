"""Where the demo writes. Apart from `demo`, so that the CLI need not import that to start."""

from pathlib import Path

DEMO_FOLDER = Path("unhint-demo")
DEMO_REPORT = DEMO_FOLDER / "report.html"
