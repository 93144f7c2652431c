"""Makes dials from files and labelled texts, and keeps them in the home folder."""
