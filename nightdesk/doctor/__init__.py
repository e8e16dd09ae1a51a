"""`nightdesk doctor`: finds what keeps an installation from working."""
