"""Shows the totals. Every file here is a view, and can be written again."""
