"""Arrays in; numbers, figures and reports out."""
