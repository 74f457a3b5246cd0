"""Other tools' scorers, so that a log is scored as its eval scored it."""
