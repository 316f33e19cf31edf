"""Results for people to read: the terminal's text, notebook cards, charts and the audit's page."""
