"""Issuing, rotating and loading the serving certificate."""
