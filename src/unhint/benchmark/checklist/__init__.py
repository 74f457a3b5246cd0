"""The checklist form: one labelled line for each diagnostic. It is the raw form's control."""
