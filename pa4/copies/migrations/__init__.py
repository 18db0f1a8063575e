"""All that knows how an earlier release stored things. The rest of pa4 knows only today's."""
