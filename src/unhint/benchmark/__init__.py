"""The A/B decision benchmark."""
